"""The text and tables that compare the rates of protected groups."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from reportgen._util.wording import agree, number, quoted, sample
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
from reportgen.sections.fairness.record import FOUR_FIFTHS, Disparity, ProtectedLevel
from reportgen.sections.page import Page, has_labels
from reportgen.sections.record import ModelResult
from reportgen.sections.tables import standard_if

RATES = {"selection_rate": "Selection rate", "recall": "Recall", "fpr": "False alarm rate"}
_MOST_COLUMNS = 3


def title(_: Page) -> str:
    return "Does it treat groups alike?"


def _evenness(gap: Disparity) -> float:
    """Return the lower rate over the higher, which is 1 where they are equal."""
    ratio = gap.ratio.value
    if ratio is None:  # the reference's rate is 0
        return 0.0 if gap.difference.value else 1.0
    return min(ratio, 1 / ratio if ratio else math.inf)


def opener(page: Page) -> str | None:
    if not page.record.protected_levels:
        return None
    model = judged(page)[0].name
    gaps = [gap for gap in page.record.fairness if gap.model == model and gap.metric == "selection_rate"]
    too_small = [gap.level for gap in gaps if gap.difference.value is None]
    worst = min((gap for gap in gaps if gap.difference.value is not None), key=_evenness, default=None)
    small = ""
    if too_small:
        small = f" {sample(too_small, 4)} {agree(len(too_small), 'is', 'are')} too small to judge, or the reference is."
    if worst is None:
        return f"No selection rates of {model} can be compared.{small}"
    answer = quoted(page.record.favourable)
    if worst.ratio.value is None:
        how = f"it answers {answer} there, but never where it is {worst.reference}"
    elif worst.ratio.value == 0:
        how = f"it never answers {answer} there, unlike where it is {worst.reference}"
    else:
        how = f"it answers {answer} {number(worst.ratio.value, 2)} times as often as where it is {worst.reference}"
    text = f"The widest gap of {model} is where {worst.column} is {worst.level}: {how}."
    ratios = [gap.ratio for gap in gaps if gap.ratio.value is not None]
    if model in page.flagged("unequal_selection"):
        standing = "Some level is clearly beyond the four-fifths line."
    elif _evenness(worst) < FOUR_FIFTHS:
        standing = "That is beyond the four-fifths line, but not clearly so."
    elif all((ratio.low or 0) >= FOUR_FIFTHS and (ratio.high or math.inf) <= 1 / FOUR_FIFTHS for ratio in ratios):
        standing = "Every ratio that can be judged is clearly within the four-fifths line."
    else:
        standing = "That is within the four-fifths line, but some intervals cross it."
    return f"{text} {standing}{small}"


def judged(page: Page) -> list[ModelResult]:
    return page.in_question(has_labels) or page.in_question()


def by_column(page: Page) -> dict[str, list[ProtectedLevel]]:
    columns: dict[str, list[ProtectedLevel]] = {}
    for level in page.record.protected_levels:
        columns.setdefault(level.column, []).append(level)
    return columns


def _widest_gaps(page: Page, model: ModelResult) -> list[str]:
    evenness = dict.fromkeys(by_column(page), 1.0)
    for gap in page.record.fairness:
        if gap.model == model.name and gap.metric == "selection_rate" and gap.difference.value is not None:
            evenness[gap.column] = min(evenness[gap.column], _evenness(gap))
    return sorted(evenness, key=lambda column: (evenness[column], column))[:_MOST_COLUMNS]


def blocks(page: Page) -> Iterator[Block]:
    record, model = page.record, judged(page)[0]
    wanted = (
        ", the outcome that people want"
        if page.options.favourable
        else "; if people want the other outcome, name it with --favourable"
    )
    yield Paragraph(
        f"The selection rate is the share answered {quoted(record.favourable)}{wanted}. Where the true rates differ,"
        " equal selection, equal errors and calibration cannot all hold, so someone must choose. Four fifths is a"
        " screening rule, and shows no compliance with any law.",
        "note",
    )
    widest, models = _widest_gaps(page, model), judged(page)
    gaps: dict[tuple[str, ...], Disparity] = {
        (gap.column, gap.level, gap.metric): gap for gap in record.fairness if gap.model == model.name
    }
    if more := len(by_column(page)) - len(widest):
        yield Paragraph(
            f"These are the {len(widest)} columns or pairs of columns with the widest gaps. --detail full shows"
            f" {more:,} more.",
            "note",
            is_digest=True,
        )
    for column, levels in by_column(page).items():
        if has_labels(model) and len(levels) > 1:
            caption = (
                f"Recall and false alarms for {quoted(record.positive or record.favourable)} by {column}, with"
                f" {page.level} intervals."
            )
            yield Figure(
                ("fairness", column),
                caption,
                f"Recall and false alarm rate in each level of {column}.",
                detail=standard_if(len(models) > 1 and column in widest),
            )
        yield replace(_rates(page, model, levels, gaps), detail=standard_if(column in widest))
    if with_probabilities := [model for model in models if model.output == "probabilities"]:
        yield _calibration(page, with_probabilities)


def _calibration(page: Page, models: list[ModelResult]) -> Table:
    record, lines = page.record, Lines(page.record.protected_levels)

    def excess(model: ModelResult, level: ProtectedLevel) -> Cell:
        if level.rows < 20:
            return Cell("too small to judge")
        return cells.estimate(level.models[model.name]["excess"], 3, True)

    columns = [
        lines.text("Level", lambda level: f"{level.column}: {level.level}"),
        lines.column("Observed", lambda level: cells.estimated_share(level.observed)),
        *(lines.column(model.name, partial(excess, model)) for model in models),
    ]
    caption = (
        f"The observed rate of {quoted(record.positive or record.favourable)}, less each model’s mean"
        " probability. Above 0, the model understates it."
    )
    return Table("fairness_calibration", caption, columns, detail="full")


def _of_the_rival(page: Page, rival: ModelResult, lines: Lines[ProtectedLevel]) -> list[Column]:
    """Return the rival's selection rate and its ratio, to stand beside the choice's."""
    ratios = {
        (gap.column, gap.level): gap.ratio
        for gap in page.record.fairness
        if (gap.model, gap.metric) == (rival.name, "selection_rate") and gap.ratio.value is not None
    }

    def ratio(level: ProtectedLevel) -> Cell:
        key = level.column, level.level
        return cells.estimate(ratios[key], 2) if key in ratios else Cell("–")

    rate = lines.column(
        f"With {rival.name}",
        lambda level: cells.share(level.models[rival.name]["selection_rate"].value),
        "Rival's rate",
    )
    return [rate, lines.column("Ratio", ratio, "Rival's ratio")]


def _rates(
    page: Page, model: ModelResult, levels: list[ProtectedLevel], gaps: dict[tuple[str, ...], Disparity]
) -> Table:
    lines, column = Lines(levels), levels[0].column

    def of_rate(metric: str, title: str) -> list[Column]:
        def gap(level: ProtectedLevel, is_ratio: bool) -> Cell:
            disparity = gaps.get((column, level.level, metric))
            if disparity is None:
                return Cell("reference", tone="aside")
            if disparity.difference.value is None:
                return Cell(disparity.difference.reason or "", tone="aside")
            if not is_ratio:
                return cells.estimate(disparity.difference, 2, True)
            if disparity.ratio.value is None:
                return Cell("reference has 0", tone="aside")
            return cells.estimate(disparity.ratio, 2)

        return [
            lines.column(title, lambda level: cells.share(level.models[model.name][metric].value)),
            lines.column("Ratio", partial(gap, is_ratio=True), f"{title} ratio"),
            lines.column("Difference", partial(gap, is_ratio=False), f"{title} difference", "full", minor=True),
        ]

    columns = [
        lines.text("Level", lambda level: cells.with_part(Cell(level.level), "rows", level.rows, f"{level.rows:,}"))
    ]
    if has_labels(model):
        for metric, title in RATES.items():
            columns += of_rate(metric, title)
        for rival in judged(page)[1:]:
            if has_labels(rival):
                columns[3:3] = _of_the_rival(page, rival, lines)  # after the selection rate and its ratio
    caption = (
        f"{model.name} by {column}, with each level’s size and its ratio to the reference. A rate needs 20 rows"
        " behind it in both."
    )
    return Table("fairness", caption, columns, about={"Column": column, "Model": model.name}, style="stacked dense")
