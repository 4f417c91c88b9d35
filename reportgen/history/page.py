"""`reportgen history`: one page for a folder of saved reports."""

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
from reportgen._util.wording import counted, listed
from reportgen.execution import progress
from reportgen.execution.processes import Helpers
from reportgen.record import outlines
from reportgen.record.archive import HISTORY_STAMP
from reportgen.record.builds import Build, in_order
from reportgen.render import fonts, output
from reportgen.render.exhibits import CURRENT, Chart, Exhibits
from reportgen.render.formats import HISTORY_EXTENSIONS, html, md, pdf
from reportgen.render.templates import environment

_MOST_MODELS, _MOST_KEYS = 5, 3
_FIGURES = ("f1", "roc_auc")
_SHARE = 25  # files that a helper reads at a time


@dataclass(frozen=True)
class History:
    builds: list[Build]  # oldest first
    entries: dict[str, list[outlines.Entry]]  # by id, one for each file
    skipped: list[outlines.Skipped]


def _read_all(paths: Sequence[Path], helpers: Helpers | None) -> list[outlines.Entry | outlines.Skipped]:
    for path in (path for path in paths if not path.exists()):
        raise InputError(f"{path}: there is no such file or folder. Give saved reports, or folders of them.")
    files = [file for path in paths for file in (outlines.reports_in(path) if path.is_dir() else [path])]
    if helpers is None:
        return outlines.read_files(files, _FIGURES)
    shares = [
        helpers.begin(outlines.read_files, files[at : at + _SHARE], _FIGURES) for at in range(0, len(files), _SHARE)
    ]
    return [each for share in shares for each in share()]


def read(paths: Sequence[Path], helpers: Helpers | None) -> History:
    found = _read_all(paths, helpers)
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


def write(paths: Sequence[Path], outputs: Sequence[Path], helpers: Helpers | None) -> str:
    """Returns a line for the terminal."""
    kinds = {path: output.format_of(path, HISTORY_EXTENSIONS) for path in outputs}
    progress.stage("Reading the reports")
    history = read(paths, helpers)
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
    return _summary(history)


def _summary(history: History) -> str:
    builds, left_out = (
        history.builds,
        f" {counted(len(history.skipped), 'file')} could not be used." * bool(history.skipped),
    )
    if not builds:
        return f"There is no build to show.{left_out}"
    failed = sum(not build.passed for build in builds)
    span = f"from {builds[0].time[:10]} to {builds[-1].time[:10]}" if len(builds) > 1 else f"on {builds[0].time[:10]}"
    ruled = any(own[0].outline.requirements for own in history.entries.values())
    outcome = f"; {failed or 'none'} failed a rule" if ruled else ""
    return f"{counted(len(builds), 'build')} {span}{outcome}.{left_out}"


def _link(path: Path, folder: Path) -> str:
    return Path(os.path.relpath(path.absolute(), folder.absolute())).as_posix()


def _rows(history: History, folder: Path) -> list[dict[str, Any]]:
    rows = []
    for build in history.builds:
        files, outline = history.entries[build.id], history.entries[build.id][0].outline
        decision = outline.recommendation
        links = sorted(_link(each.path, folder) for each in files if each.path)
        metadata = outline.provenance.options.get("metadata")
        rows.append(
            {
                **msgspec.to_builtins(build),
                "changed": build.changed,
                "metadata": metadata if isinstance(metadata, dict) else {},
                "recommendation": decision and msgspec.to_builtins(decision),
                "next_step": outline.next_step,
                "candidate": outline.candidate,
                "rules": len(outline.requirements),
                "rules_passed": sum(rule.passed for rule in outline.requirements),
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
    keys = Counter(key for row in rows for key in row["metadata"])
    variables = {
        "builds": rows[::-1],
        "skipped": skipped,
        "summary": _summary(history),
        "keys": [key for key, _ in keys.most_common(_MOST_KEYS)],
        "time": history.builds[-1].time if history.builds else "1970-01-01T00:00:00Z",
    }
    if kind == "md":
        return md.within_limit(environment(None, html=False).get_template("history.md").render(variables))
    env, escapes = environment(None, html=True), fonts.escapes_for(data.decode()) if kind == "pdf" else {}
    CURRENT.set(Exhibits(on_screen=kind == "html"))
    page = env.get_template("history.html").render(
        variables,
        **html.frame(env, kind, ""),
        stamp=HISTORY_STAMP,
        on_screen=kind == "html",
        chart=_chart(history, escapes),
    )
    return (
        page.encode()
        if kind == "html"
        else pdf.write(page.translate(escapes), data, "history.json", str(variables["time"]))
    )


def _chart(history: History, escapes: dict[int, str]) -> str | None:
    """Of the latest build's leader, and the models that are in most builds."""
    if len(history.builds) < 2:
        return None
    from reportgen.document.frame import Labels, look_at
    from reportgen.document.trends import Step, over_builds
    from reportgen.render import charts
    from reportgen.sections.page import NARROW, WIDTH

    latest, counts = history.builds[-1], Counter(name for build in reversed(history.builds) for name in build.models)
    names = list(dict.fromkeys([*filter(None, [latest.leader]), *(name for name, _ in counts.most_common())]))[
        :_MOST_MODELS
    ]
    steps = [Step(build.time[:10], build.models, build.changed) for build in history.builds]
    average = history.entries[latest.id][0].outline.average
    with charts.styled("".join(names).translate(escapes)):
        looks = {name: look_at(at) for at, name in enumerate(names)}
        wide, narrow = (
            charts.as_url(over_builds(Labels(escapes, width), steps, looks, average)) for width in (WIDTH, NARROW)
        )
    return Chart(wide, ("history",), narrow)
