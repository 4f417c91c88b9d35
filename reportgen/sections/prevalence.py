"""What does --prevalence change? The figures on these rows stand beside those to expect in use."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from reportgen._util.wording import percent, quoted
from reportgen.decision.estimates import finite
from reportgen.decision.results import counts_in
from reportgen.decision.review import Review
from reportgen.document import cells
from reportgen.document.blocks import (
    Block,
    Column,
    Detail,
    Lines,
    Paragraph,
    Table,
)
from reportgen.engine.summaries import ModelSummary
from reportgen.sections.keys import Measured, ModelKeys
from reportgen.sections.page import Page
from reportgen.sections.section import SectionSpec
from reportgen.sections.tables import heading, model_column
from reportgen.stats.counts import Counts

_RESTATED = ("precision", "npv", "f1", "selection_rate")


def measure(review: Review) -> Measured:
    facts, positive = review.facts, review.facts.positive
    if facts.class_factors is None or positive is None:
        return Measured()

    def as_sampled(model: ModelSummary) -> dict[str, float | None]:
        runs = [
            list(counts_in(run.expected or run.counted, positive, facts).values())
            for run in model.runs.values() or [model]
        ]
        counts = Counts(*np.array(runs, float).T)
        formulas = {name: compute.formula for name in _RESTATED if (compute := review.metrics[name].of_class)}
        return {name: finite(float(formula(counts).mean())) for name, formula in formulas.items()}

    models: dict[str, ModelKeys] = {
        model.name: {"as_sampled": as_sampled(model)} for model in review.ranked if model.has_labels
    }
    prevalence = float(facts.as_sampled(facts.support[positive], positive) / facts.total_weight)
    return Measured({"sampled_prevalence": prevalence}, models)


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
    lines = Lines([model for model in page.featured if model.as_sampled])

    def both(metric: str) -> list[Column]:
        title, minor = heading(page, metric), metric == "selection_rate"
        # Page one has F1 for new rows, and NPV changes little.
        detail: Detail = "full" if metric in ("f1", "npv") else "brief"
        here = [cells.decimal(model.as_sampled[metric]) for model in lines.items]
        in_use = [cells.estimate(model.metrics[metric]) for model in lines.items]
        return [
            Column(f"{title} here", here, detail=detail, minor=minor),
            Column("In use", in_use, f"{title} in use", detail=detail, minor=minor),
        ]

    if lines.items:
        columns = [model_column(page, lines)]
        for metric in _RESTATED:
            columns += both(metric)
        yield Table("prevalence", "The same labels, as counted on these rows and as restated.", columns)
    yield Paragraph(
        "Restating assumes that each class’s rows in use are like its rows here. Recall, the false alarm rate and"
        " AUC do not move. The intervals do not cover doubt about the prevalence itself.",
        "note",
    )


SECTION = SectionSpec("prevalence", title, opener, blocks, measure=measure)
