"""The section's conclusion and its wording, and what its template needs."""

from reportgen._util.wording import counted, number
from reportgen.sections.page import Page, Shown
from reportgen.sections.runs.record import Runs, RunsConclusion


def title(_: Page) -> str:
    return "Training runs"


def conclude(page: Page) -> RunsConclusion | None:
    first = min(
        (each for each in Helpers(page).runs if each.spreads), key=lambda each: len(each.values) < 2, default=None
    )
    if first is None:
        return None
    metric, spread = next(iter(first.spreads.items()))
    return RunsConclusion(first.model, metric, len(first.values), spread, page.record.run_settling)


def word(found: RunsConclusion, page: Page) -> str:
    low, high = (number(end, page.places(found.metric)) for end in (found.spread.lowest, found.spread.highest))
    text = f"Over {counted(found.runs, 'run')}, {found.model} has {page.title(found.metric)} from {low} to {high}."
    if (tie := found.settling) is None or tie.needs == "no gap":
        return text
    rows, runs = f"about {tie.rows or 0:,} test rows", f"about {tie.runs or 0:,} runs of each"
    cure = {
        "rows": f"{rows} would probably show it; more runs alone would not",
        "runs": f"{runs} would probably show it; more test rows alone would not",
        "either": f"{runs}, or {rows}, would probably show it",
        "both": "showing it would take both more runs and more test rows",
    }[tie.needs]
    return f"{text} If the gap between {tie.a} and {tie.b} is real, {cure}."


def retraining(page: Page) -> tuple[bool, list[str]]:
    """Whether any model has several runs and, if so, those that do not."""
    several = {each.model for each in page.record.runs if len(each.values) > 1}
    return bool(several), [model.name for model in page.models if several and model.name not in several]


class Helpers(Shown):
    @property
    def runs(self) -> list[Runs]:
        by_model = {each.model: each for each in self.page.record.runs}
        return [by_model[name] for name in self.page.featured_names if name in by_model]

    @property
    def run_metrics(self) -> list[str]:
        return list(dict.fromkeys(metric for each in self.runs for metric in each.spreads))[:3]
