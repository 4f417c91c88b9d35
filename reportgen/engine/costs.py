"""The cost of errors, where a column gives each row's cost. A few large amounts can then dominate a sum."""

from dataclasses import replace

import numpy as np

from reportgen.inputs.predictions import Predictions
from reportgen.stats.arrays import Array
from reportgen.stats.design import BatchDesign, Column
from reportgen.stats.intervals import Measure, difference, for_losses, linearised
from reportgen.stats.sums import ByKey, highest


def total(data: Predictions, marks: Column, possible: Column | None = None) -> Measure:
    """Return the cost of the marked rows per 1,000. Its interval allows for one more as large as any `possible`."""
    design, costs = data.design, data.row_costs
    scale = 1000 / design.total

    def step(batch: BatchDesign, cost: Array, is_marked: Array, is_possible: Array) -> tuple[Array, ByKey]:
        weighed = batch.weighted(cost) * scale
        terms = weighed[is_marked]
        moments = np.array([terms.sum(), terms @ terms, (terms**4).sum(), len(terms)])
        return moments, highest(weighed.max(where=is_possible, initial=0))

    if possible is None:
        possible = design.derived(np.ones_like, marks)
    sums, maximum = design.add_up(step, costs, marks, possible)
    value, squares, fourths, count = sums.tolist()
    largest = float(maximum.array())
    measure = linearised(
        value,
        design.derived(lambda cost, is_marked: (cost * is_marked - value / 1000) * scale, costs, marks),
        design,
        "influence, gamma",
        lambda variance, _: for_losses(value, variance, largest, design.df),
        step=(squares / count) ** 0.5 if count else largest,
    )
    amounts = max(squares**2 / fourths, 2.0) if fourths else 2.0  # the variance rests on about this many
    return replace(measure, df=min(design.df, amounts))


def of_labels(data: Predictions, labels: Column) -> Measure:
    return total(data, data.design.derived(np.not_equal, data.truth, labels))


def saving(data: Predictions, labels: Column, against: Column) -> Measure:
    """Return what the labels avoid of the others' costs, less what they add."""
    design = data.design

    def cost_avoided(right: Column, wrong: Column) -> Measure:
        errors = design.derived(np.not_equal, data.truth, wrong)
        avoided = design.derived(lambda truth, answers, marks: marks & (answers == truth), data.truth, right, errors)
        possible = errors if right is labels else design.derived(np.equal, data.truth, right)
        return total(data, avoided, possible)

    saved, added = design.together(lambda: cost_avoided(labels, against), lambda: cost_avoided(against, labels))
    return replace(difference(saved, added), method="MOVER of two gamma intervals")
