"""Accuracy against coverage, and the cut-off for a target, for a model that answers only where it is sure."""

import bisect
from dataclasses import replace
from functools import partial

import numpy as np

from reportgen._util.errors import InputError
from reportgen._util.wording import quoted
from reportgen.engine import labelling
from reportgen.engine.ranking import rank_rows
from reportgen.engine.summaries import Automated, Cut, Reliability, Selective
from reportgen.execution.threads import together
from reportgen.inputs.predictions import Model, Predictions
from reportgen.options.values import Options
from reportgen.stats.arrays import Array
from reportgen.stats.calibration import miscalibration_p, squared_errors
from reportgen.stats.design import Column, Design, as_array
from reportgen.stats.intervals import critical
from reportgen.stats.proportions import FN, FP, TN, TP, Rate, count_cells, rate
from reportgen.stats.tally import Ranked, as_written, printable_thresholds

_LOOKS = 4  # nested cut-offs are about as many chances as this


def confidence_of(data: Predictions, model: Model, labels: Column) -> Column | None:
    """Return the confidence in each answer: as it was saved, or else the top probability.

    Of two classes, a threshold may make the other one the answer.
    """
    if model.confidence is not None and (model.scores is None or labels is model.labels):
        return model.confidence
    if not model.probability or data.task == "multilabel":
        return None
    top, positive = data.summary_score(model.own_scores), data.positive
    if positive is None:
        return top
    return data.design.column(lambda p, said: np.where(said == positive, p, 1 - p), top, labels)


def reliability(
    values: Column, actual: Column, ranked: Ranked, design: Design, brier: float | None = None
) -> Reliability:
    """Set probabilities against whether they came true. Giving the `brier` score saves computing it."""

    def design_effect() -> float:
        if design.units is None:
            return 1.0
        return design.clustering(design.derived(partial(np.subtract, dtype=float), actual, values))

    def brier_score() -> float:
        if brier is not None:
            return brier
        return design.sum(design.derived(squared_errors, values, actual)) / design.total

    squares, clustering, loss = together(
        lambda: ranked.retallied(design.weights, design) if design.is_weighted else None, design_effect, brier_score
    )
    return Reliability(ranked.tally, squares, clustering, loss, lambda: miscalibration_p(values, actual, design))


def stated_reliability(data: Predictions, model: Model) -> Reliability | None:
    """Judge a confidence that was saved beside the labels, in place of probabilities."""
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
    """Return accuracy against coverage, with the cut-off for any --target-accuracy. Without a confidence, None."""
    if (confidence := confidence_of(data, model, labels)) is None:
        return None
    design, wrong = data.design, data.design.column(np.not_equal, labels, data.truth)
    curve = _by_confidence(confidence, wrong, design)
    if options.target_accuracy is None:
        return curve
    chosen_on = curve if validation is None else _on_validation(validation, model.name, cuts)
    position = _most_coverage(chosen_on, options.target_accuracy, options.confidence, design.df)
    if position is None:
        cut = None
    elif validation:
        cut = as_written(chosen_on.tally.threshold[position])
    else:  # on the test rows, any number between two of their confidences cuts alike
        cut = float(printable_thresholds(chosen_on.tally, np.array([position]))[0])
    answered = design.derived(partial(labelling.reaches, np.inf if cut is None else cut), confidence)
    cells = count_cells(wrong, answered, design)
    automated = Automated(
        cut=cut,
        best_promise=_best_promise(chosen_on, options.confidence, design.df),
        by_validation=validation is not None,
        coverage=rate(cells, Rate((TP, FP), (TN, FN))),
        accuracy=rate(cells, Rate((FP,), (TP,))),  # the wrong rows are the positives
    )
    return replace(curve, automated=automated)


def _by_confidence(confidence: Column, wrong: Column, design: Design) -> Selective:
    # With the wrong rows as the tally's positives, each has its own bin, and so the best cut-off is an edge.
    ranked = rank_rows(confidence, wrong, design, at_tenths=True)
    share = ranked.tally.positives / design.total

    def design_effect() -> float:
        if design.units is None:
            return 1.0
        return design.clustering(design.derived(lambda marks: marks - share, wrong))

    squares, clustering = together(
        lambda: ranked.retallied(design.weights, design) if design.is_weighted else ranked.tally, design_effect
    )
    sizes = (ranked.tally.tp + ranked.tally.fp).astype(float) ** 2 / (squares.tp + squares.fp) / clustering
    return Selective(ranked.tally, sizes, None)


def _most_coverage(curve: Selective, target: float, confidence: float, df: float) -> int | None:
    """Return the last bin down to which the accuracy's interval lies above the target.

    Some of many cut-offs would get there by luck. So there is none unless one does under a bound that allows for that.
    """
    tally = curve.tally
    accuracy = tally.fp / (tally.tp + tally.fp)

    def clear(level: float) -> Array:
        """Mark the cut-offs that pass Wilson's test, with half a row taken off."""
        margin = critical(level, df) * np.sqrt(target * (1 - target) / curve.sizes) + 0.5 / curve.sizes
        return np.asarray(accuracy - margin >= target)

    return int(np.flatnonzero(clear(confidence))[-1]) if clear(1 - (1 - confidence) / _LOOKS).any() else None


def _best_promise(curve: Selective, confidence: float, df: float) -> float:
    """Return the highest target, in steps of 0.001, for which there is a cut-off."""

    def is_out_of_reach(thousandths: int) -> bool:
        return _most_coverage(curve, thousandths / 1000, confidence, df) is None

    return bisect.bisect_left(range(1, 1000), True, key=is_out_of_reach) / 1000


def _on_validation(validation: Predictions, name: str, cuts: dict[int, Cut]) -> Selective:
    model = next(model for model in validation.models if model.name == name)
    labels = labelling.at_cuts(validation, model, cuts).labels if cuts else model.labels
    confidence = None if labels is None else confidence_of(validation, model, labels)
    if confidence is None:
        raise InputError(
            f"--validation has no answers with a confidence for {quoted(name)}. Save them as for the test rows."
        )
    return _by_confidence(confidence, as_array(labels) != validation.truth, validation.design)
