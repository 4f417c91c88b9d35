"""This section shows the figures in each fold of a cross-validation."""

from collections.abc import Iterator

from reportgen._util.wording import number
from reportgen.document import cells
from reportgen.document.blocks import (
    Block,
    Cell,
    Column,
    Lines,
    Table,
)
from reportgen.sections.page import Page
from reportgen.sections.tables import heading, mean_and_sd, model_column, pair_table, released_heading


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
        columns += [own.column("Wins", lambda each: Cell(f"{each.wins} of {each.folds}" if each else ""))] * several
    caption = (
        "The mean and standard deviation across folds, as counted on these rows"
        + ", and the folds that each model wins" * several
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
