"""The check that holds across versions: the counts and areas, recomputed at the recorded thresholds."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from reportgen._util.errors import InputError
from reportgen._util.wording import quoted
from reportgen.decision import results
from reportgen.engine import assessment, counting, labelling, runs
from reportgen.engine.facts import facts_of
from reportgen.engine.labelling import Labelling
from reportgen.engine.study import study_all
from reportgen.engine.summaries import Aim, Asked, Cut
from reportgen.inputs.predictions import Model, Predictions
from reportgen.inputs.run import Inputs, read_inputs
from reportgen.metrics.kinds import FromCounts, FromTally, Loss, RowMean, RowShare
from reportgen.options.goals import Goal
from reportgen.options.values import Options
from reportgen.record import core
from reportgen.record.core import LabelOrigin
from reportgen.sections.page import as_given
from reportgen.sections.record import ModelResult, Record
from reportgen.verify.differences import Difference, differences
from reportgen.verify.inputs import recorded_run
from reportgen.verify.outcome import Outcome

_ROUNDING = 1e-7


def check_counts(record: Record, data: Path, outcome: Outcome, why: str) -> None:
    """Recompute what no method or random draw can change. `why` says why the rest is not checked."""
    sources, settings = recorded_run(record, data)
    with ExitStack() as stack:
        try:
            read = read_inputs(sources, settings, stack, data)
        except InputError as error:
            outcome.unchecked.append(f"the numbers, because this version refuses what the report read: {error}")
            return
        if change := _other_reading(record, read):
            outcome.unchecked.append(f"the numbers, because this version {change}. Build the report again.")
            return
        mismatches = list(_differences(record, list(record.models), read, settings.options, ()))
        if any(model.as_given for model in record.models):
            untuned = [as_given(model) for model in record.models]
            mismatches += _differences(record, untuned, read, settings.options, ("as_given",))
        if read.data.rows != record.rows:
            mismatches.insert(0, Difference(("rows",), record.rows, read.data.rows))
    outcome.recomputed = True
    checked = (
        "each model's counts, the values that follow from them and its areas, recomputed at the recorded thresholds."
    )
    outcome.report(list(map(str, mismatches)), checked)
    outcome.unchecked.append(
        f"the intervals, tests, corrections for tuning, breakdowns, findings, rules and the choice, because {why}."
    )


def _other_reading(record: Record, read: Inputs) -> str | None:
    """Say how this version reads the inputs differently, if it does."""
    for then, now in zip(record.provenance.inputs, read.provenance.inputs, strict=False):
        for name, reading in then.columns.items():
            current = now.columns.get(name, reading)
            if "left aside" not in (reading, current) and _kind(current) != _kind(reading):
                return f"reads {quoted(name)} in {then.path} as {current}, where the report has {reading}"
    models = {model.algorithm: model for model in read.data.models}
    if list(read.data.classes) != record.classes or not all(model.name in models for model in record.models):
        return "finds other classes or models in the inputs"
    for recorded in record.models:
        model = models[recorded.name]
        if (model.saved_as, model.probability) != (recorded.saved_as, recorded.output == "probabilities"):
            return f"reads the scores of {recorded.name} on another scale"
    return None


def _kind(reading: str) -> str:
    return "scores" if "score" in reading else reading


def _labelling(data: Predictions, model: Model, recorded: ModelResult | None, options: Options) -> Labelling:
    thresholds = {at: recorded.per_class[data.classes[at]].threshold for at in data.targets} if recorded else {}
    sign = -1 if model.negated else 1
    cuts = {at: Cut(sign * value, LabelOrigin("given")) for at, value in thresholds.items() if value is not None}
    if model.scores is None or not cuts:
        return labelling.as_given(data, model, replace(options, threshold=()))
    return labelling.at_cuts(data, model, cuts)


def _class_counts(model: core.ModelResult) -> dict[str, object]:
    return {"per_class": {label: {"counts": result.counts} for label, result in model.per_class.items()}}


def _differences(
    record: Record, models: list[ModelResult], read: Inputs, options: Options, place: tuple[str, ...]
) -> Iterator[Difference]:
    """Yield where the recorded counts and values of these models differ from those that the inputs give."""
    data, facts = read.data, facts_of(read.data, None)
    by_name = {model.name: model for model in models}
    plain = (FromCounts, RowShare, RowMean, FromTally, Loss)
    names = [name for name in options.metrics_for(data.task) if isinstance(options.metrics[name].compute, plain)]
    asked = Asked(names, [], lambda _: None)
    studies = study_all(data, Aim("f1", Goal("f1")), options, asked)
    labellings = {model.name: _labelling(data, model, by_name.get(model.algorithm), options) for model in data.models}
    counted = assessment.count(data, studies, labellings, asked, "f1", options)
    labelled = [model.name for model in counted.assessment.models if model.has_labels]
    by_run, members = {model.name: model for model in counted.assessment.models}, runs.runs_of(data)
    medians = {spread.model: spread.median_run for spread in record.runs}
    bounds = record.provenance.engine
    binning = max(bounds.roc_auc_error, bounds.average_precision_error)
    for model in models:
        model_runs = members[model.name]
        first_run = next(iter(model_runs.values()))
        shown = by_run[model_runs.get(medians.get(model.name) or "", first_run)]
        where = ("models", f"[{model.name}]", *place)
        is_counted = model.decision.source not in ("cross_fitted", "none") and shown.has_labels
        if is_counted:
            fresh, saved = _class_counts(results.model_result(shown, facts, options)), _class_counts(model)
            if model.confusion:
                matrix = counting.confusion(counted.rows.among([labelled.index(shown.name)]), facts)
                saved["confusion"], fresh["confusion"] = model.confusion, results.matrix_in_record(matrix)
            if data.positive is not None:
                saved["threshold"] = model.threshold
                fresh["threshold"] = model.per_class[data.classes[data.positive]].threshold
            yield from differences(saved, fresh, where, _ROUNDING)
        # A tuned model's values are corrected for new rows, and runs may each have had a threshold of their own.
        may_differ_by_run = len(model_runs) > 1 and model.decision.source == "validation"
        is_plain = is_counted and model.decision.source != "tuned" and not may_differ_by_run
        for name in names:
            value = model.metrics[name].value if name in model.metrics else None
            if value is not None and (is_plain or options.metrics[name].needs != "labels"):
                measures = [by_run[run].measures[name] for run in model_runs.values()]
                mean = sum(measure.value for measure in measures) / len(measures)
                slack = (
                    2 * (binning + max(measure.error for measure in measures)) if measures[0].error or binning else 0
                )
                if abs(mean - value) > slack + _ROUNDING * max(abs(value), 1):
                    yield Difference((*where, "metrics", name, "value"), value, mean)
