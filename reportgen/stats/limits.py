"""Limits on a rate, such as recall>=0.8, and what a sample can show about them."""

from dataclasses import dataclass

import numpy as np
import scipy

from reportgen.stats.areas import ClassSize
from reportgen.stats.arrays import Array, ratio
from reportgen.stats.counts import Counts
from reportgen.stats.intervals import critical
from reportgen.stats.proportions import FN, FP, TN, TP, Rate

RATES = {
    "precision": Rate((TP,), (FP,)),
    "recall": Rate((TP,), (FN,)),
    "specificity": Rate((TN,), (FP,)),
    "fpr": Rate((FP,), (TN,)),
    "selection_rate": Rate((TP, FP), (TN, FN)),
}
# Precision does not fall steadily with the threshold, so it gets several chances to pass a test by luck.
_CHANCES = {"precision": 2}


@dataclass(frozen=True)
class Limit:
    """A floor under precision, recall or specificity, or a ceiling on the false alarms or the share flagged."""

    metric: str
    value: float

    @property
    def sign(self) -> int:
        return -1 if self.metric in ("fpr", "selection_rate") else 1

    @property
    def text(self) -> str:
        """The limit as --optimize takes it."""
        name = "flagged" if self.metric == "selection_rate" else self.metric
        return f"{name}{'>=' if self.sign > 0 else '<='}{self.value:g}"

    def rate(self, counts: Counts) -> Array:
        return RATES[self.metric](counts)

    def slack(self, rate: Array | float) -> Array:
        """Return how far a rate lies within the limit. It is negative outside, and where there is no rate."""
        return np.asarray(np.nan_to_num(np.round(self.sign * (rate - self.value), 12), nan=-2.0))


def sure_rates(limit: Limit, by_pool: Counts, size: ClassSize, confidence: float, group_df: float | None) -> Array:
    """Return, for each threshold, the end of the rate's exact binomial interval that faces the limit.

    `by_pool` holds the weight in each cell, by pool of rows and by threshold. Weights and groups enter through the
    effective number of rows. `group_df` is None where the rows are independent.
    """
    cells = RATES[limit.metric]
    good, bad = (cells.hits, cells.misses) if limit.sign > 0 else (cells.misses, cells.hits)
    row_weights = np.repeat(ratio(np.array(size.weights), np.array([size.negative_rows, size.positive_rows])), 2)
    row_weights = np.nan_to_num(row_weights, nan=1.0)

    def weight_in(side: tuple[int, ...]) -> Array:
        return np.asarray(sum(by_pool.cells[cell] for cell in side))

    def typical_weight(side: tuple[int, ...]) -> Array:
        squares = sum(by_pool.cells[cell].sum(0) * row_weights[cell] for cell in side)
        return np.nan_to_num(ratio(squares, weight_in(side).sum(0)), nan=row_weights[list(side)].max())

    won, base = weight_in(good), weight_in(good) + weight_in(bad)
    share = ratio(won.sum(0), base.sum(0))
    wanted = limit.value if limit.sign > 0 else 1 - limit.value
    rows = base.sum(0) / ((1 - wanted) * typical_weight(good) + wanted * typical_weight(bad))
    if group_df is not None:
        clustering = _clustering(won, base, rows, wanted)
        rows = rows / clustering * (critical(confidence) / critical(confidence, group_df)) ** 2
    tail = (1 - confidence) / 2 / _CHANCES.get(limit.metric, 1)
    hits = np.nan_to_num(share) * rows
    bound = np.where(hits > 0, scipy.special.betaincinv(np.maximum(hits, 1e-9), rows - hits + 1, tail), 0.0)
    return bound if limit.sign > 0 else 1 - bound


def _clustering(won: Array, base: Array, rows: Array, wanted: float) -> float:
    """Return the factor by which groups inflate a share's variance, at the thresholds that give about `wanted`."""
    share = ratio(won.sum(0), base.sum(0))
    between_pools = ratio(((won - share * base) ** 2).sum(0), base.sum(0) ** 2)
    factors = ratio(between_pools * rows, share * (1 - share))
    known = np.flatnonzero(np.isfinite(factors))
    nearest = known[np.argsort(np.abs(share[known] - wanted), kind="stable")[:20]]
    return max(float(factors[nearest].mean()), 1.0) if len(nearest) else 1.0
