"""The section's conclusion and its wording, and what its template needs."""

from collections.abc import Iterable

from reportgen._util.wording import agree, counted, listed, quoted
from reportgen.document.tables import explain_gaps
from reportgen.sections.page import Page, Shown
from reportgen.sections.periods.record import Period, PeriodsConclusion
from reportgen.sections.record import ModelResult


def title(_: Page) -> str:
    return "Over time"


def conclude(page: Page) -> PeriodsConclusion | None:
    periods = page.record.periods
    undated = page.record.rows - sum(period.rows for period in periods)
    return PeriodsConclusion(len(periods), page.flagged("decay"), undated) if periods else None


def word(found: PeriodsConclusion, _: Page) -> str:
    text = f"No model shows a clear downward trend over these {found.periods} periods."
    if found.periods == 1:
        text = "All the rows are from one period, so they show no trend."
    elif who := found.decaying:
        text = (
            f"{listed(who, 4)} clearly {agree(len(who), 'gets', 'get')} worse over these {found.periods} periods,"
            " whatever the mix of classes."
        )
    undated = (
        f" {counted(found.without_a_time, 'row')} without a time {agree(found.without_a_time, 'is', 'are')} left out"
        " here."
    )
    return text + undated * bool(found.without_a_time)


class Helpers(Shown):
    def period_reasons(self, periods: Iterable[Period], model: ModelResult, names: list[str]) -> list[str]:
        cells = ((quoted(each.period), name, each.models[model.name][name]) for each in periods for name in names)
        return explain_gaps(cells, self.page.title)
