"""This section shows what other thresholds would give."""

from collections.abc import Iterator
from operator import itemgetter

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
from reportgen.record.core import Decision
from reportgen.sections.errors.record import LISTED_CLASSES
from reportgen.sections.page import Page, has_labels
from reportgen.sections.record import ClassResult, ModelResult
from reportgen.sections.tables import (
    class_word,
    listed_classes,
    missing_of,
    model_column,
    standard_if,
    threshold_of,
    which_classes,
)
from reportgen.sections.thresholds import explorer
from reportgen.sections.thresholds.record import ThresholdsConclusion
from reportgen.sections.thresholds.ways import other_ways, plateau

_SOURCES = {
    "given": "given",
    "validation": "validation rows",
    "cross_fitted": "these rows",
    "tuned": "these rows",
    "saved": "saved labels",
    "default": "default",
    "argmax": "top class",
    "none": "none",
}
_AIMS = {"f1": "the highest F1", "youden": "the highest Youden’s J", "cost": "the lowest cost"}


def title(_: Page) -> str:
    return "Which threshold?"


def conclude(page: Page) -> ThresholdsConclusion | None:
    classes = (result for model in page.featured for result in model.per_class.values())
    if not any(model.sweep for model in page.featured) and not any(each.best_f1 for each in classes):
        return None
    sources, held_back = {model.decision.source for model in page.featured}, page.flagged("poor_threshold")
    held_back = [name for name in held_back if not page.choice or name == page.subject.name]
    if page.record.task == "multiclass":  # accuracy against coverage takes this page's place, where there is that
        return None if any(model.selective for model in page.featured) else ThresholdsConclusion("top class", [])
    if sources & {"validation", "cross_fitted"}:
        return ThresholdsConclusion("validation" if "validation" in sources else "cross_fitted", held_back)
    return ThresholdsConclusion("held back" if held_back else "none" if sources == {"none"} else "adequate", held_back)


def word(found: ThresholdsConclusion, page: Page) -> str:
    goal = page.options.goal or ""
    aim = _AIMS.get(goal.lower(), f"the best {page.title(goal)}" if goal in page.metrics else goal)
    choice = page.choice
    if choice and choice.sweep and (flat := plateau(page, choice.sweep)):
        title = page.title(choice.sweep.metric)
        return (
            f"Anything from {short(flat[0])} to {short(flat[1])} does about as well: {title} is at most {flat[2]}"
            " worse on these rows."
        )
    if choice and choice.source == "tuned" and isinstance(page.metrics[choice.metric].compute, AtCapacity):
        return "Each threshold fills the capacity on these rows. In use, flag the highest scores until it is full."
    if choice and choice.source == "tuned":
        return (
            f"{'Each label’s' if choice.thresholds else 'The'} threshold was chosen on these rows, and judged on"
            " those that did not choose it."
        )
    if choice and choice.source == "cross_fitted":
        return f"The threshold was chosen for {aim} on these rows, and judged on those that did not choose it."
    return {
        "top class": "With one answer for each row, no threshold is in use. This is how each class would fare against"
        " the rest with a threshold of its own.",
        "validation": f"Each threshold was chosen for {aim} on the validation rows, and is judged here on the test"
        " rows.",
        "cross_fitted": f"Each threshold was chosen for {aim} on all the rows. The figures are cross-fitted: a row is"
        " judged by a threshold chosen without it.",
        "held back": f"{listed(found.held_back)} would do clearly better at another threshold.",
        "none": "No threshold was given, so this shows what each would give.",
        "adequate": "No other threshold is clearly better in this test.",
    }[found.state]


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
    detail = standard_if(not (choice and choice.sweep))
    if page.record.task != "multiclass":
        yield _in_use(page, standard_if(choice is None))
    yield from _of_models(page, detail) if page.record.task == "binary" else _of_classes(page)


def _with_usual_range(cell: Cell, decision: Decision | None) -> Cell:
    if decision is None or decision.usual_range is None:
        return cell
    low, high = decision.usual_range
    return cells.with_part(
        cells.with_part(cell, "usual low", low, number(low)), "usual high", high, f"to {number(high)}"
    )


def _goal(decision: Decision | None) -> Cell:
    if decision is None or decision.achieved is None:
        return Cell()
    return cells.noted(
        cells.decimal(decision.achieved.value),
        "unattainable" if not decision.attainable else "held" if decision.held else "not held",
    )


def _in_use(page: Page, detail: Detail) -> Table:
    lines, options, binary = (
        Lines([page.in_use[each.name] for each in page.featured]),
        page.options,
        page.record.task == "binary",
    )

    def best(model: ModelResult) -> Cell:
        found, cell = model.best_f1, cells.decimal(model.best_f1.value)
        return (
            cell
            if found.value is None
            else cells.with_part(cell, "threshold", found.printed_threshold, f"at {short(found.printed_threshold)}")
        )

    columns = [
        model_column(page, lines),
        lines.column("Threshold", lambda each: _with_usual_range(threshold_of(page, each), each.decision)),
        lines.text("From", lambda each: _SOURCES[each.decision.source], minor=True),
        *[lines.column("Goal", lambda each: _goal(each.decision))] * (binary and "=" in (options.goal or "")),
        lines.column("F1 in use", lambda each: cells.estimate(each.metrics["f1"])),
        lines.column(
            "Best F1, cross-fitted",
            lambda each: cells.estimate(each.cross_fitted_f1) if each.cross_fitted_f1 else Cell("n/a"),
        ),
        *[lines.column("Best F1, optimistic", best, minor=True)] * binary,
    ]
    if options.cost_fp is not None:
        columns.append(
            lines.column(
                "Cost in use", lambda each: cells.estimate(each.metrics["expected_cost"], 1), "Cost per 1,000 rows"
            )
        )
    caption = (
        "The thresholds that the rules and scripts go by, and what tuning them would give. Cross-fitted figures are"
        " judged on rows that did not choose the threshold."
    )
    caption += " A range holds nine in ten of the thresholds chosen on random halves of the rows." * bool(options.goal)
    caption += " Tuning needs scores and two positives." * any(each.cross_fitted_f1 is None for each in lines.items)
    return Table("thresholds", caption + missing_of(page, lines.items, ["f1"]), columns, style="stacked", detail=detail)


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
    for model in page.in_question(lambda each: each.operating_points):
        points = Lines([each for each in model.operating_points if each.notes])
        columns = [points.text("Point", lambda each: ", ".join(each.notes))]
        columns += map(Column, explorer.columns(page), zip(*map(explorer.cells_of, points.items), strict=True))
        caption = (
            f"Operating points of {model.name}, in {page.per_thousand}. Those named for a goal were picked on the"
            " same rows, and so are optimistic."
        )
        about = {
            "Model": model.name,
            "Unit of counts": (
                "per 1,000"
                f" {'rows in use' if page.options.prevalence else 'weighted rows' if page.options.weight else 'rows'}"
            ),
        }
        yield Table(
            "operating_points",
            caption,
            columns,
            ["in use" in each.notes for each in points.items],
            about,
            detail="full",
        )
    if any(model.histogram for model in page.featured):
        caption = "The share of each true class at each score. Errors come from where the two overlap."
        yield Figure(
            ("distributions",), caption, "Histograms of the scores in each true class, for each model.", detail="full"
        )


def _of_classes(page: Page) -> Iterator[Block]:
    model, multilabel, goal = scored_focus(page), page.record.task == "multilabel", page.options.goal or ""
    if (drawn := listed_classes(model, 10))[0][1].sweep:
        alt = "Precision, recall, F1 and false alarm rate against the threshold, for each class."
        yield Figure(("sweep",), f"{which_classes(page, model, len(drawn))} at each threshold.", alt, detail="full")
    lines = Lines(listed_classes(model, LISTED_CLASSES))

    def threshold(result: ClassResult) -> Cell:
        decision = result.decision
        return _with_usual_range(
            cells.threshold(decision.printed_threshold) if decision else threshold_of(page, model), decision
        )

    optimistic: Detail = "full" if multilabel else "brief"
    columns = [
        lines.text(class_word(page).capitalize(), itemgetter(0)),
        *[lines.column("Threshold", lambda each: threshold(each[1]))] * multilabel,
        *[lines.column(goal, lambda each: _goal(each[1].decision))] * ("=" in goal),
        lines.column("F1", lambda each: cells.decimal(each[1].metrics["f1"].value), "F1 in use"),
        lines.column(
            "Best F1, optimistic",
            lambda each: cells.decimal(each[1].best_f1.value if each[1].best_f1 else None),
            "Best F1",
            optimistic,
        ),
        lines.column(
            "At threshold",
            lambda each: cells.threshold(each[1].best_f1.printed_threshold if each[1].best_f1 else None),
            detail=optimistic,
        ),
    ]
    caption = f"{which_classes(page, model, len(lines.items))}, as counted on these rows."
    caption += " The record has every label’s threshold." * (len(lines.items) < len(model.per_class) and multilabel)
    yield Table("class_thresholds", caption, columns, about={"Model": model.name})
