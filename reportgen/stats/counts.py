"""Metrics of predicted labels, as formulas over per-class counts.

The last axis is the class. Any axis before it is a resample, so one formula gives a value and its bootstrap.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from types import EllipsisType

import numpy as np

from reportgen.stats.arrays import BLOCK, Array, blocks, ratio


@dataclass(frozen=True)
class Counts:
    tn: Array
    fp: Array
    fn: Array
    tp: Array

    @staticmethod
    def stacked(parts: "Sequence[Counts]") -> "Counts":
        return Counts(*(np.stack(cells, -1) for cells in zip(*(part.cells for part in parts), strict=True)))

    @property
    def cells(self) -> tuple[Array, Array, Array, Array]:
        return self.tn, self.fp, self.fn, self.tp

    def at(self, *index: int | list[int] | slice | Array | EllipsisType) -> "Counts":
        return Counts(*(cell[index] for cell in self.cells))

    def scaled(self, factor: Array | float) -> "Counts":
        return Counts(*(cell * factor for cell in self.cells))

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(*map(np.add, self.cells, other.cells))

    def pooled(self, kept: Array | bool) -> "Counts":
        return Counts(*((cell * kept).sum(-1) for cell in self.cells))

    def apply(self, formula: Callable[["Counts"], Array]) -> Array:
        """Apply a formula a few resamples at a time, so that with many classes its temporaries fit the cache."""
        parts = blocks(len(self.tp), max(BLOCK // 2 // self.tp.shape[-1], 1))
        return np.concatenate([formula(self.at(block)) for block in parts])


Formula = Callable[[Counts], Array]


def _agreement(c: Counts) -> Array:
    result: Array = c.tp * c.tn - c.fp * c.fn
    return result


def _flagged_spread(c: Counts) -> Array:
    result: Array = (c.tp + c.fp) * (c.tn + c.fn)
    return result


def _invalid_spread(c: Counts) -> Array:
    # Answers that are no class count as one more column of the confusion matrix.
    total = (c.tp + c.fn).sum(-1)
    invalid = (c.fn - c.fp).sum(-1)
    return np.where(np.minimum(invalid, total - invalid) > 1e-12 * total, invalid * (total - invalid), 0.0)


def _actual_spread(c: Counts) -> Array:
    result: Array = (c.tp + c.fn) * (c.tn + c.fp)
    return result


def _chance_disagreement(c: Counts) -> Array:
    result: Array = ((c.tp + c.fn) * (c.tn + c.fn) + (c.tn + c.fp) * (c.tp + c.fp)) / 2
    return result


def balanced_accuracy(c: Counts) -> Array:
    return np.asarray((ratio(c.tp, c.tp + c.fn) + ratio(c.tn, c.tn + c.fp)) / 2)


def mcc(c: Counts) -> Array:
    return np.asarray(np.clip(ratio(_agreement(c), np.sqrt(_flagged_spread(c) * _actual_spread(c))), -1, 1))


def kappa(c: Counts) -> Array:
    return ratio(_agreement(c), _chance_disagreement(c))


# With one label per row, these three are defined on the whole confusion matrix rather than averaged over classes.
def mean_recall(c: Counts) -> Array:
    return averaged(lambda counts: ratio(counts.tp, counts.tp + counts.fn), "macro", c)


def matrix_mcc(c: Counts) -> Array:
    spreads = (_flagged_spread(c).sum(-1) + _invalid_spread(c)) * _actual_spread(c).sum(-1)
    return np.asarray(np.clip(ratio(_agreement(c).sum(-1), np.sqrt(spreads)), -1, 1))


def matrix_kappa(c: Counts) -> Array:
    return ratio(_agreement(c).sum(-1), ((c.tp + c.fn) * (c.tn + c.fn)).sum(-1))


def averaged(
    formula: Formula, average: str, counts: Counts, pooled: Array | bool = True, skip_undefined: bool = False
) -> Array:
    """Average over the classes in the truth. A class without a value counts as 0, unless it is skipped."""
    support = counts.tp + counts.fn
    if average == "micro":
        return formula(counts.pooled(pooled))
    values = formula(counts)
    shares = support if average == "weighted" else (support > 0).astype(float)
    if skip_undefined:
        shares = shares * ~np.isnan(values)
    return ratio((np.where(np.isnan(values), 0, values) * shares).sum(-1), shares.sum(-1))


def within_rows(formula: Formula, truth: Array, labels: Array) -> Array:
    """Return a multilabel metric for each row; 0 where its denominator is 0, as in scikit-learn."""
    tp = (truth & labels).sum(0)
    return np.asarray(
        np.nan_to_num(formula(Counts((~truth & ~labels).sum(0), labels.sum(0) - tp, truth.sum(0) - tp, tp)))
    )
