"""The yardstick says what a model's errors cost, and what any rows should lose given only their mix of classes."""

from dataclasses import dataclass, replace

import numpy as np

from reportgen.engine.summaries import Sweep
from reportgen.inputs.predictions import Predictions
from reportgen.stats.arrays import Array, ratio
from reportgen.stats.counts import Counts, Formula
from reportgen.stats.tuning import suited_costs

_MIXES = np.linspace(0, 1, 201)


@dataclass(frozen=True)
class Yardstick:
    costs: Array  # of a wrong answer, by true class or, with several labels, by label and by its truth
    rates: Array  # of wrong answers, likewise
    positive: int | None = None
    others: Array | None = None  # for two classes, the rates at other thresholds, each on a line

    def _by_truth(self, values: Array, truth: Array) -> Array:
        return values.take(truth) if truth.ndim == 1 else np.where(truth, values[:, 1:], values[:, :1])

    def losses(self, truth: Array, labels: Array) -> Array:
        return np.asarray(np.atleast_2d(self._by_truth(self.costs, truth) * (truth != labels)).sum(0))

    def expected(self, truth: Array) -> Array:
        return np.asarray(np.atleast_2d(self._by_truth(self.costs * self.rates, truth)).sum(0))

    def _at_mixes(self, rates: Array, shares: Array) -> Array:
        by_class = np.array([1 - shares, shares])
        if not self.positive:  # the positive class comes first
            by_class = by_class[::-1]
        return np.asarray((rates * self.costs) @ by_class)

    def suited_to(self, share: float) -> "Yardstick":
        """Return the yardstick at the threshold that is best for rows with this share of positives."""
        if self.others is None:
            return self
        return replace(self, rates=self.others[self._at_mixes(self.others, np.array([share])).argmin()])

    def by_mix(self, shares: Array) -> Array:
        """Return what that threshold would save in each row."""
        if self.others is None:
            return np.zeros_like(shares)
        saved = self._at_mixes(self.rates, _MIXES) - self._at_mixes(self.others, _MIXES).min(0)
        return np.asarray(saved.take((shares.clip(0, 1) * (len(_MIXES) - 1) + 0.5).astype(np.intp)))


def _error_rates(counts: Counts) -> tuple[Array, Array]:
    """Return the rates of false alarms and of misses, with 0 where there is no row to get wrong."""
    alarms = ratio(counts.fp, counts.fp + counts.tn)
    missed = ratio(counts.fn, counts.fn + counts.tp)
    return np.nan_to_num(alarms), np.nan_to_num(missed)


def of_classes(data: Predictions, counts: Counts) -> Yardstick:
    """Return the yardstick for a task without a positive class, where every error costs the same."""
    alarms, missed = _error_rates(counts)
    rates = np.column_stack([alarms, missed]) if data.task == "multilabel" else missed
    return Yardstick(np.ones_like(rates), rates)


def of_two_classes(positive: int, counts: Counts, merit: Formula, swept: Sweep | None) -> Yardstick:
    """Return the yardstick for two classes.

    An error costs what it takes from the aim. Where the threshold suits other costs, it is those that count.
    """
    step = 1e-6 * float(np.sum(counts.cells))
    # The columns are the counts as they are, with a false alarm mended, and with a miss mended.
    moves = np.array([[0, 1, 0], [0, -1, 0], [0, 0, -1], [0, 0, 1]])
    merits = merit(Counts(*(np.ravel(counts.cells)[:, None] + step * moves)))
    alarm, miss = np.nan_to_num(merits[1:] - merits[0])
    cost = miss / alarm if min(alarm, miss) > 0 else 1.0
    if swept and swept.in_use is not None:
        suited = suited_costs(swept.shares, swept.in_use)
        if suited:
            cost = float(np.clip(cost, *suited))
    # The rates at the threshold in use, with no row and with every row flagged, and at the other thresholds.
    lines = [np.column_stack(_error_rates(counts)), np.array([[0, 1], [1, 0]])]
    if swept is not None:
        lines.append(np.column_stack(_error_rates(swept.shares)))
    rates = np.vstack(lines)
    by_class = slice(None, None, 1 if positive else -1)
    return Yardstick(np.array([1, cost])[by_class], rates[0, by_class], positive, rates[:, by_class])
