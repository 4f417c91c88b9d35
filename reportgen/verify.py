"""Checks a saved report against its inputs and against its own record."""

import dataclasses
import difflib
import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePath
from typing import Any

from reportgen.config import Settings
from reportgen.errors import InputError, ReportgenError
from reportgen.inputs.formats.files import sha256
from reportgen.inputs.formats.folders import parts_of
from reportgen.inputs.sources import Source
from reportgen.options import IN_MEMORY
from reportgen.paths import on_disk
from reportgen.pipeline import build_record
from reportgen.record import archive, codec
from reportgen.record.schema import InputFile, Record
from reportgen.record.shown import substance, visible
from reportgen.render.documents import Documents
from reportgen.wording import counted, quoted, sample

_MOST_NAMED = 10


@dataclass(frozen=True)
class Outcome:
    checked: list[str] = field(default_factory=list)
    unchecked: list[str] = field(default_factory=list)
    differences: list[str] = field(default_factory=list)

    def report(self, differences: list[str], otherwise: str) -> None:
        differences = [text + f" ({count} places)" * (count > 1) for text, count in Counter(differences).items()]
        self.differences.extend(differences[:_MOST_NAMED])
        if len(differences) > _MOST_NAMED:
            self.differences.append(f"and {len(differences) - _MOST_NAMED:,} more.")
        if not differences:
            self.checked.append(otherwise)


def verify(path: Path, data: Path, templates: Path | None) -> Outcome:
    record, outcome = archive.read_record(path), Outcome()
    if not data.is_dir():
        raise InputError(f"{data}: there is no such folder. Give --data the folder that the report was built in.")
    documents = Documents(record, templates, str(path))
    saved = archive.read_bytes(path)
    if archive.format_of(saved) != "json":
        _check_document(documents, saved, outcome)
    if codec.identify(record) != record.id:
        outcome.differences.append(
            f"the record does not match its id, {record.id}: it was edited after it was written."
        )
    if _check_inputs(record, data, outcome):
        _check_numbers(record, data, outcome)
    return outcome


def _locate(recorded: str, data: Path) -> str:
    """An absolute path is also tried below --data, by as much of its end as is found there."""
    parts = PurePath(recorded).parts
    tails = (
        [PurePath(*parts[at:]).as_posix() for at in range(1, len(parts))]
        if PurePath(recorded).is_absolute() and data != Path()
        else []
    )
    return next((tail for tail in tails if _is_input(on_disk(data, tail))), recorded)


def _is_input(path: Path) -> bool:
    try:
        return path.is_file() or bool(parts_of(path))
    except (OSError, ValueError):
        return False


def _check_inputs(record: Record, data: Path, outcome: Outcome) -> bool:
    files, differences = [file for file in record.provenance.inputs if file.path is not None], []
    for file in files:
        path = on_disk(data, _locate(file.path or "", data))
        if not _is_input(path):
            differences.append(
                f"the input {file.path} is missing. Give the folder that the report was built in with --data."
            )
        elif sha256(path) != file.sha256:
            differences.append(f"the input {file.path} has changed: its SHA-256 is not the recorded one.")
    if files:
        outcome.report(differences, f"the SHA-256 of {counted(len(files), 'input')}.")
    in_memory = [file.name for file in record.provenance.inputs if file.path is None]
    in_memory += [name for name, value in record.provenance.options.items() if value in (IN_MEMORY, [IN_MEMORY])]
    if in_memory:
        outcome.unchecked.append(
            f"the numbers, because {sample(dict.fromkeys(in_memory))} came from memory, not from a file."
        )
    elif differences:
        outcome.unchecked.append("the numbers, because the inputs are not the recorded ones.")
    return not differences and not in_memory


def _check_numbers(record: Record, data: Path, outcome: Outcome) -> None:
    def sources(role: str) -> list[Source]:
        files: list[InputFile] = [file for file in record.provenance.inputs if file.role == role]
        return [Source(file.name, file.named, _locate(file.path or "", data)) for file in files]

    options = codec.options_of(record)
    moved: dict[str, Any] = {
        name: _locate(path, data)
        for name in ("labels", "learning_curves", "previous")
        if (path := getattr(options, name))
    }
    options = dataclasses.replace(options, logo=None, stylesheet=None, templates=None, **moved)
    try:
        fresh = build_record(sources("predictions"), Settings(options, {"validation": sources("validation")}), data)
    except InputError as error:
        outcome.differences.append(f"the inputs no longer give a report: {error}")
        return
    # Another version may word its sentences differently, but must reach the same numbers.
    same_version = record.provenance.versions.get("reportgen") == fresh.provenance.versions["reportgen"]
    prose = () if same_version else ("verdict", "next_step", "message", "action", "advice", "note", "reason", "method")
    before, after = (codec.to_dict(each) for each in (record, fresh))
    for each in (before, after):
        each["provenance"] = {key: each["provenance"][key] for key in ("fingerprint", "rows_dropped")}
    differences = list(_differences(before, after, "", ("id", "document", *prose)))
    if differences and record.provenance.versions != fresh.provenance.versions:
        differences.insert(0, "the report was built with other library versions, which may explain the following.")
    outcome.report(differences, "every number, recomputed with the recorded options.")
    if not same_version:
        outcome.unchecked.append("the wording of the verdict and findings, which another version wrote.")


def _differences(recorded: Any, fresh: Any, path: str, skipped: tuple[str, ...]) -> Iterator[str]:
    if isinstance(recorded, dict) and isinstance(fresh, dict):
        for key, value in recorded.items():
            if key not in skipped:
                yield from _differences(
                    value, fresh.get(key), f"{path}.{key}".lstrip("."), tuple(set(skipped) - {"id", "document"})
                )
    elif isinstance(recorded, list) and isinstance(fresh, list) and len(recorded) == len(fresh):
        for at, (old, new) in enumerate(zip(recorded, fresh, strict=True)):
            yield from _differences(
                old, new, f"{path}[{old.get('name', at) if isinstance(old, dict) else at}]", skipped
            )
    elif isinstance(recorded, int | float) and isinstance(fresh, int | float):
        if not math.isclose(recorded, fresh, rel_tol=1e-9, abs_tol=1e-12):
            yield f"{path} is {recorded} in the report, but {fresh} when recomputed."
    elif recorded != fresh:
        yield f"{path} is {quoted(recorded)} in the report, but {quoted(fresh)} when recomputed."


def _check_document(documents: Documents, saved: bytes, outcome: Outcome) -> None:
    kind = archive.format_of(saved)
    try:
        expected = documents.render(kind)
    except InputError:
        raise
    except ReportgenError:
        outcome.unchecked.append("the visible document, because laying out a PDF needs Pango.")
        return
    if kind == "html":
        saved = saved.replace(b"\r\n", b"\n")  # as a checkout on Windows may have made them
    differences = []
    if saved != expected and substance(saved, kind) != substance(expected, kind):
        (stamp, shown), (_, wanted) = visible(saved, kind), visible(expected, kind)
        if stamp.startswith("reportgen layout") and stamp != documents.stamp(kind):
            outcome.unchecked.append(
                f"the visible document, which another version laid out ({stamp}). `reportgen render` lays its record"
                " out afresh."
            )
            return
        for change, start, end, other_start, other_end in difflib.SequenceMatcher(None, shown, wanted).get_opcodes():
            if change != "equal":
                texts = (quoted(" ".join(lines)) for lines in (shown[start:end], wanted[other_start:other_end]))
                differences.append("the document shows {} where its record gives {}.".format(*texts))
        differences = differences or [
            "the document's text matches its record, but a chart, its style or its structure was changed."
        ]
    outcome.report(differences, "that the visible document matches its record.")
