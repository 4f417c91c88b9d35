"""This asks the engine for what the section on fairness records."""

import math
from dataclasses import dataclass

from reportgen.analysis.estimates import estimate, estimates
from reportgen.analysis.review import FEW_EVENTS, Measured, Review
from reportgen.engine.summaries import Outcomes
from reportgen.execution.threads import for_each
from reportgen.options.rules import RATIO_METRICS
from reportgen.sections.fairness.record import Disparity, ProtectedLevel
from reportgen.stats.intervals import Measure, difference, quotient, undefined


@dataclass(frozen=True)
class Gap:
    column: str
    level: str
    reference: str
    model: str
    metric: str
    own: Measure
    other: Measure  # the reference's

    @property
    def judged(self) -> bool:
        """Each rate needs enough independent rows in its own denominator."""
        return all(each.interval and each.step * FEW_EVENTS <= 1 + 1e-9 for each in (self.own, self.other))

    @property
    def lower_over_higher(self) -> Measure:
        lower, higher = sorted((self.own, self.other), key=lambda each: each.value)
        return quotient(lower, higher) if higher.value else Measure(1.0, interval=lambda _: (0.0, math.inf))


def by_column(review: Review) -> dict[str, list[Outcomes]]:
    partitions = [each for each in review.facts.partitions if each.kind == "protected"]
    return dict(zip((each.column for each in partitions), for_each(review.engine.outcomes, partitions), strict=True))


def gaps(review: Review) -> list[Gap]:
    found = []
    for column, levels in review.once(by_column).items():
        reference = next(level for level in levels if level.name == review.facts.references[column])
        found += [
            Gap(
                column,
                level.name,
                reference.name,
                each.name,
                metric,
                level.measures[each.name][metric],
                reference.measures[each.name][metric],
            )
            for level in levels
            for each in review.ranked
            for metric in RATIO_METRICS
            if level is not reference and each.has_labels
        ]
    return found


def measure(review: Review) -> Measured:
    facts, confidence = review.facts, review.options.confidence
    if facts.favourable is None:
        return Measured()
    levels = [
        ProtectedLevel(
            column,
            level.name,
            level.name == facts.references[column],
            level.rows,
            estimate(level.observed, confidence),
            {name: estimates(own, confidence) for name, own in level.measures.items()},
        )
        for column, found in review.once(by_column).items()
        for level in found
    ]
    return Measured(
        {
            "fairness": [_disparity(gap, confidence) for gap in review.once(gaps)],
            "protected_levels": levels,
            "favourable": facts.classes[facts.favourable],
        }
    )


def _disparity(gap: Gap, confidence: float) -> Disparity:
    ratio = apart = undefined("too small to judge")
    if gap.judged:
        ratio = quotient(gap.own, gap.other) if gap.other.value else undefined("the reference’s rate is 0")
        apart = difference(gap.own, gap.other)
    return Disparity(
        gap.column,
        gap.level,
        gap.reference,
        gap.model,
        gap.metric,
        estimate(ratio, confidence),
        estimate(apart, confidence),
    )
