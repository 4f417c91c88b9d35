"""The earlier builds that --previous names, oldest first."""

import os
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from reportgen._util.errors import InputError
from reportgen._util.paths import on_disk, readable
from reportgen._util.wording import counted, listed
from reportgen.inputs.cells import label_key
from reportgen.inputs.predictions import Predictions
from reportgen.inputs.reading import Reading
from reportgen.inputs.sources import Source
from reportgen.options.rules import Rule
from reportgen.record import outlines
from reportgen.record.builds import Build, in_order
from reportgen.record.core import Metrics
from reportgen.record.saved import Saved

Kind = dict[str, str | None]  # what two reports must share for their figures to be comparable


def read_previous(given: object, data: Predictions, rules: Sequence[Rule], reading: Reading) -> list[Build]:
    """Read the earlier builds.

    `given` holds what Python passed: reports, perhaps among paths. One report alone brings its own history.
    """
    options, notices = reading.options, reading.notes.notices
    given = options.previous if given is None else given
    items = list(given) if isinstance(given, list | tuple) else [given]
    builds = [item for item in items if isinstance(item, Build)]
    if builds and len(builds) == len(items):  # as a saved report has them
        return builds
    in_rules = [rule.figure for rule in rules if rule.is_on_history]
    followed = list(
        dict.fromkeys(["f1", "roc_auc", options.rank_by or options.goal.metric, *options.asked_metrics, *in_rules])
    )
    positive = None if data.positive is None else data.classes[data.positive]
    kind = {"task": data.task, "positive class": positive, "averaging": None if positive else options.average}
    builds = in_order(_read_builds(items, [*followed, "precision", "recall"], kind, reading))
    if items and not builds:
        notices.append("--previous holds no report to compare with.")
    if len(builds) > 1 and builds[-1].time == builds[-2].time:
        notices.append(f"The two latest reports have the same time, so {builds[-1].id} was taken as the later.")
    if builds and not builds[-1].passed and any(rule.scope == "vs_previous" for rule in rules):
        notices.append(
            f"The previous report, {builds[-1].id}, failed its rules, so .vs_previous compares with a failed build. To"
            " compare with the last one that passed, use .vs_last_passed."
        )
    models = {model.algorithm for model in data.models}
    return [_thinned(build, models, followed) for build in builds[:-1]] + builds[-1:]


def _read_builds(items: Sequence[object], figures: list[str], kind: Kind, reading: Reading) -> list[Build]:
    with_history = len(items) == 1
    builds, left_out = [], []
    for item in items:
        if isinstance(item, Saved):
            source = Source("previous", False)
            entry = outlines.entry_of(item.content, figures, "previous=", with_history)
        elif isinstance(item, str | os.PathLike):
            source = Source("previous", False, os.fspath(item))
            path = on_disk(reading.base, os.fspath(item))
            if path.is_dir():
                usable, unusable = _read_folder(path, figures, kind)
                reading.note(source, "previous reports", len({build.id for build in usable}), None, columns={})
                builds += usable
                left_out += unusable
                continue
            entry = outlines.read_entry(path, figures, with_history)
        else:
            raise InputError("previous= takes a path or a Report, or a list of them. Give one of those.")
        if reason := outlines.mismatch(entry.outline.kind, kind, label_key):
            raise InputError(
                f"--previous {readable(source.path or 'report')}: {reason}. Use the same, or leave it out."
            )
        reading.note(source, "previous report", entry.build.rows, reading.digest(source), columns={})
        builds += [build for build in entry.history if build.time < entry.build.time]
        builds.append(entry.build)
    if left_out:
        reading.notes.notices.append(f"--previous left out {counted(len(left_out), 'file')}: {listed(left_out, 4)}.")
    return builds


def _read_folder(folder: Path, figures: list[str], kind: Kind) -> tuple[list[Build], list[str]]:
    """Return the comparable builds in a folder, and each other file with the reason to leave it out."""
    builds, left_out = [], []
    for entry in outlines.read_files(outlines.reports_in(folder), figures):
        if isinstance(entry, outlines.Skipped):
            left_out.append(f"{readable(str(entry.path))} ({entry.reason})")
        elif reason := outlines.mismatch(entry.outline.kind, kind, label_key):
            left_out.append(f"{readable(str(entry.path))} ({reason})")
        else:
            builds.append(entry.build)
    return builds, left_out


def _thinned(build: Build, models: set[str], followed: list[str]) -> Build:
    """Return a build with only these models, the one that it judged, and these metrics. Its findings go."""

    def followed_in(by_model: dict[str, Metrics]) -> dict[str, Metrics]:
        return {
            name: {key: metrics[key] for key in followed if key in metrics}
            for name, metrics in by_model.items()
            if name in models or name == build.judged
        }

    return replace(build, models=followed_in(build.models), as_given=followed_in(build.as_given), findings=None)
