"""The text and tables of what other thresholds would give."""

from collections.abc import Callable, Iterator
from typing import TypeVar

from reportgen._util.wording import listed, number, short
from reportgen.document import cells
from reportgen.document.blocks import (
    Block,
    Cell,
    Column,
    Detail,
    Explorer,
    Figure,
    Lines,
    Table,
)
from reportgen.metrics.kinds import AtCapacity
from reportgen.record.core import LabelOrigin
from reportgen.sections.errors.record import LISTED_CLASSES
from reportgen.sections.page import Page, has_labels
from reportgen.sections.record import ClassResult, ModelResult
from reportgen.sections.tables import (
    class_word,
    heading,
    listed_classes,
    missing_of,
    model_column,
    standard_if,
    threshold_of,
    which_classes,
)
from reportgen.sections.thresholds import explorer
from reportgen.sections.thresholds.cost_ratios import cost_ratios
from reportgen.sections.thresholds.record import OWN_POINT
from reportgen.sections.thresholds.ways import other_ways, plateau

Item = TypeVar("Item")
_SOURCES = {
    "given": "given",
    "validation": "validation rows",
    "cross_fitted": "these rows",
    "tuned": "these rows",
    "saved": "saved labels",
    "default": "default",
    "in_use": "in use",
    "argmax": "top class",
    "none": "none",
}


def title(_: Page) -> str:
    return "Which threshold?"


def opener(page: Page) -> str | None:
    classes = (result for model in page.featured for result in model.per_class.values())
    if not any(model.sweep for model in page.featured) and not any(result.best_f1 for result in classes):
        return None
    if page.record.task == "multiclass" and any(model.selective for model in page.featured):
        return None  # accuracy against coverage takes this page's place
    choice, model = page.choice, page.subject
    if page.record.task == "multiclass":
        return (
            "With one answer for each row, no threshold is in use. This is how each class would fare against the rest"
            " with a threshold of its own."
        )
    if choice and choice.sweep and (flat := plateau(page, choice.sweep)):
        title = page.title(choice.sweep.metric)
        return (
            f"Anything from {short(flat.low)} to {short(flat.high)} does about as well: {title} is at most {flat.loss}"
            " worse on these rows."
        )
    if page.finding("poor_threshold"):
        return f"{model.name} would do clearly better at another threshold."
    if model.as_given is None:
        if has_labels(model):
            return "No other threshold is clearly better in this test."
        return "No threshold was given, so this shows what each would give."
    if isinstance(page.metrics[page.deciding].compute, AtCapacity) and not page.options.optimize:
        return "Each threshold fills the capacity on these rows. In use, flag the highest scores until it is full."
    goal = page.options.goal
    if choice and choice.held_equal:
        metric, limits = page.deciding, choice.held_equal
    else:
        metric, limits = goal.metric, listed(limit.text for limit in goal.limits)
    aim = f"the best {page.title(metric)}"
    return f"Each free threshold gives {aim} within {limits}." if limits else f"Each free threshold gives {aim}."


def scored_focus(page: Page) -> ModelResult:
    return page.focus(lambda model: model.output != "labels") or page.subject


def is_standard(page: Page) -> bool:
    return page.record.task != "multiclass" and (page.subject.output != "labels" or page.choice is None)


def blocks(page: Page) -> Iterator[Block]:
    choice = page.choice
    if choice and choice.sweep and has_labels(page.subject):
        caption = f"{choice.model} at each threshold, as counted on these rows. The band is a {page.level} interval."
        yield Figure(
            ("choice",),
            caption,
            f"{page.title(choice.sweep.metric)}, precision and recall of {choice.model} against the threshold.",
        )
        yield other_ways(page, choice, choice.sweep)
    if page.record.task == "binary":
        yield from cost_ratios(page)
    detail = standard_if(not (choice and choice.sweep))
    if page.record.task != "multiclass":
        yield _in_use(page, standard_if(choice is None))
    yield from _of_models(page, detail) if page.record.task == "binary" else _of_classes(page)


def _with_usual_range(cell: Cell, decision: LabelOrigin | None) -> Cell:
    if decision is None or decision.usual_range is None:
        return cell
    low, high = decision.usual_range
    return cells.with_part(
        cells.with_part(cell, "usual low", low, number(low)), "usual high", high, f"to {number(high)}"
    )


def _promises(page: Page, lines: Lines[Item], decision_of: Callable[[Item], LabelOrigin | None]) -> Iterator[Column]:
    """Yield, for each limit, the rate that the rows which chose a threshold can promise."""
    for limit in page.options.goal.limits:
        decisions = map(decision_of, lines.items)
        promised = [cells.decimal(decision.promised.get(limit.metric) if decision else None) for decision in decisions]
        yield Column(f"{heading(page, limit.metric)}, {'at least' if limit.sign > 0 else 'at most'}", promised)


def _in_use(page: Page, detail: Detail) -> Table:
    lines, options, binary = Lines(page.featured), page.options, page.record.task == "binary"

    def best(model: ModelResult) -> Cell:
        best_f1, cell = model.best_f1, cells.decimal(model.best_f1.value)
        if best_f1.value is None:
            return cell
        return cells.with_part(cell, "threshold", best_f1.printed_threshold, f"at {short(best_f1.printed_threshold)}")

    def tuned_f1(model: ModelResult) -> Cell:
        return cells.estimate(model.cross_fitted_f1) if model.cross_fitted_f1 else Cell("n/a")

    columns = [
        model_column(page, lines),
        lines.column("Threshold", lambda model: _with_usual_range(threshold_of(page, model), model.decision)),
        lines.text("From", lambda model: _SOURCES[model.decision.source], minor=True),
    ]
    if binary:
        columns += _promises(page, lines, lambda model: model.decision)
    columns += [
        lines.column("F1", lambda model: cells.estimate(model.metrics["f1"]), "F1 in use"),
        lines.column("Best F1 to expect", tuned_f1, "Best F1, cross-fitted"),
    ]
    if binary:
        columns.append(lines.column("Best F1, optimistic", best, minor=True))
    if options.cost_fp is not None:
        columns.append(
            lines.column("Cost", lambda model: cells.estimate(model.metrics["expected_cost"], 1), "Cost per 1,000 rows")
        )
    caption = "Each model’s threshold, and what tuning it for F1 gives."
    if any(model.decision.usual_range for model in lines.items):
        caption += " A range holds nine in ten of the thresholds that resamples of the rows choose."
    if any(model.cross_fitted_f1 is None for model in lines.items):
        caption += " Tuning needs scores and two positives."
    return Table("thresholds", caption + missing_of(page, lines.items, ["f1"]), columns, style="stacked", detail=detail)


def _operating_points(page: Page, model: ModelResult) -> Table:
    points = Lines([point for point in model.operating_points if point.notes])
    columns = [points.text("Point", lambda point: ", ".join(point.notes))]
    rows = [explorer.cells_of(point) for point in points.items]
    columns += map(Column, explorer.columns(page), zip(*rows, strict=True))
    caption = (
        f"Operating points of {model.name}, in {page.per_thousand}. Those named for a goal were picked on the"
        " same rows, and so are optimistic."
    )
    if page.options.prevalence:
        unit = "rows in use"
    elif page.options.weight:
        unit = "weighted rows"
    else:
        unit = "rows"
    return Table(
        "operating_points",
        caption,
        columns,
        marked=[OWN_POINT in point.notes for point in points.items],
        about={"Model": model.name, "Unit of counts": f"per 1,000 {unit}"},
        detail="full",
    )


def _of_models(page: Page, detail: Detail) -> Iterator[Block]:
    alt = "Precision, recall, F1 and false alarm rate against the threshold, for each model."
    yield Figure(
        ("sweep",),
        "Each model at each threshold. A flat F1 means that the exact threshold matters little.",
        alt,
        detail=detail,
    )
    if data := explorer.explorer(page):
        yield Explorer(data)
    for model in page.in_question(lambda model: model.operating_points):
        yield _operating_points(page, model)
    if any(model.histogram for model in page.featured):
        caption = "The share of each true class at each score. Errors come from where the two overlap."
        yield Figure(
            ("distributions",), caption, "Histograms of the scores in each true class, for each model.", detail="full"
        )


def _of_classes(page: Page) -> Iterator[Block]:
    model, multilabel = scored_focus(page), page.record.task == "multilabel"
    drawn = listed_classes(model, 10)
    _, first = drawn[0]
    if first.sweep:
        alt = "Precision, recall, F1 and false alarm rate against the threshold, for each class."
        yield Figure(("sweep",), f"{which_classes(page, model, len(drawn))} at each threshold.", alt, detail="full")
    classes = listed_classes(model, LISTED_CLASSES)
    lines = Lines([result for _, result in classes])

    def threshold(result: ClassResult) -> Cell:
        decision = result.decision
        return _with_usual_range(
            cells.threshold(decision.printed_threshold) if decision else threshold_of(page, model), decision
        )

    optimistic: Detail = "full" if multilabel else "brief"
    columns = [Column(class_word(page).capitalize(), [Cell(label) for label, _ in classes], is_text=True)]
    if multilabel:
        columns.append(lines.column("Threshold", threshold))
    columns += [
        *_promises(page, lines, lambda result: result.decision),
        lines.column("F1", lambda result: cells.decimal(result.metrics["f1"].value), "F1 in use"),
        lines.column(
            "Best F1, optimistic",
            lambda result: cells.decimal(result.best_f1.value if result.best_f1 else None),
            "Best F1",
            optimistic,
        ),
        lines.column(
            "At threshold",
            lambda result: cells.threshold(result.best_f1.printed_threshold if result.best_f1 else None),
            detail=optimistic,
        ),
    ]
    caption = f"{which_classes(page, model, len(lines.items))}."
    if len(lines.items) < len(model.per_class) and multilabel:
        caption += " The record has every label’s threshold."
    yield Table("class_thresholds", caption, columns, about={"Model": model.name})
