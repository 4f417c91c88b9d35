"""The section's conclusion and its wording, and what its template needs."""

from reportgen._util.wording import percent, quoted
from reportgen.sections.page import Page
from reportgen.sections.prevalence.record import PrevalenceConclusion


def title(_: Page) -> str:
    return "Prevalence in use"


def conclude(page: Page) -> PrevalenceConclusion | None:
    sampled = page.record.sampled_prevalence
    return None if sampled is None else PrevalenceConclusion(sampled, page.record.baseline.prevalence)


def word(found: PrevalenceConclusion, page: Page) -> str:
    return (
        f"The class {quoted(page.record.positive)} is {percent(found.sampled)} of these rows, and is expected to be"
        f" {percent(found.in_use)} in use. Every rate, cost and chosen threshold in this report is for the latter."
    )
