"""The section's conclusion and its wording, and what its template needs."""

from reportgen.layout.page import Page
from reportgen.record.core import fields_of
from reportgen.sections.curves.record import CurvesConclusion, ModelFields
from reportgen.wording import listed, number


def title(_: Page) -> str:
    return "ROC and precision–recall"


def conclude(page: Page) -> CurvesConclusion | None:
    def best(metric: str) -> tuple[list[str], float]:
        values = {model.name: value for model in page.models if (value := model.metrics[metric].value) is not None}
        top = max(values.values(), default=0.0)
        return [name for name, value in values.items() if value > top - 1e-12], top

    if not any(fields_of(model, ModelFields).curves for model in page.featured):
        return None
    return CurvesConclusion(*best("roc_auc"), *best("average_precision"))


def word(found: CurvesConclusion, page: Page) -> str:
    by_auc, auc = listed(found.highest_auc, 3), number(found.auc)
    by_precision, precision = listed(found.highest_average_precision, 3), number(found.average_precision)
    chance = f"Guessing would give 0.500 and {number(page.record.baseline.prevalence)} respectively."
    if len(page.record.rankings["roc_auc"].order) <= 1:
        return f"{by_precision} has an AUC of {auc} and an average precision of {precision}. {chance}"
    if by_auc == by_precision:
        return f"The highest AUC ({auc}) and average precision ({precision}) belong to {by_auc}. {chance}"
    return (
        f"The highest AUC ({auc}) belongs to {by_auc}, and the highest average precision ({precision}) to"
        f" {by_precision}. {chance}"
    )
