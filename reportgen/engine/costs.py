"""Errors are priced here where a column gives each row's cost. A few large amounts can then dominate a sum."""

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

    def step(batch: BatchDesign, cost: Array, own: Array, others: Array) -> tuple[Array, ByKey]:
        weighed = batch.weighted(cost) * scale
        terms = weighed[own]
        return np.array([terms.sum(), terms @ terms, (terms**4).sum(), len(terms)]), highest(
            weighed.max(where=others, initial=0)
        )

    sums, largest = design.add_up(
        step, costs, marks, design.derived(np.ones_like, marks) if possible is None else possible
    )
    (value, squares, fourths, count), one = sums.tolist(), float(largest.array())
    found = linearised(
        value,
        design.derived(lambda cost, own: (cost * own - value / 1000) * scale, costs, marks),
        design,
        "influence, gamma",
        lambda variance, _: for_losses(value, variance, one, design.df),
        step=(squares / count) ** 0.5 if count else one,
    )
    # The variance rests on about this many amounts.
    return replace(found, df=min(design.df, max(squares**2 / fourths, 2.0) if fourths else 2.0))


def of_labels(data: Predictions, labels: Column) -> Measure:
    return total(data, data.design.derived(np.not_equal, data.truth, labels))


def saving(data: Predictions, labels: Column, against: Column) -> Measure:
    """Return what the labels avoid of the others' costs, less what they add."""
    design = data.design

    def part(right: Column, wrong: Column) -> Measure:
        possible = design.derived(np.not_equal, data.truth, wrong)
        return total(
            data,
            design.derived(lambda truth, ours, marks: marks & (ours == truth), data.truth, right, possible),
            possible if right is labels else design.derived(np.equal, data.truth, right),
        )

    return replace(
        difference(*design.together(lambda: part(labels, against), lambda: part(against, labels))),
        method="MOVER of two gamma intervals",
    )
