"""This asks the engine for what the section on swaps records."""

from reportgen.decision.estimates import estimate
from reportgen.decision.review import Measured, Review
from reportgen.engine import summaries
from reportgen.sections.swaps.record import Moved, Swap


def measure(review: Review) -> Measured:
    """Count the switch from the rival to the choice or, where the champion stays, from it to its best challenger."""
    if review.rival is None or not (review.subject.has_labels and review.model(review.rival).has_labels):
        return Measured()
    new, old, confidence = review.subject.name, review.rival, review.options.confidence
    if new == review.options.champion:
        new, old = old, new
    swap = review.engine.swap(new, old)

    def moved(rows: summaries.Moved | None) -> Moved | None:
        return None if rows is None else Moved(rows.rows, rows.positives, estimate(rows.rate, confidence))

    sides = moved(swap.newly_flagged), moved(swap.newly_cleared)
    return Measured({"swaps": [Swap(new, old, swap.fixed, swap.broken, estimate(swap.net, confidence), *sides)]})
