"""Choosing a threshold for a goal, and judging the choice on rows that had no part in it."""

from dataclasses import dataclass

import numpy as np

from reportgen.stats.arrays import Array
from reportgen.stats.design import Design
from reportgen.stats.tally import Ranked, Tally

FOLDS = 10
HALVINGS = 20
NOTHING = -1  # in place of a bin: flag no row
_DUST = 1e-12


@dataclass(frozen=True)
class Goal:
    kind: str  # f1, youden, cost, or the constrained rate: precision, recall, fpr, flagged
    limit: float = 0.0
    cost_fp: float = 1.0
    cost_fn: float = 1.0

    @property
    def constrained(self) -> bool:
        return self.kind not in ("f1", "youden", "cost")

    @property
    def metric(self) -> str:
        """The rate that a constraint is on."""
        return "selection_rate" if self.kind == "flagged" else self.kind

    def shortfall(self, rate: Array | float) -> Array:
        gap = self.limit - rate if self.kind in ("precision", "recall") else rate - self.limit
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
    """The best bin, the highest on a tie. Where none meets the constraint, the one that comes closest."""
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
    else:
        precision, recall = tp / (tp + fp), tp / positives
        rates = {
            "precision": precision,
            "recall": recall,
            "fpr": fp / negatives,
            "flagged": (tp + fp) / (positives + negatives),
        }
        shortfall = goal.shortfall(rates[goal.kind])
        attainable = not shortfall.min()
        merit = np.where(shortfall <= shortfall.min(), precision if goal.kind == "recall" else recall, -1.0)
    return Choice(int(candidates.bins[np.argmax(merit >= merit.max() - _DUST)]), attainable)


def cross_fitted(ranked: Ranked, goal: Goal, folds: Array, design: Design) -> Array:
    """Which rows are flagged when each fold is cut at the threshold chosen on the other folds."""
    whole = _candidates(ranked.tally)
    size = len(whole.bins) + 1
    # Number each cell by the first candidate that flags it, so that a fold's tally is as short as the candidates.
    first = np.cumsum(ranked.tally.positive > 0, dtype=np.int32) - (ranked.tally.positive > 0)
    slot = np.repeat(2 * first, 2)
    slot[1::2] += 1
    slots = slot[ranked.cell]
    positive_rows = np.bincount(slots[(slots & 1).astype(bool)] >> 1, minlength=size)[:-1]
    last_cell = np.empty(FOLDS, np.int64)
    for fold in range(FOLDS):
        rows = np.flatnonzero(folds == fold)
        counted = np.bincount(slots[rows], minlength=2 * size)
        held = counted if design.weights is None else np.bincount(slots[rows], design.weights[rows], 2 * size)
        left = np.flatnonzero(positive_rows > counted[1:-2:2])
        tp, fp = np.cumsum(held[1::2]), np.cumsum(held[::2])
        rest = _Candidates(
            whole.bins[left],
            whole.tp[left] - tp[left],
            np.maximum(whole.fp[left] - fp[left], 0),
            max(whole.negatives - fp[-1], 0),
        )
        last_cell[fold] = 2 * _best(rest, goal).bin + 1
    flagged: Array = ranked.cell <= last_cell.astype(ranked.cell.dtype)[folds]
    return flagged


def choices_on_halves(ranked: Ranked, goal: Goal, design: Design, rng: np.random.Generator) -> Array:
    """The bins chosen on random halves of the units, which vary about as much as choices on fresh samples would."""
    bins, whole, size = [], choose(ranked.tally, goal).bin, 2 * len(ranked.tally.threshold)
    for _ in range(HALVINGS if design.rows > 20_000 else 3 * HALVINGS):
        half = rng.integers(2, size=design.unit_count, dtype=bool)
        half = half if design.units is None else half[design.units]
        sums = np.bincount(half * np.intp(size) + ranked.cell, design.weights, 2 * size)
        tallies = (ranked.tally.with_sums(sums[size:]), ranked.tally.with_sums(sums[:size]))
        bins += [choose(tally, goal).bin if tally.positives else whole for tally in tallies]
    return np.array(bins)
