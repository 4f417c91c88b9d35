"""Tables of what each threshold would flag in each pool of rows.

One pass fills a table. Resampling its pools then costs the same for any number of rows.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from reportgen.stats.areas import ClassSize
from reportgen.stats.arrays import Array, ratio
from reportgen.stats.binning import Bins
from reportgen.stats.counts import Counts
from reportgen.stats.design import Column, Design
from reportgen.stats.limits import Limit
from reportgen.stats.tally import Tally, in_precision
from reportgen.stats.thinning import evenly_along

_NEAR_A_LIMIT = 80  # thresholds


@dataclass(frozen=True)
class Pools:
    """Random pools of rows, and resamples of them. Every model's tables share these, which pairs the models."""

    design: Design
    of_rows: Column
    count: int
    resamples: Array  # each line says how often each pool was drawn; the first is the sample itself


def draw_pools(design: Design, most: int, resamples: int, rng: np.random.Generator) -> Pools:
    of_rows, count = design.pools(most, rng)
    drawn = rng.multinomial(count, np.full(count, 1 / count), resamples)
    return Pools(design, of_rows, count, np.vstack([np.ones(count), drawn]))


@dataclass(frozen=True)
class CutTable:
    """The positive and negative weight that each threshold flags in each pool."""

    thresholds: Array  # falling; the first flags no row, and the last every row
    tp: Array  # pools by thresholds
    fp: Array
    weights: Array  # of each pool

    @property
    def by_pool(self) -> Counts:
        return _counts(self.tp, self.fp)

    def counts(self, factors: Array) -> Counts:
        """Return the four cells as shares of the rows, by threshold, for each line of factors on the pools."""
        scaled = ratio(factors, (factors @ self.weights)[..., None])
        return _counts(scaled @ self.tp, scaled @ self.fp)

    def counts_at(self, position: int, factors: Array) -> Counts:
        """Return `counts` at one threshold."""
        kept = [position, -1]  # the last threshold gives the totals
        narrow = CutTable(self.thresholds[kept], self.tp[:, kept], self.fp[:, kept], self.weights)
        return narrow.counts(factors).at(..., 0)

    def redrawn(self, size: ClassSize, lines: int, rng: np.random.Generator) -> Counts:
        """Return `counts` for the sample and for resamples of independent rows, drawn from the table's totals alone.

        Unlike resamples of the pools, these do not depend on the order of the rows, or on any other model.
        """

        def flagged(by_pool: Array, rows: float) -> Array:
            weights = np.diff(by_pool.sum(0), prepend=0).clip(0)
            row_weight = weights.sum() / rows if rows else 1.0
            drawn = rng.poisson(np.round(weights / row_weight, 6), (lines - 1, len(weights))) * row_weight
            return np.asarray(np.vstack([weights, drawn]).cumsum(1))

        tp, fp = flagged(self.tp, size.positive_rows), flagged(self.fp, size.negative_rows)
        return _counts(tp, fp).scaled(1 / self.weights.sum())

    def position(self, threshold: float) -> int:
        return int(np.argmin(np.abs(self.thresholds - threshold)))

    def __add__(self, other: "CutTable") -> "CutTable":
        return replace(self, tp=self.tp + other.tp, fp=self.fp + other.fp, weights=self.weights + other.weights)


def _counts(tp: Array, fp: Array) -> Counts:
    return Counts(np.maximum(fp[..., -1:] - fp, 0), fp, np.maximum(tp[..., -1:] - tp, 0), tp)


def counts_by_bin(tally: Tally) -> Counts:
    """Return the four cells with the threshold at each of the tally's bins."""
    return _counts(tally.tp, tally.fp)


def round_thresholds(tally: Tally, count: int, limits: Sequence[Limit] = (), rows: float = 1.0) -> Array:
    """Return short decimals spread along the ROC curve, most densely at its ends, where few rows decide.

    More are added just within each limit, as far as a margin on this many effective `rows` could reach.
    """
    # Only a positive row's score can be best, and every engine has the same counts there.
    useful = np.union1d(np.flatnonzero(tally.positive), len(tally.positive) - 1)
    counts = counts_by_bin(tally).at(useful)
    path = [np.arcsin(np.sqrt(np.minimum(sums / (sums[-1] or 1), 1))) for sums in (counts.tp, counts.fp)]
    kept = [evenly_along(path, count), *(_near(limit, counts, rows) for limit in limits)]
    upto = tally.threshold[useful[np.unique(np.concatenate(kept))]]
    lowest, highest = float(upto[-1]), float(tally.top[0])
    room = (highest - lowest) / 10 or abs(highest) / 10 or 0.1
    below_all = max(lowest - room, -1e-300) if lowest >= 0 else lowest - room
    ends = np.unique([highest + room, highest, *upto.tolist(), below_all])
    return np.unique(_roundest(ends[:-1], ends[1:], upto.dtype))[::-1]


def _near(limit: Limit, counts: Counts, rows: float) -> Array:
    """Return some of the thresholds at which the limit is met by no more than a few standard errors."""
    positives, negatives = counts.tp[-1], counts.fp[-1]
    total = positives + negatives
    bases: dict[str, Array | float] = {
        "precision": counts.tp + counts.fp,
        "recall": positives,
        "selection_rate": total,
    }
    base = np.maximum(bases.get(limit.metric, negatives) / total * rows, 1)
    slack = limit.slack(limit.rate(counts))
    near = np.flatnonzero((slack >= -1 / base) & (slack <= 4 * np.sqrt(limit.value * (1 - limit.value) / base)))
    return near[evenly_along([slack[near]], _NEAR_A_LIMIT)]


def _roundest(below: Array, upto: Array, dtype: np.dtype[np.generic]) -> Array:
    """Return, for each pair, the number of fewest digits that lies above `below` and at most at `upto`."""
    result, middle, unsettled = upto.copy(), below / 2 + upto / 2, below < upto
    first = -int(np.log10(np.abs(upto).max() or 1))
    for digits in range(first, min(first + 20, 300)):
        candidate = np.array([round(value, digits) for value in middle[unsettled].tolist()])
        stored = in_precision(candidate, dtype)
        fits = (stored > below[unsettled]) & (stored <= upto[unsettled])
        settled = np.flatnonzero(unsettled)[fits]
        result[settled], unsettled[settled] = candidate[fits], False
    return np.asarray(result + 0.0)


def cut_table(scores: Column, actual: Column, thresholds: Array, pools: Pools, factors: Column | None) -> CutTable:
    """Count what each threshold flags. `factors` multiply the weights, as a cost for each row does."""
    count = len(thresholds)
    size = pools.count * count * 2
    by_type: dict[np.dtype[np.generic], Bins] = {}

    def keys(part: Array, marks: Array, pool: Array) -> Array:
        if part.dtype not in by_type:
            by_type[part.dtype] = Bins(in_precision(thresholds[::-1], part.dtype))
        cells = np.minimum(by_type[part.dtype].cells(part, marks), 2 * count - 2 + marks)
        return np.asarray(np.add(cells, pool * np.intp(2 * count), out=cells))

    design = pools.design
    sums = design.sums(design.derived(keys, scores, actual, pools.of_rows), size, factors).reshape(-1, count, 2)
    fp, tp = np.ascontiguousarray(np.moveaxis(sums.cumsum(1, dtype=float), -1, 0))
    weights = tp[:, -1] + fp[:, -1] if factors is None else design.sums(pools.of_rows, pools.count)
    return CutTable(thresholds, tp, fp, weights)
