"""The section's conclusion and its wording, and what its template needs."""

from reportgen._util.wording import listed
from reportgen.sections.learning.record import LearningConclusion, LearningCurve
from reportgen.sections.page import Page, Shown

_OUTLOOKS = {"improving": "should help", "plateau": "is unlikely to help", "worsening": "hurts"}


def title(_: Page) -> str:
    return "Learning curves"


def conclude(page: Page) -> LearningConclusion | None:
    curves = Helpers(page).learning_curves
    return LearningConclusion(curves[0].axis, {curve.model: curve.verdict for curve in curves}) if curves else None


def word(found: LearningConclusion, _: Page) -> str:
    def models(verdict: str) -> list[str]:
        return [name for name, each in found.verdicts.items() if each == verdict]

    more = "Longer training" if found.axis == "epoch" else "More data"
    parts = [f"{outlook} {listed(models(verdict))}" for verdict, outlook in _OUTLOOKS.items() if models(verdict)]
    sentences = [f"{more} {'; it '.join(parts)}."] if parts else []
    if unclear := models("unclear"):
        sentences.append(f"The curves do not settle whether {more.lower()} would help {listed(unclear, 5, 'or')}.")
    return " ".join(sentences)


class Helpers(Shown):
    @property
    def learning_curves(self) -> list[LearningCurve]:
        return [
            curve
            for model in self.page.featured
            for curve in self.page.record.learning_curves
            if curve.model == model.name
        ]
