"""This module says how far a figure moves when its thresholds are chosen again, on other rows."""

from collections.abc import Sequence

import numpy as np

from reportgen.engine.from_counts import is_priced_by_row, needs_rows, of_all_targets, of_rows
from reportgen.engine.ranking import Scored
from reportgen.execution.threads import for_each
from reportgen.metrics.kinds import Metric
from reportgen.options.values import Options
from reportgen.stats.arrays import Array
from reportgen.stats.compare import Comparison
from reportgen.stats.counts import Counts
from reportgen.stats.design import Column
from reportgen.stats.goals import NOTHING
from reportgen.stats.intervals import Measure, widened
from reportgen.stats.resampling import centred

# Near a smooth optimum, cross-fitted figures also differ by the luck of the rows left out, which choices judged
# on all the rows do not show. This factor on their variance was set by the tuning designs of benchmarks/decisions.py.
AT_AN_OPTIMUM = 3.0


def deviations(
    scored: Scored, tuned_on: Scored, bins: dict[int, Array], names: Sequence[str], options: Options
) -> dict[str, Array]:
    """For each label metric, this gives a vector whose inner product with another model's is their covariance.

    `bins` holds each class's choices in the tallies of `tuned_on`. Every model's are made on the same rows, which
    pairs them.
    """
    own = (
        bins
        if tuned_on is scored
        else {
            at: scored.ranked[at].tally.flagged_bins(np.append(tuned_on.ranked[at].tally.threshold, np.inf)[each]) - 1
            for at, each in bins.items()
        }
    )
    found, known = {}, {}
    for name in (name for name in names if options.metrics[name].needs == "labels"):
        key, metric = options.form(name), options.metrics[name]
        if is_priced_by_row(metric, options):
            known[key] = centred(_values(scored, own, metric, options, scored.data.row_costs))
        elif key not in known or metric.average:
            known[key] = centred(_values(scored, own, metric, options))
        found[name] = known[key]
    return found


def _values(
    scored: Scored, bins: dict[int, Array], metric: Metric, options: Options, costs: Column | None = None
) -> Array:
    """This is the metric on all the rows, under each choice."""
    data, design = scored.data, scored.data.design

    def counts(at: int) -> Counts:
        tally = scored.ranked[at].tally if costs is None else scored.ranked[at].retallied(costs, design)
        tp, fp = (np.where(bins[at] == NOTHING, 0.0, sums[bins[at]]) for sums in (tally.tp, tally.fp))
        return Counts(tally.negatives - fp, fp, tally.positives - tp, tp).scaled(
            1 if costs is None else 1 / design.total
        )

    if not needs_rows(metric, data, options) or (values := of_rows(metric, data, options)) is None:
        return of_all_targets(metric, data, options)(Counts.stacked(list(map(counts, bins))))

    def mean(choice: tuple[int, ...]) -> float:
        def batch(truth: Array, *cells: Array) -> Array:
            return values(truth, np.stack([cell <= 2 * chosen + 1 for cell, chosen in zip(cells, choice, strict=True)]))

        return design.sum(design.derived(batch, data.truth, *(scored.ranked[at].cell for at in bins))) / design.total

    return np.array(for_each(mean, zip(*bins.values(), strict=True)))


def widen(measure: Measure, metric: Metric, moves: Array | None) -> Measure:
    if moves is None:
        return measure
    span = metric.low, metric.high
    return widened(measure, float(moves @ moves), len(moves) / 2, span, "thresholds")


def with_thresholds(comparison: Comparison, moves: Sequence[Array | None], factor: float) -> Comparison:
    """`moves` holds each model's deviations, or None where its labels are fixed."""
    draws = max((len(each) for each in moves if each is not None), default=0)
    if not draws:
        return comparison
    stacked = np.stack([np.zeros(draws) if each is None else each for each in moves])
    return comparison.plus(stacked @ stacked.T * factor, draws / 2)  # the two halves of a draw are not independent
