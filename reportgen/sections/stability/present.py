"""The section's conclusion and its wording, and what its template needs."""

from reportgen._util.wording import listed, number
from reportgen.sections.page import Page, Shown
from reportgen.sections.record import ModelResult
from reportgen.sections.stability.record import LARGE_SHIFT, StabilityConclusion


def title(_: Page) -> str:
    return "Stability of the scores"


def conclude(page: Page) -> StabilityConclusion | None:
    found = {model.name: model.metrics["psi"] for model in page.models if _has_shift(model)}
    if not Helpers(page).with_shift:
        return None
    shifted = page.flagged("population_shift")
    unsure = [name for name, psi in found.items() if name not in shifted and (psi.high or 0) >= LARGE_SHIFT]
    return StabilityConclusion(shifted, max(psi.value or 0 for psi in found.values()), unsure)


def word(found: StabilityConclusion, page: Page) -> str:
    rows = "the reference" if page.options.reference else "the validation rows"
    largest = f"the largest population stability index (PSI) is {number(found.largest)}"
    if found.shifted:
        return f"The scores of {listed(found.shifted, 4)} have clearly moved far from {rows}: {largest}."
    if found.could_be_large:
        return (
            f"A large shift from {rows} can be neither shown nor ruled out for {listed(found.could_be_large, 4)}:"
            f" {largest}."
        )
    return f"No model’s scores have moved far from {rows}: {largest}, where {LARGE_SHIFT} is usually called large."


def _has_shift(model: ModelResult) -> bool:
    return model.shift is not None and model.metrics["psi"].value is not None


class Helpers(Shown):
    @property
    def with_shift(self) -> list[ModelResult]:
        return list(filter(_has_shift, self.page.featured))
