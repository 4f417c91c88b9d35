"""This section shows how accurate each model is on the rows that it is surest of."""

from collections.abc import Iterator
from functools import partial

from msgspec.structs import asdict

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
from reportgen.sections.automation.record import AutomationConclusion, Point, Selective, Target
from reportgen.sections.page import Page
from reportgen.sections.tables import name_of

_SHOWN_COVERAGES = (0.25, 0.5, 0.75, 1.0)


def title(_: Page) -> str:
    return "How much can be automated?"


def conclude(page: Page) -> AutomationConclusion | None:
    found = {model.name: own for model in page.models if (own := model.selective)}
    if (focus := page.focus(lambda model: model.selective)) is None:
        return None
    targets = {name: own.target for name, own in found.items() if own.target}
    if not targets:
        return AutomationConclusion(focus.name, _point_near(found[focus.name], 0.5), [])
    missed = [name for name, each in targets.items() if _outcome(each) == "clearly missed"]
    usable = {
        name: each
        for name, each in targets.items()
        if name not in missed and each.coverage and each.confidence is not None
    }
    if not usable:
        return AutomationConclusion(None, None, missed)
    best = max(usable, key=lambda name: (page.choice is not None and name == page.subject.name, usable[name].coverage))
    return AutomationConclusion(
        best, Point(**{key: asdict(usable[best])[key] for key in Point.__struct_fields__}), missed
    )


def word(found: AutomationConclusion, page: Page) -> str:
    goal, point = page.options.target_accuracy, found.point
    missed = f" {listed(found.missed, 4)} clearly {agree(len(found.missed), 'misses', 'miss')} it." * bool(found.missed)
    if point is None or found.model is None:
        promises = [own.target.best_promise or 0 for own in selective(page).values() if own.target]
        most = f" The most that can be promised is {percent(max(promises))}." if any(promises) else ""
        return f"No cut-off is shown to reach an accuracy of {percent(goal)}.{most}{missed}"
    if goal is None:
        whole = percent(page.by_name[found.model].metrics["accuracy"].value)
        if point.coverage == 1:
            return f"{found.model} is equally sure of most of its answers, and right on {whole} of all the rows."
        return (
            f"On the {percent(point.coverage, 0)} of rows where it is surest, {found.model} is right"
            f" {percent(point.accuracy)} of the time, against {whole} on all of them."
        )
    others = {
        each.name: each.selective.target.coverage
        for each in page.models
        if each.selective and each.selective.target and each.name not in found.missed
    }
    leader = max(others, key=others.__getitem__)
    more = f" {leader} automates more here: {percent(others[leader])}." * (others[leader] > point.coverage)
    held = "held" if (point.accuracy or 0) >= goal - 1e-12 else "was missed, by no more than chance explains"
    outcome = f"On the test rows the target {held} ({percent(point.accuracy)})."
    if next(own.target for own in selective(page).values() if own.target).source == "test":
        outcome = f"These rows chose the cut-off, with a margin for {page.level} confidence."
    return (
        f"For an accuracy of {percent(goal)}, {found.model} automates {percent(point.coverage)} of the rows, which"
        " leaves"
        f" {percent(1 - point.coverage)} to a person. {outcome}{more}{missed}"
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
