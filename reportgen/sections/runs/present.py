"""This section shows how each model varies between training runs."""

from collections.abc import Iterator

from reportgen._util.wording import counted, number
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
from reportgen.sections.page import Page
from reportgen.sections.runs.record import Runs
from reportgen.sections.tables import heading, mean_and_sd, name_of, released_heading


def title(_: Page) -> str:
    return "How much does retraining matter?"


def opener(page: Page) -> str | None:
    measured = [runs for runs in runs_shown(page) if runs.spreads]
    if not measured:
        return None
    first = min(measured, key=lambda runs: len(runs.values) < 2)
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
    by_model = {each.model: each for each in page.record.runs}
    return [by_model[each.name] for each in page.featured if each.name in by_model]


def run_metrics(page: Page) -> list[str]:
    return list(dict.fromkeys(metric for each in runs_shown(page) for metric in each.spreads))[:3]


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
        lines.text("Model", lambda each: name_of(page, each.model)),
        lines.column("Runs", lambda each: cells.count(len(each.values))),
    ]
    columns += [*map(column, run_metrics(page)), lines.text("Median run", lambda each: each.median_run or "")]
    yield Table(
        "runs", "The mean as counted on these rows, with the standard deviation between runs.", columns, detail="full"
    )
    yield Paragraph(
        "In this report, a figure with an interval is a mean over runs. Thresholds, counts and curves are those of"
        " the median run.",
        "note",
    )
