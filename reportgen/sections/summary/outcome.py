"""These blocks of page one say what the choice does, in the user's own nouns."""

from collections.abc import Callable, Iterator
from operator import itemgetter

from reportgen._util.wording import agree, listed, number, percent, quoted, shortened
from reportgen.document import cells
from reportgen.document.blocks import Block, Column, Heading, KeyFigure, Lines, Table
from reportgen.sections.page import Page, has_labels
from reportgen.sections.record import ModelResult
from reportgen.sections.tables import (
    bar,
    class_word,
    in_plain_words,
    in_thousand,
    size_heading,
    taken_for,
    weakest_classes,
)

_WEAKEST = 5


def key_figures(page: Page) -> list[KeyFigure]:
    """Return page one's three figures. The rules and the costs come before the rates that matter least."""
    model, task = page.subject, page.record.task

    def rate(label: str, read: Callable[[ModelResult], float | None]) -> list[KeyFigure]:
        value, now = read(model), read(page.today) if page.today else None
        weighted = ", by weight" if page.options.weight else ""
        return (
            []
            if value is None
            else [
                KeyFigure(
                    percent(value, _places(value, now)),
                    label + weighted,
                    "" if now is None else _now(percent(now, _places(value, now))),
                )
            ]
        )

    def metric(name: str, label: str) -> list[KeyFigure]:
        return rate(label, lambda each: each.metrics[name].value)

    if not has_labels(model):
        return list(_rules(page))
    if task == "binary":
        rates = metric("recall", "of positives are caught") + metric("precision", "of its alarms are right")
        rates += rate(
            "of all rows are flagged", lambda each: (page.expected(each)["tp"] + page.expected(each)["fp"]) / 1000
        )
    elif task == "multilabel":
        rates = metric("recall", "of the true labels are found, on average") + metric(
            "precision", "of the labels given are right, on average"
        )
        rates += metric("accuracy", "of rows get every label right")
    else:
        label = min(weakest_classes(model), key=lambda each: each[1].metrics["recall"].value or 0)[0]
        rates = metric("accuracy", "of rows get the right class")
        rates += metric("invalid_rate", "of its answers are no class") if model.invalid_answers else []
        rates += metric("balanced_accuracy", "of a class is caught, on average")
        rates += rate(
            f"of {quoted(shortened(label, 30))} is caught, the least of any class",
            lambda each: each.per_class[label].metrics["recall"].value,
        )
    asked = [*_automated(page), *_cost(page), *_rules(page)][-2:]
    return rates[: 3 - len(asked)] + asked


def _now(figure: str) -> str:
    return f"now {figure}"


def _places(value: float, now: float | None) -> int:
    # Two rates that differ must not look the same.
    return int(not 0.05 <= value <= 0.95 or (now is not None and 0 < abs(value - now) < 0.01))


def _automated(page: Page) -> Iterator[KeyFigure]:
    target = page.subject.selective and page.subject.selective.target
    if target and target.confidence is None:
        note = f"{percent(target.best_promise)} is the most that can be promised" if target.best_promise else ""
        yield KeyFigure("No cut-off", f"is shown to reach an accuracy of {percent(target.goal)}", note, True)
    elif target:
        note = f"for an accuracy of {percent(target.goal)}{'' if target.held else ', which it misses'}"
        yield KeyFigure(percent(target.coverage), "of rows can be automated", note, not target.held)


def _cost(page: Page) -> Iterator[KeyFigure]:
    if "expected_cost" in page.subject.metrics and (cost := page.subject.metrics["expected_cost"].value) is not None:
        now = _now(page.figure("expected_cost", page.today.metrics["expected_cost"].value)) if page.today else ""
        saved = page.choice and page.choice.saving
        if saved and saved.value is not None and saved.value > 0:
            ends = cells.interval(saved, page.places("expected_cost") * (saved.value < 100))
            amount = number(saved.value, 1 if saved.value < 100 else 0)
            than = f"{amount} ({ends}) less than flagging nothing" if ends else f"{amount} less than flagging nothing"
            now = "; ".join(filter(None, [now, than]))
        yield KeyFigure(page.figure("expected_cost", cost), f"cost per {page.per_thousand}", now)


def _rules(page: Page) -> Iterator[KeyFigure]:
    if rules := page.record.requirements:
        failed = [rule for rule in rules if not rule.passed]
        named = listed((in_plain_words(page, rule.rule) for rule in failed or rules), 3)
        met = f"{agree(len(rules), 'rule is', 'rules are')} met by {page.record.candidate}"
        yield KeyFigure(
            f"{len(rules) - len(failed)} of {len(rules)}", met, f"unmet: {named}" if failed else named, bool(failed)
        )


def in_a_thousand(page: Page) -> Iterator[Block]:
    shown = []
    if today := page.today:
        at = f" at {today.threshold:g}" if today.decision.source in ("default", "in_use") and today.threshold else ""
        shown.append((f"Now: {today.name}{at}", "champion", page.expected(today)))
    name = "the new threshold" if page.today and page.today.name == page.subject.name else page.subject.name
    lines = Lines([*shown, (f"With {name}", "choice", page.expected(page.subject))])
    titles = {"tp": "Positives caught", "fn": "Positives missed", "fp": "False alarms"}
    most = max(counts[cell] for _, _, counts in lines.items for cell in titles) or 1

    def column(cell: str) -> Column:
        return lines.column(
            titles[cell], lambda each: bar(each[1], each[2][cell] / most, in_thousand(each[2][cell]), each[2][cell])
        )

    yield Heading(f"What {'changes' if shown else 'it does'} in {page.per_thousand}", detail="brief")
    yield Table(
        "in_a_thousand",
        "",
        [lines.text("Model", itemgetter(0)), *map(column, titles)],
        style="bars",
        detail="brief",
        summary=f"What to expect in {page.per_thousand}.",
    )


def weakest(page: Page) -> Iterator[Block]:
    model = page.subject
    lines = Lines([entry for entry in weakest_classes(model) if entry[1].metrics["recall"].value != 1][:_WEAKEST])

    def share(metric: str, title: str) -> Column:
        values = {label: result.metrics[metric].value for label, result in lines.items}
        return lines.column(
            title, lambda each: bar("choice", values[each[0]] or 0, percent(values[each[0]], 0), values[each[0]])
        )

    columns = [
        lines.text(class_word(page).capitalize(), itemgetter(0)),
        lines.column(size_heading(page), lambda each: cells.count(each[1].support)),
    ]
    columns += [share("recall", "Caught"), share("precision", "Right when given")]
    if page.record.task == "multiclass":
        columns.append(lines.text("Most often taken for", lambda each: taken_for(model, each[0])))
    if page.choice and page.choice.thresholds:
        columns.append(lines.column("Threshold", lambda entry: cells.threshold(entry[1].threshold)))
    summary = f"The weakest {class_word(page, 2)} of {model.name}, on new rows."
    if lines.items:
        yield Heading(f"Its weakest {class_word(page, len(lines.items))}", detail="brief")
        yield Table("weakest", "", columns, summary=summary, style="bars", detail="brief")
