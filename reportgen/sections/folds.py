"""How much does a model vary across the folds?"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from reportgen._util.wording import number
from reportgen.decision.estimates import estimates
from reportgen.decision.rankings import corrected_test, fold_values, list_pairs, span_of
from reportgen.decision.review import Review
from reportgen.document import cells
from reportgen.document.blocks import (
    Block,
    Cell,
    Column,
    Lines,
    Table,
)
from reportgen.metrics.kinds import Metric
from reportgen.record.core import Metrics, Pair, Part
from reportgen.sections.keys import Measured
from reportgen.sections.page import Page
from reportgen.sections.section import SectionSpec
from reportgen.sections.tables import heading, mean_and_sd, model_column, pair_table, released_heading
from reportgen.stats.arrays import Array


class Fold(Part, frozen=True):
    fold: str
    rows: int
    models: dict[str, Metrics]


class FoldSpread(Part, frozen=True):
    model: str
    metric: str
    mean: float
    sd: float
    lowest: float
    highest: float
    wins: int  # folds in which it alone is best
    folds: int


def measure(review: Review) -> Measured:
    options, models = review.options, [model.name for model in review.ranked]
    folds = [
        Fold(
            level.name,
            level.rows,
            {model: estimates(found, options.confidence) for model, found in level.measures.items()},
        )
        for level in review.folds
    ]
    spreads: list[FoldSpread] = []
    pairs: list[Pair] = []
    for name in dict.fromkeys([review.deciding, "f1", "roc_auc"]) if folds else ():
        values = fold_values(review.folds, models, name)
        spreads += _spreads(models, review.metrics[name], values)
        if (test := corrected_test(values, review.facts)) is not None:
            span = span_of(name, review.facts, options)
            found = list_pairs(
                models, name, test, test.p_values(), "Nadeau–Bengio corrected t", span, options.confidence
            )
            pairs += [pair for pair in found if pair.p is not None]
    return Measured({"folds": folds, "fold_spreads": spreads, "fold_pairs": pairs})


def _spreads(models: list[str], metric: Metric, values: Array) -> list[FoldSpread]:
    merits = np.nan_to_num(values.round(12) * metric.direction, nan=-np.inf)
    best = merits == merits.max(0)
    wins = (best & (best.sum(0) == 1) & ~np.isnan(values)).sum(1)
    return [
        FoldSpread(
            model=model,
            metric=metric.name,
            mean=float(known.mean()),
            sd=float(known.std(ddof=1)),
            lowest=float(known.min()),
            highest=float(known.max()),
            wins=int(won),
            folds=len(known),
        )
        for model, row, won in zip(models, values, wins, strict=True)
        if len(known := row[~np.isnan(row)]) > 1
    ]


def title(_: Page) -> str:
    return "Does it hold in every fold?"


def opener(page: Page) -> str | None:
    if not page.record.fold_spreads:
        return None
    first = page.record.fold_spreads[0]
    wins = f", and wins {first.wins or 'none'} of them" if len(page.models) > 1 else ""
    return (
        f"Across {first.folds} folds, {first.model} has {page.title(first.metric)} from {number(first.lowest)} to"
        f" {number(first.highest)}{wins}. The rest of this report pools the folds."
    )


def blocks(page: Page) -> Iterator[Block]:
    record, models, several = page.record, Lines(page.featured), len(page.models) > 1
    spreads = {(each.model, each.metric): each for each in record.fold_spreads}
    metrics, columns = list(dict.fromkeys(metric for _, metric in spreads)), [model_column(page, models)]
    for metric in metrics:
        own = Lines([spreads.get((model.name, metric)) for model in page.featured])
        means = [mean_and_sd(each.mean, each.sd, page.places(metric)) if each else Cell("n/a") for each in own.items]
        columns.append(Column(heading(page, metric), means, released_heading(page, metric)))
        if several:
            columns.append(own.column("Wins", lambda each: Cell(f"{each.wins} of {each.folds}" if each else "")))
    caption = "The mean and standard deviation across folds, as counted on these rows" + (
        ", and the folds that each model wins" if several else ""
    )
    yield Table("fold_means", f"{caption}.", columns, style="dense")
    caption = (
        "Nadeau and Bengio’s corrected t-test on the folds’ differences, which allows for overlapping training sets."
        " p is Holm-adjusted."
    )
    yield from pair_table(page, "fold_pairs", record.fold_pairs, caption)
    folds, first = Lines(record.folds[:30]), metrics[0]
    columns = [folds.text("Fold", lambda each: each.fold), folds.column("Rows", lambda each: cells.count(each.rows))]
    columns += [
        Column(
            model.name,
            [cells.decimal(each.models[model.name][first].value, page.places(first)) for each in folds.items],
        )
        for model in page.leaders(5)
    ]
    caption = (
        f"{heading(page, first)} in {'each fold' if len(record.folds) <= 30 else 'the first 30 folds'}. It is n/a"
        " where a fold lacks a class or a model lacks the output."
    )
    yield Table("folds", caption, columns, detail="full")


SECTION = SectionSpec("folds", title, opener, blocks, measure=measure)
