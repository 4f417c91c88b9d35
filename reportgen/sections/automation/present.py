"""This section shows how accurate each model is on the rows that it is surest of."""

from collections.abc import Iterator
from functools import partial

from reportgen._util.wording import agree, listed, percent, short
from reportgen.document import cells
from reportgen.document.blocks import (
    Block,
    Cell,
    Column,
    Figure,
    Lines,
    Table,
)
from reportgen.sections.automation.record import Point, Selective, Target
from reportgen.sections.page import Page
from reportgen.sections.tables import name_of

_SHOWN_COVERAGES = (0.25, 0.5, 0.75, 1.0)


def title(_: Page) -> str:
    return "How much can be automated?"


def opener(page: Page) -> str | None:
    focus = page.focus(lambda model: model.selective)
    if focus is None or focus.selective is None:
        return None
    targets = {
        model.name: model.selective.target for model in page.models if model.selective and model.selective.target
    }
    if targets:
        return _against_the_target(page, targets)
    point, whole = _point_near(focus.selective, 0.5), percent(focus.metrics["accuracy"].value)
    if point.coverage == 1:
        return f"{focus.name} is equally sure of most of its answers, and right on {whole} of all the rows."
    return (
        f"On the {percent(point.coverage, 0)} of rows where it is surest, {focus.name} is right"
        f" {percent(point.accuracy)} of the time, against {whole} on all of them."
    )


def _against_the_target(page: Page, targets: dict[str, Target]) -> str:
    goal = percent(page.options.target_accuracy)
    missed = [name for name, target in targets.items() if _outcome(target) == "clearly missed"]
    misses = f" {listed(missed, 4)} clearly {agree(len(missed), 'misses', 'miss')} it." if missed else ""
    usable = {
        name: target
        for name, target in targets.items()
        if name not in missed and target.coverage and target.confidence is not None
    }
    if not usable:
        best_promise = max(target.best_promise or 0 for target in targets.values())
        most = f" The most that can be promised is {percent(best_promise)}." if best_promise else ""
        return f"No cut-off is shown to reach an accuracy of {goal}.{most}{misses}"
    leader = max(usable, key=lambda name: usable[name].coverage)
    name = page.subject.name if page.choice and page.subject.name in usable else leader
    target, more = usable[name], ""
    if usable[leader].coverage > target.coverage:
        more = f" {leader} automates more here: {percent(usable[leader].coverage)}."
    held = "held" if target.held else "was missed, by no more than chance explains"
    outcome = f"On the test rows the target {held} ({percent(target.accuracy)})."
    if target.source == "test":
        outcome = f"These rows chose the cut-off, with a margin for {page.level} confidence."
    return (
        f"For an accuracy of {goal}, {name} automates {percent(target.coverage)} of the rows, which leaves"
        f" {percent(1 - target.coverage)} to a person. {outcome}{more}{misses}"
    )


def _point_near(found: Selective, coverage: float) -> Point:
    return next(point for point in found.points if point.coverage >= coverage - 1e-9)


def _outcome(target: Target) -> str:
    if target.confidence is None:
        return "out of reach"
    if target.accuracy is None:
        return "no row answered"
    if target.source == "test":
        return "shown"
    clearly = target.accuracy_interval is not None and target.accuracy_interval[1] < target.goal
    return "held" if target.held else "clearly missed" if clearly else "missed within chance"


def selective(page: Page) -> dict[str, Selective]:
    return {model.name: own for model in page.featured if (own := model.selective)}


def is_standard(page: Page) -> bool:
    return page.options.target_accuracy is not None


def blocks(page: Page) -> Iterator[Block]:
    found, goal = selective(page), page.options.target_accuracy
    caption = (
        f"A lower cut-off on confidence answers more rows, and less accurately. The band is a {page.level} interval."
    )
    yield Figure(
        ("automation",),
        caption + " Dots are the cut-offs." * (goal is not None),
        "Accuracy against the share of rows that each model answers.",
    )
    lacking = [each.name for each in page.featured if each.name not in found]
    note = f" Nothing says how sure {listed(lacking, 4, 'or')} is of an answer." * bool(lacking)
    names, targets = (
        Lines(list(found)).text("Model", partial(name_of, page)),
        Lines([each.target for each in found.values() if each.target]),
    )
    if not targets.items:
        caption = (
            "Accuracy on the surest rows, with the confidence that it takes. Rows of equal confidence stay together."
        )
        yield Table(
            "automation",
            caption + note,
            [names, *(_surest(Lines(list(found.values())), each) for each in _SHOWN_COVERAGES)],
            style="stacked",
        )
        return
    columns = [
        names,
        targets.column(
            "Cut-off", lambda each: Cell("none") if each.confidence is None else cells.threshold(each.confidence)
        ),
        targets.column("Automated", lambda each: cells.share_between(each.coverage, each.coverage_interval)),
        targets.column("To a person", lambda each: cells.share(1 - each.coverage), minor=True),
        targets.column("Accuracy", lambda each: cells.share_between(each.accuracy, each.accuracy_interval)),
        targets.text("Target", _outcome),
    ]
    how = {
        "validation": "chosen on the validation rows and judged here",
        "test": "chosen so that its accuracy is clearly at least that",
        "cross_fitted": "judged on rows that did not choose it, so that the cut-off itself gives other figures here",
    }[targets.items[0].source]
    yield Table("automation", f"The cut-off for an accuracy of {percent(goal)}, {how}.{note}", columns, style="stacked")


def _surest(lines: Lines[Selective], coverage: float) -> Column:
    def cell(found: Selective) -> Cell:
        point = _point_near(found, coverage)
        note = f"{percent(point.coverage, 0)} from {short(point.confidence)}" * (coverage < 1)
        return cells.noted(cells.share_between(point.accuracy, point.accuracy_interval), note)

    return lines.column("All rows" if coverage == 1 else f"Surest {percent(coverage, 0)}", cell)
