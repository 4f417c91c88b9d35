"""The ranking of the models: the table that page one and the comparison share."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from reportgen._util.wording import capital, constant_answer, quoted, separating_digits
from reportgen.document import cells
from reportgen.document.blocks import Cell, Column, Detail, Drawn, Lines, Table, Text
from reportgen.metrics.kinds import AtCapacity
from reportgen.options.table import IN_MEMORY
from reportgen.sections.page import Page, as_given, has_labels
from reportgen.sections.tables import class_word, heading, missing_of, name_of, released_heading, shown_if, threshold_of

if TYPE_CHECKING:
    from reportgen.sections.record import ModelResult

_POSITIVE_CASE = {"binary": "a case to catch", "multiclass": "a class’s own row", "multilabel": "a row with the label"}
_NOT_OFFERED = {
    "no_gain": "not offered: no gain",
    "constraint_unmet": "not offered: misses the limit",
    "no_better_than_baseline": "not offered: no better than baseline",
    "no_better_than_chance": "not offered: no better than chance",
    "constant_model": "not offered: constant",
}


def ranking(page: Page, models: Sequence[ModelResult], caption: Text, detail: Detail) -> Table:
    """Return the table of the models, with the baseline as its last line."""
    lines, baseline = Lines(models), page.record.baseline.metrics

    def with_baseline(column: Column, metric: str | None = None) -> Column:
        """Add the baseline's cell to a column. Without a metric, that cell is empty."""
        cell = Cell()
        is_held_equal = metric == page.deciding and page.metrics[page.deciding].held_equal
        if metric in baseline and not is_held_equal:
            cell = cells.decimal(baseline[metric].value, page.places(metric))
        return replace(column, cells=[*column.cells, cell])

    def counted(metric: str) -> Column:
        title = heading(page, metric) if metric == "accuracy" else metric.capitalize()
        return with_baseline(
            lines.column(title, lambda model: cells.decimal(model.metrics[metric].value), detail=None), metric
        )

    names = lines.text("Model", lambda model: _name(page, model))
    columns = [replace(names, cells=[*names.cells, _baseline(page)])]
    for metric in page.headline:
        rank, value, drawn = _of_metric(page, lines, metric)
        columns += [with_baseline(rank), with_baseline(value, metric), with_baseline(drawn)]
    columns += [counted(name) for name in ("precision", "recall", "accuracy") if name not in page.headline]
    thresholds = lines.column(
        "Threshold", lambda model: threshold_of(page, model), detail=shown_if(page.record.task != "multiclass")
    )
    columns += map(with_baseline, [thresholds, *_as_they_are(page, lines)])
    marked = [page.choice is not None and model is page.subject and len(models) > 1 for model in models]
    name = "leaderboard" if len(models) == len(page.models) else "leaders"
    return Table(
        name,
        caption,
        columns,
        [*marked, False],
        style="leaderboard crowded" if len(page.headline) > 2 else "leaderboard",
        footers=1,
        detail=detail,
    )


def _name(page: Page, model: ModelResult) -> Cell:
    """Return a model's name with its roles. A reader sees the champion as "in use"."""
    record, is_choice = page.record, page.choice is not None and model is page.subject
    roles, shown = [], []
    if len(page.models) > 1:
        if is_choice:
            roles.append("choice")
        if model.name == record.champion:
            roles.append("champion")
        if model.name == record.candidate and not is_choice and (record.requirements or page.options.candidate):
            roles.append("candidate")
        if page.choice and not is_choice and model.name in record.recommendation.not_offered:
            roles.append(_why_not(page, model.name))
        shown = ["in use", *roles[roles.index("champion") + 1 :]] if "champion" in roles else roles
    return cells.noted(name_of(page, model.name), ", ".join(roles), ", ".join(shown))


def _why_not(page: Page, name: str) -> str:
    standing = page.standings.get(name)
    if standing and standing.failed_rules:
        first, *more = standing.failed_rules
        return f"fails {first} and {len(more)} more" if more else f"fails {first}"
    return _NOT_OFFERED.get(page.record.recommendation.not_offered.get(name, ""), "not offered: see its finding")


def _baseline(page: Page) -> Cell:
    record = page.record
    answer = f"always {constant_answer(record.baseline.answer, record.task == 'multilabel')}"
    if record.task == "binary":
        return Cell(
            "Flag all rows" if record.baseline.answer == [record.positive] else "Flag no rows",
            f"Baseline: {answer}",
            tone="prose",
        )
    return Cell(capital(answer.removeprefix("always " if record.task == "multilabel" else "")), f"Baseline: {answer}")


def _of_metric(page: Page, lines: Lines[ModelResult], metric: str) -> tuple[Column, Column, Column]:
    """Return a metric's three columns: the rank, the value and the drawn interval."""
    sign, title = page.metrics[metric].direction, released_heading(page, metric)
    values = [value for model in page.models if (value := model.metrics[metric].value) is not None]
    digits = separating_digits([sign * value for value in values], page.places(metric))
    shown = [model.metrics[metric] for model in lines.items]
    ends = [end for estimate in shown for end in (estimate.low, estimate.value, estimate.high) if end is not None]
    least, most = min(ends, default=0), max(ends, default=0)

    def rank(model: ModelResult) -> Cell:
        if (place := page.record.rankings[metric].ranks.get(model.name)) is None:
            return Cell()
        return cells.noted(cells.count(place), ("could be the best" if page.could_be_best(model, metric) else ""))

    def figure(model: ModelResult) -> Cell:
        return replace(
            cells.estimate(model.metrics[metric], digits),
            small="",
            tone="strong" if metric == page.deciding else "",
        )

    def drawn(model: ModelResult) -> Cell:
        estimate = model.metrics[metric]
        if estimate.value is None or estimate.low is None or estimate.high is None:
            return Cell("none" if estimate.value is not None else "")
        low, point, high = (
            (end - least) / (most - least or 1) for end in (estimate.low, estimate.value, estimate.high)
        )
        return Cell(cells.interval(estimate, digits), drawn=Drawn(page.role(model.name), low, high, point))

    detail = shown_if(values or metric in ("f1", "roc_auc"))
    intervals = lines.text(
        f"{page.level} interval",
        drawn,
        detail=shown_if(any(estimate.low is not None for estimate in shown)),
        minor=True,
    )
    name = "Cost" if metric == "expected_cost" else heading(page, metric)
    return (
        lines.column("Rank", rank, f"{title} rank", None),
        lines.column(name, figure, title, detail),
        replace(intervals, exported=False),
    )


def _as_they_are(page: Page, lines: Lines[ModelResult]) -> Iterator[Column]:
    """Yield, where thresholds were tuned, a column of what the models give without that."""
    before = [as_given(model) for model in lines.items if model.as_given and has_labels(as_given(model))]
    if not before:
        return
    metric = page.deciding if page.metrics[page.deciding].needs == "labels" else "f1"
    at_the_usual = all(model.decision.source == "default" for model in before)

    def cell(model: ModelResult) -> Cell:
        given = as_given(model)
        applies = given.decision.source == "default" if at_the_usual else has_labels(given)
        return cells.decimal(given.metrics[metric].value, page.places(metric)) if applies else Cell("–")

    name = "Cost" if metric == "expected_cost" else heading(page, metric)
    yield lines.column(f"{name} {'at 0.5' if at_the_usual else 'as given'}", cell)


def explained(page: Page, models: Sequence[ModelResult]) -> str:
    """Return the caption, which tells a new reader what the columns mean."""
    record, sources = page.record, {model.decision.source for model in models}
    what = _POSITIVE_CASE[record.task]
    text = (
        f"F1 weighs misses and false alarms together; AUC is the chance that {what} outscores another. Both are best"
        " at 1."
    )
    if record.task != "binary":
        if record.average == "macro":
            text += f" Macro: each {class_word(page)} counts the same."
        elif record.average == "weighted":
            text += f" Weighted: each {class_word(page)} counts by its size."
    if page.deciding == "expected_cost":
        text = f"Cost is per {page.per_thousand}, in your own units, with {_costs(page)}. {text}"
    for name in page.headline:
        if name in record.definitions:
            text = f"{_defined(page, name)} {text}"
    text += _thresholds(page, sources)
    if page.retrained:
        text += " Values are means over training runs, and the intervals cover retraining."
    if days := record.design.days:
        text += f" The {days:,} days or periods differ, so the intervals allow for that, and cover new ones like them."
    elif page.options.time:
        text += " The intervals cover new rows from periods like these, not a change over time."
    if len(models) < len(page.models):
        text += f" These are {len(models)} of {len(page.models)} models."
    return text + missing_of(page, models, page.headline)


def _defined(page: Page, name: str) -> str:
    """Return the sentence that defines one of the user's metrics."""
    definition = page.record.definitions[name]
    if definition.formula:
        what = f"{definition.formula}, with counts in {page.per_thousand}"
    else:
        what = f"given by {definition.function or 'its own function'}"
    return f"{name} is {what}; {'higher' if definition.direction > 0 else 'lower'} is better."


def _costs(page: Page) -> str:
    return f"{_cost(page.options.cost_fn)} for a miss and {_cost(page.options.cost_fp)} for a false alarm"


def _cost(cost: float | str | None) -> str:
    if cost == IN_MEMORY:
        return "the row’s own cost"
    return f"the row’s {quoted(cost)}" if isinstance(cost, str) else f"{cost:g}"


def _thresholds(page: Page, sources: Collection[str]) -> str:
    """Return the sentence that says where the tuned thresholds come from."""
    if "tuned" in sources and isinstance(page.metrics[page.deciding].compute, AtCapacity) and not page.options.optimize:
        return " Each threshold keeps within that capacity; rows that tie at the cut share the places left."
    held = f", for {page.choice.held_equal}" if page.choice and page.choice.held_equal else ""
    if "validation" in sources:
        return f" Free thresholds were chosen on the validation rows{held}."
    if "tuned" in sources or "cross_fitted" in sources:
        return f" Free thresholds were chosen on the test rows{held}, and the figures allow for that."
    return ""
