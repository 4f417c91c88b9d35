"""Decides, and words the decision."""

from reportgen.analysis.review import Review
from reportgen.record.core import Finding, Requirement
from reportgen.sections.summary.next_step import next_step
from reportgen.sections.summary.recommendation import recommend
from reportgen.sections.summary.record import Fields
from reportgen.sections.summary.verdict import verdict


def decide(review: Review, findings: list[Finding], requirements: list[Requirement]) -> Fields:
    """Page one comes last, since it rests on the other sections' findings."""
    decision = recommend(review, findings, requirements)
    return Fields(verdict(review, decision, findings), next_step(review, decision, findings, requirements), decision)
