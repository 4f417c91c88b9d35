"""Phrases about the choice that the headline, the verdict, the checklist and the model card share."""

import math
from collections.abc import Iterable

from reportgen._util.wording import constant_answer, listed, short
from reportgen.metrics.kinds import Loss
from reportgen.sections.page import Page
from reportgen.sections.record import ModelResult
from reportgen.sections.summary.record import Choice

_WHY_NOT = {
    "rule_failed": "fails a rule",
    "no_gain": "gains nothing over a single model",
    "constraint_unmet": "misses the goal",
    "no_better_than_baseline": "is not clearly better than a constant answer",
    "no_better_than_chance": "does no better than chance",
    "constant_model": "gives one answer for every row",
    "labels_contradict_scores": "has labels that contradict its scores",
    "reversed_scores": "has reversed scores",
}


def cut(page: Page, model: ModelResult) -> str:
    """Return which rows the model's threshold flags."""
    threshold = short(model.decision.printed_threshold)
    if page.is_complemented(model):
        return f"flag where 1 minus the score is {threshold} or more"
    if model.saved_as and (probability := model.decision.printed_threshold):
        saved = {"percentages": 100 * probability, "logarithms": math.log(probability)}.get(model.saved_as)
        return f"flag probabilities of {threshold} or more" + ("" if saved is None else f" ({saved:.4g} as saved)")
    return f"flag scores of {threshold} or {'less' if model.reversed else 'more'}"


def baseline_answer(page: Page) -> str:
    """Return what the baseline does, such as "flagging all rows"."""
    record, metric = page.record, page.metrics[page.deciding]
    if metric.needs != "labels":
        return "always giving the base rate" if isinstance(metric.compute, Loss) else "guessing"
    if record.task == "binary" and not page.subject.invalid_answers:
        return f"flagging {'all' if record.baseline.answer == [record.positive] else 'no'} {page.rows}"
    return f"always answering {constant_answer(record.baseline.answer, record.task == 'multilabel')}"


def why_not(page: Page, name: str) -> str:
    """Return why a model is not offered, as words that follow its name."""
    advice = page.record.recommendation
    rules = [rule for standing in advice.standings if standing.model == name for rule in standing.failed_rules]
    if rules and advice.not_offered[name] == "rule_failed":
        return f"fails {listed(rules, 2)}"
    return _WHY_NOT.get(advice.not_offered[name], "has a critical finding")


def by_cause(page: Page, names: Iterable[str]) -> dict[str, list[str]]:
    """Group models by why they are not offered."""
    groups: dict[str, list[str]] = {}
    for name in names:
        groups.setdefault(why_not(page, name), []).append(name)
    return groups


def each_of(names: list[str]) -> str:
    """Return models as the subject of a verb in the singular."""
    return f"Each of {listed(names, 3)}" if len(names) > 1 else listed(names, 3)


def suited_costs(choice: Choice) -> str | None:
    """Say for which costs of a miss against a false alarm the threshold is right."""
    if choice.cost_ratio is None:
        return None
    low, high = choice.cost_ratio
    dearer, cheaper = "a miss", "false alarms"
    if high < 1:
        low, high, dearer, cheaper = 1 / high, 1 / low, "a false alarm", "misses"
    least, most = _roughly(low), _roughly(high)
    if high > 5000:
        amount = f"{least} or more"
    elif low < 0.1:
        amount = f"up to {most}"
    elif least == most:
        amount = f"about {least}"
    else:
        amount = f"{least} to {most}"
    return f"This threshold suits you if {dearer} costs {amount} {cheaper}"


def _roughly(ratio: float) -> str:
    significant_digits = 2 if 1 < ratio < 2.5 or ratio > 10 else 1
    rounded = float(f"{ratio:.{significant_digits}g}")
    return f"{rounded:,g}"
