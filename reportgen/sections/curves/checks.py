"""These findings and rules have their evidence in the section on curves."""

from collections.abc import Iterator

from reportgen._util.wording import number
from reportgen.decision.review import BROKEN, Check, Observation, Review
from reportgen.engine.summaries import ModelSummary
from reportgen.options.values import typed


def is_reversed(review: Review, model: ModelSummary) -> bool:
    auc = review.estimate(model, "roc_auc")
    return auc.value is not None and (auc.value <= 0.2 or (auc.high is not None and auc.high < 0.5))


def reversed_scores(review: Review) -> Iterator[Observation]:
    for name, subject, each in review.faulty(lambda each: is_reversed(review, each)):
        auc = each.measures["roc_auc"].value
        # Shuffled rows give an AUC a little below a half, now and then.
        order = "that its rows are in the order of the true labels, and " * (
            review.facts.truth_elsewhere and auc > 0.35
        )
        yield Observation(
            name,
            f"{subject} has an AUC of {number(auc)}, worse than chance: its scores seem to belong to another"
            " class. They were not flipped.",
            f"Check {order}which class its scores are for. If lower means positive, pass {typed('reverse', name)}.",
            {"roc_auc": auc},
        )


CHECKS = (Check(reversed_scores, "critical", 40, BROKEN),)
