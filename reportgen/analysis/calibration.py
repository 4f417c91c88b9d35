"""The reliability curve, the split of the Brier score, and net benefit."""

import numpy as np

from reportgen.options import Options
from reportgen.record.schema import Calibration, ReliabilityStep
from reportgen.stats.arrays import Array, blockwise
from reportgen.stats.calibration import isotonic_starts, miscalibration_p
from reportgen.stats.design import Design
from reportgen.stats.intervals import critical, wilson
from reportgen.stats.tally import Ranked, Tally

# Miscalibration matters from this share of the Brier score of always predicting the base rate. With balanced
# classes, that is probabilities off by about 0.05.
MATERIAL_SHARE = 0.01
_BENEFIT_THRESHOLDS = np.array([*range(1, 10), *range(10, 100, 5)]) / 100


def calibration(
    ranked: Ranked,
    probability: Array,
    actual: Array,
    brier: float,
    design: Design,
    options: Options,
    most_steps: int,
    tested: bool,
) -> Calibration:
    tally = ranked.tally
    positive, weight = tally.positive[::-1].astype(float), (tally.positive + tally.negative)[::-1].astype(float)
    starts = isotonic_starts(positive, weight)
    ends = np.append(starts[1:], len(weight)) - 1
    weights = np.add.reduceat(weight, starts)
    observed = np.minimum(np.add.reduceat(positive, starts) / weights, 1)
    sizes = weights
    if design.weights is not None:
        squares = ranked.retallied(design.weights**2)
        sizes = weights**2 / np.add.reduceat((squares.positive + squares.negative)[::-1], starts)
    if design.units is not None:
        sizes = sizes / design.clustering(blockwise(np.subtract, actual, probability))
    prevalence = tally.positives / (tally.positives + tally.negatives)
    uncertainty, variances = prevalence * (1 - prevalence), weights * observed * (1 - observed) / weights.sum()
    recalibrated = float(variances.sum())
    miscalibration = max(brier - recalibrated, 0.0)
    # The isotonic fit also follows noise, which would make any small sample look miscalibrated.
    material = uncertainty > 0 and miscalibration - float((variances / sizes).sum()) >= MATERIAL_SHARE * uncertainty
    lowest, highest, z = tally.threshold[::-1], tally.top[::-1], critical(options.confidence, design.df)
    steps = []
    for at in np.unique(np.linspace(0, len(starts) - 1, most_steps).round().astype(int)):
        low, high = wilson(float(observed[at]), float(sizes[at]), z)
        values = (lowest[starts[at]], highest[ends[at]], observed[at], low, high)
        start, end, rate, low, high = (round(float(value), 5) for value in values)
        steps.append(ReliabilityStep(start=start, end=end, observed=rate, low=low, high=high))
    return Calibration(
        brier=brier,
        miscalibration=miscalibration,
        discrimination=max(uncertainty - recalibrated, 0.0),
        uncertainty=uncertainty,
        steps=steps,
        p=miscalibration_p(probability, actual, design) if material and tested else None,
    )


def net_benefit(tally: Tally) -> dict[str, float]:
    tp, fp = tally.counts_at(_BENEFIT_THRESHOLDS)
    return _benefits(tp, fp, tally.positives + tally.negatives)


def net_benefit_of_treating_all(prevalence: float) -> dict[str, float]:
    return _benefits(prevalence, 1 - prevalence, 1)


def _benefits(tp: Array | float, fp: Array | float, total: float) -> dict[str, float]:
    values = (tp - fp * _BENEFIT_THRESHOLDS / (1 - _BENEFIT_THRESHOLDS)) / total
    return {f"{threshold:g}": value for threshold, value in zip(_BENEFIT_THRESHOLDS, values.tolist(), strict=True)}
