"""This finding has its evidence in the section on segments."""

from collections.abc import Iterator

from reportgen.decision.review import BROKEN, Check, Observation, Review
from reportgen.sections.segments.measure import searched
from reportgen.sections.segments.record import Condition
from reportgen.sections.segments.wording import cure, failure


def weak_segment(review: Review) -> Iterator[Observation]:
    """Yield the worst segment, and every other on which the choice is weak."""
    segments = review.once(searched)[0]
    for segment in [*segments[:1], *(each for each in segments[1:] if each.kind == "weak")]:
        yield Observation(
            segment.model,
            failure(segment, review.title(review.error_metric)),
            cure(segment, review.facts.task != "multiclass"),
            {"share": segment.share, "share_of_errors": segment.share_of_errors, "harm": segment.harm},
            column="+".join(condition.column for condition in segment.conditions),
            about="+".join(map(_place, segment.conditions)),
            harm=segment.harm,
        )


def _place(condition: Condition) -> str:
    """Return a condition's part of the key. An open range goes by its end, since the cut moves between builds."""
    if condition.levels:
        return ",".join(condition.levels)
    if condition.low is None or condition.high is None:
        return "low" if condition.low is None else "high"
    return f"{condition.low:g} to {condition.high:g}"


CHECKS = (Check(weak_segment, "warning", 112, BROKEN, of_choice=True),)
