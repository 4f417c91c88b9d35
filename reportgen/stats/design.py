"""The study design: how much each row weighs, and which rows were sampled together.

Every interval and test reaches weights, groups and repeated rows through this one class.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reportgen.stats.arrays import Array, blocks


@dataclass(frozen=True)
class Design:
    rows: int
    weights: Array | None = None  # all above 0
    units: Array | None = None  # each row's group, coded from 0 without gaps; None when rows are independent

    @property
    def plain(self) -> bool:
        return self.weights is None and self.units is None

    @cached_property
    def unit_count(self) -> int:
        return self.rows if self.units is None else int(self.units.max()) + 1

    @cached_property
    def total(self) -> float:
        return float(self.rows if self.weights is None else self.weights.sum())

    @cached_property
    def effective_rows(self) -> float:
        return float(self.rows) if self.weights is None else kish(self.weights)

    @cached_property
    def df(self) -> float:
        """Degrees of freedom of a variance that is estimated between groups."""
        return math.inf if self.units is None else max(self.effective_units(np.ones(self.rows, bool)) - 1, 1.0)

    def take(self, rows: Array) -> "Design":
        units = None
        if self.units is not None:
            kept = self.units[rows]
            units = (np.cumsum(np.bincount(kept) > 0) - 1)[kept]
        return Design(len(rows), None if self.weights is None else self.weights[rows], units)

    def weighted(self, values: Array) -> Array:
        return values if self.weights is None else values * self.weights

    def sum(self, values: Array) -> float:
        return float(self.weighted(values).sum())

    def sums(self, codes: Array, count: int) -> Array:
        """The weight under each code: int64 for plain rows, float64 with weights."""
        return np.bincount(codes, self.weights, count)

    def per_unit(self, values: Array) -> Array:
        weighted = self.weighted(values)
        return weighted if self.units is None else np.bincount(self.units, weighted, self.unit_count)

    def effective_units(self, rows: Array) -> float:
        """How many independent, equally weighted units the marked rows are worth, at the least."""
        return float(np.count_nonzero(rows)) if self.plain else kish(self.per_unit(rows))

    def effective_count(self, rows: Array) -> float:
        """How many equally weighted rows the marked rows are worth, were they independent."""
        return float(np.count_nonzero(rows)) if self.weights is None else kish(self.weights[rows])

    def clustering(self, residuals: Array) -> float:
        """The factor by which groups inflate the variance of a sum of these residuals.

        With few residuals to go by, it leans to the worst case: that a group's rows are copies of each other.
        """
        if self.units is None:
            return 1.0
        worst = max(self.effective_rows / (self.df + 1), 1.0)
        squares = self.per_unit(residuals) ** 2
        independent = float((self.weighted(residuals) ** 2).sum())
        if not squares.any():
            return worst
        return lean(max(float(squares.sum()) / independent, 1.0), kish(squares), worst)

    def folds(self, stratum: Array, count: int, rng: np.random.Generator) -> Array:
        """A fold for each row. Units stay whole, and those with a marked row are spread evenly."""
        marked = stratum if self.units is None else self.per_unit(stratum) > 0
        cycle = np.tile(np.arange(count, dtype=np.int8), len(marked) // count + 1)[: len(marked)]
        split = np.count_nonzero(marked)
        fold = np.empty_like(cycle)
        fold[marked], fold[~marked] = rng.permuted(cycle[:split]), rng.permuted(cycle[split:])
        return fold if self.units is None else fold[self.units]


def kish(weights: Array) -> float:
    """Kish's effective sample size."""
    total = float(weights.sum())
    return 1 / float(((weights / total) ** 2).sum()) if total > 0 else 0.0


def lean(observed: float, evidence: float, prior: float) -> float:
    """A geometric mean in which the prior counts as one more observation."""
    return float(observed ** (evidence / (evidence + 1)) * prior ** (1 / (evidence + 1)))


def covariance(spreads: list[Array]) -> Array:
    """Inner products of the vectors, a block at a time so that they are never stacked whole."""
    result = np.zeros((len(spreads), len(spreads)))
    for block in blocks(len(spreads[0])):
        stacked = np.stack([spread[block] for spread in spreads])
        result += stacked @ stacked.T
    return result
