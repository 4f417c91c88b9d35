"""The blocks of page one that say what the choice does, in the user's own nouns."""

from collections.abc import Callable, Iterator
from operator import itemgetter

from reportgen._util.wording import agree, listed, number, percent, quoted, shortened
from reportgen.document import cells
from reportgen.document.blocks import Block, Cell, Column, Heading, KeyFigure, Lines, Table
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
    if not has_labels(page.subject):
        return list(_rules(page))
    rates = list(_rates(page))
    asked = [*_automated(page), *_cost(page), *_rules(page)][-2:]
    return rates[: 3 - len(asked)] + asked


def _rates(page: Page) -> Iterator[KeyFigure]:
    """Yield the subject's rates that have a value, the most telling first."""

    def metric(name: str, label: str) -> Iterator[KeyFigure]:
        return _rate(page, label, lambda model: model.metrics[name].value)

    def share_flagged(model: ModelResult) -> float:
        counts = page.expected(model)
        return (counts["tp"] + counts["fp"]) / 1000

    if page.record.task == "binary":
        yield from metric("recall", "of positives are caught")
        yield from metric("precision", "of its alarms are right")
        yield from _rate(page, "of all rows are flagged", share_flagged)
    elif page.record.task == "multilabel":
        yield from metric("recall", "of the true labels are found, on average")
        yield from metric("precision", "of the labels given are right, on average")
        yield from metric("accuracy", "of rows get every label right")
    else:
        yield from metric("accuracy", "of rows get the right class")
        if page.subject.invalid_answers:
            yield from metric("invalid_rate", "of its answers are no class")
        yield from metric("balanced_accuracy", "of a class is caught, on average")
        recalls = {label: result.metrics["recall"].value or 0 for label, result in weakest_classes(page.subject)}
        least_caught = min(recalls, key=lambda label: recalls[label])
        yield from _rate(
            page,
            f"of {quoted(shortened(least_caught, 30))} is caught, the least of any class",
            lambda model: model.per_class[least_caught].metrics["recall"].value,
        )


def _rate(page: Page, label: str, read: Callable[[ModelResult], float | None]) -> Iterator[KeyFigure]:
    """Yield a rate of the subject, if it has one, beside that of the model in use."""
    value = read(page.subject)
    if value is None:
        return
    now = read(page.today) if page.today else None
    places = _places(value, now)
    if page.options.weight:
        label += ", by weight"
    yield KeyFigure(percent(value, places), label, "" if now is None else _now(percent(now, places)))


def _now(figure: str) -> str:
    return f"now {figure}"


def _places(value: float, now: float | None) -> int:
    is_extreme = not 0.05 <= value <= 0.95
    would_look_the_same = now is not None and 0 < abs(value - now) < 0.01
    return 1 if is_extreme or would_look_the_same else 0


def _automated(page: Page) -> Iterator[KeyFigure]:
    target = page.subject.selective.target if page.subject.selective else None
    if target and target.confidence is None:
        note = f"{percent(target.best_promise)} is the most that can be promised" if target.best_promise else ""
        yield KeyFigure("No cut-off", f"is shown to reach an accuracy of {percent(target.goal)}", note, True)
    elif target:
        note = f"for an accuracy of {percent(target.goal)}{'' if target.held else ', which it misses'}"
        yield KeyFigure(percent(target.coverage), "of rows can be automated", note, not target.held)


def _cost(page: Page) -> Iterator[KeyFigure]:
    cost = page.subject.metrics.get("expected_cost")
    if cost is None or cost.value is None:
        return
    notes = []
    if page.today:
        notes.append(_now(page.figure("expected_cost", page.today.metrics["expected_cost"].value)))
    saving = page.choice.saving if page.choice else None
    if saving and saving.value is not None and saving.value > 0:
        is_small = saving.value < 100
        amount = number(saving.value, 1 if is_small else 0)
        if interval := cells.interval(saving, page.places("expected_cost") if is_small else 0):
            amount += f" ({interval})"
        notes.append(f"{amount} less than flagging nothing")
    yield KeyFigure(page.figure("expected_cost", cost.value), f"cost per {page.per_thousand}", "; ".join(notes))


def _rules(page: Page) -> Iterator[KeyFigure]:
    if rules := page.record.requirements:
        failed = [rule for rule in rules if not rule.passed]
        named = listed((in_plain_words(page, rule.rule) for rule in failed or rules), 3)
        met = f"{agree(len(rules), 'rule is', 'rules are')} met by {page.record.candidate}"
        yield KeyFigure(
            f"{len(rules) - len(failed)} of {len(rules)}", met, f"unmet: {named}" if failed else named, bool(failed)
        )


def in_a_thousand(page: Page) -> Iterator[Block]:
    """Yield the bars of what is caught, missed and falsely flagged in 1,000 rows, now and with the choice."""
    shown = []
    if today := page.today:
        at_threshold = (
            f" at {today.threshold:g}" if today.decision.source in ("default", "in_use") and today.threshold else ""
        )
        shown.append((f"Now: {today.name}{at_threshold}", "champion", page.expected(today)))
    name = "the new threshold" if page.today and page.today.name == page.subject.name else page.subject.name
    lines = Lines([*shown, (f"With {name}", "choice", page.expected(page.subject))])
    titles = {"tp": "Positives caught", "fn": "Positives missed", "fp": "False alarms"}
    most = max(counts[cell] for _, _, counts in lines.items for cell in titles) or 1

    def column(cell: str) -> Column:
        bars = [
            bar(role, counts[cell] / most, in_thousand(counts[cell]), counts[cell]) for _, role, counts in lines.items
        ]
        return Column(titles[cell], bars)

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
    """Yield the table of the subject's weakest classes, unless it catches all of every class."""
    model = page.subject
    imperfect = [label for label, result in weakest_classes(model) if result.metrics["recall"].value != 1]
    lines = Lines(imperfect[:_WEAKEST])

    def share(label: str, metric: str) -> Cell:
        value = model.per_class[label].metrics[metric].value
        return bar("choice", value or 0, percent(value, 0), value)

    columns = [
        lines.text(class_word(page).capitalize(), str),
        lines.column(size_heading(page), lambda label: cells.count(model.per_class[label].support)),
        lines.column("Caught", lambda label: share(label, "recall")),
        lines.column("Right when given", lambda label: share(label, "precision")),
    ]
    if page.record.task == "multiclass":
        columns.append(lines.text("Most often taken for", lambda label: taken_for(model, label)))
    if page.choice and page.choice.thresholds:
        columns.append(lines.column("Threshold", lambda label: cells.threshold(model.per_class[label].threshold)))
    summary = f"The weakest {class_word(page, 2)} of {model.name}, on new rows."
    if lines.items:
        yield Heading(f"Its weakest {class_word(page, len(lines.items))}", detail="brief")
        yield Table("weakest", "", columns, summary=summary, style="bars", detail="brief")
