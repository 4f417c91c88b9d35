"""This module checks a rule against a model."""

import math
from collections.abc import Mapping
from dataclasses import replace

from reportgen._util.wording import percent
from reportgen.analysis.estimates import finite
from reportgen.analysis.review import Candidate, Review, RuleScope, end_of
from reportgen.execution.threads import for_each
from reportgen.options.rules import Rule
from reportgen.record.core import Requirement


def check_rules(review: Review, candidate: Candidate, scopes: Mapping[str, RuleScope]) -> list[Requirement]:
    return for_each(lambda rule: _check(replace(review, candidate=candidate), rule, scopes), review.rules)


def _check(review: Review, rule: Rule, scopes: Mapping[str, RuleScope]) -> Requirement:
    candidate = review.candidate
    confidence = candidate.confidence(review.options)
    measures = candidate.model.measures if rule.label is None else candidate.model.per_class[rule.label]
    measure = measures.get(rule.metric)
    if measure is None or not measure.defined:
        value, note = math.nan, (measure and measure.reason) or "it is not computed for this class"
    elif rule.scope:
        value, note = scopes[rule.scope](review, rule, measure)
    else:
        value = end_of(measure, rule, confidence)
        note = (measure.reason or "") if math.isnan(value) else ""
    if rule.end and candidate.picked_from > 1 and not math.isnan(value):
        widened = f"from a {percent(confidence, 2)} interval, as the best of {candidate.picked_from} was picked"
        note = f"{note}; {widened}" if note else widened
    passed = not math.isnan(value) and rule.holds(value)
    return Requirement(rule=rule.text, model=candidate.name, value=finite(value), passed=passed, note=note)
