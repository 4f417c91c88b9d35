"""A threshold is chosen for a goal here, and judged on rows that had no part in that."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from reportgen.stats.arrays import Array
from reportgen.stats.counts import Counts, Formula
from reportgen.stats.design import Design, as_array
from reportgen.stats.tally import FOLDS, Ranked, Tally

HALVINGS = 20
NOTHING = -1  # in place of a bin: flag no row
_DUST = 1e-12


@dataclass(frozen=True)
class Goal:
    kind: str  # youden, cost, a metric, or the constrained rate
    limit: float = 0.0
    cost_fp: float = 1.0
    cost_fn: float = 1.0
    merit: Formula | None = None  # of a metric other than F1; higher is better

    @property
    def constrained(self) -> bool:
        return self.kind in ("precision", "recall", "specificity", "fpr", "flagged")

    @property
    def metric(self) -> str:
        """Return the rate that a constraint is on."""
        return "selection_rate" if self.kind == "flagged" else self.kind

    def shortfall(self, rate: Array | float) -> Array:
        gap = self.limit - rate if self.kind in ("precision", "recall", "specificity") else rate - self.limit
        return np.where(gap > _DUST, gap, 0.0)


@dataclass(frozen=True)
class Choice:
    bin: int
    attainable: bool = True


@dataclass(frozen=True)
class _Candidates:
    """The scores of positive rows: lowering a threshold to any other score only adds false alarms."""

    bins: Array
    tp: Array
    fp: Array
    negatives: float


def _candidates(tally: Tally) -> _Candidates:
    bins = np.flatnonzero(tally.positive)
    return _Candidates(bins, tally.tp[bins], tally.fp[bins], tally.negatives)


def choose(tally: Tally, goal: Goal) -> Choice:
    """Return the best bin, the highest on a tie. Where none meets the constraint, the one that comes closest."""
    return _best(_candidates(tally), goal)


def _best(candidates: _Candidates, goal: Goal) -> Choice:
    if not len(candidates.bins):
        return Choice(NOTHING, False)
    tp, fp = candidates.tp, candidates.fp
    positives, negatives = float(tp[-1]), candidates.negatives or 1.0
    attainable = True
    if goal.kind == "f1":
        merit = 2 * tp / (tp + fp + positives)
    elif goal.kind == "youden":
        merit = tp / positives - fp / negatives
    elif goal.kind == "cost":  # the saving over flagging nothing
        merit = (goal.cost_fn * tp - goal.cost_fp * fp) / (goal.cost_fn * positives + goal.cost_fp * negatives)
        if merit.max() <= _DUST:
            return Choice(NOTHING)
    elif goal.merit:
        tp, fp = np.append(0, tp), np.append(0, fp)
        merit = np.nan_to_num(
            goal.merit(Counts(np.maximum(candidates.negatives - fp, 0), fp, positives - tp, tp)), nan=-np.inf
        )
        return Choice(int(np.append(NOTHING, candidates.bins)[np.argmax(merit >= merit.max() - _DUST)]))
    else:
        precision, recall = tp / (tp + fp), tp / positives
        rates = {
            "precision": precision,
            "recall": recall,
            "specificity": 1 - fp / negatives,
            "fpr": fp / negatives,
            "flagged": (tp + fp) / (positives + negatives),
        }
        shortfall = goal.shortfall(rates[goal.kind])
        attainable = not shortfall.min()
        merit = np.where(shortfall <= shortfall.min(), precision if goal.kind == "recall" else recall, -1.0)
    return Choice(int(candidates.bins[np.argmax(merit >= merit.max() - _DUST)]), attainable)


def fold_thresholds(ranked: Ranked, goal: Goal, design: Design) -> Array:
    """For each fold, the threshold that is chosen on the other folds. Infinity flags nothing."""
    tally, whole = ranked.tally, _candidates(ranked.tally)
    positive, thresholds = tally.positive[whole.bins], np.full(FOLDS, np.inf, tally.threshold.dtype)
    for fold, held in enumerate(sums_by_fold(ranked, design)):
        own, fp = held[1::2][whole.bins], np.cumsum(held[::2])
        left = np.flatnonzero(positive - own > _DUST * positive)
        bins = whole.bins[left]
        rest = _Candidates(
            bins,
            (whole.tp - np.cumsum(own))[left],
            np.maximum(whole.fp[left] - fp[bins], 0),
            max(whole.negatives - fp[-1], 0),
        )
        if (chosen := _best(rest, goal).bin) != NOTHING:
            thresholds[fold] = tally.threshold[chosen]
    return thresholds


def sums_by_fold(ranked: Ranked, design: Design) -> Iterator[Array]:
    if ranked.by_fold is not None:
        yield from ranked.by_fold
        return
    for fold in range(FOLDS):  # one at a time, since a tally made by sorting can be as long as the rows
        rows = np.flatnonzero(ranked.fold == fold)
        weights = None if design.weights is None else as_array(design.weights)[rows]
        yield np.bincount(as_array(ranked.cell)[rows], weights, 2 * len(ranked.tally.threshold))


def choices_on_halves(ranked: Ranked, goal: Goal, design: Design, rng: np.random.Generator) -> Array:
    """Return the bins chosen on random halves of the units, which vary about as much as choices on fresh samples
    would.
    """
    whole = choose(ranked.tally, goal).bin
    tallies = map(ranked.tally.with_sums, _halves(ranked, design, rng))
    return np.array([choose(tally, goal).bin if tally.positives else whole for tally in tallies])


def _halves(ranked: Ranked, design: Design, rng: np.random.Generator) -> Iterator[Array]:
    """Return the sums by cell of one half, then of the other, and so on."""
    if (
        ranked.by_fold is not None
    ):  # made of whole folds, which need no pass but can be halved in only nine independent ways
        for _ in range(FOLDS - 1):
            for folds in np.split(rng.permutation(FOLDS), 2):
                yield ranked.by_fold[folds].sum(0)
        return
    size = 2 * len(ranked.tally.threshold)
    for _ in range(HALVINGS if design.rows > 20_000 else 3 * HALVINGS):
        half = design.of_units(rng.integers(2, size=design.unit_count, dtype=bool))
        sums = np.bincount(as_array(half) * np.intp(size) + as_array(ranked.cell), design.whole.weights, 2 * size)
        yield from (sums[size:], sums[:size])
