"""This asks the engine for what the section on periods records."""

from reportgen._util.wording import EMPTY_LEVEL
from reportgen.decision.estimates import estimate, estimates
from reportgen.decision.review import Measured, Review
from reportgen.engine.summaries import Level
from reportgen.sections.periods.record import Period

_METRICS = ("f1", "roc_auc", "precision", "recall", "balanced_accuracy", "accuracy")


def by_period(review: Review) -> list[Level]:
    ruled = [rule.metric for rule in review.rules if rule.scope == "worst_period"]
    names = list(
        dict.fromkeys(
            [
                *_METRICS,
                review.deciding,
                *review.options.asked_metrics,
                *ruled,
                *["selection_rate"] * (review.facts.task == "binary"),
            ]
        )
    )
    levels = (level for own in review.engine.by_level("time", names).values() for level in own)
    return [level for level in levels if level.name != EMPTY_LEVEL]


def measure(review: Review) -> Measured:
    confidence = review.options.confidence
    periods = [
        Period(
            level.name,
            level.rows,
            estimate(level.positive_rate, confidence) if level.positive_rate else None,
            {each.name: estimates(level.measures[each.name], confidence) for each in review.ranked},
        )
        for level in review.once(by_period)
    ]
    return Measured({"periods": periods})
