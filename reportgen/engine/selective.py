"""Answering only where a model is sure: accuracy against coverage, and the cut-off for a target accuracy."""

from functools import partial

import numpy as np

from reportgen._util.errors import InputError
from reportgen._util.wording import quoted
from reportgen.engine import labelling
from reportgen.engine.ranking import rank_rows
from reportgen.engine.summaries import Automated, Cut, Reliability, Selective
from reportgen.execution.streamed import StreamedDesign
from reportgen.execution.threads import together
from reportgen.inputs.predictions import Model, Predictions
from reportgen.options.values import Options
from reportgen.stats.arrays import Array, generator
from reportgen.stats.calibration import miscalibration_p, squared_errors
from reportgen.stats.design import Column, Design, as_array
from reportgen.stats.goals import sums_by_fold
from reportgen.stats.proportions import FN, FP, TN, TP, Rate, count_cells, rate
from reportgen.stats.tally import FOLDS, Ranked, Tally, as_written, printable_thresholds


def confidence_of(data: Predictions, model: Model, labels: Column) -> Column | None:
    """As saved, or else the top probability. Of two classes, a threshold may make the other one the answer."""
    if model.confidence is not None and (model.scores is None or labels is model.labels):
        return model.confidence
    if not model.probability or data.task == "multilabel":
        return None
    top, positive = data.summary_score(model.own_scores), data.positive
    return (
        top
        if positive is None
        else data.design.column(lambda p, said: np.where(said == positive, p, 1 - p), top, labels)
    )


def reliability(
    values: Column, actual: Column, ranked: Ranked, design: Design, brier: float | None = None
) -> Reliability:
    squares, clustering, loss = together(
        lambda: ranked.retallied(design.weights, design) if design.is_weighted else None,
        lambda: (
            1.0
            if design.units is None
            else design.clustering(design.derived(partial(np.subtract, dtype=float), actual, values))
        ),
        lambda: design.sum(design.derived(squared_errors, values, actual)) / design.total if brier is None else brier,
    )
    return Reliability(ranked.tally, squares, clustering, loss, lambda: miscalibration_p(values, actual, design))


def stated_reliability(data: Predictions, model: Model) -> Reliability | None:
    """Of a confidence that was saved beside the labels, in place of probabilities."""
    if model.confidence is None or model.probability:
        return None
    right = data.design.column(np.equal, model.own_labels, data.truth)
    return reliability(model.confidence, right, rank_rows(model.confidence, right, data.design), data.design)


def selective(
    data: Predictions,
    model: Model,
    labels: Column,
    cuts: dict[int, Cut],
    validation: Predictions | None,
    options: Options,
) -> Selective | None:
    if (confidence := confidence_of(data, model, labels)) is None:
        return None
    design, target = data.design, options.target_accuracy
    # With the wrong rows as the tally's positives, each has its own bin, and so the best cut-off is an edge.
    wrong = design.column(np.not_equal, labels, data.truth)
    cross_fit = target is not None and validation is None
    ranked = rank_rows(confidence, wrong, design, _folds(design, options) if cross_fit else None, at_tenths=True)
    share = ranked.tally.positives / design.total
    squares, clustering = together(
        lambda: ranked.retallied(design.weights, design) if design.is_weighted else ranked.tally,
        lambda: (
            design.clustering(design.derived(lambda marks: marks - share, wrong)) if design.units is not None else 1.0
        ),
    )
    sizes = (ranked.tally.tp + ranked.tally.fp).astype(float) ** 2 / (squares.tp + squares.fp) / clustering
    if target is None:
        return Selective(ranked.tally, sizes, None)
    tally = ranked.tally if validation is None else _on_validation(validation, model.name, cuts)
    chosen = most_coverage(tally, target)
    if validation is None:
        cut = None if chosen is None else float(printable_thresholds(tally, np.array([chosen]))[0])
        each_fold = _cross_fitted(ranked, target, design)
        kept = design.column(lambda sure, fold: sure >= each_fold.take(fold), confidence, ranked.folds)
    else:
        cut = None if chosen is None else as_written(tally.threshold[chosen])
        kept = design.column(partial(labelling.reaches, np.inf if cut is None else cut), confidence)
    cells = count_cells(wrong, kept, design)
    automated = Automated(
        cut, validation is not None, rate(cells, Rate((TP, FP), (TN, FN))), rate(cells, Rate((FP,), (TP,)))
    )
    return Selective(ranked.tally, sizes, automated)


def most_coverage(tally: Tally, target: float) -> int | None:
    """The last bin down to which the accuracy reaches the target."""
    reached = (tally.fp >= (tally.tp + tally.fp) * (target - 1e-12)) & (tally.positive + tally.negative > 0)
    return int(np.flatnonzero(reached)[-1]) if reached.any() else None


def _folds(design: Design, options: Options) -> Column:
    rng = generator(options.seed, "cut-off folds")
    if isinstance(design, StreamedDesign) and design.units is None:
        return design.dealt(design.keys, FOLDS, rng)
    return design.folds(np.zeros(design.slots, bool), FOLDS, rng)


def _cross_fitted(ranked: Ranked, target: float, design: Design) -> Array:
    """Each fold's cut-off, as the other folds choose it."""
    tally, cuts = ranked.tally, np.full(FOLDS, np.inf, ranked.tally.threshold.dtype)
    whole = np.stack([tally.negative, tally.positive], 1).ravel()
    for fold, held in enumerate(sums_by_fold(ranked, design)):
        rest = np.where(whole - held > 1e-12 * whole, whole - held, 0)
        if (chosen := most_coverage(tally.with_sums(rest), target)) is not None:
            cuts[fold] = tally.threshold[chosen]
    return cuts


def _on_validation(validation: Predictions, name: str, cuts: dict[int, Cut]) -> Tally:
    held = next(model for model in validation.models if model.name == name)
    labels = labelling.at_cuts(validation, validation.scores_of(held), cuts) if cuts else held.labels
    if labels is None or (confidence := confidence_of(validation, held, labels)) is None:
        raise InputError(
            f"--validation has no answers with a confidence for {quoted(name)}. Save them as for the test rows."
        )
    return rank_rows(confidence, as_array(labels) != validation.truth, validation.design).tally
