"""Thresholds are tuned on a table of what each would flag in each pool of rows.

One pass fills the table. Resampling and cross-validating its pools then costs the same for any number of rows.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from reportgen.stats.arrays import Array, ratio
from reportgen.stats.binning import Bins
from reportgen.stats.counts import Counts, Formula
from reportgen.stats.design import Column, Design
from reportgen.stats.goals import Goal
from reportgen.stats.tally import FOLDS, Tally, in_precision
from reportgen.stats.thinning import evenly_along

_DUST = 1e-12


@dataclass(frozen=True)
class CutTable:
    thresholds: Array  # falling; the first flags no row, and the last every row
    tp: Array  # pools by thresholds
    fp: Array
    weights: Array  # of each pool

    def counts(self, factors: Array) -> Counts:
        """Each line of factors weighs the pools, and gives a line of shares with one for each threshold."""
        scaled = ratio(factors, (factors @ self.weights)[..., None])
        return _counts(scaled @ self.tp, scaled @ self.fp)

    def only(self, at: int) -> "CutTable":
        """The last threshold stays too, since it gives the totals."""
        return CutTable(self.thresholds[[at, -1]], self.tp[:, [at, -1]], self.fp[:, [at, -1]], self.weights)

    def position(self, threshold: float) -> int:
        return int(np.argmin(np.abs(self.thresholds - threshold)))

    def __add__(self, other: "CutTable") -> "CutTable":
        return replace(self, tp=self.tp + other.tp, fp=self.fp + other.fp, weights=self.weights + other.weights)


def _counts(tp: Array, fp: Array) -> Counts:
    return Counts(np.maximum(fp[..., -1:] - fp, 0), fp, np.maximum(tp[..., -1:] - tp, 0), tp)


def round_thresholds(tally: Tally, count: int) -> Array:
    """These short decimals are spread along the ROC curve, most densely at its ends, where few rows decide."""
    path = [np.arcsin(np.sqrt(np.minimum(sums / (sums[-1] or 1), 1))) for sums in (tally.tp, tally.fp)]
    upto = tally.threshold[np.union1d(evenly_along(path, count), 0)]
    lowest, highest = float(upto[-1]), float(tally.top[0])
    room = (highest - lowest) / 10 or abs(highest) / 10 or 0.1
    ends = np.array(
        [highest + room, highest, *upto.tolist(), max(lowest - room, -1e-300) if lowest >= 0 else lowest - room]
    )
    ends = np.unique(ends)  # no short decimal lies between a score and itself
    return np.unique(_roundest(ends[:-1], ends[1:], upto.dtype))[::-1]


def _roundest(below: Array, upto: Array, kind: np.dtype[np.generic]) -> Array:
    """For each pair, this is the number of fewest digits that lies above `below` and at most at `upto`."""
    result, middle, open_ = upto.copy(), below / 2 + upto / 2, below < upto
    first = -int(np.log10(np.abs(upto).max() or 1))
    for digits in range(first, min(first + 20, 300)):
        candidate = np.array([round(each, digits) for each in middle[open_].tolist()])
        stored = in_precision(candidate, kind)
        fits = (stored > below[open_]) & (stored <= upto[open_])
        at = np.flatnonzero(open_)[fits]
        result[at], open_[at] = candidate[fits], False
    return np.asarray(result + 0.0)


def cut_table(
    scores: Column, actual: Column, thresholds: Array, pools: "Pools", factors: Column | None = None
) -> CutTable:
    """`factors` multiply the weights in the counts, as a cost for each row does."""
    count, size = len(thresholds), pools.count * len(thresholds) * 2
    by_type: dict[np.dtype[np.generic], Bins] = {}

    def keys(part: Array, marks: Array, pool: Array) -> Array:
        if part.dtype not in by_type:
            by_type[part.dtype] = Bins(in_precision(thresholds[::-1], part.dtype))
        found = np.minimum(by_type[part.dtype].cells(part, marks), 2 * count - 2 + marks)
        return np.asarray(np.add(found, pool * np.intp(2 * count), out=found))

    design = pools.design
    sums = design.sums(design.derived(keys, scores, actual, pools.of_rows), size, factors).reshape(-1, count, 2)
    fp, tp = np.ascontiguousarray(np.moveaxis(sums.cumsum(1, dtype=float), -1, 0))
    weights = tp[:, -1] + fp[:, -1] if factors is None else design.sums(pools.of_rows, pools.count)
    return CutTable(thresholds, tp, fp, weights)


@dataclass(frozen=True)
class Pools:
    """Every model's tables share these pools and draws, which pairs them."""

    design: Design
    of_rows: Column
    count: int
    resamples: Array  # each line says how often each pool was drawn; the first is the sample itself
    held_out: Array  # by repeat and by fold, 1 for the pools that are left out


def draw_pools(design: Design, most: int, resamples: int, rng: np.random.Generator) -> Pools:
    of_rows, count = design.pools(most, rng)
    drawn = rng.multinomial(count, np.full(count, 1 / count), resamples)
    folds = rng.permuted(np.tile(np.arange(count) % FOLDS, (max(resamples // 40, 1), 1)), axis=1)
    held_out = folds[:, None] == np.arange(min(FOLDS, count))[:, None]
    return Pools(design, of_rows, count, np.vstack([np.ones(count), drawn]), held_out.astype(float))


@dataclass(frozen=True)
class Objective:
    """Both formulas are higher for better."""

    of_target: Formula  # chooses one label's threshold
    overall: Formula  # judges them all, with the labels on the last axis
    pooled: bool = False  # the labels' counts are added up, so the best threshold for one depends on the others


@dataclass(frozen=True)
class Tuning:
    """Each array but the first holds the objective."""

    chosen: list[int]  # in each label's table
    at_chosen: Array  # in each resample
    at_best: Array  # in each resample, at its own best thresholds
    if_rechosen: Array  # on all the rows, at each resample's best thresholds
    optimism: float  # how much higher it is on the rows that chose the thresholds than on others
    by_fold: list[Array]  # for each label, the position that each fold of the first repeat is cut at


def tune(tables: Sequence[CutTable], objective: Objective, pools: Pools, chosen: list[int] | None = None) -> Tuning:
    """Unless the thresholds were `chosen` on other rows, each is the median of those that the resamples choose.

    That is steadier than the single best one, which follows the noise.
    """
    training = 1 - pools.held_out.reshape(-1, pools.count)
    factors, drawn = np.vstack([pools.resamples, training]), len(pools.resamples)
    picks, at_picks, at_own, on_all, held = [], [], [], [], []
    own = [] if chosen is None else chosen
    for label, (table, others) in enumerate(zip(tables, _other_labels(tables, objective), strict=True)):
        counts = table.counts(factors)
        best = _best(objective.of_target(counts + others))
        if chosen is None:
            own.append(int(np.quantile(best[1:drawn], 0.5, method="lower")))
        picks.append(best[drawn:])
        at_picks.append(counts.at(np.arange(drawn), best[:drawn]))
        at_own.append(counts.at(slice(drawn), own[label]))
        on_all.append(counts.at(0, best[:drawn]))
        held.append(_held_out(table, pools, best[drawn:]))
    at_chosen, at_best, if_rechosen, elsewhere = (
        objective.overall(Counts.stacked(each)) for each in (at_own, at_picks, on_all, held)
    )
    known = elsewhere[~np.isnan(elsewhere)]
    flags_some = any((each.tp[0] + each.fp[0]) > 0 for each in at_own)  # flagging nothing owes nothing to these rows
    optimism = max(float(at_chosen[0] - known.mean()), 0.0) if chosen is None and len(known) and flags_some else 0.0
    by_fold = [each[: pools.held_out.shape[1]] for each in picks]
    return Tuning(own, at_chosen, at_best, if_rechosen, float(np.nan_to_num(optimism)), by_fold)


def _best(merits: Array) -> Array:
    """The highest threshold wins a tie."""
    merits = np.where(np.isnan(merits), -np.inf, merits)
    return np.asarray(np.argmax(merits >= merits.max(-1, keepdims=True) - _DUST, -1))


def _other_labels(tables: Sequence[CutTable], objective: Objective) -> list[Counts]:
    """For a pooled objective, these are the counts of all labels but one, at about their best thresholds."""
    others = [Counts(*np.zeros(4))] * len(tables)
    for _ in range(3 * objective.pooled):
        counts = [table.counts(np.ones(len(table.weights))) for table in tables]
        own = [each.at(_best(objective.of_target(each + rest))) for each, rest in zip(counts, others, strict=True)]
        total = Counts.stacked(own).pooled(True)
        others = [total + each.scaled(-1) for each in own]
    return others


def _held_out(table: CutTable, pools: Pools, picks: Array) -> Counts:
    """In each repeat, every fold is cut at the threshold that the other folds chose."""
    repeats, folds, _ = pools.held_out.shape
    tp, fp = (
        np.einsum("rfp,prf->r", pools.held_out, sums[:, picks.reshape(repeats, folds)]) / table.weights.sum()
        for sums in (table.tp, table.fp)
    )
    positives, negatives = (sums[:, -1].sum() / table.weights.sum() for sums in (table.tp, table.fp))
    return Counts(np.maximum(negatives - fp, 0), fp, np.maximum(positives - tp, 0), tp)


def at_limit(counts: Counts, goal: Goal) -> tuple[Counts, Array]:
    """Return the counts where each line just meets a constraint, and the nearest threshold that meets it.

    Between two thresholds the counts are interpolated, so that every model stands at the very same limit.
    """
    tp, fp, limit = counts.tp, counts.fp, goal.limit
    slack = {
        "precision": tp - limit * (tp + fp),
        "recall": tp - limit * tp[:, -1:],
        "specificity": (1 - limit) * fp[:, -1:] - fp,
        "fpr": limit * fp[:, -1:] - fp,
        "flagged": limit * (tp + fp)[:, -1:] - tp - fp,
    }[goal.kind]
    lines, last, meets = np.arange(len(slack)), slack.shape[1] - 1, slack >= -_DUST
    inside = np.argmax(meets, 1) if goal.kind == "recall" else last - np.argmax(meets[:, ::-1], 1)
    outside = np.clip(inside + (-1 if goal.kind == "recall" else 1), 0, last)
    share = np.nan_to_num(ratio(slack[lines, inside], slack[lines, inside] - slack[lines, outside])).clip(0, 1)
    return counts.at(lines, inside).scaled(1 - share) + counts.at(lines, outside).scaled(share), inside


def suited_costs(counts: Counts, at: int) -> tuple[float, float] | None:
    """Where a miss costs this many false alarms, the threshold is the cheapest or within about 2% of it."""
    if not counts.tp[at] or not counts.tn[at] or not counts.fp[at] + counts.fn[at]:
        return None
    ratios = np.geomspace(1e-4, 1e5, 433)
    costs = counts.fp + ratios[:, None] * counts.fn
    excess = ratio(costs[:, at], costs.min(1))
    if np.isnan(excess).all() or np.nanmin(excess) > 1.25:
        return None
    suited = ratios[excess <= np.nanmin(excess) + 0.02]
    return float(suited[0]), float(suited[-1])
