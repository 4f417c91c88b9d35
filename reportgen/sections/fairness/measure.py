"""The figures of the section on fairness: each protected level's rates, and its gaps to the reference."""

import itertools
import math
from dataclasses import dataclass

from reportgen.decision.estimates import estimate, estimates
from reportgen.decision.review import FEW_EVENTS, Review
from reportgen.engine.summaries import Outcomes
from reportgen.execution.threads import for_each
from reportgen.options.rules import RATIO_METRICS
from reportgen.sections.fairness.record import Disparity, ProtectedLevel
from reportgen.sections.keys import Measured
from reportgen.stats.intervals import Measure, difference, quotient, undefined


@dataclass(frozen=True)
class Gap:
    """One model's rate in a protected level, beside its rate in the reference level."""

    column: str
    level: str
    reference: str
    model: str
    metric: str
    rate: Measure
    reference_rate: Measure
    tests: float  # how many it stands for, since the highest rate was picked from all the levels

    @property
    def judged(self) -> bool:
        return _is_judged(self.rate) and _is_judged(self.reference_rate)

    @property
    def lower_over_higher(self) -> Measure:
        lower, higher = sorted((self.rate, self.reference_rate), key=lambda rate: rate.value)
        return quotient(lower, higher) if higher.value else Measure(1.0, interval=lambda _: (0.0, math.inf))


def by_column(review: Review) -> dict[str, list[Outcomes]]:
    partitions = [partition for partition in review.facts.partitions if partition.kind == "protected"]
    return dict(
        zip((partition.column for partition in partitions), for_each(review.engine.outcomes, partitions), strict=True)
    )


def gaps(review: Review) -> list[Gap]:
    all_gaps = []
    for (column, levels), model, metric in itertools.product(
        review.once(by_column).items(), review.ranked, RATIO_METRICS
    ):
        if not model.has_labels:
            continue
        rates = {level.name: level.measures[model.name][metric] for level in levels}
        reference = review.facts.references[column]
        # The four-fifths rule compares with the highest rate (29 CFR 1607.4 D).
        to_highest = metric == "selection_rate" and column not in review.facts.named_references
        if to_highest:
            reference = max(rates, key=lambda name: (_is_judged(rates[name]), rates[name].value, name == reference))
        tests = len(rates) / 2 if to_highest else 1
        all_gaps += [
            Gap(column, name, reference, model.name, metric, rate, rates[reference], tests)
            for name, rate in rates.items()
            if name != reference
        ]
    return all_gaps


def _is_judged(rate: Measure) -> bool:
    # A rate needs enough independent rows in its own denominator.
    return rate.interval is not None and rate.step * FEW_EVENTS <= 1 + 1e-9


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
            {name: estimates(measures, confidence) for name, measures in level.measures.items()},
        )
        for column, outcomes in review.once(by_column).items()
        for level in outcomes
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
        rate, reference_rate = gap.rate, gap.reference_rate
        ratio = quotient(rate, reference_rate) if reference_rate.value else undefined("the reference’s rate is 0")
        apart = difference(rate, reference_rate)
    return Disparity(
        gap.column,
        gap.level,
        gap.reference,
        gap.model,
        gap.metric,
        estimate(ratio, confidence),
        estimate(apart, confidence),
    )
