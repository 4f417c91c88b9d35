"""This asks the engine for what the section on calibration records."""

import numpy as np

from reportgen.decision.review import Measured, Review
from reportgen.engine.summaries import Facts, Keys, Reliability, Scores
from reportgen.execution.threads import for_each
from reportgen.options.values import Options
from reportgen.record.core import MOST_DRAWN_CLASSES
from reportgen.sections.calibration.record import Calibration, ReliabilityStep
from reportgen.stats.benefit import net_benefit
from reportgen.stats.calibration import calibration_error, isotonic_starts
from reportgen.stats.intervals import critical, wilson

# Miscalibration matters from this share of the Brier score of always predicting the base rate. With balanced
# classes, that is probabilities off by about 0.05.
MATERIAL_SHARE = 0.01


# The steps were chosen from the data, which a plain interval ignores. benchmarks/fitted_intervals.py set this factor.
_CHOSEN_STEPS = 1.6


def from_tallies(scores: Scores, facts: Facts, options: Options) -> Keys:
    if not scores.probability:
        return {}
    # Curves share one budget of points, so the record stays small however many there are.
    steps = min(max(3000 // facts.models // len(facts.targets), 30) // 4, 40) * (
        len(facts.classes) <= MOST_DRAWN_CLASSES
    )
    multiclass = facts.task == "multiclass"  # there the top label is tested instead of each class
    fits = scores.for_each_class(lambda at: _fit(scores.reliability(at), facts, options, steps, not multiclass))
    if facts.positive is not None:
        return {"calibration": fits[facts.positive], "net_benefit": net_benefit(scores.tallies[facts.positive])}
    overall = _fit(scores.reliability(None), facts, options, 40, True) if multiclass else None
    return {"calibration": overall, "per_class": {facts.classes[at]: {"calibration": fit} for at, fit in fits.items()}}


def stated(review: Review) -> dict[str, Calibration]:
    """Models that saved a confidence beside their labels get a curve too."""

    def fit(name: str) -> Calibration | None:
        found = review.engine.stated_reliability(name)
        return _fit(found, review.facts, review.options, 40, True) if found else None

    names = [each.name for each in review.ranked]
    return {name: found for name, found in zip(names, for_each(fit, names), strict=True) if found}


def measure(review: Review) -> Measured:
    return Measured(models={name: {"calibration": fit} for name, fit in review.once(stated).items()})


def _fit(seen: Reliability, facts: Facts, options: Options, most_steps: int, tested: bool) -> Calibration:
    tally, brier = seen.tally, seen.brier
    positive, weight = tally.positive[::-1].astype(float), (tally.positive + tally.negative)[::-1].astype(float)
    starts = isotonic_starts(positive, weight)
    ends = np.append(starts[1:], len(weight)) - 1
    weights = np.add.reduceat(weight, starts)
    observed = np.minimum(np.add.reduceat(positive, starts) / weights, 1)
    own_squares = (seen.squares.positive + seen.squares.negative)[::-1] if seen.squares else weight
    sizes = weights**2 / np.add.reduceat(own_squares, starts) / seen.clustering
    prevalence = tally.positives / (tally.positives + tally.negatives)
    uncertainty, variances = prevalence * (1 - prevalence), weights * observed * (1 - observed) / weights.sum()
    recalibrated = float(variances.sum())
    miscalibration = max(brier - recalibrated, 0.0)
    # The isotonic fit also follows noise, which would make any small sample look miscalibrated.
    material = uncertainty > 0 and miscalibration - float((variances / sizes).sum()) >= MATERIAL_SHARE * uncertainty
    lowest, highest, z = tally.threshold[::-1], tally.top[::-1], critical(options.confidence, facts.df)
    steps = []
    for at in np.unique(np.linspace(0, len(starts) - 1, most_steps).round().astype(int)):
        low, high = wilson(float(observed[at]), float(sizes[at]) / _CHOSEN_STEPS, z)
        values = (lowest[starts[at]], highest[ends[at]], observed[at], low, high)
        start, end, rate, low, high = (round(float(value), 5) for value in values)
        steps.append(ReliabilityStep(start=start, end=end, observed=rate, low=low, high=high))
    return Calibration(
        brier=brier,
        miscalibration=miscalibration,
        discrimination=max(uncertainty - recalibrated, 0.0),
        uncertainty=uncertainty,
        steps=steps,
        p=seen.p() if material and tested else None,
        error=calibration_error((lowest + highest.astype(float)) / 2, positive, weight, own_squares),
    )
