"""This module builds the report again, and compares its numbers with the recorded ones."""

import dataclasses
from pathlib import Path
from typing import Any

from reportgen._util.errors import InputError
from reportgen._util.version import VERSION
from reportgen._util.wording import quoted, sample
from reportgen.inputs.sources import Source
from reportgen.inputs.table import UNNAMED_INDEX
from reportgen.metrics.kinds import Function
from reportgen.metrics.registry import Registry
from reportgen.options.rules import rules_on_models
from reportgen.options.settings import Settings
from reportgen.options.values import Options
from reportgen.pipeline import build_record
from reportgen.record import codec
from reportgen.record.saved import Saved
from reportgen.sections.record import Record
from reportgen.verify.differences import Difference, differences
from reportgen.verify.inputs import carries_history, locate
from reportgen.verify.outcome import Outcome
from reportgen.verify.versions import AllowedChanges

_STRICT, _LIBRARY_ROUNDING = 1e-9, 1e-7  # SciPy 1.12's t quantile differs from later ones by 2e-9


def check_numbers(report: Saved[Record], data: Path, outcome: Outcome) -> None:
    record = report.record
    version = record.provenance.versions.get("reportgen", "")
    functions = [name for name, each in record.definitions.items() if each.function]
    options = codec.options_of(record)
    if options.tuned_by_goal in functions:
        outcome.unchecked.append(
            f"the numbers, because the function {quoted(options.tuned_by_goal)} chose the thresholds, and a report"
            " holds no code."
        )
        return
    try:
        fresh = _rebuild(record, data, as_then=version != VERSION)
    except InputError as error:
        if version == VERSION:
            outcome.differences.append(f"the inputs no longer give a report: {error}")
        else:
            outcome.unchecked.append(f"the numbers, because this version refuses what {version} read: {error}")
        return
    if version != VERSION and (change := _other_reading(record, fresh.record)):
        outcome.unchecked.append(f"the numbers, because this version {change}. Build the report again.")
        return
    same_libraries = record.provenance.versions == fresh.record.provenance.versions
    found = list(differences(_numbers(report), _numbers(fresh), (), _STRICT if same_libraries else _LIBRARY_ROUNDING))
    if functions:
        decides = any(
            name in functions
            for name in (options.rank_by, *(rule.metric for rule in rules_on_models(options.require, options.metrics)))
        )
        found = [each for each in found if not _follows_a_function(each, functions, decides)]
        follows = ", and the choice, ranking and findings that follow from that" * decides
        outcome.unchecked.append(f"the figures of {sample(functions)}, since a report holds no code{follows}.")
    allowed = AllowedChanges(report.content, fresh.content)
    reasons = [None if version == VERSION else allowed.reason(difference) for difference in found]
    unexplained = [str(difference) for difference, reason in zip(found, reasons, strict=True) if reason is None]
    if unexplained and not same_libraries:
        unexplained.insert(0, "the report was built with other versions, which may explain the following.")
    explained = [reason for reason in dict.fromkeys(reasons) if reason]
    checked = (
        "the counts, the values at the recorded thresholds, the areas and every number not named below"
        if explained or functions
        else "every number"
    )
    outcome.recomputed = True
    outcome.report(unexplained, f"{checked}, recomputed with the recorded options.")
    outcome.unchecked.extend(f"{reason} since version {version}." for reason in explained)


def _follows_a_function(difference: Difference, functions: list[str], decides: bool) -> bool:
    words = {word for part in difference.place for word in str(part).strip("[]").split(", ")}
    counted = (
        difference.place[0] in ("models", "rows", "classes", "design", "provenance") and "cross_fitted_f1" not in words
    )
    return bool(words & {*functions, "sentence"}) or (decides and not counted)


def _without_functions(options: Options) -> Options:
    own = {name: each for name, each in options.metrics.own.items() if not isinstance(each.compute, Function)}
    gone = options.metrics.own.keys() - own.keys()
    dropped = [rule.text for rule in rules_on_models(options.require, options.metrics) if rule.metric in gone]
    return dataclasses.replace(
        options,
        metrics=Registry(own),
        metric=tuple(each for each in options.metric if each not in gone),
        rank_by=None if options.rank_by in gone else options.rank_by,
        require=tuple(each for each in options.require if each not in dropped),
    )


def _rebuild(record: Record, data: Path, as_then: bool) -> Saved[Record]:
    """With `as_then`, the columns that another version left aside are hidden, so that this one reads as it did."""
    files = [(file, locate(file.path or "", data)) for file in record.provenance.inputs]
    sources = {
        role: [Source(file.name, file.named, path) for file, path in files if file.role == role]
        for role in ("predictions", "validation", "reference")
    }
    options = _without_functions(codec.options_of(record))
    moved: dict[str, Any] = {
        name: locate(path, data) for name in ("labels", "learning_curves") if (path := getattr(options, name))
    }
    data_given: dict[str, Any] = {role: sources[role] for role in ("validation", "reference")}
    if carries_history(record):
        data_given["previous"] = record.history
    else:
        moved["previous"] = tuple(locate(path, data) for path in options.previous)
    # Spark's passes give the same sums on this machine's threads, which need no Java.
    moved["engine"] = (
        "memory" if not record.provenance.engine or record.provenance.engine.name == "memory" else "stream"
    )
    if as_then and record.headline is None:  # selection rates were compared with the same level as the other rates
        moved["optimize"] = options.optimize or (options.goal and "f1")  # whatever led the ranking
        references = {each.column: each.level for each in record.protected_levels if each.is_reference}
        moved["protected"] = tuple(
            f"{each}={references[each]}" if each in references else each for each in options.protected
        )
    moved["at_face_value"] = as_then and record.headline is None
    plan = record.provenance.plan
    doubts = [(each.cause, each.cure) for each in plan.doubts] if as_then and plan else None
    options = dataclasses.replace(options, logo=None, stylesheet=None, templates=None, **moved)
    aside = {}
    if as_then and record.provenance.plan is None:
        aside = {path: [UNNAMED_INDEX] * (file.columns.get(UNNAMED_INDEX) is None) for file, path in files}
        for file, path in files:
            aside[path] += [name for name, reading in file.columns.items() if reading == "left aside"]
    return build_record(
        sources["predictions"],
        Settings(options, data_given, doubts=doubts, time=record.provenance.time, left_aside=aside),
        data,
    )[0]


def _other_reading(then: Record, now: Record) -> str | None:
    """Version 0.1 misread some inputs, which later ones read rightly. From 0.2 on, the record holds its plan."""
    if then.provenance.plan is not None:
        return None
    if any(model.invalid_answers for model in now.models) and then.classes != now.classes:
        return "counts answers that are no class as wrong, where the report took them for classes"
    for old, new in zip(then.provenance.inputs, now.provenance.inputs, strict=False):
        for name, reading in old.columns.items():
            old_reading = reading.replace("a score for each class", "scores")
            if reading != "left aside" and new.columns.get(name, old_reading) != old_reading:
                return f"reads {quoted(name)} in {old.path} as {new.columns[name]}, where the report has {reading}"
    return None


def _numbers(report: Saved[Record]) -> dict[str, Any]:
    provenance = {key: report.content["provenance"][key] for key in ("fingerprint", "rows_dropped")}
    return {key: value for key, value in report.content.items() if key not in ("id", "document")} | {
        "provenance": provenance
    }
