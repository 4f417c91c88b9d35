"""The text and tables of the figures in each level of the columns that the user named."""

from collections.abc import Iterator

from reportgen._util.wording import counted, listed, natural_key, quoted
from reportgen.document import cells
from reportgen.document.blocks import (
    Block,
    Cell,
    Column,
    Figure,
    Heading,
    Lines,
    Span,
    Table,
)
from reportgen.sections.page import Page, has_labels
from reportgen.sections.record import ModelResult
from reportgen.sections.slices.record import Slice
from reportgen.sections.tables import heading, model_column, released_heading, why_missing

_MOST_LEVELS, _WORST = 36, 5


def title(_: Page) -> str:
    return "Does it work for every slice?"


def opener(page: Page) -> str | None:
    if not page.record.slices:
        return None
    name, levels = page.subject.name, page.record.slices
    text = f"In no level is {name} clearly weaker than its mix of classes explains."
    if weak := [f"{level.column} is {level.level}" for level in _worst_first(page) if name in level.weak_models]:
        text = f"{name} does clearly worse where {listed(weak, 3, 'or')}."
    elif name in page.flagged("unequal_rates"):
        text = f"The error rates of {name} differ widely between levels."
    if ahead := sorted(f"{level.column} is {level.level}" for level in levels if level.clear_loss):
        text += f" Another model is clearly ahead of {_leader(page)} where {listed(ahead, 3, 'or')}."
    return text


def _worst_first(page: Page) -> list[Slice]:
    return sorted(page.record.slices, key=lambda level: (-round(level.harm or 0, 9), level.column, level.level))


def by_column(page: Page) -> dict[str, list[Slice]]:
    columns: dict[str, list[Slice]] = {}
    for level in page.record.slices:
        columns.setdefault(level.column, []).append(level)
    return columns


def blocks(page: Page) -> Iterator[Block]:
    yield from _all_levels(page)
    for column, levels in by_column(page).items():
        yield Heading(["By ", Span(column, "verbatim")], detail="full")
        if page.ranked_headline:
            caption = f"Values with {page.level} intervals. F1 also moves with a level’s mix of classes."
            yield Figure(("slices", column), caption, f"The ranked metrics in each level of {column}.", detail="full")
        yield from (_of_model(page, levels, model) for model in page.in_question())
        yield from _gaps(page, column)


def _level(level: Slice, model: ModelResult, text: str) -> Cell:
    return cells.noted(Cell(text), ("weak" if model.name in level.weak_models else ""))


def _shown_levels(page: Page, columns: dict[str, list[Slice]]) -> list[Slice]:
    """Return the weak levels that lose most, and then as many whole columns as fit, those with a finding first."""
    with_finding = [
        finding.column for finding in page.concerning if finding.column in columns and finding.section == "slices"
    ]
    worst = []
    if len(columns) > 1:
        worst = [level for level in _worst_first(page) if page.subject.name in level.weak_models][:_WORST]
    shown: list[Slice] = []
    for name in dict.fromkeys([*with_finding, *sorted(columns, key=natural_key)]):
        if not shown or len(shown) + len(columns[name]) <= _MOST_LEVELS:
            shown += columns[name]
    return [*worst, *(level for level in shown if level not in worst)]


def _all_levels(page: Page) -> Iterator[Block]:
    model, binary, columns = page.subject, page.record.task == "binary", by_column(page)
    shown = _shown_levels(page, columns)
    lines = Lines(shown)
    rates = (
        {"recall": "Caught", "fpr": "False alarm rate"}
        if binary
        else {"accuracy": heading(page, "accuracy"), "f1": heading(page, "f1")}
    )

    def rate(name: str, metric: str, title: str) -> Column:
        values = [level.models[name][metric] for level in shown]
        return Column(
            title,
            [
                cells.estimate(value) if metric in ("f1", "roc_auc") else cells.estimated_share(value, 0)
                for value in values
            ],
            minor=metric == "roc_auc",
        )

    table = [
        lines.text("Where", lambda level: _level(level, model, f"{level.column} is {level.level}")),
        lines.column("Rows", lambda level: cells.count(level.rows)),
    ]
    if binary:
        table.append(lines.column("Positives", lambda level: cells.share(level.positive_rate, 0)))
    if has_labels(model):
        table += [rate(model.name, metric, title) for metric, title in rates.items()]
    if model.output != "labels":
        table.append(rate(model.name, "roc_auc", heading(page, "roc_auc")))
    if page.today and page.today.name != model.name:
        metric, title = next(iter(rates.items()))
        title += " of the champion" if page.by_name[page.today.name].as_given else " now"
        table.append(Column(title, [cells.share(level.models[page.today.name][metric].value, 0) for level in shown]))
    caption = f"{model.name} in each level, with {page.level} intervals."
    if any(model.name in level.weak_models for level in shown):
        caption += " “Weak” marks errors beyond what a level’s mix of classes explains."
    if columns_left := sum(any(level not in shown for level in levels) for levels in columns.values()):
        caption += f" --section slices shows {counted(columns_left, 'more column')}."
    caption += _missing(page, shown, model, list(rates) if has_labels(model) else [])
    yield Table(
        "levels",
        caption,
        table,
        [model.name in level.weak_models for level in shown],
        {"Model": model.name},
        "dense",
        is_digest=True,
    )


def _missing(page: Page, levels: list[Slice], model: ModelResult, metrics: list[str]) -> str:
    return why_missing(
        page, ((quoted(level.level), name, level.models[model.name][name]) for level in levels for name in metrics)
    )


def _of_model(page: Page, levels: list[Slice], model: ModelResult) -> Table:
    lines, binary, column = Lines(levels), page.record.task == "binary", levels[0].column
    wanted = [*page.ranked_headline, *(["recall", "fpr", "selection_rate"] if binary else ["recall", "accuracy"])]
    metrics = [name for name in dict.fromkeys(wanted) if name in levels[0].models[model.name]]
    columns = [
        lines.text("Level", lambda level: _level(level, model, level.level)),
        lines.column("Rows", lambda level: cells.count(level.rows)),
    ]
    if binary:
        columns.append(lines.column("Positive", lambda level: cells.share(level.positive_rate)))
    for name in metrics:
        estimates = [cells.estimate(level.models[model.name][name], page.places(name)) for level in levels]
        columns.append(Column(heading(page, name), estimates, released_heading(page, name)))
    if len(page.models) > 1 and model.name == _leader(page):
        columns.append(lines.text("Ahead here", _ahead))
    caption = f"{model.name} by {column}.{_missing(page, levels, model, metrics)}"
    return Table(
        "slices",
        caption,
        columns,
        [model.name in level.weak_models for level in levels],
        {"Column": column, "Model": model.name},
        "stacked",
        detail="full",
    )


def _ahead(level: Slice) -> Cell:
    if not level.leader_loses_to:
        return Cell("–")
    return cells.noted(Cell(level.leader_loses_to), "clearly" if level.clear_loss else "within chance")


def _gaps(page: Page, column: str) -> Iterator[Block]:
    gaps = {(gap.model, gap.metric): gap for gap in page.record.slice_gaps if gap.column == column}
    lines = Lines([model for model in page.featured if any(name == model.name for name, _ in gaps)])

    def of_rate(metric: str) -> Column:
        def cell(model: ModelResult) -> Cell:
            gap = gaps.get((model.name, metric))
            if gap is None:
                return Cell("too few rows")
            return cells.noted(cells.bounded(gap.gap, gap), f"{gap.highest} over {gap.lowest}")

        return lines.column(heading(page, metric), cell, released_heading(page, metric))

    if gaps:
        caption = (
            "The gap between the highest and the lowest level, with an interval that allows for picking those two. A"
            " rate needs 10 rows behind it."
        )
        columns = [model_column(page, lines), *map(of_rate, dict.fromkeys(metric for _, metric in gaps))]
        yield Table("slice_gaps", caption, columns, about={"Column": column}, style="stacked", detail="full")


def _leader(page: Page) -> str:
    """Return the model that the others were compared with in each level."""
    return next(iter(page.record.slices[0].models))
