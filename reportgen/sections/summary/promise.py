"""What page one shows of the promise of the decision in use."""

from collections.abc import Iterator
from dataclasses import replace

from reportgen.document import cells
from reportgen.document.blocks import Block, Cell, Column, Paragraph, Table
from reportgen.record.promise import Promise, PromisedFigure
from reportgen.sections.page import Page
from reportgen.sections.tables import heading, released_heading


def blocks(page: Page, promise: Promise) -> Iterator[Block]:
    if finding := page.finding("promise_broken"):
        yield Paragraph(f"{finding.message} {finding.action}", "doubt", detail="brief")
    columns = [Column(f"{promise.model} in use", [Cell("Promised"), Cell("Came")])]
    columns += [_column(page, figure) for figure in promise.figures]
    caption = f"What report {promise.report} promised, and what came, with {page.level} intervals."
    if promise.held:
        caption += " No figure is clearly worse, allowing for the noise of both test sets."
    yield Table("promise", caption, columns, style="dense", detail="brief")


def _column(page: Page, figure: PromisedFigure) -> Column:
    digits = page.places(figure.metric)
    promised, came = (cells.estimate(side, digits) for side in (figure.promised, figure.came))
    if figure.clearly_worse or figure.breaks_limit:
        came = replace(cells.noted(came, "clearly worse", "worse"), tone="critical")
    title = "Cost" if figure.metric == "expected_cost" else heading(page, figure.metric)
    return Column(title, [promised, came], released_heading(page, figure.metric))
