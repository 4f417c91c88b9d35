"""The rules, checked against a model."""

import math
from collections.abc import Mapping, Sequence
from functools import partial

from reportgen._util.wording import percent
from reportgen.decision.estimates import finite
from reportgen.decision.review import Candidate, Review, RuleScope, end_of
from reportgen.execution.threads import for_each
from reportgen.options.rules import Rule
from reportgen.record.core import Requirement


def judge_all(review: Review, scopes: Mapping[str, RuleScope]) -> dict[str, list[Requirement]]:
    """Check every rule against every model, best model first."""
    names = [model.name for model in review.ranked]
    return dict(zip(names, for_each(partial(_judge, review, scopes), names), strict=True))


def for_the_choice(review: Review, name: str, results: Sequence[Requirement]) -> list[Requirement]:
    """Return the results that a model must pass to be chosen. A champion is not measured against itself."""
    has_challengers = name == review.options.champion and len(review.ranked) > 1
    paired = zip(review.rules, results, strict=True)
    return [result for rule, result in paired if not (has_challengers and rule.scope == "vs_champion")]


def _judge(review: Review, scopes: Mapping[str, RuleScope], name: str) -> list[Requirement]:
    options = review.options
    challengers = len(review.ranked) - (options.champion is not None)
    candidate = Candidate(review.model(name), 1 if name in (options.champion, options.candidate) else challengers)
    return for_each(lambda rule: _check(review, candidate, rule, scopes), review.rules)


def _check(review: Review, candidate: Candidate, rule: Rule, scopes: Mapping[str, RuleScope]) -> Requirement:
    confidence = candidate.confidence(review.options)
    measures = candidate.model.measures if rule.label is None else candidate.model.per_class[rule.label]
    measure = measures.get(rule.metric)
    if measure is None or not measure.defined:
        value, note = math.nan, (measure and measure.reason) or "it is not computed for this class"
    elif rule.scope:
        value, note = scopes[rule.scope](review, candidate, rule, measure)
    else:
        value = end_of(measure, rule, confidence)
        note = (measure.reason or "") if math.isnan(value) else ""
    if rule.end and candidate.picked_from > 1 and not math.isnan(value):
        widened = f"from a {percent(confidence, 2)} interval, as the best of {candidate.picked_from} was picked"
        note = f"{note}; {widened}" if note else widened
    passed = not math.isnan(value) and rule.holds(value)
    return Requirement(rule=rule.text, model=candidate.name, value=finite(value), passed=passed, note=note)
