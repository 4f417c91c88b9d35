"""This asks the engine for what the section on runs records."""

import numpy as np

from reportgen._util.wording import roughly
from reportgen.decision.estimates import finite
from reportgen.decision.review import Measured, Review
from reportgen.engine.summaries import ModelSummary
from reportgen.sections.comparison.measure import rows_needed, tie_variances
from reportgen.sections.runs.record import Runs, RunSpread, Settling


def measure(review: Review) -> Measured:
    names = list(dict.fromkeys([review.deciding, "f1", "roc_auc"]))
    return Measured(
        {"runs": [_runs(each, names) for each in review.ranked if each.runs], "run_settling": review.once(settling)}
    )


def _runs(model: ModelSummary, names: list[str]) -> Runs:
    spreads = {}
    for name in (name for name in names if model.measures[name].defined):
        values = np.array([each.measures[name].value for each in model.runs.values()])
        sd = float(values.std(ddof=1)) if len(values) > 1 else None
        spreads[name] = RunSpread(float(values.mean()), sd, float(values.min()), float(values.max()))
    by_run = {run: {name: finite(each.measures[name].value) for name in names} for run, each in model.runs.items()}
    return Runs(model.name, model.median_run, by_run, spreads)


def settling(review: Review) -> Settling | None:
    tie = review.once(rows_needed)
    if tie is None or not review.options.run:
        return None
    of_rows, of_runs, needed = tie_variances(review, review.contest.order.index(tie.b))
    count, runs = max(len(each.runs) for each in review.ranked if each.name in (tie.a, tie.b)), None
    if of_runs > 0 and needed > of_rows:
        runs = max(roughly(max(count * of_runs / (needed - of_rows), 1)), count + 1)
    share = of_runs / (of_rows + of_runs) if of_rows + of_runs > 0 else 0.0
    if not tie.difference:
        return Settling(tie.a, tie.b, share, "no gap", None, None)
    if runs:
        return Settling(tie.a, tie.b, share, "either" if tie.rows else "runs", runs, tie.rows)
    return Settling(tie.a, tie.b, share, "rows" if tie.rows else "both", None, tie.rows)
