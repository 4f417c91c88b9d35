"""This section shows the ROC and precision-recall curves, and what the thresholds on them catch."""

from collections.abc import Iterator
from functools import partial

from reportgen._util.wording import number
from reportgen.document import cells
from reportgen.document.blocks import (
    Block,
    Cell,
    Column,
    Explorer,
    Figure,
    Lines,
    Table,
)
from reportgen.sections.curves.record import Curves
from reportgen.sections.errors.matrices import matrices
from reportgen.sections.page import Page, has_labels
from reportgen.sections.tables import class_word, led_by, name_of


def title(page: Page) -> str:
    return (
        "What is caught, and what is missed?"
        if page.record.task == "binary"
        else "How well do the scores order the rows?"
    )


def opener(page: Page) -> str | None:
    if not any(model.curves for model in page.featured):
        return None
    name = page.subject.name
    pairs = {
        led_by(each, name).b: each
        for each in page.record.pairs
        if each.metric == "roc_auc" and name in (each.a, each.b)
    }
    if (
        pair := next((pairs[each.name] for each in (page.rival, *page.models) if each and each.name in pairs), None)
    ) is None:
        best = page.by_name[next(iter(page.record.rankings["roc_auc"].order), name)]
        return f"{best.name} has an AUC of {number(best.metrics['roc_auc'].value)}, where guessing would give 0.500."
    if page.is_clear(pair):
        ahead, behind = (pair.a, pair.b) if pair.difference > 0 else (pair.b, pair.a)
        return (
            f"{ahead} orders the rows clearly better than {behind}: on average it catches more for the same false"
            " alarms."
        )
    return f"Neither {name} nor {led_by(pair, name).b} orders the rows clearly better than the other."


def drawn_curves(page: Page) -> dict[str, Curves]:
    return {model.name: own for model in page.featured if (own := model.curves)}


def blocks(page: Page) -> Iterator[Block]:
    record, curves = page.record, drawn_curves(page)
    caption = "ROC and precision–recall curves; higher is better."
    if record.task != "binary":
        caption += f" Each {class_word(page)} is set against the rest, and the curves are averaged."
    elif has_labels(page.subject):
        caption += " Dots are the thresholds."
    yield Figure(("curves",), caption, "ROC and precision–recall curves of the leading models.")
    points = [{"name": page.short(name), "fpr": curve.fpr, "recall": curve.tpr} for name, curve in curves.items()]
    yield Explorer({"curves": points, "prevalence": record.baseline.prevalence if record.positive else None})
    yield from matrices(page)
    if len(curves) > 1 and record.positive is not None:
        yield from _at_equal_rates(page, curves)


def _at_equal_rates(page: Page, curves: dict[str, Curves]) -> Iterator[Block]:
    """At least five rows stand behind each rate."""
    record, lines, first = page.record, Lines(list(curves)), next(iter(curves))
    negatives = record.rows * (1 - page.subject.per_class[record.positive or ""].support / record.design.total_weight)

    def column(rate: str) -> Column:
        def cell(name: str) -> Cell:
            recall = curves[name].recall_at_fpr[rate]
            gap = None if name == first else recall - curves[first].recall_at_fpr[rate]
            return cells.with_part(cells.decimal(recall), "gap", gap, "" if gap is None else number(gap, 3, True))

        return lines.column(f"At {100 * float(rate):g}% false alarms", cell, f"At {100 * float(rate):g}%")

    if rates := [rate for rate in curves[first].recall_at_fpr if float(rate) * negatives >= 5]:
        caption = f"The highest recall within each false alarm rate, and its gap from {first}. The gaps are not tested."
        yield Table(
            "equal_false_alarms",
            caption,
            [lines.text("Model", partial(name_of, page)), *map(column, rates)],
            style="stacked",
            detail="full",
        )
