"""The tally: positive and negative weight at each score.

Curves, sweeps, AUC and calibration all read it.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from reportgen.stats.arrays import Array, code_type, ratio, sorted_with_order
from reportgen.stats.design import Column, Design

_EVEN_CUTS = 512
GRID_STEPS = 100


@dataclass(frozen=True)
class Tally:
    """The positive and negative weight in each bin of scores, from the highest score down.

    Each score that a positive row has is a bin of its own. Between them, runs of negative rows share a bin:
    no optimum lies inside such a run and no area depends on it, so every result stays exact.
    Only streamed rows, and very many positive ones, can make a bin that is `mixed`.
    """

    threshold: Array  # the lowest score in each bin
    top: Array  # the highest
    positive: Array
    negative: Array
    runs: Array | None = None  # the first bin of each run of bins that a variance need not tell apart

    @cached_property
    def tp(self) -> Array:
        return np.cumsum(self.positive)

    @cached_property
    def fp(self) -> Array:
        return np.cumsum(self.negative)

    @property
    def positives(self) -> float:
        return float(self.tp[-1])

    @property
    def negatives(self) -> float:
        return float(self.fp[-1])

    @property
    def has_both_classes(self) -> bool:
        return self.positives > 0 and self.negatives > 0

    @cached_property
    def mixed(self) -> Array:
        """The bins that hold a positive row among other scores, in an order that is not known."""
        return np.flatnonzero((self.threshold != self.top) & (self.positive > 0))

    def by_run(self, by_cell: Array) -> Array:
        """Return the mean of some values in each run's two cells."""
        if self.runs is None:
            return by_cell
        weights = np.stack([self.negative, self.positive], 1)
        sums = (np.add.reduceat(values, self.runs) for values in (by_cell.reshape(-1, 2) * weights, weights))
        return np.asarray(np.nan_to_num(ratio(*sums)).ravel())

    def with_sums(self, sums: Array) -> "Tally":
        """Return the same bins under other weights, given by cell."""
        return Tally(self.threshold, self.top, sums[1::2], sums[::2])

    def flagged_bins(self, thresholds: Array) -> Array:
        """Return how many bins lie at or above each threshold."""
        cuts = in_precision(thresholds, self.threshold.dtype)
        result: Array = len(self.threshold) - np.searchsorted(self.threshold[::-1], cuts)
        return result

    def counts_at(self, thresholds: Array) -> tuple[Array, Array]:
        """Return true and false positives. Exact at the grid, and at each bin's threshold."""
        count = self.flagged_bins(thresholds)
        return np.where(count, self.tp[count - 1], 0), np.where(count, self.fp[count - 1], 0)


@dataclass(frozen=True)
class Ranked:
    """A tally, and the place of each row in it."""

    tally: Tally
    cell: Column  # of each row: twice its bin, plus 1 if it is positive
    run_cell: Column  # the same by runs of bins, which streamed rows find much faster
    pooled_cell: Column | None = None  # the same in the bins that all classes share, for micro averages
    by_tenths: Tally | None = None  # where the sort that made the tally gave them
    known: Array | None = None  # the rows that the tally counts, if not all

    def retallied(self, factors: Column | None, design: Design) -> Tally:
        """Tally the rows again, with each one's weight multiplied."""
        return self.tally.with_sums(design.sums(self.cell, 2 * len(self.tally.threshold), factors))


def rank(
    scores: Array,
    actual: Array,
    weights: Array | None,
    shared: Array | None = None,
    tenths: Literal["apart", "as marks"] | None = None,
) -> Ranked:
    """Sort the scores, and tally the rows at each.

    `shared` holds every class's positive scores. `tenths` also asks for the exact tenths of the rows, in a tally
    apart or as edges of this one too.
    """
    rows = len(scores)
    ascending, order = sorted_with_order(scores)
    positive = actual.take(order)
    by_tenths = marks = None
    if tenths:
        by_tenths = _tenths_of_rows(ascending, positive, None if weights is None else weights[order])
        if tenths == "as marks":
            marks = by_tenths.threshold
    starts = _bin_starts(ascending, positive, marks)
    count = len(starts)
    lowest, highest = ascending[starts][::-1], ascending[np.append(starts[1:], rows) - 1][::-1]
    pooled_cell = None
    if shared is not None:
        below = _count_below(shared, ascending)
        tied = shared.take(below, mode="clip") == ascending
        pooled_cell = np.empty(rows, code_type(4 * len(shared) + 2))
        pooled_cell[order] = 2 * (2 * (len(shared) - below.astype(pooled_cell.dtype)) - tied) + positive
    del ascending
    in_order = np.repeat(np.arange(2 * count - 2, -1, -2, dtype=code_type(2 * count)), np.diff(starts, append=rows))
    in_order += positive
    cell = np.empty_like(in_order)
    cell[order] = in_order
    del order
    sums = np.bincount(in_order, minlength=2 * count) if weights is None else np.bincount(cell, weights, 2 * count)
    return Ranked(Tally(lowest, highest, sums[1::2], sums[::2]), cell, cell, pooled_cell, by_tenths=by_tenths)


def _count_below(shared: Array, ascending: Array) -> Array:
    """Return `searchsorted(shared, ascending)`.

    Few positives score as low as most rows, so there the few are looked up.
    """
    split = len(ascending) - len(ascending) // 16
    few = shared[: np.searchsorted(shared, ascending[split - 1])]
    ends = np.searchsorted(ascending[:split], few, "right")
    low = np.repeat(np.arange(len(few) + 1), np.diff(ends, prepend=0, append=split))
    return np.concatenate([low, np.searchsorted(shared, ascending[split:])])


def _bin_starts(ascending: Array, positive: Array, marks: Array | None) -> Array:
    """Return the first row of each bin."""
    rows = len(ascending)
    start = np.zeros(rows + 1, bool)
    # Even cuts keep the drawn curves smooth where there are no positives.
    edges = np.concatenate([ascending[:: max(rows // _EVEN_CUTS, 1)], ascending[-1:], ascending[positive]])
    start[np.searchsorted(ascending, edges)] = True
    start[np.searchsorted(ascending, edges, "right")] = True
    for cuts in (grid(float(ascending[0]), float(ascending[-1])), marks):
        if cuts is not None:
            start[np.searchsorted(ascending, in_precision(cuts, ascending.dtype))] = True
    return np.flatnonzero(start[:rows])


def _tenths_of_rows(ascending: Array, positive: Array, weights: Array | None) -> Tally:
    rows = len(ascending)
    from_top = -(-rows * np.arange(1, 10) // 10) - 1 if weights is None else _tenths(np.cumsum(weights[::-1]))
    starts = np.union1d(0, np.searchsorted(ascending, ascending[rows - 1 - from_top]))
    sides = (positive, ~positive) if weights is None else (positive * weights, ~positive * weights)
    sums = (np.add.reduceat(side, starts)[::-1] for side in sides)
    return Tally(ascending[starts][::-1], ascending[np.append(starts[1:], rows) - 1][::-1], *sums)


def tenths_of_bins(tally: Tally) -> Tally:
    """Return the bins that come nearest to tenths of the rows."""
    last = np.union1d(_tenths(tally.tp + tally.fp), len(tally.tp) - 1)
    first = np.append(0, last[:-1] + 1)
    sums = (np.add.reduceat(side, first) for side in (tally.positive, tally.negative))
    return Tally(tally.threshold[last], tally.top[first], *sums)


def _tenths(upto: Array) -> Array:
    """Return where a running total first reaches each tenth of its end."""
    return np.asarray(np.searchsorted(upto, np.arange(1, 10) * (upto[-1] / 10 * (1 - 1e-12))))


def grid(lowest: float, highest: float) -> Array:
    """Evenly spaced thresholds: hundredths for probabilities, otherwise across the range of the scores."""
    shares = np.arange(GRID_STEPS + 1) / GRID_STEPS
    return shares if lowest >= 0 and highest <= 1 else lowest * (1 - shares) + highest * shares


def in_precision(thresholds: Array | float, dtype: np.dtype[np.generic]) -> Array:
    """Return thresholds in the scores' own precision, so that a float32 score of 0.7 reaches the threshold 0.7."""
    with np.errstate(over="ignore"):
        return np.asarray(thresholds, float).astype(dtype)


def as_written(score: np.generic) -> float:
    """Return a score's shortest decimal form: 0.7 for the float32 that is 0.699999988."""
    return float(str(score))


def shortest_between(below: Array, upto: Array) -> Array:
    """Return, for each pair, a number of few decimals above `below` and at most `upto`."""
    result, unsettled = upto.astype(float), np.ones(len(upto), bool)
    for digits in range(3, 23):
        with np.errstate(over="ignore"):
            scaled = result * 10.0**digits
        for rounding in (np.rint, np.floor):
            candidate = rounding(scaled) / 10.0**digits
            stored = in_precision(candidate, upto.dtype)
            fits = unsettled & (stored > below) & (stored <= upto)
            result[fits], unsettled = candidate[fits], unsettled & ~fits
        if not unsettled.any():
            break
    result += 0.0  # -0.0 would print with its sign
    return result


def printable_thresholds(tally: Tally, bins: Array) -> Array:
    next_down = np.where(bins + 1 < len(tally.top), tally.top[np.minimum(bins + 1, len(tally.top) - 1)], -np.inf)
    return shortest_between(next_down, tally.threshold[bins])
