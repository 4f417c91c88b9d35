"""The section's conclusion and its wording, and what its template needs."""

from functools import cached_property
from typing import Any

from reportgen._util.wording import listed
from reportgen.sections.automation.present import Helpers as Automation
from reportgen.sections.page import Page, Shown
from reportgen.sections.record import ModelResult
from reportgen.sections.thresholds import explorer
from reportgen.sections.thresholds.record import ThresholdsConclusion

_AIMS = {"f1": "the highest F1", "youden": "the highest Youden’s J", "cost": "the lowest cost"}


def title(_: Page) -> str:
    return "Thresholds"


def conclude(page: Page) -> ThresholdsConclusion | None:
    classes = (result for model in page.featured for result in model.per_class.values())
    if not any(model.sweep for model in page.featured) and not any(each.best_f1 for each in classes):
        return None
    sources, held_back = {model.decision.source for model in page.featured}, page.flagged("poor_threshold")
    if page.record.task == "multiclass":  # accuracy against coverage takes this page's place, where there is that
        return None if Automation(page).selective_models else ThresholdsConclusion("top class", [])
    if sources & {"validation", "cross_fitted"}:
        return ThresholdsConclusion("validation" if "validation" in sources else "cross_fitted", held_back)
    return ThresholdsConclusion("held back" if held_back else "none" if sources == {"none"} else "adequate", held_back)


def word(found: ThresholdsConclusion, page: Page) -> str:
    aim = _AIMS.get((page.options.goal or "").lower(), page.options.goal)
    return {
        "top class": "With one answer for each row, no threshold is in use. This is how each class would fare against"
        " the rest with a threshold of its own.",
        "validation": f"Each threshold was chosen for {aim} on the validation rows, and is judged here on the test"
        " rows.",
        "cross_fitted": f"Each threshold was chosen for {aim} on all the rows. The figures are cross-fitted: a row is"
        " judged by a threshold chosen without it.",
        "held back": f"{listed(found.held_back)} would do clearly better at another threshold.",
        "none": "No threshold was given, so this shows what each would give.",
        "adequate": "Nothing on these rows shows that another threshold would raise F1 by much.",
    }[found.state]


class Helpers(Shown):
    @property
    def scored_in_question(self) -> list[ModelResult]:
        return self.page.in_question(lambda model: model.output != "labels")

    @property
    def scored_focus(self) -> ModelResult:
        return self.page.focus(lambda model: model.output != "labels")

    @property
    def point_columns(self) -> list[str]:
        return explorer.columns(self.page)

    @cached_property
    def explorer(self) -> dict[str, Any] | None:
        return explorer.explorer(self.page)
