"""Tallies of streamed scores. One pass samples the edges of the bins, and the next counts the rows in each.

The edges are scores that rows have, so raw, tied and bunched scores are binned as finely as any. Up to
`sampling.edges` positive rows, each has a bin of its own, and the tally is as exact as one made by sorting.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import NamedTuple

import numpy as np

from reportgen._util.caching import remembered
from reportgen.stats.areas import ClassSize
from reportgen.stats.arrays import Array
from reportgen.stats.design import BatchDesign, Column, Design
from reportgen.stats.sums import ByKey, Largest, add, highest, largest, lowest, summed
from reportgen.stats.tally import Ranked, Tally, grid, in_precision

_TOP = 2048  # precision changes fastest among the highest scores, so these positive ones are always edges
_RUNS = 1024
_SLOTS_PER_EDGE = 4
# Some negative scores, some positive ones, the top positive ones, and the lowest and highest of all.
_Sample = tuple[list[Array], list[Array], Largest, ByKey, ByKey]


class Sampling(NamedTuple):
    keys: Column  # 64 random bits for each row
    edges: int  # how many scores of a class to take


@dataclass(frozen=True)
class Bins:
    edges: Array  # the lowest score of each, ascending

    def cells(self, scores: Array, actual: Array) -> Array:
        """Return the cell of each row, as in Ranked.

        Most scores are far from any edge, and a table finds those ten times faster than a search.
        """
        cells = self._table.take(self._slots(scores), mode="clip")
        near = np.flatnonzero(cells < 0)
        cells[near] = 2 * (len(self.edges) - self._edges_upto(scores.take(near), ~cells.take(near).astype(np.intp)))
        return np.asarray(np.add(cells, actual, dtype=np.intp))

    def _edges_upto(self, scores: Array, count: Array) -> Array:
        # `count` is that of the edges in lower slots. Few slots have more than the two around one positive score.
        for _ in range(2):
            count += scores >= self._padded.take(count)
        further = np.flatnonzero(scores >= self._padded.take(count))
        count[further] = np.searchsorted(self.edges, scores.take(further), "right")
        return count

    @remembered
    def _padded(self) -> Array:
        """The edges and then NaN, which no score reaches."""
        return np.append(self.edges, self.edges.dtype.type(np.nan))

    @remembered
    def _table(self) -> Array:
        """Each slot's cell or, where it holds an edge, the complement of the number of edges below it."""
        slots = self._slots(self.edges).clip(0)
        held = np.bincount(slots, minlength=slots[-1] + 2)
        below = np.cumsum(held) - held
        return np.where(held, ~below, 2 * (len(self.edges) - below)).astype(np.int32)

    @remembered
    def _scale(self) -> tuple[int, int]:
        """How many of a key's last bits play no part in its slot, and what is left of the first slot's keys."""
        most = max(len(self.edges) * _SLOTS_PER_EDGE, min(len(self.edges) * 64, 1 << 17))
        low, high = self._keys(self.edges[[min(len(self.edges) // 200 + 1, len(self.edges) - 1), -1]]).tolist()
        dropped = max(((high - low) // most).bit_length(), 1)
        return dropped, low >> dropped

    def _keys(self, scores: Array) -> Array:
        """Return whole numbers that never fall as the score rises."""
        if self.edges[min(1, len(self.edges) - 1)] >= 0:  # the bits of a positive number grow as its logarithm does
            return scores.view(f"i{scores.itemsize}")
        reach = min(float(np.abs(self.edges).max()), float(np.finfo(self.edges.dtype).max))
        return np.asarray(np.divide(scores.clip(-reach, reach), reach / 2**40 or 1, dtype=float).astype(np.int64))

    def _slots(self, scores: Array) -> Array:
        dropped, first = self._scale
        slots: Array = np.right_shift(self._keys(scores), dropped, dtype=np.intp)
        slots -= first
        return slots


def rank_in_bins(
    problems: Sequence[tuple[Column, Column]],
    size: ClassSize,
    design: Design,
    sampling: Sampling,
) -> list[Ranked]:
    """Tally scores in bins, without sorting the rows.

    Each problem is some scores, and which rows are positive. Several share one tally, as a micro average needs.
    """
    bins = Bins(_edges(problems, size, design, sampling))
    count = len(bins.edges)

    def step(batch: BatchDesign, *columns: Array) -> tuple[ByKey, ...]:
        def of_problem(scores: Array, actual: Array) -> tuple[ByKey, ...]:
            cells = bins.cells(scores, actual)
            bin_of_row = cells >> 1
            return (
                summed(cells, batch.weights, 2 * count),
                ByKey(scores, bin_of_row, count, np.minimum),
                ByKey(scores, bin_of_row, count, np.maximum),
            )

        return reduce(add, map(of_problem, columns[::2], columns[1::2]))

    columns = [column for problem in problems for column in problem]
    totals = design.add_up(step, *columns, size=4 * count)
    sums, low, high = (total.array() for total in totals)
    used = low <= high
    tally = Tally(low[used], high[used], sums[1::2][used], sums[::2][used])
    runs = _runs(tally)
    tally = replace(tally, runs=runs)
    ends = np.append(runs[1:], len(tally.threshold)) - 1
    fine, coarse = Bins(tally.threshold[::-1].copy()), Bins(tally.threshold[ends][::-1].copy())
    return [
        Ranked(
            tally,
            design.column(fine.cells, *problem),
            design.column(coarse.cells, *problem),
        )
        for problem in problems
    ]


def _runs(tally: Tally) -> Array:
    # A run ends on both sides of a bin that takes either class past another share of its weight.
    passed = np.zeros(len(tally.tp) + 1, bool)
    for sums in (tally.tp, tally.fp):
        passed[1:] |= np.diff(np.floor(sums / (sums[-1] or 1) * _RUNS), prepend=0) > 0
    passed[0] = True
    return np.flatnonzero(passed[:-1] | passed[1:])


def _edges(problems: Sequence[tuple[Column, Column]], size: ClassSize, design: Design, sampling: Sampling) -> Array:
    """Return the edges of the bins, ascending, from one pass that samples the scores."""
    wanted = (sampling.edges // 2, sampling.edges)  # of negative rows, and of positive ones

    def step(batch: BatchDesign, keys: Array, *columns: Array) -> _Sample:
        draws = (keys >> 33).astype(np.int32)

        def sample(scores: Array, rows: Array, side: int) -> Array:
            # A heavy row is the likelier to be taken, so that no bin holds much weight.
            chance: Array | float = wanted[side] / max(size.counts[side], 1)
            if batch.weights is not None and size.weights[side]:
                chance = np.maximum(chance, batch.weights * (wanted[side] / size.weights[side]))
            return scores.take(np.flatnonzero((draws < chance * 2.0**31) & rows))

        def of_problem(scores: Array, actual: Array) -> _Sample:
            return (
                [sample(scores, ~actual, 0)],
                [sample(scores, actual, 1)],
                largest(scores[actual], _TOP),
                lowest(scores.min()),
                highest(scores.max()),
            )

        return reduce(add, map(of_problem, columns[::2], columns[1::2]))

    columns = [column for problem in problems for column in problem]
    negative, positive, top, low, high = design.add_up(step, sampling.keys, *columns)
    low, high = low.array(), high.array()
    dtype = low.dtype
    negative, times = np.unique(np.concatenate(negative), return_counts=True)
    # These get a bin to themselves, so that ties at them count as ties.
    alone = np.concatenate([*positive, top.values, negative[times > 1], np.array([low, high], dtype)])
    cuts = in_precision(grid(float(low), float(high)), dtype)
    with np.errstate(over="ignore"):
        edges = np.unique(np.concatenate([alone, np.nextafter(alone, dtype.type(np.inf)), negative, cuts])) + 0.0
    return np.asarray(edges[(edges >= low) & (edges <= high)])


def roundest(low: float, near: float, high: float) -> float:
    """Return the number of fewest digits from `low` to `high`, and of those the closest to `near`."""
    low, near, high = float(low), float(near), float(high)
    if low <= 0 <= high:
        return 0.0
    first = -int(np.floor(np.log10(max(abs(low), abs(high)))))
    for digits in range(first, first + 17):
        for parts in (1, 2):  # whole steps, and then halves
            step = 10.0**-digits / parts
            multiples = (np.floor(near / step), np.ceil(near / step))
            candidates = [round(multiple * step, digits + 1) for multiple in multiples]
            fitting = [float(candidate) for candidate in candidates if low <= candidate <= high]
            if fitting:
                return min(fitting, key=lambda candidate: abs(candidate - near))
    return near
