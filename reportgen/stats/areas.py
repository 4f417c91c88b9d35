"""Areas under the ROC and precision-recall curves, with each row's influence on them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from reportgen.stats.arrays import Array, looked_up, ratio
from reportgen.stats.design import Design
from reportgen.stats.intervals import Measure, bounded, for_auc, linearised, mean_of_rows
from reportgen.stats.tally import Ranked, Tally


@dataclass(frozen=True)
class Area:
    value: float
    influence: Array  # by cell, per unit of weight
    step: float  # what one more badly ranked row would take off


@dataclass(frozen=True)
class Sides:
    """How much independent evidence each side of a one-against-the-rest problem has."""

    positive_rows: float
    negative_rows: float
    positive_units: float
    negative_units: float


def sides(actual: Array, design: Design) -> Sides:
    rows = [design.effective_count(side) for side in (actual, ~actual)]
    units = rows if design.units is None else [design.effective_units(side) for side in (actual, ~actual)]
    return Sides(rows[0], rows[1], units[0], units[1])


def auc(tally: Tally, size: Sides) -> Area:
    beaten = 1 - (tally.fp - tally.negative / 2) / tally.negatives  # by a positive in each bin
    beating = (tally.tp - tally.positive / 2) / tally.positives  # a negative in each bin
    value = min(max(float(tally.positive @ beaten) / tally.positives, 0.0), 1.0)
    influence = np.empty(2 * len(beaten))
    # DeLong's variance divides by m - 1 within each class.
    influence[1::2] = (beaten - value) * (_unbiased(size.positive_units) / tally.positives)
    influence[::2] = (beating - value) * (_unbiased(size.negative_units) / tally.negatives)
    # A third is where Hanley and McNeil's model of the variance puts it.
    return Area(value, influence, (1 / size.positive_rows + 1 / size.negative_rows) / 3)


def _unbiased(units: float) -> float:
    return math.sqrt(units / (units - 1)) if units >= 2 else math.sqrt(2)


def average_precision(tally: Tally, size: Sides) -> Area:
    flagged = tally.tp + tally.fp
    precision = np.nan_to_num(ratio(tally.tp, flagged))
    reach = np.nan_to_num(ratio(tally.positive, flagged))
    value = min(float(tally.positive @ precision) / tally.positives, 1.0)
    influence = np.empty(2 * len(flagged))
    influence[1::2] = precision - value + np.cumsum((reach * (1 - precision))[::-1])[::-1]
    influence[::2] = -np.cumsum((reach * precision)[::-1])[::-1]
    return Area(value, influence / tally.positives, 1 / size.positive_rows)


AREAS = {"roc_auc": auc, "average_precision": average_precision}


def _measure(name: str, value: float, influence: Array, step: float, design: Design, method: str) -> Measure:
    step = min(step * design.clustering(influence), 1.0)
    shape = for_auc if name == "roc_auc" else bounded
    if name == "roc_auc":  # already unbiased within each class, which `linearised` must not repeat
        influence *= math.sqrt(max(design.unit_count - 1, 1) / design.unit_count)
    return linearised(value, influence, design, method, lambda variance: shape(value, variance, step, design.df))


def one_class(name: str, area: Area, ranked: Ranked, size: Sides, design: Design) -> Measure:
    scarcer = min(size.positive_units, size.negative_units if name == "roc_auc" else math.inf)
    if scarcer < 1.000001:
        return Measure(area.value, reason="an interval needs two independent rows of each class")
    method = "DeLong, score interval" if name == "roc_auc" and design.plain else "influence"
    measure = _measure(name, area.value, looked_up(area.influence, ranked.cell), area.step, design, method)
    return replace(measure, df=min(design.df, max(scarcer - 1, 1)))


def mean_over_classes(
    name: str, found: Sequence[Area], ranked: Sequence[Ranked], design: Design, weighted: bool
) -> Measure:
    support = np.array([each.tally.positives for each in ranked])
    shares = support / support.sum() if weighted else np.full(len(ranked), 1 / len(ranked))
    value = min(float(np.average([area.value for area in found], weights=shares)), 1.0)
    influence = np.zeros(design.rows)
    for each, area, share in zip(ranked, found, shares, strict=True):
        table = area.influence * share
        if weighted:  # a row also moves its own class's share
            table[1::2] += (area.value - value) / support.sum()
        influence += looked_up(table, each.cell)
    step = max(area.step * share for area, share in zip(found, shares, strict=True))
    return _measure(name, value, influence, step, design, "influence")


def pooled_tally(ranked: Sequence[Ranked], shared: Array, design: Design) -> Tally:
    """Every class's scores in one tally. Its bins are the shared positive scores and the gaps around them."""
    bins = 2 * len(shared) + 1
    sums = np.zeros(2 * bins)
    for each in ranked:
        assert each.pooled_cell is not None
        np.add.at(sums, each.pooled_cell, 1.0 if design.weights is None else design.weights)
    edges = np.append(np.repeat(shared[::-1], 2), -np.inf)
    return Tally(edges, edges, sums[1::2], sums[::2])


def pooled(name: str, tally: Tally, ranked: Sequence[Ranked], sizes: Sequence[Sides], design: Design) -> Measure:
    positives, negatives = sum(size.positive_rows for size in sizes), sum(size.negative_rows for size in sizes)
    area = AREAS[name](tally, Sides(positives, negatives, design.unit_count, design.unit_count))
    influence = np.zeros(design.rows)
    for each in ranked:
        assert each.pooled_cell is not None
        influence += looked_up(area.influence, each.pooled_cell)
    return _measure(name, area.value, influence, area.step, design, "influence")


def hand_till(ranked: Sequence[Ranked], sizes: Sequence[Sides], truth: Array, design: Design) -> Measure:
    """The mean AUC over all pairs of classes, which is one-against-the-rest with every class weighing the same."""
    support = design.sums(truth, 0)
    scale = 1 / support[truth]
    weights = design.weighted(scale)
    values, influence = [], np.zeros(design.rows)
    for each, size in zip(ranked, sizes, strict=True):
        area = auc(each.retallied(weights), size)
        values.append(area.value)
        influence += looked_up(area.influence, each.cell)
    influence -= np.bincount(truth, influence * weights)[truth]  # each class's total weight is fixed
    step = max(1 / size.positive_rows for size in sizes) * 2 / 3 / len(ranked)
    return _measure("roc_auc", float(np.mean(values)), influence * scale / len(ranked), step, design, "influence")


def auc_within_rows(scores: Array, truth: Array, design: Design) -> Measure:
    """How well each row's true labels outscore its false ones, averaged over the rows that have both."""
    pairs = truth.sum(0) * (~truth).sum(0)
    if not pairs.any():
        return Measure(math.nan, reason="no row has both a true and a false label")
    wins = np.zeros(design.rows)
    for score, actual in zip(scores, truth, strict=True):
        wins += actual * (((score > scores) + (score == scores) / 2) * ~truth).sum(0)
    rows = np.flatnonzero(pairs)
    return mean_of_rows(wins[rows] / pairs[rows], design.take(rows))
