"""The text and tables of the errors: by class, shared between models, and answers that are no class."""

from collections.abc import Iterator
from dataclasses import replace

from reportgen._util.wording import amount, capital, counted, number, percent, quoted, shortened
from reportgen.document import cells
from reportgen.document.blocks import (
    Block,
    Cell,
    Column,
    Detail,
    Figure,
    Lines,
    Table,
)
from reportgen.sections.errors.matrices import counts_of_all, matrices, of_many_classes
from reportgen.sections.errors.record import LISTED_CLASSES, MOST_IN_A_TABLE
from reportgen.sections.page import Page, has_labels
from reportgen.sections.record import ModelResult
from reportgen.sections.tables import (
    class_word,
    listed_classes,
    missing_of_classes,
    model_column,
    name_of,
    size_heading,
    standard_if,
    taken_for,
    weakest_classes,
    which_classes,
)


def title(page: Page) -> str:
    return (
        "What does it get wrong?" if page.record.task == "binary" else f"Which {class_word(page, 2)} does it get wrong?"
    )


def opener(page: Page) -> str | None:
    shared = page.record.errors
    if shared is None or all(model.decision.source == "none" for model in page.featured):
        return None
    text = _errors_of(page, labelled_focus(page))
    if len(shared.models) == 1 or not shared.all_wrong:
        return text
    share = percent(shared.all_wrong / page.record.design.total_weight)
    return f"{text} On {share} of the rows{', by weight' if page.options.weight else ''}, every model is wrong."


def _errors_of(page: Page, model: ModelResult) -> str:
    positive = page.record.positive
    if positive is not None and (counts := model.per_class[positive].counts):
        alarms = f"{amount(counts['fp'])} false {'alarm' if counts['fp'] == 1 else 'alarms'}"
        return (
            f"For the class {quoted(positive)}, {model.name} misses {amount(counts['fn'])} of"
            f" {amount(counts['fn'] + counts['tp'])} and raises {alarms}"
            f"{' (by weight)' if page.options.weight else ''}."
        )
    if page.record.task == "multilabel":
        text = f"{model.name} gets {percent(model.metrics['hamming_loss'].value)} of the single labels wrong."
        for label, result in weakest_classes(model)[:1]:
            if (f1 := result.metrics["f1"].value or 0) < 1:
                text += f" Its worst label is {quoted(label)}, with an F1 of {number(f1)}."
        return text
    if model.top_confusions:
        top = model.top_confusions[0]
        return (
            f"{model.name} most often takes {quoted(top.actual)} for {quoted(top.predicted)}: {percent(top.share)} of"
            " that class’s rows."
        )
    if model.invalid_answers:
        return f"The only errors of {model.name} are answers that are no class."
    return f"{model.name} makes no error on these rows."


def labelled_focus(page: Page) -> ModelResult:
    return page.focus(has_labels) or page.subject


def is_standard(page: Page) -> bool:
    has_curves = any(model.curves for model in page.featured)
    return page.record.task != "binary" or not has_curves or page.options.show_ids or bool(page.subject.invalid_answers)


def blocks(page: Page) -> Iterator[Block]:
    focus, labelled = labelled_focus(page), list(filter(has_labels, page.featured))
    if page.record.task == "binary":
        if not any(model.curves for model in page.featured):
            yield from matrices(page)
        yield replace(counts_of_all(page, labelled), detail=standard_if(page.subject.invalid_answers))
    else:
        if page.record.task == "multiclass":
            yield from of_many_classes(page, focus, labelled)
        yield from _classes(page, focus, labelled)
    yield from _invalid_answers(page)
    yield from _shared(page, focus)


def _classes(page: Page, focus: ModelResult, labelled: list[ModelResult]) -> Iterator[Block]:
    has_many = len(page.record.classes) > MOST_IN_A_TABLE
    listed = listed_classes(focus, 8 if has_many else LISTED_CLASSES)
    labels, results = Lines([label for label, _ in listed]), Lines([result for _, result in listed])
    metrics = ["precision", "recall", "f1"]

    def count(title: str, cell: str) -> Column:
        return results.column(title, lambda result: cells.count((result.counts or {})[cell]))

    def rate(metric: str) -> Column:
        detail: Detail = "full" if metric == "roc_auc" else "brief"
        return results.column(
            capital(page.metrics.title(metric)),
            lambda result: cells.estimate(result.metrics[metric]),
            detail=detail,
            minor=metric != "f1",
        )

    columns = [
        labels.text(class_word(page).capitalize(), str),
        results.column(size_heading(page), lambda result: cells.count(result.support)),
        count("False alarms (Type I)", "fp"),
        count("Missed (Type II)", "fn"),
        *map(rate, metrics),
    ]
    if focus.output != "labels":
        columns.append(rate("roc_auc"))
    if page.record.task == "multiclass" and has_many:
        columns.append(labels.text("Most often taken for", lambda label: taken_for(focus, label)))
    caption = f"{which_classes(page, focus, len(listed))}, against the rest.{missing_of_classes(page, listed, metrics)}"
    yield Table("classes", caption, columns, about={"Model": focus.name}, style="dense")
    if len(labelled) > 1 or len(listed) < len(weakest_classes(focus)):
        caption = (
            f"F1 by {class_word(page)}, from the weakest of {focus.name} up. Darker is worse; with few rows, a figure"
            " can be far off by chance."
        )
        yield Figure(("classes",), caption, "The F1 of each class for each model.", detail="full")


def _invalid_answers(page: Page) -> Iterator[Block]:
    def commonest(model: ModelResult) -> str:
        return ", ".join(
            f"{quoted(shortened(answer, 30))} ({rows:,})" for answer, rows in list(model.invalid_answers.items())[:4]
        )

    def mended(model: ModelResult) -> Cell:
        if (recoverable := model.recoverable) is None:
            return Cell("–")
        return cells.noted(
            cells.decimal(recoverable.accuracy_gain, 3, True),
            f"accuracy; {counted(recoverable.rows, 'row')} renamed",
            f"on {counted(recoverable.rows, 'row')}",
        )

    lines = Lines([model for model in page.featured if model.invalid_answers])
    if lines.items:
        columns = [
            model_column(page, lines),
            lines.column("Rate", lambda model: cells.estimated_share(model.metrics["invalid_rate"])),
            lines.text("Commonest", commonest),
            lines.column("Accuracy with --map", mended, "With --map"),
        ]
        caption = (
            "Answers that are no class, which count as wrong. --map could rename those that differ from a class only"
            " by punctuation or markup."
        )
        yield Table("invalid_answers", caption, columns, style="stacked")


def _shared(page: Page, focus: ModelResult) -> Iterator[Block]:
    errors = page.record.errors
    assert errors is not None
    lines = Lines([pair for pair in errors.overlaps if focus.name in (pair.a, pair.b) and pair.either_wrong])
    if lines.items:
        columns = [
            lines.text("With", lambda pair: name_of(page, pair.b if pair.a == focus.name else pair.a)),
            lines.column("Both wrong", lambda pair: cells.count(pair.both_wrong)),
            lines.column("Either wrong", lambda pair: cells.count(pair.either_wrong)),
            lines.column("Overlap", lambda pair: cells.share(pair.both_wrong / pair.either_wrong, 0)),
        ]
        caption = (
            f"How far the errors of {focus.name} overlap with the others’. The less they do, the more a combination"
            " could gain."
        )
        yield Table("overlaps", caption, columns, about={"Model": focus.name}, detail="full")
    if errors.shared:
        rows = Lines(errors.shared)
        columns = [
            rows.text("Id", lambda row: row.id),
            rows.text("Labelled", lambda row: row.actual),
            rows.column(
                "Mean confidence in the wrong answers",
                lambda row: Cell("no probabilities") if row.confidence is None else cells.decimal(row.confidence),
            ),
        ]
        yield Table(
            "shared_errors",
            "The rows that every model gets wrong most confidently. Their true labels are worth checking.",
            columns,
        )
