"""Makes days the units of evidence where the rows of one day are alike, as they share its weather or outage."""

from dataclasses import replace
from functools import partial

import numpy as np
import scipy

from reportgen.inputs.predictions import Division, Model, Predictions
from reportgen.stats.arrays import Array, in_any
from reportgen.stats.design import Column

DAYS = ("days", "")  # among the divisions, until the units are settled
_FEWEST_DAYS = 10  # fewer cannot show how much days vary
_MOST_MODELS = 3
_LEVEL = 0.05


def with_days_as_units(data: Predictions) -> Predictions:
    """Make the days of --time the units, if they differ by more than sampling explains and there are no groups."""
    if DAYS not in data.divisions:
        return data
    days, design = data.divisions[DAYS], data.design
    data = replace(data, divisions={key: division for key, division in data.divisions.items() if key != DAYS})
    if design.units is not None:
        return data
    used = design.sums(days.codes, len(days.names)) > 0
    if not _FEWEST_DAYS <= used.sum() < data.rows:
        return data
    models = sorted(data.models, key=lambda model: model.name)[:_MOST_MODELS]
    watched = [design.derived(partial(np.multiply, 1.0), data.actual(data.targets[0]))]
    watched += [_errors(data, model) for model in models]
    p_values = design.for_each(partial(_p_of_equal_days, data, days), watched)
    if min(p_values) * len(watched) > _LEVEL:  # Bonferroni
        return data
    unit_of_day = (np.cumsum(used) - 1).astype(np.int32)
    units = design.column(unit_of_day.take, days.codes)
    by_day = replace(data, design=design.with_units(units, int(used.sum())), by_row=design, known_sizes=None)
    return replace(by_day, known_sizes=by_day.class_sizes)


def _errors(data: Predictions, model: Model) -> Column:
    """Return how far off a model is in each row: by its probability, its labels, or else its raw score."""
    design, target = data.design, data.targets[0]
    if model.scores is None or (data.task == "multiclass" and model.labels is not None):
        return design.derived(lambda truth, labels: in_any(truth != labels) * 1.0, data.truth, model.own_labels)
    scores = data.scores_of(model)[target]
    if model.probability:
        return design.derived(partial(np.subtract, dtype=float), scores, data.actual(target))
    return design.derived(partial(np.multiply, 1.0), scores)


def _p_of_equal_days(data: Predictions, days: Division, values: Column) -> float:
    """Return the p-value of a chi-squared test that a column has the same mean on every day."""
    design, count = data.design, len(days.names)
    weights, sums, squares = design.for_each(
        lambda factors: design.sums(days.codes, count, factors), [None, values, design.derived(np.square, values)]
    )
    mean = sums.sum() / design.total
    variance = (squares.sum() / design.total - mean**2) * design.total / design.effective_rows
    gaps: Array = (sums - mean * weights)[weights > 0] ** 2 / weights[weights > 0]
    return float(scipy.special.chdtrc(len(gaps) - 1, gaps.sum() / variance)) if variance > 1e-12 else 1.0
