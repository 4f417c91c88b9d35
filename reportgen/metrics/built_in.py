"""Every metric is declared once, with its name, title, computation, direction and range."""

import math
from functools import partial
from typing import Literal

import numpy as np

from reportgen.metrics.kinds import (
    Answers,
    AtCapacity,
    FromCounts,
    FromMatrix,
    FromReference,
    FromTally,
    Loss,
    Metric,
    Recalibration,
    RowMean,
    RowShare,
    ScoreMean,
    Task,
)
from reportgen.stats import areas, calibration, counts, ordinal
from reportgen.stats.arrays import Array, in_any, ratio
from reportgen.stats.capacity import Capacity
from reportgen.stats.counts import Counts
from reportgen.stats.proportions import FN, FP, TN, TP, Quotient, Rate

_SINGLE_LABEL: tuple[Task, ...] = ("binary", "multiclass")
_NO_POSITIVES, _NO_NEGATIVES = "no row is of this class", "every row is of this class"
_NOTHING = "no row is of this class, and none is predicted to be"


def _right(rows: Answers) -> Array:
    return ~in_any(rows.labels != rows.truth)


def _cost(rows: Answers) -> Array:
    false_alarm, miss = rows.settings
    actual = rows.truth if rows.positive is None else rows.truth == rows.positive
    costs = (rows.labels != rows.truth) * np.where(actual, 1000 * miss, 1000 * false_alarm)
    return np.asarray(costs.sum(0) if costs.ndim == 2 else costs)


def _highest_cost(costs: tuple[float, ...], targets: int) -> float:
    return 1000 * max(costs) * targets


def _within_one(rows: Answers) -> Array:
    assert rows.steps is not None
    answered = np.append(rows.steps, np.inf)[rows.labels]  # an answer that is no class is never near
    return np.asarray(np.abs(answered - rows.steps[rows.truth]) <= 1)


def _among_the_top(count: int, truth: Array, scores: Array) -> Array:
    # Where the true class ties for the last places, the chance that a random order would put it in.
    true_score = np.take_along_axis(scores, truth[None].astype(np.intp), 0)
    return np.asarray(np.clip((count - (scores > true_score).sum(0)) / (scores == true_score).sum(0), 0, 1))


def top_k(count: int) -> Metric:
    return Metric(
        f"top-{count} accuracy", ScoreMean(partial(_among_the_top, count)), tasks=("multiclass",), on_request=True
    )


def f_beta(beta: float) -> Metric:
    def formula(c: Counts) -> Array:
        return ratio((1 + beta**2) * c.tp, (1 + beta**2) * c.tp + beta**2 * c.fn + c.fp)

    return Metric(f"F{beta:g}", FromCounts(formula, _NOTHING), averaged=True, on_request=True)


def at_capacity(rate: Literal["precision", "recall"], capacity: Capacity) -> Metric:
    among = f"{100 * capacity.amount:g}%" if capacity.is_share else f"{capacity.amount:,.0f}"
    return Metric(f"{rate} in the top {among}", AtCapacity(rate, capacity), tasks=("binary",), on_request=True)


PLAIN = {
    "accuracy": Metric("accuracy", RowShare(_right, FromCounts(Rate((TP, TN), (FP, FN)), "there are no rows"))),
    "balanced_accuracy": Metric(
        "balanced accuracy",
        FromCounts(
            counts.balanced_accuracy,
            "the truth has only one class",
            counts.mean_recall,
            matrix_is_macro=True,
            set_by_truth=True,
        ),
    ),
    "precision": Metric(
        "precision",
        FromCounts(Rate((TP,), (FP,)), "the model never predicts this class"),
        averaged=True,
        other_names=("ppv",),
        held_equal="recall",
    ),
    "recall": Metric(
        "recall",
        FromCounts(Rate((TP,), (FN,)), _NO_POSITIVES),
        averaged=True,
        other_names=("sensitivity", "tpr"),
        held_equal="fpr",
    ),
    "specificity": Metric(
        "specificity",
        FromCounts(Rate((TN,), (FP,)), _NO_NEGATIVES, set_by_truth=True, of_negatives=True, mirror="recall"),
        held_equal="recall",
    ),
    "npv": Metric(
        "NPV",
        FromCounts(Rate((TN,), (FN,)), "the model always predicts this class", of_negatives=True, mirror="precision"),
        held_equal="fpr",
    ),
    "fpr": Metric(
        "false alarm rate",
        FromCounts(Rate((FP,), (TN,)), _NO_NEGATIVES, set_by_truth=True, of_negatives=True),
        direction=-1,
        held_equal="recall",
        on_request=True,
    ),
    "fnr": Metric(
        "false negative rate",
        FromCounts(Rate((FN,), (TP,)), _NO_POSITIVES),
        direction=-1,
        held_equal="fpr",
        on_request=True,
    ),
    "selection_rate": Metric(
        "selection rate",
        FromCounts(Rate((TP, FP), (TN, FN)), "there are no rows"),
        on_request=True,
        held_equal="recall",
    ),
    "f1": Metric("F1", FromCounts(Rate((TP,), (FP, FN), as_f1=True), _NOTHING), averaged=True),
    "f2": f_beta(2),
    "mcc": Metric(
        "MCC", FromCounts(counts.mcc, "the truth or the predictions have only one class", counts.matrix_mcc), low=-1
    ),
    "cohen_kappa": Metric(
        "Cohen’s kappa",
        FromCounts(counts.kappa, "the truth and the predictions are all one class", counts.matrix_kappa),
        low=-1,
    ),
    "lr_positive": Metric(
        "positive likelihood ratio",
        FromCounts(Quotient(Rate((TP,), (FN,)), Rate((FP,), (TN,))), "it needs a positive row and a false alarm"),
        held_equal="recall",
        high=math.inf,
        tasks=("binary",),
        digits=2,
    ),
    "lr_negative": Metric(
        "negative likelihood ratio",
        FromCounts(
            Quotient(Rate((FN,), (TP,)), Rate((TN,), (FP,))), "it needs a positive row and a negative one cleared"
        ),
        direction=-1,
        held_equal="fpr",
        high=math.inf,
        tasks=("binary",),
    ),
    "quadratic_kappa": Metric(
        "quadratic kappa",
        FromMatrix(ordinal.quadratic_kappa, "the truth and the predictions are all one class"),
        low=-1,
        tasks=("multiclass",),
        settings=("ordinal",),
    ),
    "mae": Metric(
        "mean error in steps",
        FromMatrix(ordinal.mean_absolute_error),
        direction=-1,
        high=math.inf,
        tasks=("multiclass",),
        settings=("ordinal",),
    ),
    "within_one": Metric("share within one step", RowShare(_within_one), tasks=("multiclass",), settings=("ordinal",)),
    "exact_match": Metric("exact match", RowShare(_right), tasks=("multilabel",)),
    "hamming_loss": Metric(
        "Hamming loss", RowMean(lambda rows: (rows.labels != rows.truth).mean(0)), direction=-1, tasks=("multilabel",)
    ),
    "invalid_rate": Metric(
        "invalid answers",
        RowShare(lambda rows: rows.labels == rows.classes),
        direction=-1,
        tasks=_SINGLE_LABEL,
        on_request=True,
    ),
    "expected_cost": Metric(
        "cost per 1,000 rows",
        RowMean(_cost, ceiling=_highest_cost),
        direction=-1,
        high=math.inf,
        tasks=("binary", "multilabel"),
        settings=("cost_fp", "cost_fn"),
        digits=1,
    ),
    "roc_auc": Metric("AUC", FromTally(areas.AUC), averaged=True, other_names=("auc",)),
    "roc_auc_hand_till": Metric(
        "Hand–Till AUC", FromTally(areas.AUC, over_pairs_of_classes=True), tasks=("multiclass",)
    ),
    "gini": Metric("Gini", FromTally(areas.AUC, scale=(2, -1)), low=-1, tasks=("binary",)),
    "ks": Metric("KS", FromTally(areas.KS), tasks=("binary",)),
    "psi": Metric("PSI", FromReference(), direction=-1, high=math.inf, tasks=_SINGLE_LABEL, on_request=True),
    "average_precision": Metric("average precision", FromTally(areas.AVERAGE_PRECISION)),
    "brier": Metric("Brier score", Loss(calibration.squared_errors), direction=-1, high=2),
    "log_loss": Metric(
        "log loss", Loss(calibration.log_losses, math.inf, of_true_class=True), direction=-1, high=math.inf
    ),
    "calibration_slope": Metric(
        "calibration slope", Recalibration("slope"), direction=0, low=-math.inf, high=math.inf, tasks=_SINGLE_LABEL
    ),
    "calibration_in_the_large": Metric(
        "calibration-in-the-large",
        Recalibration("intercept"),
        direction=0,
        low=-math.inf,
        high=math.inf,
        tasks=_SINGLE_LABEL,
    ),
}
