"""The section's conclusion and its wording, and what its template needs."""

from msgspec.structs import asdict

from reportgen._util.wording import agree, listed, percent
from reportgen.sections.automation.record import AutomationConclusion, Point, Selective, Target
from reportgen.sections.page import Page, Shown
from reportgen.sections.record import ModelResult

SHOWN_COVERAGES = (0.25, 0.5, 0.75, 1.0)


def title(_: Page) -> str:
    return "How much can be automated"


def conclude(page: Page) -> AutomationConclusion | None:
    found = {model.name: own for model in page.models if (own := model.selective)}
    if not Helpers(page).selective_models:
        return None
    targets = {name: own.target for name, own in found.items() if own.target}
    if not targets:
        name = page.focus(lambda model: model.name in found).name
        return AutomationConclusion(name, Helpers.point_near(found[name], 0.5), [])
    missed = [name for name, each in targets.items() if Helpers.outcome(each) == "clearly missed"]
    usable = {
        name: each
        for name, each in targets.items()
        if name not in missed and each.coverage and each.confidence is not None
    }
    if not usable:
        return AutomationConclusion(None, None, missed)
    best = max(usable, key=lambda name: usable[name].coverage)
    return AutomationConclusion(
        best, Point(**{key: asdict(usable[best])[key] for key in Point.__struct_fields__}), missed
    )


def word(found: AutomationConclusion, page: Page) -> str:
    goal, point = page.options.target_accuracy, found.point
    missed = f" {listed(found.missed, 4)} clearly {agree(len(found.missed), 'misses', 'miss')} it." * bool(found.missed)
    if point is None or found.model is None:
        return f"No model can answer any rows at an accuracy of {percent(goal)}.{missed}"
    own = [each for model in page.models if (each := model.selective)]
    if goal is None:
        whole = percent(page.by_name[found.model].metrics["accuracy"].value)
        if point.coverage == 1:
            return f"{found.model} is equally sure of most of its answers, and right on {whole} of all the rows."
        return (
            f"On the {percent(point.coverage, 0)} of rows where it is surest, {found.model} is right"
            f" {percent(point.accuracy)} of the time, against {whole} on all of them."
        )
    level = sum(bool(each.target and each.target.coverage == point.coverage) for each in own) > 1
    rank = "automates" if len(own) == 1 else "automates as much as any" if level else "automates most"
    held = "held" if (point.accuracy or 0) >= goal - 1e-12 else "was missed, by no more than chance explains"
    return (
        f"For an accuracy of {percent(goal)}, {found.model} {rank} on these rows: {percent(point.coverage)}, which"
        " leaves"
        f" {percent(1 - point.coverage)} to a person. The target {held} ({percent(point.accuracy)}).{missed}"
    )


class Helpers(Shown):
    shown_coverages = SHOWN_COVERAGES

    @property
    def selective_models(self) -> list[ModelResult]:
        return [model for model in self.page.featured if model.selective]

    @staticmethod
    def point_near(found: Selective, coverage: float) -> Point:
        return next(point for point in found.points if point.coverage >= coverage - 1e-9)

    @staticmethod
    def outcome(target: Target) -> str:
        if target.confidence is None:
            return "out of reach"
        if target.accuracy is None:
            return "no row answered"
        clearly = target.accuracy_interval is not None and target.accuracy_interval[1] < target.goal
        return "held" if target.held else "clearly missed" if clearly else "missed within chance"
