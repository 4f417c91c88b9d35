"""The section's conclusion and its wording, and what its template needs."""

import math
from functools import cached_property

from reportgen._util.wording import agree, number, quoted, sample
from reportgen.sections.fairness.record import FOUR_FIFTHS, Disparity, FairnessConclusion, ProtectedLevel
from reportgen.sections.page import Page, Shown
from reportgen.sections.record import ModelResult


def title(_: Page) -> str:
    return "Fairness"


def conclude(page: Page) -> FairnessConclusion | None:
    own = page.record
    if not own.protected_levels:
        return None
    model = Helpers(page).judged_for_fairness[0].name
    found = [each for each in own.fairness if each.model == model and each.metric == "selection_rate"]
    judged = [each for each in found if each.difference.value is not None]
    small = [each.level for each in found if each not in judged]
    return FairnessConclusion(
        model, min(judged, key=_evenness, default=None), model in page.flagged("unequal_selection"), small
    )


def _evenness(each: Disparity) -> float:
    ratio = each.ratio.value
    return (0.0 if each.difference.value else 1.0) if ratio is None else min(ratio, 1 / ratio if ratio else math.inf)


def word(found: FairnessConclusion, page: Page) -> str:
    own = page.record
    small = (
        f" {sample(found.too_small, 4)} {agree(len(found.too_small), 'is', 'are')} too small to judge, or the reference"
        " is." * bool(found.too_small)
    )
    if (worst := found.worst) is None:
        return f"No selection rates of {found.model} can be compared.{small}"
    often = "at times" if worst.ratio.value is None else f"{number(worst.ratio.value, 2)} times as often"
    text = (
        f"The widest gap of {found.model} is where {worst.column} is {worst.level}: it answers {quoted(own.favourable)}"
        f" {often} {'but never' if worst.ratio.value is None else 'as'} where it is {worst.reference}."
    )
    ratios = [
        each.ratio
        for each in own.fairness
        if (each.model, each.metric) == (found.model, "selection_rate") and each.ratio.value is not None
    ]
    if found.clearly_outside:
        standing = "Some level is clearly beyond the four-fifths line."
    elif _evenness(worst) < FOUR_FIFTHS:
        standing = "That is beyond the four-fifths line, but not clearly so."
    elif all((each.low or 0) >= FOUR_FIFTHS and (each.high or math.inf) <= 1 / FOUR_FIFTHS for each in ratios):
        standing = "Every ratio that can be judged is clearly within the four-fifths line."
    else:
        standing = "That is within the four-fifths line, but some intervals cross it."
    return f"{text} {standing}{small}"


class Helpers(Shown):
    @property
    def judged_for_fairness(self) -> list[ModelResult]:
        labelled = any(model.decision.source != "none" for model in self.page.featured)
        return self.page.in_question(lambda model: model.decision.source != "none" or not labelled)

    @property
    def protected_columns(self) -> dict[str, list[ProtectedLevel]]:
        columns: dict[str, list[ProtectedLevel]] = {}
        for level in self.page.record.protected_levels:
            columns.setdefault(level.column, []).append(level)
        return columns

    @cached_property
    def disparities(self) -> dict[tuple[str, str, str, str], Disparity]:
        return {(each.column, each.level, each.model, each.metric): each for each in self.page.record.fairness}
