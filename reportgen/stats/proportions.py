"""The four cells of a yes-or-no decision, and Wilson intervals for their ratios under any design."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from reportgen.stats.arrays import Array
from reportgen.stats.design import Design, lean
from reportgen.stats.intervals import Bounds, Measure, critical, f1_from_jaccard, wilson

TN, FP, FN, TP = range(4)
# The cells that count for a rate, and those that count against it.
RATES = {
    "accuracy": ((TP, TN), (FP, FN)),
    "precision": ((TP,), (FP,)),
    "recall": ((TP,), (FN,)),
    "specificity": ((TN,), (FP,)),
    "npv": ((TN,), (FN,)),
    "fpr": ((FP,), (TN,)),
    "flagged": ((TP, FP), (TN, FN)),
    "f1": ((TP,), (FP, FN)),  # the Jaccard index J; F1 is 2J / (1 + J)
}
_TRUST_IN_CLASS = 6  # in rows; set, like the degrees of freedom below, by the simulation in benchmarks/


@dataclass(frozen=True)
class Cells:
    sums: list[float]  # of weights, in the order TN, FP, FN, TP
    squares: list[float]  # of the rows' weights
    products: list[list[float]]  # of the units' sums, for each two cells
    design: Design


def count_cells(actual: Array, flagged: Array, design: Design) -> Cells:
    if design.plain:
        tp, positives, raised = (int(np.count_nonzero(rows)) for rows in (actual & flagged, actual, flagged))
        counts: list[float] = [design.rows - positives - raised + tp, raised - tp, positives - tp, tp]
        return Cells(counts, counts, np.diag(counts).tolist(), design)
    cell = (actual.view(np.int8) * 2 + flagged).astype(np.intp)
    sums = design.sums(cell, 4)
    squares = sums if design.weights is None else np.bincount(cell, design.weights**2, 4)
    products = np.diag(squares)
    if design.units is not None:
        by_unit = design.sums(design.units * 4 + cell, 4 * design.unit_count).reshape(-1, 4).astype(float)
        products = by_unit.T @ by_unit
    return Cells(sums.tolist(), squares.tolist(), products.tolist(), design)


def rate(cells: Cells, name: str) -> Measure:
    hits, misses = RATES[name]
    won, lost = (sum(cells.sums[cell] for cell in side) for side in (hits, misses))
    if won + lost == 0:
        return Measure(math.nan)
    measure = _proportion(cells, hits, misses, won / (won + lost), won + lost)
    if name != "f1":
        return measure
    return replace(
        measure,
        value=2 * won / (2 * won + lost),
        variance=measure.variance * 4 / (1 + measure.value) ** 4,
        interval=measure.interval and f1_from_jaccard(measure.interval),
        method=measure.method and f"{measure.method} on J",
    )


def _proportion(cells: Cells, hits: Sequence[int], misses: Sequence[int], share: float, total: float) -> Measure:
    design = cells.design
    if design.plain:
        return Measure(
            share, share * (1 - share) / total, "Wilson", lambda level: wilson(share, total, critical(level))
        )
    if design.units is not None and design.unit_count < 2:
        return Measure(share, reason="an interval needs two independent rows or groups")
    pulls = dict.fromkeys(hits, 1 - share) | dict.fromkeys(misses, -share)
    joint = max(sum(pulls[a] * pulls[b] * cells.products[a][b] for a in pulls for b in pulls), 0.0)
    separate = sum(pulls[cell] ** 2 * cells.products[cell][cell] for cell in pulls)
    # A group that holds both hits and misses varies less than its two parts would.
    overlap = joint / separate if separate > 0 else 1.0
    by_unit = [overlap * _lump(cells.sums, cells.products, side) for side in (hits, misses)]
    row_products = [[square * (a == b) for b in range(4)] for a, square in enumerate(cells.squares)]
    by_row = [_lump(cells.sums, row_products, side, _TRUST_IN_CLASS) for side in (hits, misses)]
    df = design.df
    if design.effective_rows < design.rows * (1 - 1e-9):  # under unequal weights, the variance is itself estimated
        df = min(df, 3 * total**2 / sum(cells.squares[cell] for cell in pulls))

    def interval(confidence: float) -> Bounds:
        # A score interval takes the variance at its own end, which a few rounds of substitution find.
        z, ends = critical(confidence, df), [share, share]
        for end in (0, 1) * 6:
            lump = max((1 - ends[end]) * hit + ends[end] * miss for hit, miss in (by_unit, by_row))
            ends[end] = wilson(share, total / lump, z)[end]
        return ends[0], ends[1]

    return Measure(share, joint / total**2, "Wilson, effective size", interval, df=df)


def _lump(sums: list[float], products: list[list[float]], side: Sequence[int], trust: float = 1) -> float:
    """The typical weight in which these cells fill: 1 for plain rows.

    A cell with few rows says little about that, so it leans to the weight of the whole true class. Otherwise a
    sample that happens to hold no false alarm would hide how heavy the down-sampled negatives are.
    """
    lumps, shares = [], []
    for cell in side:
        same_class = (cell, cell ^ 1)
        class_sum = sum(sums[other] for other in same_class)
        if class_sum > 0:
            prior = sum(products[a][b] for a in same_class for b in same_class) / class_sum
            seen = products[cell][cell] / sums[cell] if sums[cell] > 0 else prior
            lumps.append(lean(seen, sums[cell] / seen / trust, prior))
            shares.append(sums[cell] + lumps[-1] / 2)
    if not lumps:
        return sum(map(sum, products)) / sum(sums)
    return sum(lump * share for lump, share in zip(lumps, shares, strict=True)) / sum(shares)
