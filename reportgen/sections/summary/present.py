"""The section's conclusion and its wording, and what its template needs."""

from collections.abc import Callable, Sequence
from functools import cached_property

from reportgen._util.wording import counted, listed, percent, quoted
from reportgen.sections.curves.present import Helpers as Curves
from reportgen.sections.page import Shown
from reportgen.sections.record import ModelResult
from reportgen.sections.runs.present import retraining
from reportgen.sections.summary.headline import Headline, headline
from reportgen.sections.summary.key_figures import KeyFigure, key_figures


class Helpers(Shown):
    @cached_property
    def decision(self) -> Headline:
        return headline(self.page)

    @cached_property
    def subject(self) -> ModelResult:
        """The model that the decision is about."""
        made = self.page.record.recommendation
        return self.page.by_name[made.model if made and made.model else self.page.record.candidate]

    @cached_property
    def key_figures(self) -> list[KeyFigure]:
        return key_figures(self.page, self.subject)

    @cached_property
    def rivals_in_view(self) -> list[ModelResult]:
        """Those of page one's chart; none where it has no chart."""
        drawn = Curves(self.page).curves
        if self.subject.name not in drawn or not self.subject.sweep:
            return []
        close = [self.subject, *Curves(self.page).close_on_auc]
        return [
            model
            for model in self.page.featured
            if model in close and (model is self.subject or model in self.page.leaders(3))
        ]

    def scale(self, metric: str, models: Sequence[ModelResult]) -> Callable[[float], float]:
        """From a value to its place, 5 to 95, on the line that a column's intervals are drawn on."""
        estimates = (model.metrics[metric] for model in models)
        ends = [end for each in estimates for end in (each.low, each.value, each.high) if end is not None] or [0]
        low, span = min(ends), max(ends) - min(ends)
        return lambda value: round(5 + 90 * (value - low) / span, 1) if span else 50

    @property
    def context(self) -> list[str]:
        record, design = self.page.record, self.page.record.design
        supports = [result.support for result in record.models[0].per_class.values() if result.support]
        parts = [counted(record.rows, "row")]
        if design.distinct_rows < record.rows:
            parts[0] += f" ({design.distinct_rows:,} distinct)"
        if design.groups:
            parts[0] += f" in {counted(design.groups, 'group')}"
        if self.page.options.weight:
            parts.append(f"weighted, effective size {design.effective_rows:,.0f}")
        if count := len(record.folds):
            parts.append(f"{count} folds pooled")
        if record.positive is not None:
            share = percent(record.baseline.prevalence)
            restated = self.page.options.prevalence is not None
            parts.append(
                f"positive class {quoted(record.positive)}, "
                + (f"figures restated for {share} of rows" if restated else f"{share} of rows")
            )
        else:
            shares = dict.fromkeys(percent(pick(supports) / design.total_weight) for pick in (min, max))
            kinds = (
                counted(len(record.classes), "label")
                if record.task == "multilabel"
                else f"{len(record.classes):,} classes"
            )
            parts += [
                f"{kinds}, each {' to '.join(shares)} of rows",
                f"{'per-sample' if record.average == 'samples' else record.average} average",
            ]
        return [*parts, record.provenance.time[:10]]

    @property
    def what_is_covered(self) -> str:
        covered, once = retraining(self.page)
        if not covered:
            return "They do not cover retraining."
        return "Figures are means over training runs, and cover retraining" + (
            f" except for {listed(once, 3)}." if once else "."
        )
