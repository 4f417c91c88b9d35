"""The findings whose evidence is in this section."""

import math

from reportgen.review.context import Review
from reportgen.rules import Rule
from reportgen.sections.changes.measure import comparable
from reportgen.stats.intervals import Measure


def _against_previous(review: Review, rule: Rule, measure: Measure) -> tuple[float, str]:
    previous, name = review.previous, review.candidate.name
    assert previous is not None
    if not comparable(rule.metric, previous, review.options):
        return math.nan, "the previous report has other costs or another prevalence"
    model = next((each for each in previous.models if each.name == name), None)
    if model is None:
        return math.nan, f"the previous report has no model named {name}"
    saved = model.metrics if rule.label is None else getattr(model.per_class.get(rule.label), "metrics", {})
    if rule.metric not in saved or (before := saved[rule.metric].value) is None:
        return math.nan, "the previous report has no value"
    return measure.value - before, f"the change since report {previous.id}"


SCOPES = {"vs_previous": _against_previous}
