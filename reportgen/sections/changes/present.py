"""The text and tables that compare the report with earlier ones."""

from collections.abc import Iterator
from functools import partial

from reportgen._util.wording import agree, capital, counted, listed, number
from reportgen.document import cells
from reportgen.document.blocks import (
    Block,
    Cell,
    Column,
    Figure,
    Lines,
    Paragraph,
    Table,
)
from reportgen.sections.changes.record import Previous
from reportgen.sections.page import Page
from reportgen.sections.tables import TREND_CAPTION, heading, name_of, released_heading, threshold_of

_CHANGES = {
    "weights": "the weights",
    "prevalence": "the prevalence in use",
    "threshold": "a threshold",
    "model version": "a model version",
}


def title(page: Page) -> str:
    if len(page.record.history) > 1:
        return "What has changed over the builds?"
    return "What has changed since the last report?"


def opener(page: Page) -> str | None:
    previous = page.record.previous
    if previous is None:
        return None
    sentences = [_test_set(previous)]
    if others := [_CHANGES[what] for what in previous.changed if what in _CHANGES]:
        sentences.append(f"{capital(listed(others))} changed.")
    for metric in ("f1", "roc_auc"):
        if fell := [change.model for change in previous.changes if change.metric == metric and (change.high or 0) < 0]:
            sentences.append(f"{listed(fell, 4)} clearly fell on {page.title(metric)}.")
    if untuned := list(dict.fromkeys(change.model for change in previous.changes if change.as_given)):
        sentences.append(
            f"The two reports did not tune {listed(untuned, 3)} alike, so the changes are from before tuning."
        )
    if sliding := page.flagged("slow_decline"):
        sentences.append(f"{listed(sliding, 4)} {agree(len(sliding), 'has', 'have')} been sliding over several builds.")
    if not previous.changes:
        sentences.append("No model has a name from that report; to give one its earlier name, pass it as NAME=PATH.")
    return " ".join(sentences)


def _test_set(previous: Previous) -> str:
    since = f"report {previous.id} of {previous.created[:10]}"
    if not previous.same_test_set and previous.changed and "test set" not in previous.changed:
        return (
            f"The rows have the same true labels as in {since}, but count differently, so a change may come from that."
        )
    if not previous.same_test_set:
        return (
            f"The test set is not the same as in {since} ({counted(previous.rows, 'row')} then), so a change may come"
            " from the rows rather than the models."
        )
    if previous.matched_by_ids:
        return f"The test set is the same as in {since}: the same ids with the same true labels."
    return f"The test set has the same true labels as in {since}; without ids, the rows themselves cannot be matched."


def blocks(page: Page) -> Iterator[Block]:
    previous, history = page.record.previous, page.record.history
    assert previous is not None
    changes = {(change.model, change.metric): change for change in previous.changes}
    lines = Lines(list(dict.fromkeys(model for model, _ in changes)))

    def column(metric: str) -> Column:
        def cell(model: str) -> Cell:
            change, digits = changes[model, metric], page.places(metric)
            if change.low is None:
                difference = cells.decimal(change.change, digits, True)
            else:
                difference = cells.bounded(change.change, change, digits, True)
            return cells.with_part(difference, "before", change.before, f"(was {number(change.before, digits)})")

        return lines.column(
            heading(page, metric), cell, released_heading(page, metric), "brief" if metric in page.headline else "full"
        )

    if changes and len(history) > 1:
        yield Figure(("history",), TREND_CAPTION, "F1 and AUC of the leading models in each build.")
    if changes:
        metrics = dict.fromkeys(metric for _, metric in changes)
        caption = (
            "Each change since the previous report, at the thresholds that each build ran with. The intervals take"
            " the two test sets as independent, so on the same rows they are too wide."
        )
        yield Table("changes", caption, [lines.text("Model", partial(name_of, page)), *map(column, metrics)])
    if notes := _notes(page, previous):
        yield Paragraph(" ".join(notes), "note")


def _notes(page: Page, previous: Previous) -> list[str]:
    notes = [f"The choice then was {previous.leader}."] if previous.leader else []
    if previous.added:
        notes.append(f"New: {listed(previous.added, 10)}.")
    if previous.removed:
        notes.append(f"No longer compared: {listed(previous.removed, 10)}.")
    if previous.added and previous.removed:
        notes.append("If a model was only renamed, pass it as NAME=PATH with its earlier name.")
    earlier_thresholds = page.record.history[-1].thresholds if page.record.history else {}
    for model in page.featured:
        before = earlier_thresholds.get(model.name)
        if before not in (None, model.threshold):
            notes.append(f"The threshold of {model.name} moved from {before:.4g} to {threshold_of(page, model).text}.")
    return notes
