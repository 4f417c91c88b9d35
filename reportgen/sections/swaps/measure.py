"""This asks the engine for what the section on swaps records."""

from reportgen.analysis.estimates import estimate
from reportgen.analysis.review import Measured, Review
from reportgen.engine import summaries
from reportgen.sections.swaps.record import Moved, Swap

FOLLOWS_LABELS = True


def measure(review: Review) -> Measured:
    """Return the candidate against the champion, or else against the best of the others."""
    candidate, champion, confidence = review.candidate, review.options.champion, review.options.confidence
    order = [
        *filter(None, [review.rival]),
        *review.contests[review.deciding].order,
        *(each.name for each in review.ranked),
    ]
    labelled = {each.name for each in review.ranked if each.has_labels} - {candidate.name}
    against = next(
        (name for name in ([champion] if champion and champion != candidate.name else order) if name in labelled), None
    )
    if against is None or not candidate.model.has_labels:
        return Measured()
    found = review.engine.swap(candidate.name, against)

    def moved(rows: summaries.Moved | None) -> Moved | None:
        return None if rows is None else Moved(rows.rows, rows.positives, estimate(rows.rate, confidence))

    net = estimate(found.net, confidence)
    sides = moved(found.newly_flagged), moved(found.newly_cleared)
    return Measured({"swaps": [Swap(candidate.name, against, found.fixed, found.broken, net, *sides)]})
