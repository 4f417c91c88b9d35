"""The blocks of a model card. It is about the choice alone, and marks what only its owner can supply."""

from collections.abc import Iterator

from reportgen._util.wording import paragraphs, quoted, short
from reportgen.document import cells
from reportgen.document.blocks import Block, Cell, Column, Facts, Heading, Items, Lines, Paragraph, Span, Table, Text
from reportgen.options.table import ModelNote
from reportgen.record.core import Estimate, Metrics
from reportgen.sections.findings import merged
from reportgen.sections.page import Page
from reportgen.sections.segments import rule
from reportgen.sections.summary.phrases import cut, suited_costs
from reportgen.sections.summary.present import context
from reportgen.sections.tables import heading

_FIGURES = ("f1", "roc_auc", "precision", "recall", "accuracy", "average_precision")
_BY_GROUP = ("f1", "roc_auc", "precision", "recall", "fpr")
_SOURCES = {
    "tuned": "It was chosen on the test rows.",
    "cross_fitted": "It was chosen on the test rows.",
    "validation": "It was chosen on the validation rows.",
    "given": "It was given.",
    "default": "That is the default.",
    "in_use": "It is the one in use.",
    "saved": "The labels were judged as they were saved.",
    "argmax": "There is none: the class with the highest score is the answer.",
    "none": "None was set, so the scores only order the rows.",
}


def figures(page: Page) -> Metrics:
    metrics, names = page.subject.metrics, [*page.headline, *page.options.asked_metrics, *_FIGURES]
    return {name: metrics[name] for name in names if name in metrics and metrics[name].value is not None}


def blocks(page: Page) -> Iterator[Block]:
    record, options = page.record, page.options
    yield Paragraph([Span(f"{record.headline}.", "strong"), f" {' '.join(record.verdict)}"])
    if page.has_a_model:
        note = options.models.get(page.subject.name, ModelNote())
        facts = {"Description": _supplied(note.notes, "notes in [models]")}
        facts["Version"] = _supplied(note.version, "version in [models]")
        given = {key: f"{value:g}" for key, value in note.numbers.items()} | options.metadata
        yield Facts([*facts.items(), *((key, [Span(value, "verbatim")]) for key, value in given.items())])
    yield from _described("Intended use", options.intended_use, "intended_use")
    yield from _described("Data", options.data_description, "data_description")
    yield Paragraph(f"The test: {context(page).rpartition(' · ')[0]}. The training data was not examined.")
    if page.has_a_model:
        yield from (Heading("Threshold"), *_threshold(page), Heading("Results"), _results(page))
        yield from (Heading("Results by group"), *_by_group(page))
    yield from _described("Limitations", options.limitations, "limitations")
    yield Heading("Open findings")
    yield Items(list(merged(page.open_findings))) if page.open_findings else Paragraph("None.")
    answered: list[Text] = [
        [f"{finding.message} ", Span(f"{answer.status.capitalize()} by {answer.by}: {answer.note}", "verbatim")]
        for finding in page.concerning
        if (answer := finding.disposition)
    ]
    yield from ([Heading("Answered findings"), Items(answered)] if answered else [])


def _supplied(text: str, key: str) -> Text:
    if not text.strip():
        return [Span("Missing.", "strong"), f" Give {key} in the config file."]
    return [Span(" ".join(text.split()), "verbatim")]


def _described(title: str, text: str, key: str) -> Iterator[Block]:
    yield Heading(title)
    yield from (Paragraph(_supplied(each, key)) for each in paragraphs(text) or [""])


def _threshold(page: Page) -> Iterator[Block]:
    model, source = page.subject, _SOURCES[page.subject.decision.source]
    by_label = {label: each.decision.printed_threshold for label, each in model.per_class.items() if each.decision}
    if model.decision.printed_threshold is not None and model.decision.source != "saved":
        suits = page.choice and suited_costs(page.choice)
        yield Paragraph(f"To find {page.positives}, {cut(page, model)}. {source}" + (f" {suits}." if suits else ""))
    elif page.record.task == "multilabel" and any(each is not None for each in by_label.values()):
        yield Paragraph(f"Each label has a threshold. {source.replace('It was', 'Each was')}")
        yield Items([f"{quoted(label)}: {short(each)}" for label, each in by_label.items()])
    else:
        yield Paragraph(source)


def _results(page: Page) -> Table:
    lines = Lines(list(figures(page).items()))
    columns = [
        lines.text("Metric", lambda each: heading(page, each[0])),
        lines.column("Value", lambda each: cells.decimal(each[1].value, page.places(each[0]))),
        lines.column(f"{page.level} interval", lambda each: Cell(cells.interval(each[1], page.places(each[0])))),
    ]
    return Table("results", "What to expect on new data.", columns)


def _by_group(page: Page) -> Iterator[Block]:
    record, name = page.record, page.subject.name
    groups: dict[str, tuple[int, Metrics]] = {}
    for label, rows, own in (
        *((f"{each.column}: {each.level}", each.rows, each.models.get(name, {})) for each in record.protected_levels),
        *((f"{level.column}: {level.level}", level.rows, level.models.get(name, {})) for level in record.slices),
        *(
            (f"Where {rule(segment)}", segment.measured_rows, segment.metrics)
            for segment in record.segments
            if segment.model == name
        ),
    ):
        groups[label] = rows, groups.get(label, (0, {}))[1] | own
    if not groups:
        yield Paragraph([Span("Missing.", "strong"), " Name the columns with --slice or --protected."])
        return
    lines, absent = Lines(list(groups)), Estimate(None, None, None, None, None)
    metrics = [each for each in _BY_GROUP if any(own.get(each, absent).value is not None for _, own in groups.values())]
    columns = [lines.text("Group", str), lines.column("Rows", lambda label: cells.count(groups[label][0]))]
    for metric in metrics:
        found = [cells.estimate(own[metric]) if metric in own else Cell("–") for _, own in groups.values()]
        columns.append(Column(heading(page, metric), found))
    held_out = " A segment is measured on the rows that the search did not see." if record.segments else ""
    yield Table("groups", f"In brackets are {page.level} intervals.{held_out}", columns)
