"""The rules, checked against a model."""

import math
from collections.abc import Mapping
from functools import partial

from reportgen._util.wording import percent
from reportgen.decision.estimates import finite
from reportgen.decision.review import Candidate, Review, RuleScope, end_of
from reportgen.execution.threads import for_each
from reportgen.options.rules import Rule, most_open, number_rule
from reportgen.record.core import Requirement


def judge_all(review: Review, scopes: Mapping[str, RuleScope]) -> dict[str, list[Requirement]]:
    """Check every rule against every model, best model first."""
    names = [model.name for model in review.ranked]
    return dict(zip(names, for_each(partial(_judge, review, scopes), names), strict=True))


def concerns_a_challenger(review: Review, name: str, result: Requirement) -> bool:
    """Return whether this is the champion's result on a rule that would measure it against itself."""
    has_challengers = name == review.options.champion and len(review.ranked) > 1
    return has_challengers and any(rule.text == result.rule and rule.scope == "vs_champion" for rule in review.rules)


def _judge(review: Review, scopes: Mapping[str, RuleScope], name: str) -> list[Requirement]:
    options = review.options
    challengers = len(review.ranked) - (options.champion is not None)
    candidate = Candidate(review.model(name), 1 if name in (options.champion, options.candidate) else challengers)
    on_metrics = iter(for_each(lambda rule: _check(review, candidate, rule, scopes), review.rules))
    results = []  # in the order of --require
    for text in options.require:
        if most_open(text) is not None:  # a rule on the open findings is not about one model
            continue
        on_number = number_rule(text, options.metrics)
        results.append(_check_number(review, name, on_number) if on_number else next(on_metrics))
    return results


def _check_number(review: Review, name: str, rule: Rule) -> Requirement:
    value = review.options.number(name, rule.metric)
    if value is None:
        return Requirement(rule.text, name, None, False, f"[models] gives it no {rule.metric}")
    return Requirement(rule.text, name, value, rule.holds(value), "")


def _check(review: Review, candidate: Candidate, rule: Rule, scopes: Mapping[str, RuleScope]) -> Requirement:
    confidence = candidate.confidence(review.options)
    measures = candidate.model.measures if rule.label is None else candidate.model.per_class[rule.label]
    measure = measures.get(rule.metric)
    if measure is None or not measure.defined:
        value = math.nan
        note = measure.reason if measure and measure.reason else "it is not computed for this class"
    elif rule.scope:
        value, note = scopes[rule.scope](review, candidate, rule, measure)
    else:
        value = end_of(measure, rule, confidence)
        note = measure.reason if math.isnan(value) and measure.reason else ""
    if rule.end and candidate.picked_from > 1 and not math.isnan(value):
        widened = f"from a {percent(confidence, 2)} interval, as the best of {candidate.picked_from} was picked"
        note = f"{note}; {widened}" if note else widened
    passed = not math.isnan(value) and rule.holds(value)
    return Requirement(rule=rule.text, model=candidate.name, value=finite(value), passed=passed, note=note)
