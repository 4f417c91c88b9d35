"""The metrics that need scores or probabilities, for every task and design."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import cast

import numpy as np

from reportgen.engine import functions
from reportgen.engine.ranking import Scored
from reportgen.engine.samples import gathered, shares_of_rows
from reportgen.execution.threads import for_each, in_parallel, together
from reportgen.inputs.predictions import Model, Predictions
from reportgen.metrics.kinds import (
    AtCapacity,
    FromReference,
    FromTally,
    FunctionOfScores,
    Loss,
    Metric,
    Recalibration,
    ScoreMean,
)
from reportgen.metrics.registry import BUILT_IN, PER_CLASS
from reportgen.options.values import Options
from reportgen.stats import areas
from reportgen.stats.areas import AreaKind
from reportgen.stats.arrays import Array, generator, indicator
from reportgen.stats.calibration import recalibration
from reportgen.stats.capacity import among_the_top, cutoff
from reportgen.stats.design import Column, as_array
from reportgen.stats.intervals import Measure, Measures, mean_of_rows, rescaled, undefined
from reportgen.stats.shift import Shift, shift
from reportgen.stats.tally import Ranked


def measure_losses(
    data: Predictions, model: Model, metrics: Iterable[Metric], compared: Collection[str], options: Options
) -> Measures:
    """Measure the losses and the other metrics of scores that need no tally. Their passes need not wait for one."""
    if model.scores is None:
        return {}
    kinds: tuple[type, ...] = (FromReference, ScoreMean, AtCapacity, FunctionOfScores)
    if model.probability:
        kinds += (Loss,)

    def named_measure(metric: Metric) -> tuple[str, Measure]:
        measure = _without_tally(data, model, metric, options)
        return metric.name, measure if metric.name in compared else measure.without_spread()

    wanted = [metric for metric in metrics if isinstance(metric.compute, kinds)]
    return dict(in_parallel(named_measure, wanted, data.rows))


def _without_tally(data: Predictions, model: Model, metric: Metric, options: Options) -> Measure:
    compute, design = metric.compute, data.design
    if isinstance(compute, Loss):
        return _loss(data, model, compute)
    if isinstance(compute, AtCapacity):
        at, scores = next(iter(data.scores_of(model).items()))
        cut, is_whole = model.cutoffs[compute.capacity], data.whole_support is None
        return among_the_top(compute.rate, scores, data.actual(at), compute.capacity, cut, design, is_whole)
    if isinstance(compute, FunctionOfScores):
        return functions.measured(metric, data, as_array(model.scores), options)
    if isinstance(compute, ScoreMean):
        return mean_of_rows(design.column(compute.values, data.truth, model.own_scores), design)
    moved = shift_of(data, model)
    return moved.psi if moved else undefined("it has no reference scores")


def with_cutoffs(data: Predictions, metrics: Iterable[Metric], options: Options) -> Predictions:
    """Give each model its cut for each capacity.

    A capacity is filled from all the rows, so a slice has those of its rows that are among the top of all.
    """
    capacities = list(
        dict.fromkeys(metric.compute.capacity for metric in metrics if isinstance(metric.compute, AtCapacity))
    )
    if not capacities:
        return data
    at, counting = data.targets[0], data.design.unweighted()
    (marks,) = shares_of_rows(counting, [min(data.rows, 200_000)], generator(options.seed, "capacity"))

    def of_model(model: Model) -> Model:
        if model.scores is None:
            return model
        scores = data.scores_of(model)[at]
        (sample,) = gathered(counting, marks, scores)
        cutoffs = for_each(lambda capacity: cutoff(scores, data.actual(at), capacity, data.design, sample), capacities)
        return replace(model, cutoffs=dict(zip(capacities, cutoffs, strict=True)))

    return replace(data, models=tuple(for_each(of_model, data.models)))


def shift_of(data: Predictions, model: Model) -> Shift | None:
    if model.scores is None or model.reference is None:
        return None
    return shift(data.summary_score(model.scores), model.reference, data.as_sampled or data.design)


def measure_scores(
    scored: Scored | None, metrics: Iterable[Metric], average: str, compared: Collection[str]
) -> Measures:
    """Measure the metrics of scores, other than those of `measure_losses`.

    Only the metrics in `compared` keep their spreads, which hold the rows.
    """
    metrics = [metric for metric in metrics if metric.needs != "labels"]
    measures = {metric.name: missing_output(scored) for metric in metrics}
    if scored is None:
        return measures
    fitted = [metric for metric in metrics if isinstance(metric.compute, Recalibration) and scored.probability]
    forms = {metric.name: metric.form(average) for metric in metrics if isinstance(metric.compute, FromTally)}
    distinct, paired = list(dict.fromkeys(forms.values())), {forms.get(name) for name in compared}

    def measure_form(form: tuple[str, str]) -> Measure:
        base, its_average = form
        measure = _overall(scored, BUILT_IN[base], its_average)
        return measure if form in paired else measure.without_spread()

    of_forms, recalibrated = together(
        lambda: in_parallel(measure_form, distinct, scored.data.rows),
        lambda: _recalibrated(fitted, *scored.top_label, scored.data) if fitted else {},
    )
    by_form = dict(zip(distinct, of_forms, strict=True))
    return measures | {name: by_form[form] for name, form in forms.items()} | cast(Measures, recalibrated)


def _recalibrated(
    metrics: Iterable[Metric], probability: Column, actual: Column, ranked: Ranked, data: Predictions
) -> Measures:
    slope, intercept = recalibration(probability, actual, ranked.tally, data.design)
    return {metric.name: slope if metric.compute == Recalibration("slope") else intercept for metric in metrics}


def missing_output(scored: Scored | None) -> Measure:
    return undefined("the model has labels only, no scores" if scored is None else "the scores are not probabilities")


def measure_class(scored: Scored, at: int, with_recalibration: bool) -> Measures:
    """Measure one class against the rest."""
    scored, at = scored.alone(at)
    design, scores, actual = scored.data.design, scored.scores[at], scored.data.actual(at)
    fitted = [BUILT_IN[name] for name in PER_CLASS if isinstance(BUILT_IN[name].compute, Recalibration)]
    others = [name for name in PER_CLASS if isinstance(BUILT_IN[name].compute, FromTally | Loss)]

    def measure(name: str) -> Measure:
        compute = BUILT_IN[name].compute
        if isinstance(compute, FromTally):
            return _area(scored, compute.area, at).without_spread()
        if isinstance(compute, Loss) and scored.probability:
            losses = design.derived(compute.values, scores, actual)
            return mean_of_rows(losses, design, compute.ceiling).without_spread()
        return missing_output(scored)

    recalibrates = with_recalibration and scored.probability
    measures, recalibrated = together(
        lambda: for_each(measure, others),
        lambda: _recalibrated(fitted, scores, actual, scored.ranked[at], scored.data) if recalibrates else {},
    )
    return dict(zip(others, measures, strict=True)) | cast(Measures, recalibrated)


def _area(scored: Scored, kind: AreaKind, at: int) -> Measure:
    tally, data = scored.ranked[at].tally, scored.data
    if not tally.positives:
        return undefined("no row is of this class")
    if kind.compares_pairs and not tally.negatives:
        return undefined("every row is of this class")
    return areas.one_class(kind, scored.area(kind, at), scored.ranked[at], data.class_sizes[at], data.design)


def _overall(scored: Scored, metric: Metric, average: str) -> Measure:
    data, design, compute = scored.data, scored.data.design, metric.compute
    assert isinstance(compute, FromTally)
    kind = compute.area
    if data.positive is not None:
        area = _area(scored, kind, data.positive)
        return rescaled(area, *compute.scale) if compute.scale else area
    usable = [at for at in scored.present if not kind.compares_pairs or scored.ranked[at].tally.negatives]
    if not usable:
        return undefined("the truth has only one class")
    if average == "samples" and metric.averaged:
        false = data.judged(design.column(np.logical_not, data.truth))
        return areas.auc_within_rows(scored.model.own_scores, data.truth, false, design)
    if average == "micro" and not compute.over_pairs_of_classes:
        usable = [at for at in scored.ranked if data.pooled_classes[at]]
    ranked, sizes = [scored.ranked[at] for at in usable], [data.class_sizes[at] for at in usable]
    if compute.over_pairs_of_classes:
        return areas.hand_till(ranked, sizes, data.truth, data.support, design)
    if average == "micro":
        return areas.pooled(kind, scored.pooled, ranked, sizes, design)
    of_classes = [scored.area(kind, at) for at in usable]
    return areas.mean_over_classes(kind, of_classes, ranked, design, weighted=average == "weighted")


def _loss(data: Predictions, model: Model, loss: Loss) -> Measure:
    targets, multiclass, multilabel = data.targets, data.task == "multiclass", data.task == "multilabel"

    def losses(truth: Array, scores: Array) -> Array:
        if multiclass and loss.of_true_class:
            of_truth = np.empty(len(truth))
            for at, values in zip(targets, scores, strict=True):
                np.copyto(of_truth, values, where=truth == at)
            return loss.values(of_truth, np.ones(len(truth), bool))
        parts = (loss.values(values, indicator(truth, at)) for at, values in zip(targets, scores, strict=True))
        total = next(parts)
        for part in parts:
            total += part
        return total / (len(targets) * data.known_share) if multilabel else total

    scores = model.own_scores
    if data.known is not None:  # an unknown cell loses nothing, and the others make up for it
        scores = np.where(data.known, as_array(scores), 0)
    column = data.design.derived(losses, data.truth, scores)
    return mean_of_rows(column, data.design, loss.ceiling * (2 if multiclass else 1))
