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
    models = [each for each in (page.subject, rival) if each and has_labels(each)]
    if record.positive is None or not models:
        return

    def of_model(model: ModelResult) -> Iterator[Column]:
        counts = page.counted(model) if restated else model.per_class[page.positive].counts or {}
        name, role = model.name, page.role(model.name)
        if model is page.today and model is not page.by_name[name]:
            name, role = "now" if name == page.subject.name else f"{name} now", "champion"
        for verb, pair in (("flagged", ("tp", "fp")), ("not flagged", ("fn", "tn"))):
            found = [
                Cell(
                    (in_thousand if restated else amount)(counts[cell]),
                    counts[cell],
                    _CELLS[cell],
                    tone=f"right {role}" if cell.startswith("t") else "",
                )
                for cell in pair
            ]
            yield Column(f"{name}: {verb}", found)

    actual = Column("Actually", [Cell("Positives", tone="prose"), Cell("Others")], is_text=True)
    caption = (
        f"Confusion matrices{', in 1,000 rows in use' if restated else ', by weight' * bool(page.options.weight)}."
    )
    yield Table(
        "matrices",
        caption + _accuracy_note(page) + _as_counted(page),
        [actual, *(each for model in models for each in of_model(model))],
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
    yes = record.classes.index(page.positive)
    places = {
        "Caught": (yes, yes),
        "Missed (Type II)": (yes, 1 - yes),
        "False alarms (Type I)": (1 - yes, yes),
        "Cleared": (1 - yes, 1 - yes),
    }
    if any(len((model.confusion or [[]])[0]) > 2 for model in models):
        places |= {"No class, positive": (yes, 2), "No class, negative": (1 - yes, 2)}

    def column(title: str) -> Column:
        row, at = places[title]
        return lines.column(title, lambda each: cells.count(sum((each.confusion or [])[row][at : at + 1])))

    caption = f"The confusion matrix of each model, in {'sums of weights' if page.options.weight else 'test rows'}."
    return Table("confusion", caption, [model_column(page, lines), *map(column, places)], detail="full")


def of_many_classes(page: Page, focus: ModelResult, labelled: list[ModelResult]) -> Iterator[Block]:
    count = len(page.record.classes)
    for model in (labelled if count <= 4 else [focus]) if focus.confusion and count <= MOST_IN_A_TABLE else []:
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
            lines.text("Actual", lambda each: each.actual),
            lines.text("Taken for", lambda each: each.predicted),
            lines.column(size_heading(page), lambda each: cells.count(each.count)),
            lines.column("Share of the class", lambda each: cells.share(each.share)),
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
    numbered, lines = max(map(len, classes)) * len(classes) > 40, Lines(range(len(classes)))

    def column(at: int) -> Column:
        def cell(row: int) -> Cell:
            count = matrix[row][at]
            tone = (
                "right choice"
                if row == at
                else "none"
                if not count
                else "often"
                if count >= 0.05 * sum(matrix[row])
                else "seldom"
            )
            return Cell(amount(count), count, tone=tone)

        name = classes[at] if at < len(classes) else "No class"
        return lines.column(str(at + 1) if numbered and at < len(classes) else name, cell, name)

    actual = lines.text(
        "Actual", lambda at: Cell((f"{at + 1}. " if numbered else "") + shortened(classes[at], 28), classes[at])
    )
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
