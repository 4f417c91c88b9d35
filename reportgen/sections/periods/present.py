"""This section shows the figures in each period."""

from collections.abc import Iterator

from reportgen._util.wording import agree, counted, listed, quoted
from reportgen.document import cells
from reportgen.document.blocks import (
    Block,
    Cell,
    Column,
    Figure,
    Lines,
    Table,
)
from reportgen.sections.page import Page
from reportgen.sections.tables import heading, standard_if, why_missing


def title(_: Page) -> str:
    return "Does it hold over time?"


def opener(page: Page) -> str | None:
    periods = page.record.periods
    if not periods:
        return None
    without_a_time = page.record.rows - sum(period.rows for period in periods)
    text = f"No model shows a clear downward trend over these {len(periods)} periods."
    if len(periods) == 1:
        text = "All the rows are from one period, so they show no trend."
    elif who := page.flagged("decay"):
        text = (
            f"{listed(who, 4)} clearly {agree(len(who), 'gets', 'get')} worse over these {len(periods)} periods,"
            " whatever the mix of classes."
        )
    undated = f" {counted(without_a_time, 'row')} without a time {agree(without_a_time, 'is', 'are')} left out here."
    return text + undated * bool(without_a_time)


def blocks(page: Page) -> Iterator[Block]:
    periods, model, binary = page.record.periods, page.subject, page.record.task == "binary"
    if len(periods) > 1:
        caption = (
            f"Bands are {page.level} intervals. F1 also moves with the mix of classes, so a trend is judged on AUC"
            " and balanced accuracy."
        )
        yield Figure(("periods",), caption, "The ranked metrics of the leading models in each period.")
    lines, metrics = Lines(periods[-12:]), ["f1", "roc_auc", "balanced_accuracy"] + ["selection_rate"] * binary

    def column(metric: str) -> Column:
        cell = cells.estimated_share if metric == "selection_rate" else cells.estimate
        return Column(
            heading(page, metric),
            [cell(each.models[model.name][metric]) for each in lines.items],
            minor=metric == "selection_rate",
        )

    columns = [
        lines.text(page.options.time or "Period", lambda each: each.period),
        lines.column("Rows", lambda each: cells.count(each.rows)),
    ]
    columns += [
        lines.column(
            "Positive",
            lambda each: cells.estimated_share(each.positive_rate) if each.positive_rate else Cell(),
            minor=True,
        )
    ] * binary
    missing = why_missing(
        page, ((quoted(each.period), name, each.models[model.name][name]) for each in lines.items for name in metrics)
    )
    caption = f"{model.name} in {'each period' if len(periods) <= 12 else 'the last 12 periods'}.{missing}"
    ruled = any("worst_period" in each.rule for each in page.record.requirements)
    detail = standard_if(ruled or page.finding("decay") or len(periods) == 1)
    yield Table(
        "periods", caption, [*columns, *map(column, metrics)], about={"Model": model.name}, style="dense", detail=detail
    )
