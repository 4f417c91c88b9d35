"""The earlier builds that --previous names, oldest first."""

import os
from collections.abc import Sequence
from typing import Any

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


def read_previous(given: Any, data: Predictions, rules: Sequence[Rule], reading: Reading) -> list[Build]:
    """Read the earlier builds.

    `given` holds what Python passed: reports, perhaps among paths. One report alone brings its own history.
    """
    options, notices = reading.options, reading.notes.notices
    given = options.previous if given is None else given
    items: list[Any] = list(given) if isinstance(given, list | tuple) else [given]
    if items and all(isinstance(item, Build) for item in items):  # as a saved report has them
        return list(items)
    ruled = [rule.figure for rule in rules if rule.is_on_history]
    followed = list(
        dict.fromkeys(["f1", "roc_auc", options.rank_by or options.goal.metric, *options.asked_metrics, *ruled])
    )
    figures = [*followed, "precision", "recall"]
    positive = None if data.positive is None else data.classes[data.positive]
    kind = {"task": data.task, "positive class": positive, "averaging": None if positive else options.average}
    builds, left_out = [], []
    for item in items:
        if isinstance(item, Saved):
            source, entry = (
                Source("previous", False),
                outlines.entry_of(item.content, figures, "previous=", len(items) == 1),
            )
        elif not isinstance(item, str | os.PathLike):
            raise InputError("previous= takes a path or a Report, or a list of them. Give one of those.")
        elif (path := on_disk(reading.base, os.fspath(item))).is_dir():
            found = outlines.read_files(outlines.reports_in(path), figures)
            reasons = [
                each.reason
                if isinstance(each, outlines.Skipped)
                else outlines.mismatch(each.outline.kind, kind, label_key)
                for each in found
            ]
            left_out += [
                f"{readable(str(each.path))} ({reason})" for each, reason in zip(found, reasons, strict=True) if reason
            ]
            own = [
                each.build
                for each, reason in zip(found, reasons, strict=True)
                if isinstance(each, outlines.Entry) and not reason
            ]
            builds += own
            reading.note(
                Source("previous", False, os.fspath(item)),
                "previous reports",
                len({each.id for each in own}),
                None,
                columns={},
            )
            continue
        else:
            source, entry = (
                Source("previous", False, os.fspath(item)),
                outlines.read_entry(path, figures, len(items) == 1),
            )
        if reason := outlines.mismatch(entry.outline.kind, kind, label_key):
            raise InputError(
                f"--previous {readable(source.path or 'report')}: {reason}. Use the same, or leave it out."
            )
        reading.note(source, "previous report", entry.build.rows, reading.digest(source), columns={})
        builds += [*(each for each in entry.history if each.time < entry.build.time), entry.build]
    if left_out:
        notices.append(f"--previous left out {counted(len(left_out), 'file')}: {listed(left_out, 4)}.")
    ordered, names = in_order(builds), {model.algorithm for model in data.models}
    if items and not ordered:
        notices.append("--previous holds no report to compare with.")
    if len(ordered) > 1 and ordered[-1].time == ordered[-2].time:
        notices.append(f"The two latest reports have the same time, so {ordered[-1].id} was taken as the later.")

    if ordered and not ordered[-1].passed and any(rule.scope == "vs_previous" for rule in rules):
        notices.append(
            f"The previous report, {ordered[-1].id}, failed its rules, so .vs_previous compares with a failed build. To"
            " compare with the last one that passed, use .vs_last_passed."
        )

    def followed_in(by_model: dict[str, Metrics]) -> dict[str, Metrics]:
        return {
            name: {key: own[key] for key in followed if key in own} for name, own in by_model.items() if name in names
        }

    def thinned(build: Build) -> Build:
        return replace(build, models=followed_in(build.models), as_given=followed_in(build.as_given), findings=None)

    return [*map(thinned, ordered[:-1]), *ordered[-1:]]
