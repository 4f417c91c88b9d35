"""`reportgen history` makes one page for a folder of saved reports."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

import msgspec

from reportgen._util.errors import InputError
from reportgen._util.paths import readable
from reportgen._util.wording import listed
from reportgen.document.blocks import Section
from reportgen.document.layout import Wording, lay_out, named
from reportgen.document.sheets import sheet_of
from reportgen.execution import progress, scratch
from reportgen.history import present
from reportgen.metrics.registry import BUILT_IN
from reportgen.record import outlines
from reportgen.record.archive import HISTORY_STAMP
from reportgen.record.builds import Build, in_order
from reportgen.render import fonts, output
from reportgen.render.drawings import Image
from reportgen.render.formats import HISTORY_EXTENSIONS, html, md, pdf
from reportgen.render.templates import environment

_FIGURES = ("f1", "roc_auc")
_AS_IT_IS = Wording({}, {})


@dataclass(frozen=True)
class History:
    builds: list[Build]  # oldest first
    entries: dict[str, list[outlines.Entry]]  # by id, one for each file
    skipped: list[outlines.Skipped]


def _read_all(paths: Sequence[Path]) -> list[outlines.Entry | outlines.Skipped]:
    for path in (path for path in paths if not path.exists()):
        raise InputError(f"{path}: there is no such file or folder. Give saved reports, or folders of them.")
    files = [file for path in paths for file in (outlines.reports_in(path) if path.is_dir() else [path])]
    return outlines.read_files(files, _FIGURES)


def read(paths: Sequence[Path]) -> History:
    found = _read_all(paths)
    entries = sorted(
        (each for each in found if isinstance(each, outlines.Entry)), key=lambda each: each.build.time, reverse=True
    )
    skipped = [each for each in found if isinstance(each, outlines.Skipped)]
    if not entries and not skipped:
        raise InputError(
            f"There is no report in {listed(map(str, paths))}. Give reports saved as .html, .pdf or .json."
        )
    # The commonest kind of report is the one to follow, and of two as common, the later.
    kinds = Counter(tuple(each.outline.kind.items()) for each in {each.build.id: each for each in entries}.values())
    by_id: dict[str, list[outlines.Entry]] = {}
    for each in entries:
        if reason := outlines.mismatch(each.outline.kind, dict(kinds.most_common(1)[0][0])):
            skipped.append(outlines.Skipped(each.path or Path(), reason))
        elif each.path not in (other.path for other in by_id.setdefault(each.build.id, [])):
            by_id[each.build.id].append(each)
    return History(
        in_order([own[0].build for own in by_id.values()]), by_id, sorted(skipped, key=lambda each: each.path)
    )


def write(paths: Sequence[Path], outputs: Sequence[Path]) -> str:
    """Return the page's answer, for the terminal."""
    kinds = {path: output.format_of(path, HISTORY_EXTENSIONS) for path in outputs}
    progress.stage("Reading the reports")
    history = read(paths)
    entries = [each for own in history.entries.values() for each in own]
    read_files = {
        path.resolve() for path in [*(each.path for each in entries), *(each.path for each in history.skipped)] if path
    }
    for path in (path for path in outputs if path.resolve() in read_files):
        raise InputError(f"{path}: this is one of the reports, and would be lost. Give another path to -o.")
    for each in history.skipped:
        progress.log.warning(f"{readable(str(each.path))} is left out: {each.reason}.")
    output.write_all({path: _render(history, kind, path.parent) for path, kind in kinds.items()})
    for path in outputs:
        progress.log.info(f"Wrote {path}")
    return " ".join(present.answer(_rows(history, Path()), history.builds, len(history.skipped)))


def _link(path: Path, folder: Path) -> str:
    return Path(os.path.relpath(path.absolute(), folder.absolute())).as_posix()


def _rows(history: History, folder: Path) -> list[dict[str, Any]]:
    rows = []
    for build in history.builds:
        files, outline = history.entries[build.id], history.entries[build.id][0].outline
        links = sorted(_link(file.path, folder) for file in files if file.path)
        metadata = outline.provenance.options.get("metadata")
        rows.append(
            {
                **msgspec.to_builtins(build),
                "changed": build.changed,
                "metadata": metadata if isinstance(metadata, dict) else {},
                "recommendation": msgspec.to_builtins(outline.recommendation),
                "next_step": outline.next_step,
                "candidate": outline.candidate,
                "rules": len(outline.requirements),
                "rules_passed": sum(rule.passed for rule in outline.requirements),
                "failed_rules": [rule.rule for rule in outline.requirements if not rule.passed],
                "headline": outline.headline,
                "promise_held": outline.promise.held if outline.promise else None,
                "files": list(map(readable, links)),
                "links": {Path(link).suffix[1:].lower(): quote(os.fsencode(link)) for link in links},
            }
        )
    return rows


def _render(history: History, kind: str, folder: Path) -> bytes:
    rows = _rows(history, folder)
    skipped = [{"file": readable(_link(each.path, folder)), "reason": each.reason} for each in history.skipped]
    data = msgspec.json.encode({"history": rows, "skipped": skipped})
    if kind == "json":
        return msgspec.json.format(data, indent=1) + b"\n"
    everything = named([Section("history", "", list(present.blocks(rows, history.builds, skipped)))])
    blocks = lay_out(everything, {"history": "standard"}, _AS_IT_IS)[0].blocks
    if kind == "md":
        return md.within_limit(environment(None, html=False).get_template("history.md").render(blocks=blocks))
    env, escapes = environment(None, html=True), fonts.escapes_for(data.decode()) if kind == "pdf" else {}
    time = history.builds[-1].time if history.builds else "1970-01-01T00:00:00Z"
    page = env.get_template("history.html").render(
        html.frame(env, kind, ""),
        blocks=blocks,
        rows_of=lambda table: sheet_of(table, "", Wording({}, {}), "").for_readers,
        time=time,
        stamp=HISTORY_STAMP,
        image=lambda _: _chart(history, present.followed(rows), escapes),
    )
    with scratch.folder() as folder:
        return (
            page.encode() if kind == "html" else pdf.write(page.translate(escapes), data, "history.json", time, folder)
        )


def _chart(history: History, names: list[str], escapes: dict[int, str]) -> Image:
    from reportgen.document.canvas import Canvas
    from reportgen.document.trends import Step, over_builds
    from reportgen.render import charts

    steps = [Step(build.time[:10], build.models, build.changed) for build in history.builds]
    average = history.entries[history.builds[-1].id][0].outline.average
    with charts.styled("".join(names).translate(escapes)):
        return charts.as_image(
            over_builds(
                Canvas(_AS_IT_IS, escapes), steps, names, {each: BUILT_IN.title(each, average) for each in _FIGURES}
            )
        )
