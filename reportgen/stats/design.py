"""The study design: how much each row weighs, which rows were sampled together, and the pass over them.

A statistic is a step that turns one batch of rows into sums, and a formula over the total of those sums.
"""

import math
import operator
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any

import numpy as np

from reportgen.stats.arrays import BLOCK, Array, blocks


@dataclass(frozen=True)
class Derived:
    """A column that is computed from others a batch at a time, and so is never held whole."""

    function: Callable[..., Array]
    columns: tuple["Column", ...]

    def __getitem__(self, rows: Any) -> Array:
        return self.function(*(column[rows] for column in self.columns))


Column = Array | Derived  # the last axis runs over the rows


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

    @cached_property
    def batches(self) -> "list[tuple[slice, Design]]":
        """Small enough for the cache. A batch holds whole units, so grouped rows make a single one."""
        if self.units is not None or self.rows <= BLOCK:
            return [(slice(None), self)]
        return [
            (rows, Design(min(rows.stop, self.rows) - rows.start, None if self.weights is None else self.weights[rows]))
            for rows in blocks(self.rows)
        ]

    def add_up(self, step: Callable[..., Array], *columns: Column) -> Array:
        """One pass: the total of `step(batch's design, *batch's columns)` over the batches."""
        sums = (step(batch, *(column[..., rows] for column in columns)) for rows, batch in self.batches)
        return np.asarray(reduce(operator.add, sums))

    def derived(self, function: Callable[..., Array], *columns: Column) -> Column:
        """`function(*columns)`, for a function of single rows. Where there is one batch, it is computed at once."""
        column = Derived(function, columns)
        return column if len(self.batches) > 1 else column[..., :]

    def take(self, rows: Array) -> "Design":
        units = None
        if self.units is not None:
            kept = self.units[rows]
            units = (np.cumsum(np.bincount(kept) > 0) - 1)[kept]
        return Design(len(rows), None if self.weights is None else self.weights[rows], units)

    def weighted(self, values: Array) -> Array:
        return values if self.weights is None else values * self.weights

    def sum(self, values: Column) -> float:
        return float(self.add_up(lambda batch, part: batch.weighted(part).sum(), values))

    def sums(self, codes: Column, count: int) -> Array:
        """The weight under each code: int64 for plain rows, float64 with weights."""
        return self.add_up(lambda batch, part: np.bincount(part, batch.weights, count), codes)

    def per_unit(self, values: Array) -> Array:
        weighted = self.weighted(values)
        return weighted if self.units is None else np.bincount(self.units, weighted, self.unit_count)

    def effective_units(self, rows: Array) -> float:
        """How many independent, equally weighted units the marked rows are worth, at the least."""
        return float(np.count_nonzero(rows)) if self.plain else kish(self.per_unit(rows))

    def effective_count(self, rows: Array) -> float:
        """How many equally weighted rows the marked rows are worth, were they independent."""
        return float(np.count_nonzero(rows)) if self.weights is None else kish(self.weights[rows])

    def clustering(self, residuals: Column) -> float:
        """The factor by which groups inflate the variance of a sum of these residuals.

        With few residuals to go by, it tends to the worst case: that a group's rows are copies of each other.
        """
        if self.units is None:
            return 1.0
        worst = max(self.effective_rows / (self.df + 1), 1.0)

        def step(batch: Design, part: Array) -> Array:
            squares = batch.per_unit(part) ** 2
            return np.array([squares.sum(), squares @ squares, (batch.weighted(part) ** 2).sum()])

        by_unit, fourth_powers, by_row = self.add_up(step, residuals).tolist()
        if not fourth_powers:
            return worst
        return shrunk_towards(worst, max(by_unit / by_row, 1.0), evidence=by_unit**2 / fourth_powers)

    def products(self, *influences: Column) -> Array:
        """For each two columns, the sum over the units of the product of their weighted totals."""

        def step(batch: Design, *parts: Array) -> Array:
            units = (
                np.stack([batch.per_unit(part) for part in parts]) if len(parts) > 1 else batch.per_unit(parts[0])[None]
            )
            return np.asarray(units @ units.T)

        return self.add_up(step, *influences)

    def dealer(self, stratum: Array, count: int, rng: np.random.Generator) -> Callable[[Array], Array]:
        """A function that gives each unit a fold, spreading the marked ones evenly.

        It takes the marks in any order of the units, and the same order always gives the same folds.
        """
        marked = np.count_nonzero(stratum if self.units is None else self.per_unit(stratum))
        cycle = np.tile(np.arange(count, dtype=np.int8), self.unit_count // count + 1)[: self.unit_count]
        hands = rng.permuted(cycle[:marked]), rng.permuted(cycle[marked:])

        def deal(marks: Array) -> Array:
            fold = np.empty_like(cycle)
            fold[marks], fold[~marks] = hands
            return fold

        return deal

    def folds(self, stratum: Array, count: int, rng: np.random.Generator) -> Array:
        """A fold for each row. Units stay whole, and those with a marked row are spread evenly."""
        deal = self.dealer(stratum, count, rng)
        return deal(stratum) if self.units is None else deal(self.per_unit(stratum) > 0)[self.units]


def kish(weights: Array) -> float:
    """Kish's effective sample size."""
    total = float(weights.sum())
    return 1 / float(((weights / total) ** 2).sum()) if total > 0 else 0.0


def shrunk_towards(prior: float, observed: float, evidence: float) -> float:
    """A geometric mean in which the prior counts as one more observation."""
    return float(observed ** (evidence / (evidence + 1)) * prior ** (1 / (evidence + 1)))
