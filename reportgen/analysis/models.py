"""Judges each model, and the trivial baseline, on all the rows."""

import itertools
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

import msgspec

from reportgen import progress
from reportgen.analysis import calibration, sweeps, thresholds
from reportgen.analysis.baseline import Trivial, baseline, trivial_answer
from reportgen.analysis.errors import MOST_MATRIX_CLASSES, confusions
from reportgen.analysis.estimates import Measures, estimate, estimates
from reportgen.analysis.label_metrics import LabelMeasures, measure_labels, no_labels
from reportgen.analysis.score_metrics import (
    Scored,
    measure_class,
    measure_scores,
    missing_output,
    sort_scores,
    top_label,
)
from reportgen.analysis.thresholds import Cut, Labelling
from reportgen.metrics import METRICS, PER_CLASS
from reportgen.options import Options
from reportgen.predictions import Model, Predictions
from reportgen.record.schema import (
    BestF1,
    Calibration,
    ClassResult,
    Curves,
    Decision,
    Gain,
    Histogram,
    ModelResult,
    OperatingPoint,
    Sweep,
)
from reportgen.stats.arrays import Array
from reportgen.stats.calibration import squared_errors
from reportgen.stats.goals import Goal
from reportgen.stats.intervals import Measure
from reportgen.stats.proportions import Cells, count_cells, rate
from reportgen.stats.tally import rank
from reportgen.threads import in_parallel


@dataclass(frozen=True)
class Judged:
    model: Model
    labels: Array | None
    tuned: Array | None  # the labels at cross-fitted best-F1 thresholds
    measures: Measures
    per_class: dict[str, Measures]
    result: ModelResult


@dataclass(frozen=True)
class _Target:
    """What the scores of one class show."""

    measures: Measures = field(default_factory=dict)
    best_f1: BestF1 | None = None
    sweep: Sweep | None = None
    calibration: Calibration | None = None


@dataclass(frozen=True)
class _FromScores:
    """Everything that needs the sorted scores, so that they can be let go before the next model's."""

    labelling: Labelling
    measures: Measures
    tuned: Array | None = None
    targets: dict[int, _Target] = field(default_factory=dict)
    curves: Curves | None = None
    calibration: Calibration | None = None
    net_benefit: dict[str, float] = field(default_factory=dict)
    operating_points: list[OperatingPoint] = field(default_factory=list)
    gains: list[Gain] = field(default_factory=list)
    histogram: Histogram | None = None


def judge(
    data: Predictions, validation: Predictions | None, options: Options, names: list[str], compared: Collection[str]
) -> tuple[list[Judged], Trivial]:
    progress.stage("Ranking the scores")
    folds = thresholds.cross_fitting_folds(data, options)
    # With more classes than models, the threads go to the classes: they divide more evenly, in less memory.
    studies = in_parallel(
        lambda model: _from_scores(data, model, validation, folds, options, names, compared),
        data.models,
        0 if len(data.targets) > len(data.models) else data.rows * len(data.targets),
    )
    progress.stage("Counting and resampling")
    answer, constant = trivial_answer(data, options)
    labelings = [study.labelling.labels for study in studies if study.labelling.labels is not None]
    *counted, trivial = measure_labels(data, [*labelings, constant], names, options, detailed=len(labelings))
    judged = [
        _combine(data, model, study, None if study.labelling.labels is None else counted.pop(0), options, names)
        for model, study in zip(data.models, studies, strict=True)
    ]
    return judged, Trivial(constant, trivial.overall, baseline(data, answer, trivial.overall, options))


def _from_scores(
    data: Predictions,
    model: Model,
    validation: Predictions | None,
    folds: Array | None,
    options: Options,
    names: list[str],
    compared: Collection[str],
) -> _FromScores:
    cuts = thresholds.cuts_known_in_advance(data, model, options, validation)
    scored = sort_scores(data, model, micro=True, marks={at: cut.threshold for at, cut in cuts.items()})
    labelling = thresholds.label(data, model, scored, cuts, folds, options)
    measures = measure_scores(scored, names, options.average, compared)
    if scored is None:
        return _FromScores(labelling, measures)
    # Curves share one budget of points, so the record stays small however many there are.
    points = min(max(3000 // len(data.models) // len(data.targets), 30), 200)
    each = in_parallel(
        lambda at: _target(scored, at, labelling.cuts.get(at), measures, options, points), data.targets, data.rows
    )
    targets = dict(zip(data.targets, each, strict=True))
    tuned = None if folds is None else thresholds.cross_fitted(scored, Goal("f1"), folds)
    curves = sweeps.curves(scored, options.average, min(max(2000 // len(data.models), 60), 200))
    if data.positive is None:
        overall = _top_label_calibration(scored, options) if model.probability and data.task == "multiclass" else None
        return _FromScores(labelling, measures, tuned, targets, curves, overall)
    tally, cut = scored.ranked[data.positive].tally, labelling.cuts.get(data.positive)
    return _FromScores(
        labelling,
        measures,
        tuned,
        targets,
        curves,
        targets[data.positive].calibration,
        calibration.net_benefit(tally) if model.probability else {},
        sweeps.operating_points(tally, model.probability, cut.decision.printed_threshold if cut else None, options),
        sweeps.gains(tally),
        sweeps.histogram(tally),
    )


def _target(scored: Scored, at: int, cut: Cut | None, overall: Measures, options: Options, points: int) -> _Target:
    data, ranked = scored.data, scored.ranked[at]
    drawn = len(data.classes) <= MOST_MATRIX_CLASSES
    if data.positive is None:
        measures = measure_class(scored, at, with_recalibration=drawn)
    else:
        measures = {name: measure.light() for name, measure in overall.items()}
    best = sweeps.best_f1(ranked.tally)
    keep = [threshold for threshold in (best.threshold, cut.threshold if cut else None) if threshold is not None]
    reliability = None
    if scored.probability:
        steps = min(points // 4, 40) if drawn else 0
        tested = data.task != "multiclass"  # there the top label is tested instead
        reliability = calibration.calibration(
            ranked, scored.scores[at], data.actual(at), measures["brier"].value, data.design, options, steps, tested
        )
    return _Target(measures, best, sweeps.sweep(ranked.tally, points, keep) if drawn else None, reliability)


def _top_label_calibration(scored: Scored, options: Options) -> Calibration:
    design = scored.data.design
    confidence, right = top_label(scored)
    brier = design.sum(squared_errors(confidence, right)) / design.total
    return calibration.calibration(
        rank(confidence, right, design.weights), confidence, right, brier, design, options, 40, True
    )


def _combine(
    data: Predictions,
    model: Model,
    study: _FromScores,
    counted: LabelMeasures | None,
    options: Options,
    names: list[str],
) -> Judged:
    labels, confidence = study.labelling.labels, options.confidence
    found = study.measures | (counted.overall if counted else no_labels(names, data))
    measures = {name: found[name] for name in names}
    without_scores = {
        name: missing_output(None) for name in PER_CLASS if METRICS[name].needs == "scores" and model.scores is None
    }
    per_class, classes = {}, {}
    for at, name in enumerate(data.classes):
        target, cells = study.targets.get(at, _Target()), counted.cells[at] if counted else None
        own, cut = target if data.positive is None else _Target(), study.labelling.cuts.get(at)
        per_class[name] = (
            (counted.per_class[at] if counted else no_labels(PER_CLASS, data)) | target.measures | without_scores
        )
        if "roc_auc" not in per_class[name]:  # the negative class of two has the same AUC
            per_class[name]["roc_auc"] = measures["roc_auc"].light()
        classes[name] = ClassResult(
            support=data.support[at].item(),
            metrics=estimates(per_class[name], confidence),
            counts=dict(zip(("tn", "fp", "fn", "tp"), cells.sums, strict=True)) if cells else None,
            threshold=cut.threshold if cut else None,
            decision=_checked(cut.decision, cells, options) if cut and cells else None,
            best_f1=own.best_f1,
            sweep=own.sweep,
            calibration=own.calibration,
        )
    positive = None if data.positive is None else classes[data.classes[data.positive]]
    main = _Target() if data.positive is None else study.targets.get(data.positive, _Target())
    shared_cut = next(iter(study.labelling.cuts.values())) if study.labelling.source in ("given", "default") else None
    matrix, commonest = confusions(data, labels) if counted and labels is not None else (None, [])
    no_best = "each class has its own" if model.scores is not None else missing_output(None).reason
    result = ModelResult(
        name=model.name,
        output="labels" if model.scores is None else "probabilities" if model.probability else "scores",
        threshold=positive.threshold if positive else shared_cut.threshold if shared_cut else None,
        decision=(positive and positive.decision)
        or (shared_cut.decision if shared_cut else Decision(source=study.labelling.source)),
        confusion=matrix,
        top_confusions=commonest,
        metrics=estimates(measures, confidence),
        per_class=classes,
        best_f1=main.best_f1 or BestF1(value=None, threshold=None, reason=no_best),
        cross_fitted_f1=None if study.tuned is None else estimate(_f1(data, study.tuned, options), confidence),
        net_benefit=study.net_benefit,
        sweep=main.sweep,
        curves=study.curves,
        operating_points=study.operating_points,
        gains=study.gains,
        histogram=study.histogram,
        calibration=study.calibration,
        invalid_answers=dict(itertools.islice(model.invalid.items(), 10)) if labels is model.labels else {},
    )
    return Judged(model, labels, study.tuned, measures, per_class, result)


def in_saved_units(judged: Judged) -> ModelResult:
    """The result with every score and threshold as the model saved them, if --reverse negated them."""
    if not judged.model.negated:
        return judged.result

    def turned(value: Any, key: str = "") -> Any:
        if isinstance(value, dict):
            return {name: turned(part, name) for name, part in value.items()}
        if isinstance(value, list | tuple):
            return [turned(part, key) for part in (value[::-1] if key == "usual_range" else value)]
        scored = key in ("threshold", "printed_threshold", "usual_range", "edges") and isinstance(value, float)
        return 0.0 - value if scored else value

    return msgspec.convert(turned(msgspec.to_builtins(judged.result)) | {"reversed": True}, ModelResult)


def _f1(data: Predictions, labels: Array, options: Options) -> Measure:
    if data.positive is not None:
        return rate(count_cells(data.actual(data.positive), labels == data.positive, data.design), "f1")
    return measure_labels(data, [labels], ["f1"], options)[0].overall["f1"]


def _checked(decision: Decision, cells: Cells, options: Options) -> Decision:
    """Did the constraint that the threshold was chosen for hold on the test rows?"""
    goal = thresholds.goal_of(options)
    if goal is None or decision.attainable is None:
        return decision
    achieved = rate(cells, goal.kind)
    held = achieved.defined and not goal.shortfall(achieved.value)
    return msgspec.structs.replace(decision, achieved=estimate(achieved, options.confidence), held=held)
