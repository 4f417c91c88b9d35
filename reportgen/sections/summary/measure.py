"""Decides, and words the decision."""

from reportgen.analysis.review import Measured, Review
from reportgen.record.core import Finding, Requirement
from reportgen.sections.summary.next_step import next_step
from reportgen.sections.summary.recommendation import recommend
from reportgen.sections.summary.verdict import verdict


def decide(review: Review, findings: list[Finding], requirements: list[Requirement]) -> Measured:
    """Page one comes last, since it rests on the other sections' findings."""
    decision = recommend(review, findings, requirements)
    return Measured(
        {
            "verdict": verdict(review, decision, findings),
            "next_step": next_step(review, decision, findings, requirements),
            "recommendation": decision,
        }
    )
