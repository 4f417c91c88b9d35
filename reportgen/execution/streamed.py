"""The design of rows that are never all in memory.

Its columns are recipes, and its passes are questions.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, cast

import numpy as np

from reportgen.execution.scheduler import CURRENT
from reportgen.execution.threads import for_each
from reportgen.stats.arrays import Array, code_type, mix
from reportgen.stats.binning import Sampling
from reportgen.stats.design import BatchDesign, Column, Derived, Design, Item, Result, Stored
from reportgen.stats.sums import ByKey, summed


@dataclass(frozen=True)
class Question:
    """A sum that an analysis waits for: a step to run on every batch, and the columns that it reads."""

    step: Callable[..., Any]
    # Any column as long as the rows, the weights, the units, and then the step's own.
    columns: tuple[Column | None, ...]
    slots: int
    size: int  # about how many numbers the answer holds


@dataclass(frozen=True, kw_only=True)
class StreamedDesign(Design):
    anchor: Column  # a cheap column, whose length says how many of these rows a batch has
    keys: Column  # 64 random bits for each row, which stand in for a generator's draws
    draws: Column  # the same, but never shared by rows that are alike
    edges: int  # how many scores of a class to sample for a tally's bins
    groups: int = 0  # where there are more of them than slots
    known: Mapping[str, Any] = field(default_factory=dict)  # values for Design's remembered properties

    def __post_init__(self) -> None:
        vars(self).update(self.known)

    @property
    def sampling(self) -> Sampling:
        return Sampling(self.keys, self.edges)

    @property
    def unit_count(self) -> int:
        return self.groups or self.slots

    def add_up(self, step: Callable[..., Any], *columns: Column, size: int = 0) -> Any:
        scheduler = CURRENT.get()
        assert scheduler is not None
        return scheduler.ask(Question(step, (self.anchor, self.weights, self.units, *columns), self.known_slots, size))

    def for_each(self, function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
        return for_each(function, items)

    def derived(self, function: Callable[..., Any], *columns: Column) -> Column:
        return Derived(function, columns)

    def column(self, function: Callable[..., Any], *columns: Column) -> Column:
        return Derived(function, columns, kept=True)

    in_pieces = column

    def take(self, rows: Column) -> "StreamedDesign":
        weights = None if self.weights is None else self.pick(self.weights, rows)
        units = None if self.units is None else self.pick(self.units, rows)
        keys, draws = self.pick(self.keys, rows), self.pick(self.draws, rows)
        # Many parts are measured at once, so each gets fewer bins.
        return replace(
            self, weights=weights, units=units, keys=keys, draws=draws, anchor=rows, edges=self.edges // 4
        ).measured()

    def reweighted(self, factors: Column) -> "StreamedDesign":
        return cast(StreamedDesign, super().reweighted(factors)).measured()

    def with_units(self, units: Column, count: int) -> "StreamedDesign":
        return replace(self, units=units, known_slots=count, groups=count).measured()

    def unweighted(self) -> "StreamedDesign":
        return StreamedDesign(self.rows, anchor=self.anchor, keys=self.keys, draws=self.draws, edges=self.edges)

    def measured(self) -> "StreamedDesign":
        """Return the design with its rows counted and weighed, and without the slots that none of them has."""
        rows, moments, by_unit = self.add_up(_totals, size=self.known_slots) or (0, np.zeros(2), None)
        design = replace(self, rows=rows, known={"moments": tuple(moments.tolist())})
        if by_unit is None:
            return design
        used = by_unit.array() > 0
        codes = (np.cumsum(used) - 1).astype(np.int32)
        return replace(
            design,
            units=self.units if used.all() else self.of_units(codes),
            known_slots=int(used.sum()),
            groups=self.groups if rows == self.rows else 0,
            known={**design.known, "unit_weights": by_unit.array()[used]},
        )

    def pools(self, most: int, rng: np.random.Generator) -> tuple[Column, int]:
        if self.units is not None:
            return super().pools(most, rng)
        salt, dtype = rng.integers(2**64, dtype=np.uint64), code_type(most)

        def pool_of(draws: Array) -> Array:
            # Multiplying the upper half of the bits spreads them faster than a remainder would.
            return ((mix(draws ^ salt) >> 32) * most >> 32).astype(dtype)

        return self.column(pool_of, self.draws), most


def _totals(batch: BatchDesign) -> tuple[int, Array, ByKey | None]:
    by_unit = None if batch.units is None else summed(batch.units, batch.weights, batch.slots)
    return batch.rows, np.array(batch.moments), by_unit


def needed(questions: Sequence[Question]) -> frozenset[Hashable]:
    """Return the names of the stored columns that these questions read."""
    seen: set[int] = set()

    def names(column: Column | None) -> Iterator[Hashable]:
        if isinstance(column, Stored):
            yield column.name
        elif isinstance(column, Derived) and id(column) not in seen:
            seen.add(id(column))
            for source in column.columns:
                yield from names(source)

    return frozenset(name for question in questions for column in question.columns for name in names(column))


def answer(questions: Sequence[Question], stored: Callable[[Hashable], Any]) -> tuple[Any, ...]:
    """Run every step on one batch."""
    cache: dict[Column | None, Any] = {None: None}
    answers: list[Any] = []
    for question in questions:
        anchor = _value(question.columns[0], stored, cache)
        rows = anchor.shape[-1]
        if not rows:
            answers.append(None)
            continue
        weights, units, *arguments = (_value(column, stored, cache) for column in question.columns[1:])
        answers.append(question.step(BatchDesign(rows, weights, units, question.slots), *arguments))
    return tuple(answers)


def _value(column: Column | None, stored: Callable[[Hashable], Any], cache: dict[Column | None, Any]) -> Any:
    if column in cache:
        return cache[column]
    if isinstance(column, Stored):
        cache[column] = stored(column.name)
        return cache[column]
    assert isinstance(column, Derived)
    value = column.function(*(_value(source, stored, cache) for source in column.columns))
    if column.kept:
        cache[column] = value
    return value
