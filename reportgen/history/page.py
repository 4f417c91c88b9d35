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
    for path in paths:
        if not path.exists():
            raise InputError(f"{path}: there is no such file or folder. Give saved reports, or folders of them.")
    files = [file for path in paths for file in (outlines.reports_in(path) if path.is_dir() else [path])]
    return outlines.read_files(files, _FIGURES)


def read(paths: Sequence[Path]) -> History:
    """Read saved reports, and skip those that are unreadable or cannot be compared with the rest."""
    results = _read_all(paths)
    if not results:
        raise InputError(
            f"There is no report in {listed(map(str, paths))}. Give reports saved as .html, .pdf or .json."
        )
    entries = [result for result in results if isinstance(result, outlines.Entry)]
    entries.sort(key=lambda entry: entry.build.time, reverse=True)
    skipped = [result for result in results if isinstance(result, outlines.Skipped)]
    kind = _commonest_kind(entries)
    by_id: dict[str, list[outlines.Entry]] = {}
    for entry in entries:
        if reason := outlines.mismatch(entry.outline.kind, kind):
            skipped.append(outlines.Skipped(entry.path or Path(), reason))
            continue
        copies = by_id.setdefault(entry.build.id, [])
        if all(copy.path != entry.path for copy in copies):
            copies.append(entry)
    builds = in_order([copies[0].build for copies in by_id.values()])
    return History(builds, by_id, sorted(skipped, key=lambda file: file.path))


def _commonest_kind(latest_first: Sequence[outlines.Entry]) -> dict[str, str | None]:
    """Return the commonest kind of report, and of two as common, the later."""
    one_per_id = {entry.build.id: entry for entry in latest_first}
    counts = Counter(tuple(entry.outline.kind.items()) for entry in one_per_id.values())
    return dict(counts.most_common(1)[0][0]) if counts else {}


def write(paths: Sequence[Path], outputs: Sequence[Path]) -> str:
    """Write the page to each of `outputs`, and return its leading sentences, for the terminal."""
    kinds = {path: output.format_of(path, HISTORY_EXTENSIONS) for path in outputs}
    progress.stage("Reading the reports")
    history = read(paths)
    read_files = {entry.path.resolve() for copies in history.entries.values() for entry in copies if entry.path}
    read_files |= {file.path.resolve() for file in history.skipped}
    for path in outputs:
        if path.resolve() in read_files:
            raise InputError(f"{path}: this is one of the reports, and would be lost. Give another path to -o.")
    for file in history.skipped:
        progress.log.warning(f"{readable(str(file.path))} is left out: {file.reason}.")
    output.write_all({path: _render(history, kind, path.parent) for path, kind in kinds.items()})
    for path in outputs:
        progress.log.info(f"Wrote {path}")
    return " ".join(present.answer(_rows(history, Path()), history.builds, len(history.skipped)))


def _link(path: Path, folder: Path) -> str:
    return Path(os.path.relpath(path.absolute(), folder.absolute())).as_posix()


def _rows(history: History, folder: Path) -> list[dict[str, Any]]:
    rows = []
    for build in history.builds:
        files = history.entries[build.id]
        outline = files[0].outline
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
    skipped = [{"file": readable(_link(file.path, folder)), "reason": file.reason} for file in history.skipped]
    data = msgspec.json.encode({"history": rows, "skipped": skipped})
    if kind == "json":
        return msgspec.json.format(data, indent=1) + b"\n"
    everything = named([Section("history", "", list(present.blocks(rows, history.builds, skipped)))])
    blocks = lay_out(everything, {"history": "standard"}, _AS_IT_IS)[0].blocks
    if kind == "md":
        return md.within_limit(environment(None, html=False).get_template("history.md").render(blocks=blocks))
    env = environment(None, html=True)
    escapes = fonts.escapes_for(data.decode()) if kind == "pdf" else {}
    time = history.builds[-1].time if history.builds else "1970-01-01T00:00:00Z"
    page = env.get_template("history.html").render(
        html.frame(env, kind, ""),
        blocks=blocks,
        rows_of=lambda table: sheet_of(table, "", _AS_IT_IS, "").for_readers,
        time=time,
        stamp=HISTORY_STAMP,
        image=lambda _: _chart(history, present.followed(rows), escapes),
    )
    if kind == "html":
        return page.encode()
    with scratch.folder() as scratch_folder:
        return pdf.write(page.translate(escapes), data, "history.json", time, scratch_folder)


def _chart(history: History, names: list[str], escapes: dict[int, str]) -> Image:
    from reportgen.document.canvas import Canvas
    from reportgen.document.trends import Step, over_builds
    from reportgen.render import charts

    steps = [Step(build.time[:10], build.models, build.changed) for build in history.builds]
    average = history.entries[history.builds[-1].id][0].outline.average
    titles = {metric: BUILT_IN.title(metric, average) for metric in _FIGURES}
    with charts.styled("".join(names).translate(escapes)):
        return charts.as_image(over_builds(Canvas(_AS_IT_IS, escapes), steps, names, titles))
