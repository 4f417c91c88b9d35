"""The four cells of a yes-or-no decision, and Wilson intervals for their ratios under any design."""

import math
import operator
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np
import scipy

from reportgen.stats.arrays import Array, ratio
from reportgen.stats.counts import Counts
from reportgen.stats.design import BatchDesign, Column, Design, shrunk_towards
from reportgen.stats.intervals import TOO_FEW_UNITS, Bounds, Measure, critical, f1_from_jaccard, wilson
from reportgen.stats.sums import ByKey, summed

TN, FP, FN, TP = range(4)
_TRUST_IN_CLASS = 6  # in rows; set, like the degrees of freedom below, by the simulation in benchmarks/


@dataclass(frozen=True)
class Rate:
    """The share of some cells among those and some others."""

    hits: tuple[int, ...]
    misses: tuple[int, ...]
    as_f1: bool = False  # the share is the Jaccard index J, and the value 2J / (1 + J)

    def __call__(self, counts: Counts) -> Array:
        cells = counts.cells
        won = reduce(operator.add, (cells[cell] for cell in self.hits))
        lost = reduce(operator.add, (cells[cell] for cell in self.misses))
        return ratio(2 * won, 2 * won + lost) if self.as_f1 else ratio(won, won + lost)


@dataclass(frozen=True)
class Quotient:
    """A rate among the positive rows, divided by one among the negative rows."""

    top: Rate
    bottom: Rate

    def __call__(self, counts: Counts) -> Array:
        return ratio(self.top(counts), self.bottom(counts))


@dataclass(frozen=True)
class Cells:
    sums: list[float]  # of weights, in the order TN, FP, FN, TP
    squares: list[float]  # of the rows' weights
    products: list[list[float]]  # of the units' sums, for each two cells
    rows: int
    units: int | None  # None when rows are independent
    effective_rows: float
    df: float
    plain: bool


def count_cells(actual: Column, flagged: Column, design: Design) -> Cells:
    if design.weights is None and design.units is None:
        tp, positives, raised = design.add_up(_plain_counts, actual, flagged).tolist()
        sums = squares = [design.rows - positives - raised + tp, raised - tp, positives - tp, tp]
        products = np.diag(sums)
    else:
        totals, by_unit = design.add_up(_weighted_counts, actual, flagged, size=4 * design.known_slots)
        sums, squares = (totals if design.is_weighted else np.rint(totals).astype(np.int64)).tolist()
        units = None if by_unit is None else by_unit.array().reshape(-1, 4).astype(float)
        products = np.diag(squares) if units is None else units.T @ units
    count = None if design.units is None else design.unit_count
    return Cells(sums, squares, products.tolist(), design.rows, count, design.effective_rows, design.df, design.plain)


def _plain_counts(_: Design, actual: Array, flagged: Array) -> Array:
    return np.array([np.count_nonzero(rows) for rows in (actual & flagged, actual, flagged)])


def _weighted_counts(batch: BatchDesign, actual: Array, flagged: Array) -> tuple[Array, ByKey | None]:
    cell = (actual.view(np.int8) * 2 + flagged).astype(np.intp)
    sums = np.bincount(cell, batch.weights, 4)
    squares = sums if batch.weights is None else np.bincount(cell, batch.squares, 4)
    by_unit = None if batch.units is None else summed(batch.units * 4 + cell, batch.weights, 4 * batch.slots)
    return np.array([sums, squares]), by_unit


def rate(cells: Cells, which: Rate) -> Measure:
    hits, misses = which.hits, which.misses
    won, lost = (sum(cells.sums[cell] for cell in side) for side in (hits, misses))
    if won + lost == 0:
        return Measure(math.nan)
    measure = _proportion(cells, which, won / (won + lost), won + lost)
    if not which.as_f1:
        return measure
    return replace(
        measure,
        value=2 * won / (2 * won + lost),
        variance=measure.variance * 4 / (1 + measure.value) ** 4,
        interval=f1_from_jaccard(measure.interval) if measure.interval else None,
        step=measure.step * 2 / (1 + measure.value) ** 2,
        method=f"{measure.method} on J" if measure.method else "",
    )


def share_of(marks: Column, design: Design) -> Measure:
    return rate(count_cells(design.derived(np.ones_like, marks), marks, design), Rate((TP,), (FN,)))


def _proportion(cells: Cells, which: Rate, share: float, total: float) -> Measure:
    hits, misses = which.hits, which.misses
    if cells.plain:
        return Measure(
            share,
            share * (1 - share) / total,
            "Wilson",
            lambda level: wilson(share, total, critical(level)),
            step=1 / total,
        )
    if cells.units is not None and cells.units < 2:
        return Measure(share, reason=TOO_FEW_UNITS)
    pulls = dict.fromkeys(hits, 1 - share) | dict.fromkeys(misses, -share)
    joint = max(sum(pulls[a] * pulls[b] * cells.products[a][b] for a in pulls for b in pulls), 0.0)
    separate = sum(pulls[cell] ** 2 * cells.products[cell][cell] for cell in pulls)
    # A group that holds both hits and misses varies less than its two parts would.
    overlap = joint / separate if separate > 0 else 1.0
    cautious = not which.as_f1  # F1's index moves in finer steps than the rates, and needs no such allowance
    by_unit = [overlap * _lump(cells.sums, cells.products, side, 1, cautious) for side in (hits, misses)]
    row_products = [[square if a == b else 0 for b in range(4)] for a, square in enumerate(cells.squares)]
    by_row = [_lump(cells.sums, row_products, side, _TRUST_IN_CLASS, cautious) for side in (hits, misses)]
    df = max(cells.df / 2, 1)  # a few groups hold most of the errors
    # Where one class is down-sampled, the share moves in coarse steps, and each end allows for part of one.
    weights = [_lump(cells.sums, row_products, [cell], math.inf) for cell in pulls]
    coarse = (max(weights) - min(weights)) / total * share * (1 - share) if cautious else 0.0
    if cells.effective_rows < cells.rows * (1 - 1e-9):  # under unequal weights, the variance is itself estimated
        df = min(df, 3 * total**2 / sum(cells.squares[cell] for cell in pulls))

    def interval(confidence: float) -> Bounds:
        # A score interval takes the variance at its own end, which a few rounds of substitution find.
        z, ends = critical(confidence, df), [share, share]
        for end in (0, 1) * 6:
            lump = max((1 - ends[end]) * hit + ends[end] * miss for hit, miss in (by_unit, by_row))
            ends[end] = wilson(min(max(share + (2 * end - 1) * coarse, 0), 1), total / lump, z)[end]
        # With only a few rows on one side, Wilson's end falls short of Poisson's (Brown, Cai and DasGupta).
        for end, rare in ((0, share), (1, 1 - share)):
            rows = rare * total / by_row[end]
            if 0 < rows < 3.5:
                least = rare * float(scipy.special.gammaincinv(max(rows, 1), 1 - confidence)) / max(rows, 1)
                ends[end] = max(ends[1], 1 - least) if end else min(ends[0], least)
        return ends[0], ends[1]

    step = max((1 - share) * by_row[0] + share * by_row[1], (1 - share) * by_unit[0] + share * by_unit[1]) / total
    return Measure(share, joint / total**2, "modified Wilson, effective size", interval, df=df, step=step)


def _lump(
    sums: list[float], products: list[list[float]], side: Sequence[int], trust: float = 1, cautious: bool = False
) -> float:
    """Return the typical weight in which these cells fill: 1 for plain rows.

    A cell with few rows says little about that, so it tends to the weight of the whole true class. Otherwise a
    sample that happens to hold no false alarm would hide how heavy the down-sampled negatives are.
    """
    lumps, shares = [], []
    unseen = 2.0 if cautious else 0.5
    for cell in side:
        same_class = (cell, cell ^ 1)
        class_sum = sum(sums[other] for other in same_class)
        if class_sum > 0:
            prior = sum(products[a][b] for a in same_class for b in same_class) / class_sum
            seen = products[cell][cell] / sums[cell] if sums[cell] > 0 else prior
            lumps.append(shrunk_towards(prior, seen, evidence=sums[cell] / seen / trust))
            shares.append(sums[cell] + unseen * lumps[-1])
    if not lumps:
        return sum(map(sum, products)) / sum(sums)
    return sum(lump * share for lump, share in zip(lumps, shares, strict=True)) / sum(shares)
