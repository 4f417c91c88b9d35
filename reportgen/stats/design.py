"""The study design: how much each row weighs, which rows were sampled together, and the pass over them.

A statistic is a step that turns one batch of rows into sums, and a formula over the total of those sums.
"""

import math
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar, cast

import numpy as np

from reportgen._util.caching import remembered
from reportgen.stats.arrays import BLOCK, Array, blocks
from reportgen.stats.sums import ByKey, add, summed

if TYPE_CHECKING:
    from reportgen.stats.binning import Sampling


@dataclass(frozen=True, eq=False)
class Derived:
    """A column that is computed from others a batch at a time, and so is never held whole."""

    function: Callable[..., Any]
    columns: tuple["Column", ...]
    kept: bool = False  # for the rest of the batch, since several steps need it


@dataclass(frozen=True)
class Stored:
    """A column that each batch of streamed rows brings."""

    name: Hashable


# An array whose last axis runs over the rows, or a recipe for one. Only the design's methods may look inside.
Column: TypeAlias = Array | Derived | Stored
Item = TypeVar("Item")
Result = TypeVar("Result")


def as_array(column: Column | None) -> Array:
    """Return a column as the array that it is, in code that only runs on rows in memory or on one batch."""
    assert isinstance(column, np.ndarray)
    return column


def _part(column: Column, rows: slice) -> Array:
    if isinstance(column, Derived):
        return cast(Array, column.function(*(_part(source, rows) for source in column.columns)))
    if isinstance(column, np.ndarray):
        return column[..., rows]
    return cast(Array, cast(Any, column)[rows])  # ids are Arrow's


@dataclass(frozen=True)
class Design:
    """The design of rows in memory. That of streamed rows has the same methods."""

    rows: int
    weights: Column | None = None  # all above 0
    units: Column | None = None  # each row's group, coded from 0 without gaps; None when rows are independent
    known_slots: int = 0  # for a batch, which may lack some of the units

    @property
    def is_weighted(self) -> bool:
        return self.weights is not None

    @property
    def sampling(self) -> "Sampling | None":
        """How to sample the edges of bins, for rows that cannot be sorted. Those in memory can."""
        return None

    @property
    def plain(self) -> bool:
        return not self.is_weighted and self.units is None

    @remembered
    def slots(self) -> int:
        """How many codes the units have. Very many streamed groups share theirs."""
        return self.known_slots or (self.rows if self.units is None else int(as_array(self.units).max()) + 1)

    @property
    def unit_count(self) -> int:
        return self.slots

    @remembered
    def moments(self) -> tuple[float, float]:
        """The sums of the weights, and of their squares."""
        if self.weights is None:
            return float(self.rows), float(self.rows)
        weights = as_array(self.weights)
        return float(weights.sum()), float(weights @ weights)

    @property
    def total(self) -> float:
        return self.moments[0]

    @property
    def effective_rows(self) -> float:
        return float(self.rows) if not self.is_weighted else effective(*self.moments)

    @remembered
    def unit_weights(self) -> Array:
        return np.bincount(as_array(self.units), self.whole.weights, self.slots)

    @remembered
    def df(self) -> float:
        """The degrees of freedom of a variance that is estimated between groups."""
        return math.inf if self.units is None else max(kish(self.unit_weights) - 1, 1.0)

    @remembered
    def whole(self) -> "BatchDesign":
        """The design of all the rows as one batch. They must be in memory."""
        weights = None if self.weights is None else as_array(self.weights)
        units = None if self.units is None else as_array(self.units)
        return BatchDesign(self.rows, weights, units, self.known_slots)

    @remembered
    def batches(self) -> "list[tuple[slice, BatchDesign]]":
        """The rows and the design of each batch.

        Batches are small enough for the cache, unless each would bring a sum for every group.
        """
        if self.units is not None or self.rows <= BLOCK:
            return [(slice(None), self.whole)]
        weights = self.whole.weights
        return [
            (rows, BatchDesign(min(rows.stop, self.rows) - rows.start, None if weights is None else weights[rows]))
            for rows in blocks(self.rows)
        ]

    def add_up(self, step: Callable[..., Any], *columns: Column, size: int = 0) -> Any:
        """Return the total of `step(batch's design, *batch's columns)` over the batches, in one pass.

        A step may run on another machine, so it should hold on to little. `size` warns of a total of many numbers.
        """
        return reduce(add, (step(batch, *(_part(column, rows) for column in columns)) for rows, batch in self.batches))

    def with_units(self, units: Column, count: int) -> "Design":
        return replace(self, units=units)

    def for_each(self, function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
        """Apply a function to independent items, which on streamed rows share their passes."""
        return [function(item) for item in items]

    def together(self, *works: Callable[[], Any]) -> list[Any]:
        return self.for_each(lambda work: work(), works)

    def derived(self, function: Callable[..., Any], *columns: Column) -> Column:
        """Return `function(*columns)`, for a function of single rows.

        Where there is one batch, it is computed at once.
        """
        column = Derived(function, columns)
        return column if len(self.batches) > 1 else _part(column, slice(None))

    def column(self, function: Callable[..., Any], *columns: Column) -> Column:
        """Return a column as `derived` does, for one that is used often enough to keep."""
        return _part(Derived(function, columns), slice(None))

    def in_pieces(self, function: Callable[..., Any], *columns: Column) -> Column:
        """Return a column as `column` does, for a function that needs much more memory than its result."""
        widest = max(as_array(column).size for column in columns) // self.rows
        pieces = blocks(self.rows, max(BLOCK // widest, 64))
        return np.concatenate([_part(Derived(function, columns), rows) for rows in pieces], -1)

    def pick(self, column: Column, rows: Column) -> Column:
        """Return a column on some rows, given by their positions."""
        return self.column(partial(np.take, axis=-1), column, rows)

    def take(self, rows: Column) -> "Design":
        """Return the design of some rows, given by their positions."""
        rows, weights, units = as_array(rows), self.whole.weights, self.whole.units
        if units is not None:
            kept = units[rows]
            units = (np.cumsum(np.bincount(kept) > 0) - 1)[kept]  # coded without gaps again
        return Design(len(rows), None if weights is None else weights[rows], units)

    def reweighted(self, factors: Column) -> "Design":
        return replace(
            self, weights=factors if self.weights is None else self.column(np.multiply, self.weights, factors)
        )

    def unweighted(self) -> "Design":
        """Return the same rows, each counting once."""
        return Design(self.rows)

    def sum(self, values: Column) -> float:
        return float(self.add_up(lambda batch, part: batch.weighted(part).sum(), values))

    def sums(self, codes: Column, count: int, factors: Column | None = None) -> Array:
        """Return the weight under each code, times any factors: int64 for plain rows, otherwise float64."""

        def step(batch: BatchDesign, part: Array, scale: Array | None = None) -> ByKey:
            return summed(part, batch.weights if scale is None else batch.weighted(scale), count)

        columns = (codes,) if factors is None else (codes, factors)
        total: ByKey = self.add_up(step, *columns, size=count)
        return total.array()

    def by_unit(self, *columns: Column) -> Array:
        """Return each column's weighted total in each unit, for grouped rows."""

        def step(batch: BatchDesign, *parts: Array) -> tuple[ByKey, ...]:
            return tuple(map(batch.per_unit, parts))

        totals = self.add_up(step, *columns, size=self.slots * len(columns))
        return np.stack([total.array() for total in totals])

    def scatter(self, residuals: Column) -> tuple[float, float]:
        """Return the sum over the units of the residuals' squared totals, and the factor by which groups inflate it.

        With few residuals to go by, the factor tends to the worst case: that a group's rows are copies of each other.
        """
        if self.units is None:
            return float(self.products(residuals)[0, 0]), 1.0

        def step(batch: BatchDesign, part: Array) -> tuple[ByKey, float]:
            return batch.per_unit(part), (batch.weighted(part) ** 2).sum()

        totals, by_row = self.add_up(step, residuals, size=self.slots)
        squares = totals.array() ** 2
        by_unit, fourth_powers = float(squares.sum()), float(squares @ squares)
        worst = max(self.effective_rows / (self.df + 1), 1.0)
        if not fourth_powers:
            return by_unit, worst
        return by_unit, shrunk_towards(worst, max(by_unit / by_row, 1.0), evidence=by_unit**2 / fourth_powers)

    def clustering(self, residuals: Column) -> float:
        return 1.0 if self.units is None else self.scatter(residuals)[1]

    def products(self, *influences: Column) -> Array:
        """Return, for each two columns, the sum over the units of the product of their weighted totals."""

        def step(batch: BatchDesign, *parts: Array) -> Array:
            if len(parts) == 1:  # stacking would copy it
                return _gram(batch.weighted(parts[0])[None])
            return _gram(np.stack([batch.weighted(part) for part in parts]))

        return np.asarray(self.add_up(step, *influences)) if self.units is None else _gram(self.by_unit(*influences))

    def of_units(self, values: Array) -> Column:
        """Return, for each row, the value of its unit."""
        return values if self.units is None else self.column(values.take, self.units)

    def pools(self, most: int, rng: np.random.Generator) -> tuple[Column, int]:
        """Return a random pool for each row, and how many there are. Units stay whole, and a few have one each."""
        count = min(self.slots, most)
        if count == self.slots:
            return self.of_units(np.arange(count)), count
        return self.of_units(rng.integers(count, size=self.slots, dtype=np.int16)), count


@dataclass(frozen=True)
class BatchDesign(Design):
    """The design of one batch, as a step is given it. Its columns are arrays."""

    weights: Array | None = None
    units: Array | None = None

    @remembered
    def whole(self) -> "BatchDesign":
        return self

    @property
    def squares(self) -> Array | None:
        return None if self.weights is None else self.weights**2

    def weighted(self, values: Array) -> Array:
        return values if self.weights is None else values * self.weights

    def count(self, marks: Array) -> int:
        return int(np.count_nonzero(marks))

    def per_unit(self, values: Array) -> ByKey:
        """Return the weighted total of each unit.

        A group can span batches, so only the total of these may be squared.
        """
        return summed(np.asarray(self.units), self.weighted(values), self.slots)


def _gram(vectors: Array) -> Array:
    return np.asarray(vectors @ vectors.T)


def effective(total: float, squares: float) -> float:
    """Return how many equally weighted rows have weights with this sum and this sum of squares."""
    return total / squares * total if total > 0 else 0.0


def kish(weights: Array) -> float:
    """Return Kish's effective sample size."""
    total = float(weights.sum())
    return 1 / float(((weights / total) ** 2).sum()) if total > 0 else 0.0


def shrunk_towards(prior: float, observed: float, evidence: float) -> float:
    """Return a geometric mean in which the prior counts as one more observation."""
    return float(observed ** (evidence / (evidence + 1)) * prior ** (1 / (evidence + 1)))
