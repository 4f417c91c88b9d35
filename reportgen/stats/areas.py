"""Areas under the ROC and precision-recall curves, with each row's influence on them."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from reportgen.stats.arrays import Array, ratio
from reportgen.stats.design import BatchDesign, Column, Derived, Design, as_array, effective, kish
from reportgen.stats.intervals import (
    Bounds,
    Influence,
    Interval,
    Measure,
    bounded,
    critical,
    for_auc,
    linearised,
    mean_of_rows,
)
from reportgen.stats.sums import ByKey
from reportgen.stats.tally import Ranked, Tally

_UNSEEN_SHARE = 0.6  # of what one more heavy negative would take off; set by the down-sampled settings in benchmarks/


@dataclass(frozen=True)
class Area:
    value: float
    influence: Array  # by cell, per unit of weight
    step: float  # what one more badly ranked row would take off
    error: float  # the most by which the tally's mixed bins can have moved the value


@dataclass(frozen=True)
class ClassSize:
    """How much independent evidence each side of a one-against-the-rest problem has."""

    positive_rows: float
    negative_rows: float
    positive_units: float
    negative_units: float
    counts: tuple[int, int] = (0, 0)  # of the negative rows and the positive ones
    weights: tuple[float, float] = (0.0, 0.0)


def class_size(actual: Column, design: Design) -> ClassSize:
    def step(batch: BatchDesign, marks: Array) -> tuple[Array] | tuple[Array, ByKey, ByKey]:
        count = np.count_nonzero(marks)
        counts = np.array([batch.rows - count, count], float)
        if batch.weights is None:
            totals = np.array([counts, counts, counts])
        else:
            totals = np.array([counts, np.bincount(marks, batch.weights, 2), np.bincount(marks, batch.squares, 2)])
        if batch.units is None:
            return (totals,)
        return totals, batch.per_unit(~marks), batch.per_unit(marks)

    (counts, weights, squares), *by_unit = design.add_up(step, actual, size=2 * design.known_slots)
    rows = list(map(effective, weights.tolist(), squares.tolist())) if design.is_weighted else counts.tolist()
    units = [kish(side.array()) for side in by_unit] if by_unit else rows
    return ClassSize(rows[1], rows[0], units[1], units[0], (int(counts[0]), int(counts[1])), (weights[0], weights[1]))


def pooled_size(sizes: Sequence[ClassSize], units: int) -> ClassSize:
    positives, negatives = sum(size.positive_rows for size in sizes), sum(size.negative_rows for size in sizes)
    counts, weights = np.sum([size.counts for size in sizes], 0), np.sum([size.weights for size in sizes], 0)
    return ClassSize(positives, negatives, units, units, (counts[0], counts[1]), (weights[0], weights[1]))


def auc(tally: Tally, size: ClassSize) -> Area:
    beaten = 1 - (tally.fp - tally.negative / 2) / tally.negatives  # by a positive in each bin
    beating = (tally.tp - tally.positive / 2) / tally.positives  # a negative in each bin
    value = min(max(float(tally.positive @ beaten) / tally.positives, 0.0), 1.0)
    influence = np.empty(2 * len(beaten))
    # DeLong's variance divides by m - 1 within each class.
    influence[1::2] = (beaten - value) * (_unbiased(size.positive_units) / tally.positives)
    influence[::2] = (beating - value) * (_unbiased(size.negative_units) / tally.negatives)
    unordered = float(tally.positive[tally.mixed] / tally.positives @ tally.negative[tally.mixed]) / tally.negatives
    # A third is where Hanley and McNeil's model of the variance puts it.
    return Area(value, influence, (1 / size.positive_rows + 1 / size.negative_rows) / 3, unordered / 2)


def _unbiased(units: float) -> float:
    return math.sqrt(units / (units - 1)) if units >= 2 else math.sqrt(2)


def average_precision(tally: Tally, size: ClassSize) -> Area:
    flagged = tally.tp + tally.fp
    precision = np.nan_to_num(ratio(tally.tp, flagged))
    reach = np.nan_to_num(ratio(tally.positive, flagged))
    precision[tally.mixed], reaches = _precision_within(tally, size)
    error = float(tally.positive[tally.mixed] @ reaches) / tally.positives
    value = min(float(tally.positive @ precision) / tally.positives, 1.0)
    influence = np.empty(2 * len(flagged))
    influence[1::2] = precision - value + np.cumsum((reach * (1 - precision))[::-1])[::-1]
    influence[::2] = -np.cumsum((reach * precision)[::-1])[::-1]
    return Area(value, influence / tally.positives, 1 / size.positive_rows, error)


def _precision_within(tally: Tally, size: ClassSize) -> tuple[Array, Array]:
    """Return the precision at the average positive row of each mixed bin, and how far another order could move it."""
    positive, negative = tally.positive[tally.mixed], tally.negative[tally.mixed]
    tp, fp = tally.tp[tally.mixed], tally.fp[tally.mixed]
    row_weight = np.minimum(tally.positives / size.positive_rows, positive)  # a row counts towards its own precision
    caught = tp - (positive - row_weight) / 2
    middle = caught / (caught + fp - negative / 2)
    least, most = np.nan_to_num(ratio(tp - positive, tp - positive + fp)), tp / (tp + fp - negative)
    return middle, np.maximum(most - middle, middle - least)


def widest_gap(tally: Tally) -> int:
    """Return the bin at which the two classes' distributions lie furthest apart, the highest on a tie."""
    gaps = np.abs(tally.tp / tally.positives - tally.fp / tally.negatives)
    return int(np.argmax(gaps >= gaps.max() - 1e-12))


def kolmogorov_smirnov(tally: Tally, size: ClassSize) -> Area:
    widest = widest_gap(tally)
    flagged = np.arange(len(tally.tp)) <= widest
    recall, alarms = tally.tp[widest] / tally.positives, tally.fp[widest] / tally.negatives
    influence = np.empty(2 * len(flagged))
    influence[1::2] = (flagged - recall) / tally.positives
    influence[::2] = (alarms - flagged) / tally.negatives
    within = np.minimum(tally.positive[tally.mixed] / tally.positives, tally.negative[tally.mixed] / tally.negatives)
    step = 1 / size.positive_rows + 1 / size.negative_rows
    return Area(
        abs(float(recall - alarms)), influence * np.sign(recall - alarms or 1), step, float(within.max(initial=0))
    )


def _for_widest_gap(value: float, variance: float, step: float, df: float) -> Interval:
    # The widest of many gaps is flattered by the choice, by about n ** (-2/3), so the lower end reaches further.
    plain = bounded(value, variance, step, df)

    def interval(confidence: float) -> Bounds:
        low, high = plain(confidence)
        return max(low - 0.35 * step ** (2 / 3), 0.0), high

    return interval


def _for_precision(value: float, variance: float, step: float, df: float) -> Interval:
    return bounded(value, variance, step, df / 2, caution=2.5)


@dataclass(frozen=True)
class AreaKind:
    """How one kind of area is computed, and how it gets its interval."""

    of: Callable[[Tally, ClassSize], Area]
    compares_pairs: bool  # of a positive and a negative row, as AUC does
    shape: Callable[[float, float, float, float], Interval]  # from the value, variance, step and degrees of freedom
    method: str


AUC = AreaKind(auc, True, for_auc, "score and gamma interval")
AVERAGE_PRECISION = AreaKind(average_precision, False, _for_precision, "score interval")
KS = AreaKind(kolmogorov_smirnov, True, _for_widest_gap, "score interval with allowance for the maximum")


def _looked_up(by_cell: Sequence[Array], ranked: Sequence[Ranked]) -> Derived:
    """Return each row's total over some tables, at its cell in each.

    A row that a tally does not count gets 0 there.
    """
    distinct = {
        id(table): (table, of_class.tally) for table, of_class in zip(by_cell, ranked, strict=True)
    }  # a pool has one
    padded = {key: np.append(tally.by_run(table), 0) for key, (table, tally) in distinct.items()}
    tables = [padded[id(table)] for table in by_cell]

    def total(*parts: Array) -> Array:
        sums = tables[0].take(parts[0])
        for table, part in zip(tables[1:], parts[1:], strict=True):
            sums += table.take(part)
        return np.asarray(sums)

    def cells(of_class: Ranked, table: Array) -> Column:
        return (
            of_class.run_cell
            if of_class.known is None
            else np.where(of_class.known, as_array(of_class.run_cell), len(table) - 1)
        )

    return Derived(total, tuple(map(cells, ranked, tables)))


def _measure(
    kind: AreaKind,
    area: Area,
    influence: Column,
    design: Design,
    method: str = "influence",
    squares: float | None = None,
) -> Measure:
    def interval(variance: float, clustering: float) -> Interval:
        return kind.shape(area.value, variance, min(area.step * clustering, 1.0), design.df)

    # An AUC's influence is already unbiased within each class.
    measure = linearised(
        area.value, influence, design, f"{method}, {kind.method}", interval, kind is AUC, known_squares=squares
    )
    return replace(measure, error=area.error)


def _with_heavy_negatives(measure: Measure, tally: Tally, size: ClassSize) -> Measure:
    """Lower the interval of average precision where the negatives were down-sampled.

    It turns on the few negatives among the top scores, and a thinned sample tends to lack them. Where one outweighs
    a hundredth of the positives, the lower end allows for one more at the very top.
    """
    original = measure.interval
    if not size.negative_rows or original is None or not isinstance(measure.spread, Influence):
        return measure
    negative, positive = tally.negatives / size.negative_rows, tally.positives / size.positive_rows
    if negative <= 3 * positive or tally.positives >= 100 * negative:
        return measure
    flagged = tally.tp + tally.fp
    losses = np.nan_to_num(ratio(tally.tp, flagged)) - tally.tp / (flagged + negative)
    unseen = _UNSEEN_SHARE * float(tally.positive @ losses) / tally.positives

    def interval(confidence: float) -> Bounds:
        low, high = original(confidence)
        return max(measure.value - math.hypot(measure.value - low, critical(confidence) * unseen), 0.0), high

    variance = measure.variance + unseen**2
    spread = replace(measure.spread, correction=measure.spread.correction * variance / (measure.variance or variance))
    return replace(
        measure, variance=variance, interval=interval, spread=spread, method=f"{measure.method}, with heavy negatives"
    )


def one_class(kind: AreaKind, area: Area, ranked: Ranked, size: ClassSize, design: Design) -> Measure:
    scarcer = min(size.positive_units, size.negative_units if kind.compares_pairs else math.inf)
    if scarcer < 1.000001:
        return Measure(area.value, reason="an interval needs two independent rows of each class", error=area.error)
    method = "DeLong" if kind is AUC and design.plain else "influence"
    rows = np.stack([ranked.tally.negative, ranked.tally.positive], 1).ravel()
    squares = float(rows @ area.influence**2) if design.plain else None
    measure = _measure(kind, area, _looked_up([area.influence], [ranked]), design, method, squares)
    if not kind.compares_pairs:
        measure = _with_heavy_negatives(measure, ranked.tally, size)
    return replace(measure, df=min(design.df, max(scarcer - 1, 1)))


def mean_over_classes(
    kind: AreaKind, areas: Sequence[Area], ranked: Sequence[Ranked], design: Design, weighted: bool
) -> Measure:
    support = np.array([of_class.tally.positives for of_class in ranked])
    shares = support / support.sum() if weighted else np.full(len(ranked), 1 / len(ranked))
    value = min(float(np.average([area.value for area in areas], weights=shares)), 1.0)
    tables = [area.influence * share for area, share in zip(areas, shares, strict=True)]
    if weighted:  # a row also moves its own class's share
        for table, area in zip(tables, areas, strict=True):
            table[1::2] += (area.value - value) / support.sum()
    influence = _looked_up(tables, ranked)
    step = max(area.step * share for area, share in zip(areas, shares, strict=True))
    error = float(shares @ [area.error for area in areas])
    return _measure(kind, replace(areas[0], value=value, step=step, error=error), influence, design)


def pooled_tally(ranked: Sequence[Ranked], shared: Array, design: Design) -> Tally:
    """Pool every class's scores in one tally, whose bins are the shared positive scores and the gaps around them."""
    bins = 2 * len(shared) + 1
    sums = np.zeros(2 * bins)
    for of_class in ranked:
        weights = 1.0 if design.weights is None else as_array(design.weights)
        np.add.at(sums, as_array(of_class.pooled_cell), weights if of_class.known is None else weights * of_class.known)
    edges = np.append(np.repeat(shared[::-1], 2), -np.inf)
    return Tally(edges, edges, sums[1::2], sums[::2])


def pooled(
    kind: AreaKind, tally: Tally, ranked: Sequence[Ranked], sizes: Sequence[ClassSize], design: Design
) -> Measure:
    area = kind.of(tally, pooled_size(sizes, design.unit_count))
    cells = [
        Ranked(tally, of_class.pooled_cell, of_class.pooled_cell, known=of_class.known)
        for of_class in ranked
        if of_class.pooled_cell is not None
    ]
    return _measure(kind, area, _looked_up([area.influence] * len(cells), cells), design)


def hand_till(
    ranked: Sequence[Ranked], sizes: Sequence[ClassSize], truth: Column, support: Array, design: Design
) -> Measure:
    """Return the mean AUC over all pairs of classes.

    That is one-against-the-rest, with every class weighing the same.
    """
    scale, count = ratio(1, support), len(ranked)
    factors = design.column(scale.take, truth)
    areas = design.for_each(lambda index: auc(ranked[index].retallied(factors, design), sizes[index]), range(count))
    raw = design.column(np.asarray, _looked_up([area.influence for area in areas], ranked))
    means = design.sums(truth, len(scale), raw) * scale  # each class's total weight is fixed
    influence = design.derived(lambda part, code: (part - means[code]) * scale[code] / count, raw, truth)
    step = max(1 / size.positive_rows for size in sizes) * 2 / 3 / count
    value, error = np.mean([(area.value, area.error) for area in areas], 0).tolist()
    return _measure(AUC, replace(areas[0], value=value, step=step, error=error), influence, design)


def auc_within_rows(scores: Column, truth: Column, false: Column, design: Design) -> Measure:
    """Return how well each row's true labels outscore its false ones, averaged over the rows that have both."""

    def share_of_pairs(values: Array, actual: Array, others: Array) -> Array:
        wins = np.zeros(values.shape[1])
        for score, is_true in zip(values, actual, strict=True):
            wins += is_true * (((score > values) + (score == values) / 2) * others).sum(0)
        return np.asarray(wins / (actual.sum(0) * others.sum(0)))

    rows = design.column(lambda actual, others: np.flatnonzero(actual.any(0) & others.any(0)), truth, false)
    mixed = design.take(rows)
    if not mixed.rows:
        return Measure(math.nan, reason="no row has both a true and a false label")
    columns = (design.pick(column, rows) for column in (scores, truth, false))
    return mean_of_rows(mixed.derived(share_of_pairs, *columns), mixed)
