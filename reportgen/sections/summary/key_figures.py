"""The three or four figures that carry the decision."""

from collections.abc import Iterator
from typing import NamedTuple

from reportgen._util.wording import amount, number, percent
from reportgen.document.tables import Tables, interval, led_by
from reportgen.sections.page import Page
from reportgen.sections.record import ModelResult


class KeyFigure(NamedTuple):
    figure: str
    unit: str
    lines: list[str]
    tone: str = ""


def key_figures(page: Page, model: ModelResult) -> list[KeyFigure]:
    values = [
        _value(page, model, metric)
        for metric in dict.fromkeys([page.deciding, *page.headline])
        if model.metrics[metric].value is not None
    ]
    switch = list(_switch(page))
    leading = switch + values
    return [*(leading[:1] + list(_cost(page, model)) + leading[1:])[:2], *_errors(page, model), *_rules(page)]


def _value(page: Page, model: ModelResult, metric: str) -> KeyFigure:
    found, digits = model.metrics[metric], Tables(page).digits(metric)
    return KeyFigure(number(found.value, digits), page.title(metric), [f"for {model.name}", interval(found, digits)])


def _switch(page: Page) -> Iterator[KeyFigure]:
    """Only where the test of the decision found the gap clear, since a pair's own interval asks for less."""
    record, decision = page.record, page.record.recommendation
    if decision is None or decision.reasons[0] != "beats_champion":
        return
    pairs = (
        pair
        for pair in record.pairs
        if pair.metric == decision.metric and {pair.a, pair.b} == {decision.model, record.champion}
    )
    for pair in pairs:
        gain, digits = led_by(pair, decision.model or ""), page.places(pair.metric)
        lines = ["against the champion", interval(gain, digits, True)]
        yield KeyFigure(number(gain.difference, digits, True), page.title(pair.metric), lines)
    for swap in record.swaps:
        if (swap.model, swap.against) == (decision.model, record.champion):
            unit = "fixed, by weight" if page.options.weight else "row fixed" if swap.fixed == 1 else "rows fixed"
            yield KeyFigure(amount(swap.fixed), unit, [f"and {amount(swap.broken)} broken", "if you switch"])


def _cost(page: Page, model: ModelResult) -> Iterator[KeyFigure]:
    """Given costs stand on page one, whatever decides."""
    costs = {
        each.name: found.value
        for each in page.models
        if (found := each.metrics.get("expected_cost")) and found.value is not None
    }
    if model.name in costs and page.deciding != "expected_cost":
        champion = page.record.champion or ""
        other = (
            f"champion: {number(costs[champion], 1)}"
            if champion in costs and champion != model.name
            else f"for {model.name}"
        )
        yield KeyFigure(number(costs[model.name], 1), "cost", [f"per 1,000 {Tables(page).kind_of_rows}", other])


def _errors(page: Page, model: ModelResult) -> Iterator[KeyFigure]:
    record = page.record
    rows = Tables(page).kind_of_rows
    recall, specificity, accuracy = (model.metrics[name].value for name in ("recall", "specificity", "accuracy"))
    # An answer that is no class is wrong without being a false alarm.
    if record.task == "binary" and recall is not None and specificity is not None and not model.invalid_answers:
        share = record.baseline.prevalence
        missed, alarms = (number(1000 * each, 1) for each in (share * (1 - recall), (1 - share) * (1 - specificity)))
        yield KeyFigure(missed, "missed", [f"and {alarms} false alarms", f"in 1,000 {rows}"])
    elif accuracy is not None and "accuracy" not in page.headline:
        yield KeyFigure(
            percent(1 - accuracy), "wrong", [f"of the {rows}", "on some label" * (record.task == "multilabel")]
        )


def _rules(page: Page) -> Iterator[KeyFigure]:
    if rules := page.record.requirements:
        passed = sum(rule.passed for rule in rules)
        yield KeyFigure(
            f"{passed} of {len(rules)}",
            "",
            ["requirements passed", f"by {rules[0].model}"],
            "passed" if passed == len(rules) else "critical",
        )
