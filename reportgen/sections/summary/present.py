"""The blocks of page one: what to do, what that gains and risks, and what to check."""

import re
from collections.abc import Iterator

from reportgen._util.wording import agree, counted, listed, percent, printable, quoted
from reportgen.document.blocks import Block, Figure, Heading, Items, KeyFigures, Paragraph, Span, Text, link
from reportgen.sections.page import Page, has_labels
from reportgen.sections.summary import checklist, outcome, promise
from reportgen.sections.summary.ranking import explained, ranking
from reportgen.sections.tables import class_word


def title(_: Page) -> str:
    return ""


def opener(_: Page) -> str:
    return ""  # the headline takes its place


def blocks(page: Page) -> Iterator[Block]:
    record, models = page.record, page.on_page_one
    yield Paragraph(_with_the_choice_marked(page, record.headline), "headline", detail="brief")
    for finding in checklist.conditions(page):
        yield Paragraph(f"{finding.message} {finding.action}", "doubt", detail="brief")
    if record.promise:
        yield from promise.blocks(page, record.promise)
    yield Paragraph(" ".join(record.verdict), "lead", detail="brief")
    if figures := outcome.key_figures(page):
        yield KeyFigures(figures, detail="brief")
    if has_labels(page.subject):
        yield from outcome.in_a_thousand(page) if page.record.task == "binary" else outcome.weakest(page)
    metrics = listed("cost" if metric == "expected_cost" else page.title(metric) for metric in page.headline)
    yield Heading(f"Ranking by {metrics}" if len(page.models) > 1 else "Against the baseline", detail="brief")
    yield ranking(page, models, explained(page, models), "brief")
    items: list[Text] = [
        [Span(point.lead, "strong"), f"{point.rest} ", link(point.section)] for point in checklist.points(page)
    ]
    if items:
        signing = page.options.reviewers or page.record.requirements
        yield Heading("Before you sign" if signing else "Check before you decide", detail="brief")
        yield Items(items, numbered=True, detail="brief")
    if answered := sum(finding.disposition is not None for finding in page.concerning):
        note = f"{counted(answered, 'finding')} {agree(answered, 'has', 'have')} been answered. "
        yield Paragraph([note, link("findings")], "note", detail="brief")
    if page.options.limitations:
        yield Paragraph(
            ["The authors name limitations: read them before you rely on this. ", link("methods")],
            "note",
            detail="brief",
        )
    searched = record.conclusions.get("segments")
    if searched and not page.record.segments:
        yield Paragraph(searched.sentence, "note", detail="brief")
    if page.ranked_headline:
        yield Figure(("leaderboard",), "", "", shown=False)
    if page.subject.curves and page.subject.sweep:
        yield Figure(("at_a_glance",), "", "", shown=False)


def _with_the_choice_marked(page: Page, action: str) -> Text:
    # A line breaks between the model and its threshold, if at all.
    name = page.subject.name
    match = re.fullmatch(
        rf"(.*?(?:[Uu]se|[Kk]eep|with) ){re.escape(name)}(, | as it is| for now[,;] | for now|$)(.*)", action
    )
    if not match or not page.choice:
        return action
    before, joint, clause = match.groups()
    return [before, Span(name, "choice"), joint, Span(clause, "clause")]


def context(page: Page) -> str:
    """Return the line that says what the models were tested on."""
    record, design = page.record, page.record.design
    text = counted(record.rows, "test case", "test cases (rows)" if page.rows == "rows" else page.rows)
    if design.distinct_rows < record.rows:
        text += f", {design.distinct_rows:,} distinct"
    if design.groups:
        text += f", in {counted(design.groups, 'group')}"
    if record.folds:
        text += f", in {len(record.folds)} folds"
    if page.options.weight:
        text += ", weighted"
    if record.positive is not None:
        share = percent(record.baseline.prevalence, 0 if record.baseline.prevalence > 0.1 else 1)
        what = (
            f"positives ({quoted(record.positive)}, to be caught)" if page.positives == "positives" else page.positives
        )
        text += f"; {'restated for ' if page.options.prevalence else ''}{share} {what}"
    else:
        text += f"; {len(record.classes):,} {class_word(page, len(record.classes))}"
    return printable(f"{text} · {record.provenance.time[:10]}")
