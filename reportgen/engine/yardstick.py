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
        return np.asarray((rates * self.costs) @ np.array([1 - shares, shares])[:: 1 if self.positive else -1])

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


def of_classes(data: Predictions, counts: Counts) -> Yardstick:
    """Return the yardstick for a task without a positive class, where every error costs the same."""
    missed, alarms = (np.nan_to_num(ratio(a, a + b)) for a, b in ((counts.fn, counts.tp), (counts.fp, counts.tn)))
    rates = np.column_stack([alarms, missed]) if data.task == "multilabel" else missed
    return Yardstick(np.ones_like(rates), rates)


def of_two_classes(positive: int, counts: Counts, merit: Formula, swept: Sweep | None) -> Yardstick:
    """Return the yardstick for two classes.

    An error costs what it takes from the aim. Where the threshold suits other costs, it is those that count.
    """
    step = 1e-6 * float(np.sum(counts.cells))
    mended = Counts(
        *(np.ravel(counts.cells)[:, None] + step * np.array([[0, 1, 0], [0, -1, 0], [0, 0, -1], [0, 0, 1]]))
    )
    alarm, miss = np.nan_to_num(merit(mended)[1:] - merit(mended)[0])
    cost = miss / alarm if min(alarm, miss) > 0 else 1.0
    if swept and swept.in_use is not None and (suited := suited_costs(swept.shares, swept.in_use)):
        cost = float(np.clip(cost, *suited))

    def rates(each: Counts) -> Array:
        return np.asarray(
            np.nan_to_num(np.column_stack([ratio(each.fp, each.fp + each.tn), ratio(each.fn, each.fn + each.tp)]))
        )

    order = slice(None, None, 1 if positive else -1)
    others = np.vstack([rates(counts), [[0, 1], [1, 0]], *([] if swept is None else [rates(swept.shares)])])
    return Yardstick(np.array([1, cost])[order], others[0, order], positive, others[:, order])
