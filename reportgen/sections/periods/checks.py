"""These findings and rules have their evidence in the section on periods."""

from collections.abc import Iterator

import numpy as np

from reportgen._util.wording import counted, number
from reportgen.decision.review import BROKEN, FEWEST_ROWS, Candidate, Check, Observation, Review, worst_level
from reportgen.engine.summaries import Level
from reportgen.options.rules import Rule
from reportgen.sections.periods.measure import by_period
from reportgen.stats.intervals import Measure
from reportgen.stats.trend import Trend, trend

MATERIAL_FALL = 0.01
# Each is measured within the true classes, so a change in their mix does not move it.
_WATCHED = ("roc_auc", "balanced_accuracy")


def decay(review: Review) -> Iterator[Observation]:
    periods = review.once(by_period)
    trends = {
        (each.name, metric): found
        for each in review.ranked
        for metric in _WATCHED
        if (found := _trend(review, periods, each.name, metric))
    }
    for each in review.ranked:
        falling = (
            metric
            for metric in _WATCHED
            if (found := trends.get((each.name, metric))) and found.falls(review.alpha, len(trends), MATERIAL_FALL)
        )
        if metric := next(falling, None):
            fall = trends[each.name, metric]
            yield Observation(
                each.name,
                f"The {review.title(metric)} of {each.name} clearly falls over time, by about {number(-fall.change)}"
                f" between {periods[0].name} and {periods[-1].name}.",
                "Judge it on the latest periods, and plan when to retrain.",
                {"change": fall.change, "p_adjusted": min(2 * fall.p * len(trends), 1.0)},
            )


def _trend(review: Review, periods: list[Level], model: str, metric: str) -> Trend | None:
    """A period that lacks a class averages over other classes, so it is left out."""
    present, points = review.facts.support > 0, []
    for at, level in enumerate(periods):
        found = level.measures[model][metric]
        if found.interval and level.shares[present].all():
            points.append((at, found.value, found.variance, level.rows / float(np.sum(1 / level.shares[present]))))
    return trend(*zip(*points, strict=True)) if points else None


def _worst_period(review: Review, candidate: Candidate, rule: Rule, _: Measure) -> tuple[float, str]:
    periods = review.once(by_period)
    judged = [(review.options.time or "", level) for level in periods if level.rows >= FEWEST_ROWS]
    value, note = worst_level(review, candidate, rule, judged)
    small = len(periods) - len(judged)
    return value, note + f"; {counted(small, 'period')} too small to judge" * bool(small)


CHECKS = (Check(decay, "warning", 111, BROKEN, of_choice=True),)
SCOPES = {"worst_period": _worst_period}
