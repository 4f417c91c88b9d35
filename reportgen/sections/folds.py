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
    if not review.folds:
        return Measured({"folds": [], "fold_spreads": [], "fold_pairs": []})
    options, models = review.options, [model.name for model in review.ranked]
    folds = [
        Fold(
            level.name,
            level.rows,
            {model: estimates(measures, options.confidence) for model, measures in level.measures.items()},
        )
        for level in review.folds
    ]
    spreads: list[FoldSpread] = []
    pairs: list[Pair] = []
    for name in dict.fromkeys([review.deciding, "f1", "roc_auc"]):
        values = fold_values(review.folds, models, name)
        spreads += _spreads(models, review.metrics[name], values)
        if (test := corrected_test(values, review.facts)) is not None:
            span = span_of(name, review.facts, options)
            tested = list_pairs(
                models, name, test, test.p_values(), "Nadeau–Bengio corrected t", span, options.confidence
            )
            pairs += [pair for pair in tested if pair.p is not None]
    return Measured({"folds": folds, "fold_spreads": spreads, "fold_pairs": pairs})


def _spreads(models: list[str], metric: Metric, values: Array) -> list[FoldSpread]:
    """Return the spread of each model with values in two folds or more. `values` has a row for each model."""
    merits = np.nan_to_num(values.round(12) * metric.direction, nan=-np.inf)
    best = merits == merits.max(0)
    wins = (best & (best.sum(0) == 1) & ~np.isnan(values)).sum(1)
    spreads = []
    for model, row, won in zip(models, values, wins, strict=True):
        known = row[~np.isnan(row)]
        if len(known) > 1:
            spreads.append(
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
            )
    return spreads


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
    metrics = list(dict.fromkeys(spread.metric for spread in page.record.fold_spreads))
    yield _means_table(page, metrics)
    caption = (
        "Nadeau and Bengio’s corrected t-test on the folds’ differences, which allows for overlapping training sets."
        " p is Holm-adjusted."
    )
    yield from pair_table(page, "fold_pairs", page.record.fold_pairs, caption)
    yield _folds_table(page, metrics[0])


def _means_table(page: Page, metrics: list[str]) -> Table:
    several = len(page.models) > 1
    by_key = {(spread.model, spread.metric): spread for spread in page.record.fold_spreads}
    columns = [model_column(page, Lines(page.featured))]
    for metric in metrics:
        spreads = [by_key.get((model.name, metric)) for model in page.featured]
        places = page.places(metric)
        means = [mean_and_sd(spread.mean, spread.sd, places) if spread else Cell("n/a") for spread in spreads]
        columns.append(Column(heading(page, metric), means, released_heading(page, metric)))
        if several:
            wins = [Cell(f"{spread.wins} of {spread.folds}") if spread else Cell() for spread in spreads]
            columns.append(Column("Wins", wins))
    caption = "The mean and standard deviation across folds, as counted on these rows"
    if several:
        caption += ", and the folds that each model wins"
    return Table("fold_means", f"{caption}.", columns, style="dense")


def _folds_table(page: Page, metric: str) -> Table:
    folds = Lines(page.record.folds[:30])
    columns = [folds.text("Fold", lambda fold: fold.fold), folds.column("Rows", lambda fold: cells.count(fold.rows))]
    columns += [
        Column(
            model.name,
            [cells.decimal(fold.models[model.name][metric].value, page.places(metric)) for fold in folds.items],
        )
        for model in page.leaders(5)
    ]
    which = "each fold" if len(page.record.folds) <= 30 else "the first 30 folds"
    caption = f"{heading(page, metric)} in {which}. It is n/a where a fold lacks a class or a model lacks the output."
    return Table("folds", caption, columns, detail="full")


SECTION = SectionSpec("folds", title, opener, blocks, measure=measure)
