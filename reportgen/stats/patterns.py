"""Independent rows with the same truth and labels are interchangeable, so a few patterns can stand for them all."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from reportgen._util.caching import remembered
from reportgen.stats.arrays import Array
from reportgen.stats.design import BatchDesign, Column, Design, as_array

MOST_PATTERNS = 1024


@dataclass(frozen=True, kw_only=True)
class Patterns(BatchDesign):
    """The design of rows that were merged into patterns.

    Its columns have one entry for each pattern, and `weights` holds each one's total. `rows` still counts rows.
    """

    repeats: Array
    sums_of_squares: Array | None  # None for rows without weights

    @property
    def is_weighted(self) -> bool:
        return self.sums_of_squares is not None

    @property
    def squares(self) -> Array:
        return self.repeats if self.sums_of_squares is None else self.sums_of_squares

    @remembered
    def moments(self) -> tuple[float, float]:
        return float(np.sum(np.asarray(self.weights))), float(self.squares.sum())

    @remembered
    def batches(self) -> list[tuple[slice, BatchDesign]]:
        return [(slice(None), self)]

    def count(self, marks: Array) -> int:
        return int(self.repeats @ marks)

    def sums(self, codes: Column, count: int, factors: Column | None = None) -> Array:
        totals = super().sums(codes, count, factors)
        return totals if self.is_weighted or factors is not None else np.rint(totals).astype(np.int64)

    def products(self, *influences: Column) -> Array:
        stacked = np.stack([as_array(self.column(np.asarray, influence)) for influence in influences])
        return np.asarray(stacked * self.squares @ stacked.T)


@dataclass(frozen=True)
class _Seen:
    """The distinct patterns in some batches."""

    table: Array | None  # a row for each column and a column for each pattern; None once there are too many
    sums: Array  # the rows, their weights and their squares

    def __add__(self, other: "_Seen") -> "_Seen":
        if self.table is None or other.table is None:
            return _Seen(None, self.sums)
        return _distinct(list(np.hstack([self.table, other.table])), list(np.hstack([self.sums, other.sums])))


def compress(
    truth: Column, labelings: Sequence[Column], design: Design, multilabel: bool = False
) -> tuple[Patterns, list[Array]] | None:
    """Return the patterns' design, and their truth and labels.

    None where the rows are grouped, or have too many patterns.
    """
    if design.units is not None:
        return None

    def step(batch: BatchDesign, *parts: Array) -> _Seen:
        values = [None] if batch.weights is None else [None, batch.weights, batch.squares]
        return _distinct([row for part in parts for row in np.atleast_2d(part)], values)

    seen: _Seen = design.add_up(step, truth, *labelings)
    if seen.table is None:
        return None
    repeats, columns = np.rint(seen.sums[0]).astype(np.int64), np.split(seen.table, len(labelings) + 1)

    order = _by_content(columns, repeats, labelings)
    weights, squares = seen.sums[1:, order] if design.is_weighted else (repeats[order], None)
    patterns = Patterns(design.rows, weights, repeats=repeats[order], sums_of_squares=squares)
    if multilabel:
        return patterns, [np.ascontiguousarray(column[:, order]) for column in columns]
    return patterns, [column[0, order] for column in columns]


def one_by_one(
    truth: Column, labelings: Sequence[Column], design: Design, multilabel: bool = False
) -> tuple[Design, list[Array]]:
    """Make a pattern of each of a few weighted rows, in an order that is the same on every engine."""

    def step(batch: BatchDesign, *parts: Array) -> tuple[list[Array | None], ...]:
        return tuple([part] for part in (batch.weights, *parts))  # lists add up by joining

    collected = design.add_up(step, truth, *labelings)
    weights, *columns = (np.atleast_2d(np.concatenate(parts, -1)) for parts in collected)
    order = _by_content(columns, np.ones(design.rows, np.int64), labelings)
    order = order[np.argsort(weights[0, order], kind="stable")]
    return Design(design.rows, weights[0, order]), [
        (column if multilabel else column[0]).take(order, -1) for column in columns
    ]


def _by_content(columns: Sequence[Array], repeats: Array, labelings: Sequence[Column]) -> Array:
    """Return an order of the patterns in which neither the order nor the names of the models move the draws."""

    def content(position: int) -> tuple[int, int, bytes]:
        labels, labeling = columns[position], labelings[position - 1]  # the first column is the truth
        label_sum = int((labels @ repeats).sum())
        right = int(((labels == columns[0]) @ repeats).sum())
        first_rows = labeling[..., :4096].tobytes() if isinstance(labeling, np.ndarray) else b""
        return label_sum, right, first_rows

    models = sorted(range(1, len(columns)), key=content)
    return np.lexsort(np.vstack([columns[position] for position in [0, *models]])[::-1])


def _distinct(columns: Sequence[Array], values: Sequence[Array | None]) -> _Seen:
    keys, size = np.zeros(len(columns[0]), np.int32), 1
    for columns_read, column in enumerate(columns, 1):
        radix = int(column.max()) + 1
        keys *= radix
        keys += column
        size *= radix
        if size > MOST_PATTERNS and columns_read < len(columns):
            seen = np.zeros(size, bool)
            seen[keys] = True
            size = int(np.count_nonzero(seen))
            if size > MOST_PATTERNS:
                return _Seen(None, np.empty(0))
            keys = (np.cumsum(seen, dtype=np.int32) - 1).take(keys)
    wide, example = keys.astype(np.intp), np.full(size, -1)
    example[wide] = np.arange(len(keys))
    present = np.flatnonzero(example >= 0)
    if len(present) > MOST_PATTERNS:
        return _Seen(None, np.empty(0))
    sums = np.array([np.bincount(wide, value, size)[present] for value in values])
    return _Seen(np.stack([column[example[present]] for column in columns]), sums)
