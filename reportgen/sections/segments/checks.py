"""This finding has its evidence in the section on segments."""

from collections.abc import Iterator

from reportgen.decision.review import BROKEN, Check, Observation, Review
from reportgen.sections.segments.measure import searched
from reportgen.sections.segments.wording import cure, failure


def weak_segment(review: Review) -> Iterator[Observation]:
    """Only the worst is a finding. Its key names the columns, since the cuts move from build to build."""
    for worst in review.once(searched)[0][:1]:
        yield Observation(
            worst.model,
            failure(worst, review.title(review.error_metric)),
            cure(worst, review.facts.task != "multiclass"),
            {"share": worst.share, "share_of_errors": worst.share_of_errors, "harm": worst.harm},
            column="+".join(each.column for each in worst.conditions),
        )


CHECKS = (Check(weak_segment, "warning", 112, BROKEN, of_choice=True),)
