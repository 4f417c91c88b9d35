"""How much can be automated? This is accuracy against coverage as the confidence cut-off moves."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import Literal

import numpy as np

from reportgen._util.wording import agree, listed, percent, short
from reportgen.decision.estimates import finite
from reportgen.decision.review import Review
from reportgen.document import cells
from reportgen.document.blocks import (
    Block,
    Cell,
    Column,
    Figure,
    Lines,
    Table,
)
from reportgen.engine import summaries
from reportgen.execution.threads import in_parallel
from reportgen.record.core import Part
from reportgen.sections.keys import Measured
from reportgen.sections.page import Page
from reportgen.sections.section import SectionSpec
from reportgen.sections.tables import name_of
from reportgen.stats.intervals import critical, wilson
from reportgen.stats.tally import printable_thresholds


class Point(Part, frozen=True, kw_only=True):
    """The rows whose confidence is at least this are answered, and the rest go to a person."""

    confidence: float | None
    coverage: float
    accuracy: float | None
    coverage_interval: tuple[float, float] | None
    accuracy_interval: tuple[float, float] | None


class Target(Point, frozen=True, kw_only=True):
    """Without a confidence, no cut-off reached the goal where it was chosen."""

    goal: float
    source: Literal["validation", "cross_fitted", "test"]  # releases before 0.3 cross-fitted
    held: bool
    best_promise: float | None = None  # the highest accuracy that any cut-off can promise, where the goal is too high


class Selective(Part, frozen=True):
    points: list[Point]  # exact, thinned, from the highest cut-off down
    target: Target | None = None


def measure(review: Review) -> Measured:
    """Measure accuracy against coverage.

    Two classes have their thresholds instead, unless a target is given.
    """
    if review.facts.task != "multiclass" and review.options.target_accuracy is None:
        return Measured()
    names = [model.name for model in review.ranked if model.has_labels]
    curves = dict(zip(names, in_parallel(review.engine.selective, names, review.facts.rows), strict=True))
    return Measured(models={name: {"selective": _selective(review, curve)} for name, curve in curves.items() if curve})


def _selective(review: Review, curve: summaries.Selective) -> Selective:
    tally, confidence = curve.tally, review.options.confidence
    answered, z = tally.tp + tally.fp, critical(confidence, review.facts.df)
    steps = 50 if len(review.ranked) <= 10 else 20
    bins = np.unique(np.searchsorted(answered, np.arange(1, steps + 1) / steps * answered[-1] * (1 - 1e-12)))

    def bounds(share: float, size: float) -> tuple[float, float]:
        low, high = wilson(min(share, 1.0), size, z)
        return round(low, 5), round(high, 5)

    points = []
    for at, cut in zip(bins, printable_thresholds(tally, bins).tolist(), strict=True):
        coverage, accuracy = float(answered[at] / answered[-1]), float(tally.fp[at] / answered[at])
        points.append(
            Point(
                confidence=cut,
                coverage=coverage,
                accuracy=accuracy,
                coverage_interval=bounds(coverage, float(curve.sizes[-1])),
                accuracy_interval=bounds(accuracy, float(curve.sizes[at])),
            )
        )
    chosen, goal = curve.automated, review.options.target_accuracy
    if chosen is None or goal is None:
        return Selective(points)
    target = Target(
        confidence=chosen.cut,
        coverage=chosen.coverage.value,
        accuracy=finite(chosen.accuracy.value),
        coverage_interval=chosen.coverage.interval(confidence) if chosen.coverage.interval else None,
        accuracy_interval=chosen.accuracy.interval(confidence) if chosen.accuracy.interval else None,
        goal=goal,
        source="validation" if chosen.by_validation else "test",
        held=chosen.accuracy.value >= goal - 1e-12,
        best_promise=chosen.best_promise if chosen.cut is None else None,
    )
    return Selective(points, target)


_SHOWN_COVERAGES = (0.25, 0.5, 0.75, 1.0)
_HOW_CHOSEN = {
    "validation": "chosen on the validation rows and judged here",
    "test": "chosen so that its accuracy is clearly at least that",
    "cross_fitted": "judged on rows that did not choose it, so that the cut-off itself gives other figures here",
}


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


def _point_near(curve: Selective, coverage: float) -> Point:
    return next(point for point in curve.points if point.coverage >= coverage - 1e-9)


def _outcome(target: Target) -> str:
    if target.confidence is None:
        return "out of reach"
    if target.accuracy is None:
        return "no row answered"
    if target.source == "test":
        return "shown"
    if target.held:
        return "held"
    if target.accuracy_interval is not None and target.accuracy_interval[1] < target.goal:
        return "clearly missed"
    return "missed within chance"


def selective(page: Page) -> dict[str, Selective]:
    return {model.name: model.selective for model in page.featured if model.selective}


def is_standard(page: Page) -> bool:
    return page.options.target_accuracy is not None


def blocks(page: Page) -> Iterator[Block]:
    curves, goal = selective(page), page.options.target_accuracy
    caption = (
        f"A lower cut-off on confidence answers more rows, and less accurately. The band is a {page.level} interval."
    )
    if goal is not None:
        caption += " Dots are the cut-offs."
    yield Figure(("automation",), caption, "Accuracy against the share of rows that each model answers.")
    lacking = [model.name for model in page.featured if model.name not in curves]
    note = f" Nothing says how sure {listed(lacking, 4, 'or')} is of an answer." if lacking else ""
    names = Lines(list(curves)).text("Model", partial(name_of, page))
    targets = [curve.target for curve in curves.values() if curve.target]
    if targets:
        caption = f"The cut-off for an accuracy of {percent(goal)}, {_HOW_CHOSEN[targets[0].source]}."
        columns = _target_columns(Lines(targets))
    else:
        caption = (
            "Accuracy on the surest rows, with the confidence that it takes. Rows of equal confidence stay together."
        )
        columns = [_surest(Lines(list(curves.values())), coverage) for coverage in _SHOWN_COVERAGES]
    yield Table("automation", caption + note, [names, *columns], style="stacked")


def _target_columns(targets: Lines[Target]) -> list[Column]:
    def cut_off(target: Target) -> Cell:
        return Cell("none") if target.confidence is None else cells.threshold(target.confidence)

    return [
        targets.column("Cut-off", cut_off),
        targets.column("Automated", lambda target: cells.share_between(target.coverage, target.coverage_interval)),
        targets.column("To a person", lambda target: cells.share(1 - target.coverage), minor=True),
        targets.column("Accuracy", lambda target: cells.share_between(target.accuracy, target.accuracy_interval)),
        targets.text("Target", _outcome),
    ]


def _surest(lines: Lines[Selective], coverage: float) -> Column:
    def cell(curve: Selective) -> Cell:
        point = _point_near(curve, coverage)
        note = f"{percent(point.coverage, 0)} from {short(point.confidence)}" if coverage < 1 else ""
        return cells.noted(cells.share_between(point.accuracy, point.accuracy_interval), note)

    return lines.column("All rows" if coverage == 1 else f"Surest {percent(coverage, 0)}", cell)


SECTION = SectionSpec("automation", title, opener, blocks, is_standard=is_standard, measure=measure)
