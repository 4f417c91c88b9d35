"""Asks the engine, and fills in the record."""

from reportgen.record.core import Finding, Requirement
from reportgen.review.context import Review
from reportgen.sections.comparison.measure import rows_needed
from reportgen.sections.learning.measure import learning_curves
from reportgen.sections.summary.record import Fields
from reportgen.sections.summary.verdict import next_step, verdict


def decide(review: Review, findings: list[Finding], requirements: list[Requirement]) -> Fields:
    """Page one comes last, since it rests on the other sections' findings."""
    needed, curves = review.once(rows_needed), review.once(learning_curves)
    return Fields(
        verdict(review, review.metric, review.candidate, findings),
        next_step(review, review.deciding, review.candidate, findings, requirements, needed, curves),
    )
