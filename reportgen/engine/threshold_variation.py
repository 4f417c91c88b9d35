"""How far a figure moves when its thresholds are chosen again, on other rows."""

from collections.abc import Sequence

import numpy as np

from reportgen.engine.from_counts import needs_rows, of_all_targets, of_rows
from reportgen.engine.ranking import Scored
from reportgen.execution.threads import for_each
from reportgen.metrics.kinds import Metric
from reportgen.options.values import Options
from reportgen.stats.arrays import Array
from reportgen.stats.compare import Comparison
from reportgen.stats.counts import Counts
from reportgen.stats.goals import NOTHING
from reportgen.stats.intervals import Measure, widened
from reportgen.stats.resampling import centred

# Near a smooth optimum, cross-fitted figures also differ by the luck of the rows left out, which choices judged
# on all the rows do not show. This factor on their variance was set by the tuning designs of benchmarks/decisions.py.
AT_AN_OPTIMUM = 3.0


def deviations(scored: Scored, bins: dict[int, Array], names: Sequence[str], options: Options) -> dict[str, Array]:
    """For each label metric, a vector whose inner product with another model's is their covariance.

    `bins` holds each class's choices. Every model's are made on the same rows, which pairs them.
    """
    found, known = {}, {}
    for name in (name for name in names if options.metrics[name].needs == "labels"):
        key = options.form(name)
        if key not in known or options.metrics[name].average:
            known[key] = centred(_values(scored, bins, options.metrics[name], options))
        found[name] = known[key]
    return found


def _values(scored: Scored, bins: dict[int, Array], metric: Metric, options: Options) -> Array:
    """This is the metric on all the rows, under each choice."""
    data, design = scored.data, scored.data.design

    def counts(at: int) -> Counts:
        tally = scored.ranked[at].tally
        tp, fp = (np.where(bins[at] == NOTHING, 0.0, sums[bins[at]]) for sums in (tally.tp, tally.fp))
        return Counts(tally.negatives - fp, fp, tally.positives - tp, tp)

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
