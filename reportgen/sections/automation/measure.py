"""This asks the engine for what the section on automation records."""

import numpy as np

from reportgen.decision.estimates import finite
from reportgen.decision.review import Measured, Review
from reportgen.engine import summaries
from reportgen.execution.threads import in_parallel
from reportgen.sections.automation.record import Point, Selective, Target
from reportgen.stats.intervals import critical, wilson
from reportgen.stats.tally import printable_thresholds


def measure(review: Review) -> Measured:
    """Two classes have their thresholds instead, unless a target is given."""
    wanted = review.facts.task == "multiclass" or review.options.target_accuracy is not None
    names = [each.name for each in review.ranked if wanted and each.has_labels]
    found = dict(zip(names, in_parallel(review.engine.selective, names, review.facts.rows), strict=True))
    return Measured(models={name: {"selective": _selective(review, own)} for name, own in found.items() if own})


def _selective(review: Review, found: summaries.Selective) -> Selective:
    tally, confidence = found.tally, review.options.confidence
    upto, z = tally.tp + tally.fp, critical(confidence, review.facts.df)
    steps = 50 if len(review.ranked) <= 10 else 20
    bins = np.unique(np.searchsorted(upto, np.arange(1, steps + 1) / steps * upto[-1] * (1 - 1e-12)))

    def bounds(share: float, size: float) -> tuple[float, float]:
        low, high = wilson(min(share, 1.0), size, z)
        return round(low, 5), round(high, 5)

    points = [
        Point(
            confidence=cut,
            coverage=(coverage := float(upto[at] / upto[-1])),
            accuracy=(accuracy := float(tally.fp[at] / upto[at])),
            coverage_interval=bounds(coverage, float(found.sizes[-1])),
            accuracy_interval=bounds(accuracy, float(found.sizes[at])),
        )
        for at, cut in zip(bins, printable_thresholds(tally, bins).tolist(), strict=True)
    ]
    chosen, goal = found.automated, review.options.target_accuracy
    if chosen is None or goal is None:
        return Selective(points)
    target = Target(
        confidence=chosen.cut,
        coverage=chosen.coverage.value,
        accuracy=finite(chosen.accuracy.value),
        coverage_interval=chosen.coverage.interval(confidence) if chosen.coverage.interval else None,
        accuracy_interval=chosen.accuracy.interval(confidence) if chosen.accuracy.interval else None,
        goal=goal,
        source="validation" if chosen.by_validation else "test",
        held=chosen.accuracy.value >= goal - 1e-12,
        best_promise=chosen.best_promise if chosen.cut is None else None,
    )
    return Selective(points, target)
