"""This section shows what restating the figures for another share of positives changes."""

from collections.abc import Iterator
from dataclasses import replace

from reportgen._util.wording import percent, quoted
from reportgen.document import cells
from reportgen.document.blocks import (
    Block,
    Column,
    Lines,
    Paragraph,
    Table,
)
from reportgen.sections.page import Page
from reportgen.sections.tables import heading, model_column


def title(_: Page) -> str:
    return "What does the prevalence in use change?"


def opener(page: Page) -> str | None:
    sampled, in_use = page.record.sampled_prevalence, page.record.baseline.prevalence
    if sampled is None:
        return None
    return (
        f"The class {quoted(page.record.positive)} is {percent(sampled)} of these rows, and is expected to be"
        f" {percent(in_use)} in use. Every rate, cost and chosen threshold in this report is for the latter."
    )


def blocks(page: Page) -> Iterator[Block]:
    lines = Lines([each for each in page.featured if each.as_sampled])

    def both(metric: str) -> list[Column]:
        title = heading(page, metric)
        here = lines.column(
            f"{title} here", lambda each: cells.decimal(each.as_sampled[metric]), minor=metric == "selection_rate"
        )
        in_use = lines.column(
            "In use",
            lambda each: cells.estimate(each.metrics[metric]),
            f"{title} in use",
            minor=metric == "selection_rate",
        )
        # Page one has F1 for new rows, and NPV changes little.
        return [replace(each, detail="full" if metric in ("f1", "npv") else "brief") for each in (here, in_use)]

    if lines.items:
        columns = [
            model_column(page, lines),
            *(each for metric in ("precision", "npv", "f1", "selection_rate") for each in both(metric)),
        ]
        yield Table("prevalence", "The same labels, as counted on these rows and as restated.", columns)
    yield Paragraph(
        "Restating assumes that each class’s rows in use are like its rows here. Recall, the false alarm rate and"
        " AUC do not move. The intervals do not cover doubt about the prevalence itself.",
        "note",
    )
