"""A metric of labels as a formula of each target's four counts, which is how tuning a threshold needs it."""

from collections.abc import Callable
from functools import partial

import numpy as np

from reportgen.inputs.predictions import Predictions
from reportgen.metrics.kinds import Answers, Expression, FromCounts, Function, Metric, RowMean, RowShare
from reportgen.options.values import Options
from reportgen.stats.arrays import Array, ratio
from reportgen.stats.counts import Counts, Formula, averaged, within_rows


def of_rows(metric: Metric, data: Predictions, options: Options) -> Callable[[Array, Array], Array] | None:
    """Return what gives each row's value from its truth and labels, for a metric that is a mean over the rows."""
    compute, settings = metric.compute, options.settings_of(metric.name) or ()
    answers = partial(Answers, classes=len(data.classes), positive=data.positive, settings=settings, steps=data.steps)
    if isinstance(compute, RowShare | RowMean):
        values = compute.marks if isinstance(compute, RowShare) else compute.values
        if isinstance(compute, RowMean) and not metric.settings and data.known_share < 1:
            share = data.known_share
            return lambda truth, labels: values(answers(truth, labels)) / share  # a mean over the known cells
        return lambda truth, labels: values(answers(truth, labels))
    per_row = metric.form(options.average)[1] == "samples" and metric.averaged and data.task == "multilabel"
    return partial(within_rows, compute.formula) if per_row and isinstance(compute, FromCounts) else None


def of_one_target(metric: Metric, data: Predictions, options: Options) -> Formula:
    """Return the metric's formula for two classes, or for one of several labels."""
    compute, binary = metric.compute, data.positive is not None
    if isinstance(compute, FromCounts):
        if not (binary and metric.average):
            return compute.formula

        def over_both_classes(counts: Counts) -> Array:
            of_negative = Counts(*counts.cells[::-1])
            return averaged(compute.formula, metric.average, Counts.stacked([of_negative, counts]))

        return over_both_classes
    if isinstance(compute, Function):
        return compute.stand_in or (lambda counts: counts.tp * np.nan)
    if is_priced_by_row(metric, options):  # the counts are then costs, per row
        return lambda counts: 1000 * (counts.fp + counts.fn)
    values = of_rows(metric, data, options)
    assert values is not None
    # There are only four kinds of row.
    truth, labels = np.array([[0, 0, 1, 1], [0, 1, 0, 1]]) ^ (data.positive == 0)
    kinds = values(truth, labels) if binary else values(truth[None] > 0, labels[None] > 0)
    if isinstance(compute, RowMean):  # the counts are of the known cells alone
        kinds = kinds * data.known_share
    return lambda counts: ratio(
        sum(cell * kind for cell, kind in zip(counts.cells, kinds, strict=True)), sum(counts.cells)
    )


def of_all_targets(metric: Metric, data: Predictions, options: Options) -> Formula:
    """Return the metric's formula for all the targets.

    The targets are on the last axis. For a metric that needs whole rows, this is the nearest to it.
    """
    compute, formula = metric.compute, of_one_target(metric, data, options)
    if data.positive is not None:
        return lambda counts: formula(counts)[..., 0]
    if isinstance(compute, Expression):
        return over_classes(metric, data, options)
    if isinstance(compute, FromCounts):
        average = metric.form(options.average)[1]
        if average == "samples":
            average = "micro" if metric.averaged else "macro"
        return partial(averaged, formula, average, skip_undefined=compute.set_by_truth)
    if isinstance(compute, RowShare):  # every label must be right
        return lambda counts: formula(counts).prod(-1)
    if metric.settings:  # costs add up
        return lambda counts: formula(counts).sum(-1)
    return lambda counts: formula(counts).mean(-1)


def over_classes(metric: Metric, data: Predictions, options: Options) -> Formula:
    """Return a metric of counts for all the classes together, which are on the last axis."""
    compute, average = metric.of_class, metric.form(options.average)[1].replace("samples", "macro")
    assert compute is not None
    if isinstance(compute, Expression):

        def of_expression(counts: Counts) -> Array:
            def term(name: str) -> Array:
                return over_classes(options.metrics[name], data, options)(counts)

            return compute.overall(counts, term)

        return of_expression
    if metric.base == "accuracy":
        return lambda counts: ratio(counts.tp.sum(-1), (counts.tp + counts.fn).sum(-1))
    if compute.of_matrix and data.task != "multilabel":
        return compute.of_matrix
    return partial(averaged, compute.formula, average, pooled=data.pooled_classes, skip_undefined=compute.set_by_truth)


def is_priced_by_row(metric: Metric, options: Options) -> bool:
    return metric.base == "expected_cost" and bool(options.cost_columns)
