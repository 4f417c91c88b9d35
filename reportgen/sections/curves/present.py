"""The section's conclusion and its wording, and what its template needs."""

from functools import cached_property

from reportgen._util.wording import listed, number
from reportgen.sections.curves.record import Curves, CurvesConclusion
from reportgen.sections.page import Page, Shown
from reportgen.sections.record import ModelResult


def title(_: Page) -> str:
    return "ROC and precision–recall"


def conclude(page: Page) -> CurvesConclusion | None:
    def best(metric: str) -> tuple[list[str], float]:
        values = {model.name: value for model in page.models if (value := model.metrics[metric].value) is not None}
        top = max(values.values(), default=0.0)
        return [name for name, value in values.items() if value > top - 1e-12], top

    if not any(model.curves for model in page.featured):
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


class Helpers(Shown):
    @cached_property
    def curves(self) -> dict[str, Curves]:
        return {model.name: own for model in self.page.featured if (own := model.curves)}

    @cached_property
    def close_on_auc(self) -> list[ModelResult]:
        """The models that a zoom should tell apart: those that lack at most three times the AUC that the best lacks."""
        lacking = {name: 1 - (self.page.by_name[name].metrics["roc_auc"].value or 0) for name in self.curves}
        named = (self.page.record.candidate, self.page.record.champion)
        reach = 3 * min(lacking.values(), default=0)
        return [self.page.by_name[name] for name in lacking if lacking[name] <= reach or name in named]

    @property
    def equal_rates(self) -> list[str]:
        """The false alarm rates at which to compare: those that at least five rows stand behind."""
        record = self.page.record
        if len(self.curves) < 2 or record.positive is None:
            return []
        positive = record.models[0].per_class[record.positive].support / record.design.total_weight
        rates = next(iter(self.curves.values())).recall_at_fpr
        return [rate for rate in rates if float(rate) * record.rows * (1 - positive) >= 5]
