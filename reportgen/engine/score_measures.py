"""The metrics that need scores or probabilities, for every task and design."""

from collections.abc import Collection
from typing import cast

import numpy as np

from reportgen.analysis.estimates import Measures
from reportgen.engine.ranking import Scored
from reportgen.execution.threads import for_each, in_parallel, together
from reportgen.inputs.predictions import Model, Predictions
from reportgen.metrics import METRICS, PER_CLASS, form
from reportgen.metrics.kinds import FromReference, FromTally, Loss, Recalibration, ScoreMean
from reportgen.stats import areas
from reportgen.stats.areas import AreaKind
from reportgen.stats.arrays import Array, indicator
from reportgen.stats.calibration import recalibration
from reportgen.stats.design import Column
from reportgen.stats.intervals import Measure, mean_of_rows, rescaled, undefined
from reportgen.stats.shift import Shift, shift
from reportgen.stats.tally import Ranked


def measure_losses(data: Predictions, model: Model, names: Collection[str], compared: Collection[str]) -> Measures:
    """And the other metrics of scores that need no tally, so that their passes need not wait for it."""
    kinds = () if model.scores is None else (FromReference, ScoreMean, *[Loss] * model.probability)
    names = [name for name in names if isinstance(METRICS[name].compute, kinds)]

    def measure(name: str) -> Measure:
        if isinstance(compute := METRICS[name].compute, Loss):
            return _loss(data, model, compute)
        if isinstance(compute, ScoreMean):
            return mean_of_rows(data.design.column(compute.values, data.truth, model.scores), data.design)
        found = shift_of(data, model)
        return found.psi if found else undefined("it has no reference scores")

    found = in_parallel(measure, names, data.rows)
    return {name: each if name in compared else each.without_spread() for name, each in zip(names, found, strict=True)}


def shift_of(data: Predictions, model: Model) -> Shift | None:
    if model.scores is None or model.reference is None:
        return None
    return shift(data.summary_score(model.scores), model.reference, data.as_sampled or data.design)


def measure_scores(scored: Scored | None, names: Collection[str], average: str, compared: Collection[str]) -> Measures:
    """All but those of `measure_losses`. Only the metrics in `compared` keep their spreads, which hold the rows."""
    names = [name for name in names if METRICS[name].needs != "labels"]
    measures = dict.fromkeys(names, missing_output(scored))
    if scored is None:
        return measures
    fitted = [name for name in names if isinstance(METRICS[name].compute, Recalibration) and scored.probability]
    forms = {name: form(name, average) for name in names if isinstance(METRICS[name].compute, FromTally)}
    distinct, paired = list(dict.fromkeys(forms.values())), {form(name, average) for name in compared}

    def measure(key: tuple[str, str]) -> Measure:
        found = _overall(scored, *key)
        return found if key in paired else found.without_spread()

    found, recalibrated = together(
        lambda: in_parallel(measure, distinct, scored.data.rows),
        lambda: _recalibrated(fitted, *scored.top_label, scored.data) if fitted else {},
    )
    known = dict(zip(distinct, found, strict=True))
    return measures | {name: known[key] for name, key in forms.items()} | cast(Measures, recalibrated)


def _recalibrated(
    names: Collection[str], probability: Column, actual: Column, ranked: Ranked, data: Predictions
) -> Measures:
    slope, intercept = recalibration(probability, actual, ranked.tally, data.design)
    return {name: slope if METRICS[name].compute == Recalibration("slope") else intercept for name in names}


def missing_output(scored: Scored | None) -> Measure:
    return undefined("the model has labels only, no scores" if scored is None else "the scores are not probabilities")


def measure_class(scored: Scored, at: int, with_recalibration: bool) -> Measures:
    """One class against the rest."""
    design, scores, actual = scored.data.design, scored.scores[at], scored.data.actual(at)
    fitted = [name for name in PER_CLASS if isinstance(METRICS[name].compute, Recalibration)]
    others = [name for name in PER_CLASS if isinstance(METRICS[name].compute, FromTally | Loss)]

    def measure(name: str) -> Measure:
        compute = METRICS[name].compute
        if isinstance(compute, FromTally):
            return _area(scored, compute.area, at).without_spread()
        if isinstance(compute, Loss) and scored.probability:
            return mean_of_rows(
                design.derived(compute.values, scores, actual), design, compute.ceiling
            ).without_spread()
        return missing_output(scored)

    wanted = with_recalibration and scored.probability
    found, recalibrated = together(
        lambda: for_each(measure, others),
        lambda: _recalibrated(fitted, scores, actual, scored.ranked[at], scored.data) if wanted else {},
    )
    return dict(zip(others, found, strict=True)) | cast(Measures, recalibrated)


def _area(scored: Scored, kind: AreaKind, at: int) -> Measure:
    tally, data = scored.ranked[at].tally, scored.data
    if not tally.positives or (kind.compares_pairs and not tally.negatives):
        return undefined("no row is of this class" if not tally.positives else "every row is of this class")
    return areas.one_class(kind, scored.area(kind, at), scored.ranked[at], data.class_sizes[at], data.design)


def _overall(scored: Scored, name: str, average: str) -> Measure:
    data, design, compute = scored.data, scored.data.design, METRICS[name].compute
    assert isinstance(compute, FromTally)
    kind = compute.area
    if data.positive is not None:
        found = _area(scored, kind, data.positive)
        return rescaled(found, *compute.scale) if compute.scale else found
    usable = [at for at in scored.present if not kind.compares_pairs or scored.ranked[at].tally.negatives]
    if not usable:
        return undefined("the truth has only one class")
    if average == "samples" and METRICS[name].averaged:
        return areas.auc_within_rows(np.stack(list(scored.scores.values())), data.truth, design)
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
        return total / len(targets) if multilabel else total

    column = data.design.derived(losses, data.truth, model.scores)
    return mean_of_rows(column, data.design, loss.ceiling * (2 if multiclass else 1))
