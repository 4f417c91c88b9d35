"""This asks the engine for what the section on prevalence records."""

import numpy as np

from reportgen.decision.estimates import finite
from reportgen.decision.results import counts_in
from reportgen.decision.review import Measured, Review
from reportgen.engine.summaries import ModelSummary
from reportgen.stats.counts import Counts

_RESTATED = ("precision", "npv", "f1", "selection_rate")


def measure(review: Review) -> Measured:
    facts, positive = review.facts, review.facts.positive
    if facts.class_factors is None or positive is None:
        return Measured()

    def as_sampled(model: ModelSummary) -> dict[str, float | None]:
        runs = [
            list(counts_in(run.expected or run.counted, positive, facts).values())
            for run in model.runs.values() or [model]
        ]
        counts = Counts(*np.array(runs, float).T)
        formulas = {name: compute.formula for name in _RESTATED if (compute := review.metrics[name].of_class)}
        return {name: finite(float(formula(counts).mean())) for name, formula in formulas.items()}

    models = {each.name: {"as_sampled": as_sampled(each)} for each in review.ranked if each.has_labels}
    return Measured(
        {"sampled_prevalence": float(facts.as_sampled(facts.support[positive], positive) / facts.total_weight)}, models
    )
