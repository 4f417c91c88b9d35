"""How much does an algorithm vary when it is trained again?"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal

import numpy as np

from reportgen._util.wording import counted, number, roughly
from reportgen.decision.estimates import finite
from reportgen.decision.review import Review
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
from reportgen.engine.summaries import ModelSummary
from reportgen.record.core import Part
from reportgen.sections.comparison import rows_needed, tie_variances
from reportgen.sections.keys import Measured
from reportgen.sections.page import Page
from reportgen.sections.section import SectionSpec
from reportgen.sections.tables import heading, mean_and_sd, name_of, released_heading


class RunSpread(Part, frozen=True):
    mean: float
    sd: float | None  # null for a single run
    lowest: float
    highest: float


class Runs(Part, frozen=True):
    model: str
    median_run: str | None  # it gives the model's counts, thresholds and curves
    values: dict[str, dict[str, float | None]]  # by run, then by metric
    spreads: dict[str, RunSpread]  # by metric


class Settling(Part, frozen=True):
    """What would probably settle a tie, if the gap is real."""

    a: str
    b: str
    share_from_runs: float  # of the variance of their difference
    needs: Literal["rows", "runs", "either", "both", "no gap"]
    runs: int | None  # of each algorithm, on these rows
    rows: int | None  # with these runs


def measure(review: Review) -> Measured:
    names = list(dict.fromkeys([review.deciding, "f1", "roc_auc"]))
    return Measured(
        {"runs": [_runs(model, names) for model in review.ranked if model.runs], "run_settling": review.once(settling)}
    )


def _runs(model: ModelSummary, names: list[str]) -> Runs:
    spreads = {}
    for name in names:
        if not model.measures[name].defined:
            continue
        values = np.array([run.measures[name].value for run in model.runs.values()])
        sd = float(values.std(ddof=1)) if len(values) > 1 else None
        spreads[name] = RunSpread(float(values.mean()), sd, float(values.min()), float(values.max()))
    by_run = {label: {name: finite(run.measures[name].value) for name in names} for label, run in model.runs.items()}
    return Runs(model.name, model.median_run, by_run, spreads)


def settling(review: Review) -> Settling | None:
    tie = review.once(rows_needed)
    if tie is None or not review.options.run:
        return None
    of_rows, of_runs, needed = tie_variances(review, review.contest.order.index(tie.b))
    count = max(len(model.runs) for model in review.ranked if model.name in (tie.a, tie.b))
    runs = None
    if of_runs > 0 and needed > of_rows:
        runs = max(roughly(max(count * of_runs / (needed - of_rows), 1)), count + 1)
    share = of_runs / (of_rows + of_runs) if of_rows + of_runs > 0 else 0.0
    if not tie.difference:
        return Settling(tie.a, tie.b, share, "no gap", None, None)
    if runs:
        return Settling(tie.a, tie.b, share, "either" if tie.rows else "runs", runs, tie.rows)
    return Settling(tie.a, tie.b, share, "rows" if tie.rows else "both", None, tie.rows)


def title(_: Page) -> str:
    return "How much does retraining matter?"


def opener(page: Page) -> str | None:
    measured = [runs for runs in runs_shown(page) if runs.spreads]
    if not measured:
        return None
    first = next((runs for runs in measured if len(runs.values) > 1), measured[0])
    metric, spread = next(iter(first.spreads.items()))
    low, high = (number(end, page.places(metric)) for end in (spread.lowest, spread.highest))
    text = f"Over {counted(len(first.values), 'run')}, {first.model} has {page.title(metric)} from {low} to {high}."
    if (tie := page.record.run_settling) is None or tie.needs == "no gap":
        return text
    rows, runs = f"about {tie.rows or 0:,} test rows", f"about {tie.runs or 0:,} runs of each"
    cure = {
        "rows": f"{rows} would probably show it; more runs alone would not",
        "runs": f"{runs} would probably show it; more test rows alone would not",
        "either": f"{runs}, or {rows}, would probably show it",
        "both": "showing it would take both more runs and more test rows",
    }[tie.needs]
    return f"{text} If the gap between {tie.a} and {tie.b} is real, {cure}."


def runs_shown(page: Page) -> list[Runs]:
    by_model = {run.model: run for run in page.record.runs}
    return [by_model[model.name] for model in page.featured if model.name in by_model]


def run_metrics(page: Page) -> list[str]:
    return list(dict.fromkeys(metric for runs in runs_shown(page) for metric in runs.spreads))[:3]


def blocks(page: Page) -> Iterator[Block]:
    lines = Lines(runs_shown(page))

    def column(metric: str) -> Column:
        def cell(runs: Runs) -> Cell:
            spread = runs.spreads.get(metric)
            return mean_and_sd(spread.mean, spread.sd, page.places(metric)) if spread else Cell("n/a")

        return lines.column(heading(page, metric), cell, released_heading(page, metric))

    caption = (
        f"Each ring is a run, as counted on these rows. Below is their mean, with a {page.level} interval that covers"
        " rows and runs."
    )
    yield Figure(("runs",), caption, "Each run as a ring, above the mean and its interval.")
    columns = [
        lines.text("Model", lambda runs: name_of(page, runs.model)),
        lines.column("Runs", lambda runs: cells.count(len(runs.values))),
        *map(column, run_metrics(page)),
        lines.text("Median run", lambda runs: runs.median_run or ""),
    ]
    yield Table(
        "runs", "The mean as counted on these rows, with the standard deviation between runs.", columns, detail="full"
    )
    yield Paragraph(
        "In this report, a figure with an interval is a mean over runs. Thresholds, counts and curves are those of"
        " the median run.",
        "note",
    )


SECTION = SectionSpec("runs", title, opener, blocks, measure=measure)
