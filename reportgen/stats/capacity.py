"""Precision and recall among the highest scores. Rows that tie at the cut share the places left, as a lottery would."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from reportgen.stats.arrays import Array
from reportgen.stats.design import BatchDesign, Column, Design
from reportgen.stats.intervals import Interval, Measure, bounded, linearised, undefined
from reportgen.stats.tally import shortest_between


class Capacity(NamedTuple):
    amount: float  # a number of rows, or a share of their weight
    is_share: bool


@dataclass(frozen=True)
class Cutoff:
    """The place in the ranking at which a capacity is full."""

    score: float
    tied: float  # the share of the rows with that very score that is taken
    threshold: float  # short, and flags no more rows than there are places
    filled: float  # the share of all the places that the capacity is
    weight: float  # of one more place at the cut
    hits: float  # the positive weight in it

    def taken(self, scores: Array) -> Array:
        return np.where(scores == self.score, self.tied, scores > self.score)


def neighbours(count: float) -> float:
    """Return how many rows on each side of a cut show the precision there."""
    return float(max(20.0, count**0.8 / 2))


def cutoff(scores: Column, actual: Column, capacity: Capacity, design: Design, sample: Array) -> Cutoff:
    """Find the score at which a capacity is full.

    A sample of the scores brackets the cut, and one pass then brings the rows within the bracket.
    """
    total = design.total if capacity.is_share else design.rows
    filled = min(capacity.amount if capacity.is_share else capacity.amount / total, 1.0)
    near = neighbours(min(filled, 1 - filled) * design.rows) / design.rows
    falling = np.sort(sample)[::-1]
    reach = near + 5 * (filled / len(sample)) ** 0.5 + 5 / len(sample)

    def step(batch: BatchDesign, part: Array, marks: Array) -> tuple[float, list[Array]]:
        weights = batch.weighted(np.ones(len(part)))
        places = weights if capacity.is_share else np.ones(len(part))
        inside = (part >= low) & (part <= high)
        distinct, codes = np.unique(part[inside], return_inverse=True)
        sums = [np.bincount(codes, values[inside], len(distinct)) for values in (places, weights, weights * marks)]
        return float(places[part > high].sum()), [np.array([distinct, *sums])]

    while True:
        high = np.inf if filled <= reach else falling[int((filled - reach) * len(sample))]
        low = -np.inf if filled + reach >= 1 else falling[int((filled + reach) * len(sample))]
        above, parts = design.add_up(step, scores, actual)
        bracket = np.hstack(parts)
        distinct, codes = np.unique(bracket[0], return_inverse=True)
        places, weights, hits = (np.bincount(codes, sums)[::-1] for sums in bracket[1:])
        upto, wanted, slack = above + np.cumsum(places), filled * total, near * total
        if (above <= wanted - slack or np.isinf(high)) and (upto[-1] >= wanted + slack or np.isinf(low)):
            break
        reach *= 3
    levels = np.array([wanted - slack, wanted * (1 - 1e-12), wanted + slack])
    first, cut, last = np.searchsorted(upto, levels).clip(0, len(upto) - 1)
    distinct, window = distinct[::-1].astype(sample.dtype), slice(first, last + 1)
    score = distinct[cut : cut + 1]
    tied = float(np.clip(1 - (upto[cut] - wanted) / places[cut], 0, 1))
    if tied > 1 - 1e-9:
        below = distinct[cut + 1 : cut + 2] if cut + 1 < len(distinct) else np.nextafter(score, -np.inf)
        threshold = shortest_between(below, score)
    else:  # the rows with this score do not all fit
        higher = min(design.add_up(lambda _, part: [part[part > score[0]].min(initial=np.inf)], scores))
        above_all = score + np.maximum(np.abs(score), 1) / 100
        threshold = shortest_between(score, np.array([higher], score.dtype) if np.isfinite(higher) else above_all)
    return Cutoff(
        score=float(score[0]),
        tied=tied,
        threshold=float(threshold[0]),
        filled=filled,
        weight=float(weights[window].sum() / places[window].sum()),
        hits=float(hits[window].sum() / places[window].sum()),
    )


def among_the_top(
    rate: str, scores: Column, actual: Column, capacity: Capacity, cut: Cutoff, design: Design, moves: bool
) -> Measure:
    """Measure the rows within a capacity.

    Where the cut `moves` with these rows, a row that takes a place pushes out one at the cut.
    """
    is_precision = rate == "precision"

    def step(batch: BatchDesign, part: Array, marks: Array) -> Array:
        taken = cut.taken(part)
        base = batch.weighted(taken if is_precision else marks * 1.0)
        return np.array([batch.weighted(taken * marks).sum(), base.sum(), base @ batch.weighted(np.ones(len(part)))])

    hits, base, squares = design.add_up(step, scores, actual).tolist()
    if not base:
        return undefined("none of these rows is among the top" if is_precision else "no row is of this class")
    value = min(hits / base, 1.0)
    pushed = 0.0
    if moves:
        pushed = cut.hits - value * cut.weight if is_precision else cut.hits

    def influence(part: Array, marks: Array, weights: Array | float = 1.0) -> Array:
        taken = cut.taken(part)
        direct = taken * (marks - value) if is_precision else marks * (taken - value)
        return np.asarray((direct - pushed * (taken - cut.filled) / weights) / base)

    weights = [] if design.weights is None or capacity.is_share else [design.weights]
    one_row = squares / base**2

    def interval(variance: float, clustering: float) -> Interval:
        return bounded(value, variance, min(clustering * one_row, 1.0), design.df)

    return linearised(
        value,
        design.derived(influence, scores, actual, *weights),
        design,
        "influence, with the cut" if moves else "influence",
        interval,
        step=one_row,
    )
