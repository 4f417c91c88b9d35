"""The confusion matrices, as tables."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from reportgen._util.wording import amount, percent, quoted, shortened
from reportgen.document import cells
from reportgen.document.blocks import Block, Cell, Column, Detail, Figure, Lines, Table
from reportgen.sections.errors.record import MOST_IN_A_TABLE
from reportgen.sections.page import Page, has_labels
from reportgen.sections.tables import in_thousand, model_column, size_heading, standard_if

if TYPE_CHECKING:
    from reportgen.sections.record import ModelResult

_CELLS = {"tp": "caught", "fp": "false alarms (Type I)", "fn": "missed (Type II)", "tn": "rightly passed"}


def matrices(page: Page) -> Iterator[Block]:
    """Yield the confusion matrices: for two classes, the subject's and its rival's side by side."""
    record, restated = page.record, page.options.prevalence is not None
    rival = page.today or page.rival
    models = [model for model in (page.subject, rival) if model and has_labels(model)]
    if record.positive is None or not models:
        return

    def of_model(model: ModelResult) -> Iterator[Column]:
        counts = page.counted(model) if restated else model.per_class[page.positive].counts or {}
        name, role = model.name, page.role(model.name)
        if model is page.today and model is not page.by_name[name]:
            name = "now" if name == page.subject.name else f"{name} now"
            role = "champion"
        as_text = in_thousand if restated else amount
        for verb, pair in (("flagged", ("tp", "fp")), ("not flagged", ("fn", "tn"))):
            count_cells = [
                Cell(
                    as_text(counts[cell]),
                    counts[cell],
                    _CELLS[cell],
                    tone=f"right {role}" if cell.startswith("t") else "",
                )
                for cell in pair
            ]
            yield Column(f"{name}: {verb}", count_cells)

    actual = Column("Actually", [Cell("Positives", tone="prose"), Cell("Others")], is_text=True)
    caption = "Confusion matrices."
    if restated:
        caption = "Confusion matrices, in 1,000 rows in use."
    elif page.options.weight:
        caption = "Confusion matrices, by weight."
    yield Table(
        "matrices",
        caption + _accuracy_note(page) + _as_counted(page),
        [actual, *(column for model in models for column in of_model(model))],
        style="two-by-two",
    )


def _accuracy_note(page: Page) -> str:
    baseline = page.record.baseline
    if (baseline.majority_accuracy or 0) < 0.7:
        return ""
    flagging = "all" if baseline.majority == page.record.positive else "no"
    return (
        f" Flagging {flagging} rows would be right {percent(baseline.majority_accuracy, 0)} of the time, so accuracy"
        " says little here."
    )


def _as_counted(page: Page) -> str:
    is_corrected = page.subject.per_class[page.positive].expected_counts is not None
    return " These are counted here, while page one has what to expect on new rows." if is_corrected else ""


def counts_of_all(page: Page, models: list[ModelResult]) -> Table:
    record, lines = page.record, Lines(models)
    positive = record.classes.index(page.positive)
    places = {
        "Caught": (positive, positive),
        "Missed (Type II)": (positive, 1 - positive),
        "False alarms (Type I)": (1 - positive, positive),
        "Cleared": (1 - positive, 1 - positive),
    }
    if any(len((model.confusion or [[]])[0]) > 2 for model in models):
        places |= {"No class, positive": (positive, 2), "No class, negative": (1 - positive, 2)}

    def column(title: str) -> Column:
        actual, predicted = places[title]
        return lines.column(
            title, lambda model: cells.count(sum((model.confusion or [])[actual][predicted : predicted + 1]))
        )

    caption = f"The confusion matrix of each model, in {'sums of weights' if page.options.weight else 'test rows'}."
    return Table("confusion", caption, [model_column(page, lines), *map(column, places)], detail="full")


def of_many_classes(page: Page, focus: ModelResult, labelled: list[ModelResult]) -> Iterator[Block]:
    count = len(page.record.classes)
    if focus.confusion and count <= MOST_IN_A_TABLE:
        tabled = labelled if count <= 4 else [focus]
        for model in tabled:
            yield _matrix(page, model, standard_if(model is focus))
    if focus.confusion_order:
        caption = (
            f"What {focus.name} answers (across) for each actual class (down). Darker is a larger share: blue if"
            " right, orange if wrong."
        )
        yield Figure(
            ("confusion",),
            caption,
            f"The confusion matrix of {focus.name}, with confused classes side by side.",
            detail=standard_if(count <= 60),
        )
    if focus.top_confusions and count > 4:
        lines = Lines(focus.top_confusions[: 5 if focus.confusion else 15])
        columns = [
            lines.text("Actual", lambda confusion: confusion.actual),
            lines.text("Taken for", lambda confusion: confusion.predicted),
            lines.column(size_heading(page), lambda confusion: cells.count(confusion.count)),
            lines.column("Share of the class", lambda confusion: cells.share(confusion.share)),
        ]
        yield Table(
            "confusions",
            f"The commonest confusions of {focus.name}.",
            columns,
            about={"Model": focus.name},
            detail=standard_if(count > 60),
        )


def _matrix(page: Page, model: ModelResult, detail: Detail) -> Table:
    classes, matrix = page.record.classes, model.confusion or []
    numbered = max(map(len, classes)) * len(classes) > 40  # the names would not fit as headings
    lines = Lines(range(len(classes)))

    def cell(row: int, predicted: int) -> Cell:
        count = matrix[row][predicted]
        if row == predicted:
            tone = "right choice"
        elif not count:
            tone = "none"
        elif count >= 0.05 * sum(matrix[row]):
            tone = "often"
        else:
            tone = "seldom"
        return Cell(amount(count), count, tone=tone)

    def column(predicted: int) -> Column:
        is_class = predicted < len(classes)
        name = classes[predicted] if is_class else "No class"
        title = str(predicted + 1) if numbered and is_class else name
        return lines.column(title, lambda row: cell(row, predicted), name)

    def class_name(row: int) -> Cell:
        name = shortened(classes[row], 28)
        return Cell(f"{row + 1}. {name}" if numbered else name, classes[row])

    actual = lines.text("Actual", class_name)
    caption = f"The confusion matrix of {model.name}: actual classes down, its answers across."
    if page.record.design.distinct_rows < page.record.rows:
        caption += " The counts are for one repeat of the cross-validation, on average."
    if (page.record.baseline.majority_accuracy or 0) >= 0.7:
        caption += (
            f" Always answering {quoted(page.record.baseline.majority)} would be right"
            f" {percent(page.record.baseline.majority_accuracy, 0)} of the time, so accuracy says little here."
        )
    return Table(
        "confusion",
        caption,
        [actual, *map(column, range(len(matrix[0])))],
        about={"Predicted by": model.name},
        style="matrix",
        detail=detail,
    )
