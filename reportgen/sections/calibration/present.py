"""The section's conclusion and its wording, and what its template needs."""

from reportgen._util.wording import listed
from reportgen.sections.calibration.record import CalibrationConclusion
from reportgen.sections.page import Page, Shown
from reportgen.sections.record import ModelResult


def title(_: Page) -> str:
    return "Calibration"


def conclude(page: Page) -> CalibrationConclusion | None:
    if not any(model.output == "probabilities" or model.calibration for model in page.featured):
        return None
    return CalibrationConclusion(page.flagged("miscalibrated"))


def word(found: CalibrationConclusion, _: Page) -> str:
    if found.miscalibrated:
        return (
            f"The probabilities of {listed(found.miscalibrated)} stray from the observed rates by enough to matter, and"
            " by more than chance."
        )
    return "No model is flagged as miscalibrated, which takes a gap from the observed rates that is large and clear."


class Helpers(Shown):
    @property
    def calibrated_focus(self) -> ModelResult:
        return self.page.focus(lambda model: model.output == "probabilities")
