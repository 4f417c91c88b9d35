"""Net benefit, for decision curves."""

import numpy as np

from reportgen.stats.arrays import Array
from reportgen.stats.tally import Tally

_BENEFIT_THRESHOLDS = np.array([*range(1, 10), *range(10, 100, 5)]) / 100


def net_benefit(tally: Tally) -> dict[str, float]:
    tp, fp = tally.counts_at(_BENEFIT_THRESHOLDS)
    return _benefits(tp, fp, tally.positives + tally.negatives)


def net_benefit_of_treating_all(prevalence: float) -> dict[str, float]:
    return _benefits(prevalence, 1 - prevalence, 1)


def _benefits(tp: Array | float, fp: Array | float, total: float) -> dict[str, float]:
    values = (tp - fp * _BENEFIT_THRESHOLDS / (1 - _BENEFIT_THRESHOLDS)) / total
    return {f"{threshold:g}": value for threshold, value in zip(_BENEFIT_THRESHOLDS, values.tolist(), strict=True)}
