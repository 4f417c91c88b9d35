"""How do the results move over time?"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from reportgen._util.wording import EMPTY_LEVEL, agree, counted, listed, number, quoted
from reportgen.decision.estimates import estimate, estimates
from reportgen.decision.review import BROKEN, FEWEST_ROWS, Candidate, Check, Observation, Review, worst_level
from reportgen.document import cells
from reportgen.document.blocks import (
    Block,
    Cell,
    Column,
    Figure,
    Lines,
    Table,
)
from reportgen.engine.summaries import Level
from reportgen.options.rules import Rule
from reportgen.record.core import Estimate, Metrics, Part
from reportgen.sections.keys import Measured
from reportgen.sections.page import Page
from reportgen.sections.section import SectionSpec
from reportgen.sections.tables import heading, standard_if, why_missing
from reportgen.stats.intervals import Measure
from reportgen.stats.trend import Trend, trend


class Period(Part, frozen=True):
    period: str
    rows: int
    positive_rate: Estimate | None
    models: dict[str, Metrics]


_METRICS = ("f1", "roc_auc", "precision", "recall", "balanced_accuracy", "accuracy")


def by_period(review: Review) -> list[Level]:
    """Return the measures of each period, without the rows that have no time."""
    names = [*_METRICS, review.deciding, *review.options.asked_metrics]
    names += [rule.metric for rule in review.rules if rule.scope == "worst_period"]
    if review.facts.task == "binary":
        names.append("selection_rate")
    by_column = review.engine.by_level("time", list(dict.fromkeys(names)))
    return [level for levels in by_column.values() for level in levels if level.name != EMPTY_LEVEL]


def measure(review: Review) -> Measured:
    confidence = review.options.confidence
    periods = [
        Period(
            level.name,
            level.rows,
            estimate(level.positive_rate, confidence) if level.positive_rate else None,
            {model.name: estimates(level.measures[model.name], confidence) for model in review.ranked},
        )
        for level in review.once(by_period)
    ]
    return Measured({"periods": periods})


MATERIAL_FALL = 0.01
# Each is measured within the true classes, so a change in their mix does not move it.
_WATCHED = ("roc_auc", "balanced_accuracy")


def decay(review: Review) -> Iterator[Observation]:
    periods = review.once(by_period)
    trends = {model.name: _trends(review, periods, model.name) for model in review.ranked}
    tests = sum(map(len, trends.values()))
    for name, by_metric in trends.items():
        for metric, line in by_metric.items():
            if line.falls(review.alpha, tests, MATERIAL_FALL):
                yield Observation(
                    name,
                    f"The {review.title(metric)} of {name} clearly falls over time, by about {number(-line.change)}"
                    f" between {periods[0].name} and {periods[-1].name}.",
                    "Judge it on the latest periods, and plan when to retrain.",
                    {"change": line.change, "p_adjusted": min(2 * line.p * tests, 1.0)},
                )
                break  # one finding for each model


def _trends(review: Review, periods: list[Level], model: str) -> dict[str, Trend]:
    """Return a model's trend in each watched metric that has one."""
    lines = {metric: _trend(review, periods, model, metric) for metric in _WATCHED}
    return {metric: line for metric, line in lines.items() if line}


def _trend(review: Review, periods: list[Level], model: str, metric: str) -> Trend | None:
    # A period that lacks a class averages over other classes, so it is left out.
    present, points = review.facts.support > 0, []
    for at, level in enumerate(periods):
        measured = level.measures[model][metric]
        if measured.interval and level.shares[present].all():
            points.append(
                (at, measured.value, measured.variance, level.rows / float(np.sum(1 / level.shares[present])))
            )
    return trend(*zip(*points, strict=True)) if points else None


def _worst_period(review: Review, candidate: Candidate, rule: Rule, _: Measure) -> tuple[float, str]:
    periods = review.once(by_period)
    judged = [(review.options.time or "", level) for level in periods if level.rows >= FEWEST_ROWS]
    value, note = worst_level(review, candidate, rule, judged)
    small = len(periods) - len(judged)
    return value, note + (f"; {counted(small, 'period')} too small to judge" if small else "")


CHECKS = (Check(decay, "warning", 111, BROKEN, of_choice=True),)
SCOPES = {"worst_period": _worst_period}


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
    if without_a_time:
        text += f" {counted(without_a_time, 'row')} without a time {agree(without_a_time, 'is', 'are')} left out here."
    return text


def blocks(page: Page) -> Iterator[Block]:
    periods, model, binary = page.record.periods, page.subject, page.record.task == "binary"
    if len(periods) > 1:
        caption = (
            f"Bands are {page.level} intervals. F1 also moves with the mix of classes, so a trend is judged on AUC"
            " and balanced accuracy."
        )
        yield Figure(("periods",), caption, "The ranked metrics of the leading models in each period.")
    lines = Lines(periods[-12:])
    metrics = ["f1", "roc_auc", "balanced_accuracy"]
    if binary:
        metrics.append("selection_rate")

    def column(metric: str) -> Column:
        cell = cells.estimated_share if metric == "selection_rate" else cells.estimate
        return Column(
            heading(page, metric),
            [cell(period.models[model.name][metric]) for period in lines.items],
            minor=metric == "selection_rate",
        )

    columns = [
        lines.text(page.options.time or "Period", lambda period: period.period),
        lines.column("Rows", lambda period: cells.count(period.rows)),
    ]
    if binary:
        rates = [period.positive_rate for period in lines.items]
        shares = [cells.estimated_share(rate) if rate else Cell() for rate in rates]
        columns.append(Column("Positive", shares, minor=True))
    missing = why_missing(
        page,
        ((quoted(period.period), name, period.models[model.name][name]) for period in lines.items for name in metrics),
    )
    caption = f"{model.name} in {'each period' if len(periods) <= 12 else 'the last 12 periods'}.{missing}"
    ruled = any("worst_period" in rule.rule for rule in page.record.requirements)
    detail = standard_if(ruled or page.finding("decay") or len(periods) == 1)
    yield Table(
        "periods", caption, [*columns, *map(column, metrics)], about={"Model": model.name}, style="dense", detail=detail
    )


SECTION = SectionSpec("periods", title, opener, blocks, measure=measure, checks=CHECKS, scopes=SCOPES)
