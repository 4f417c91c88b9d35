"""The blocks of a model card. It is about the choice alone, and marks what only its owner can supply."""

from collections.abc import Iterator

from reportgen._util.wording import paragraphs, quoted, short
from reportgen.document import cells
from reportgen.document.blocks import Block, Cell, Column, Facts, Heading, Items, Lines, Paragraph, Span, Table, Text
from reportgen.options.table import ModelNote
from reportgen.record.core import Metrics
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
        yield Heading("Threshold")
        yield from _threshold(page)
        yield Heading("Results")
        yield _results(page)
        yield Heading("Results by group")
        yield _by_group(page)
    yield from _described("Limitations", options.limitations, "limitations")
    yield Heading("Open findings")
    yield Items(list(merged(page.open_findings))) if page.open_findings else Paragraph("None.")
    answered: list[Text] = [
        [f"{finding.message} ", Span(f"{answer.status.capitalize()} by {answer.by}: {answer.note}", "verbatim")]
        for finding in page.concerning
        if (answer := finding.disposition)
    ]
    if answered:
        yield Heading("Answered findings")
        yield Items(answered)


def _supplied(text: str, key: str) -> Text:
    if not text.strip():
        return [Span("Missing.", "strong"), f" Give {key} in the config file."]
    return [Span(" ".join(text.split()), "verbatim")]


def _described(title: str, text: str, key: str) -> Iterator[Block]:
    yield Heading(title)
    for paragraph in paragraphs(text) or [""]:  # an empty one is marked as missing
        yield Paragraph(_supplied(paragraph, key))


def _threshold(page: Page) -> Iterator[Block]:
    model, source = page.subject, _SOURCES[page.subject.decision.source]
    by_label = {
        label: result.decision.printed_threshold for label, result in model.per_class.items() if result.decision
    }
    if model.decision.printed_threshold is not None and model.decision.source != "saved":
        text = f"To find {page.positives}, {cut(page, model)}. {source}"
        if page.choice and (suits := suited_costs(page.choice)):
            text += f" {suits}."
        yield Paragraph(text)
    elif page.record.task == "multilabel" and any(threshold is not None for threshold in by_label.values()):
        yield Paragraph(f"Each label has a threshold. {source.replace('It was', 'Each was')}")
        yield Items([f"{quoted(label)}: {short(threshold)}" for label, threshold in by_label.items()])
    else:
        yield Paragraph(source)


def _results(page: Page) -> Table:
    estimates = figures(page)
    lines = Lines(list(estimates))
    columns = [
        lines.text("Metric", lambda name: heading(page, name)),
        lines.column("Value", lambda name: cells.decimal(estimates[name].value, page.places(name))),
        lines.column(f"{page.level} interval", lambda name: Cell(cells.interval(estimates[name], page.places(name)))),
    ]
    return Table("results", "What to expect on new data.", columns)


def _groups(page: Page) -> Iterator[tuple[str, int, Metrics]]:
    """Yield the label, the rows and the subject's metrics of each protected level, slice and weak segment."""
    record, name = page.record, page.subject.name
    for protected in record.protected_levels:
        yield f"{protected.column}: {protected.level}", protected.rows, protected.models.get(name, {})
    for level in record.slices:
        yield f"{level.column}: {level.level}", level.rows, level.models.get(name, {})
    for segment in record.segments:
        if segment.model == name:
            yield f"Where {rule(segment)}", segment.measured_rows, segment.metrics


def _by_group(page: Page) -> Block:
    sizes: dict[str, int] = {}
    groups: dict[str, Metrics] = {}
    for label, rows, metrics in _groups(page):
        sizes[label] = rows
        groups[label] = groups.get(label, {}) | metrics  # a level may be both protected and a slice
    if not groups:
        return Paragraph([Span("Missing.", "strong"), " Name the columns with --slice or --protected."])
    lines = Lines(list(groups))
    columns = [lines.text("Group", str), lines.column("Rows", lambda label: cells.count(sizes[label]))]
    for metric in _BY_GROUP:
        estimates = [metrics.get(metric) for metrics in groups.values()]
        if any(estimate and estimate.value is not None for estimate in estimates):
            values = [cells.estimate(estimate) if estimate else Cell("–") for estimate in estimates]
            columns.append(Column(heading(page, metric), values))
    held_out = " A segment is measured on the rows that the search did not see." if page.record.segments else ""
    return Table("groups", f"In brackets are {page.level} intervals.{held_out}", columns)
