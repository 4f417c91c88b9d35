"""The section's conclusion and its wording, and what its template needs."""

from decimal import ROUND_UP, Context

from reportgen._util.wording import listed
from reportgen.sections.methods.record import MethodsConclusion
from reportgen.sections.page import Page, Shown
from reportgen.sections.runs.present import retraining


class Helpers(Shown):
    @staticmethod
    def at_most(bound: float) -> str:
        """Rounded up to one digit, so that it still holds."""
        return f"{Context(1, ROUND_UP).create_decimal(bound):f}"


def title(_: Page) -> str:
    return "Methods and limits"


def conclude(page: Page) -> MethodsConclusion:
    return MethodsConclusion(page.options.confidence, *retraining(page))


def word(found: MethodsConclusion, _: Page) -> str:
    covered = " and retraining, not" if found.covers_retraining else ", not retraining, another seed or"
    but = f" Retraining is not covered for {listed(found.trained_once, 4, 'or')}." if found.trained_once else ""
    return (
        f"Intervals are at the {100 * found.confidence:g}% level. They cover the sampling of the test rows{covered} a"
        f" shift in the data.{but}"
    )
