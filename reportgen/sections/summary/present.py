"""The section's conclusion and its wording, and what its template needs."""

from reportgen.layout.page import Shown
from reportgen.record.core import fields_of
from reportgen.sections.folds import record as folds
from reportgen.sections.runs.present import retraining
from reportgen.wording import counted, listed, percent, quoted


class Helpers(Shown):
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
        if count := len(fields_of(record, folds.Fields).folds):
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
