"""The section's conclusion and its wording, and what its template needs."""

from reportgen.layout.page import Page
from reportgen.sections.methods.record import MethodsConclusion


def title(_: Page) -> str:
    return "Methods and limits"


def conclude(page: Page) -> MethodsConclusion:
    return MethodsConclusion(page.options.confidence, bool(page.options.run))


def word(found: MethodsConclusion, _: Page) -> str:
    covered = " and retraining, not" if found.covers_retraining else ", not retraining, another seed or"
    return (
        f"Intervals are at the {100 * found.confidence:g}% level. They cover the sampling of the test rows{covered} a"
        " shift in the data."
    )
