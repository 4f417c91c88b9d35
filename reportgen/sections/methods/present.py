"""The section's conclusion and its wording, and what its template needs."""

from reportgen.layout.page import Page
from reportgen.record.core import fields_of
from reportgen.sections.methods.record import MethodsConclusion
from reportgen.sections.runs import record as runs_record
from reportgen.wording import listed


def title(_: Page) -> str:
    return "Methods and limits"


def conclude(page: Page) -> MethodsConclusion:
    several = {each.model for each in fields_of(page.record, runs_record.Fields).runs if len(each.values) > 1}
    once = [model.name for model in page.models if several and model.name not in several]
    return MethodsConclusion(page.options.confidence, bool(several), once)


def word(found: MethodsConclusion, _: Page) -> str:
    covered = " and retraining, not" if found.covers_retraining else ", not retraining, another seed or"
    but = f" Retraining is not covered for {listed(found.trained_once, 4, 'or')}." if found.trained_once else ""
    return (
        f"Intervals are at the {100 * found.confidence:g}% level. They cover the sampling of the test rows{covered} a"
        f" shift in the data.{but}"
    )
