"""How far a figure moves when its thresholds are chosen again, on other rows."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from reportgen.engine import labelling
from reportgen.engine.label_measures import compare_labels, labelled, measure_labels
from reportgen.engine.ranking import Scored
from reportgen.engine.summaries import Retuned
from reportgen.execution.threads import for_each
from reportgen.metrics.kinds import Answers, FromCounts, Metric, RowMean, RowShare
from reportgen.options.values import Options
from reportgen.stats.arrays import Array
from reportgen.stats.compare import Comparison
from reportgen.stats.counts import Counts, averaged, within_rows
from reportgen.stats.design import Column
from reportgen.stats.goals import NOTHING, Goal
from reportgen.stats.intervals import Measure, widened

# Near a smooth optimum, cross-fitted figures also differ by the luck of the rows left out, which choices judged
# on all the rows do not show. This factor on their variance was set by the tuning designs of benchmarks/decisions.py.
_AT_AN_OPTIMUM = 3.0


def deviations(scored: Scored, bins: dict[int, Array], names: list[str], options: Options) -> dict[str, Array]:
    """For each label metric, a vector whose inner product with another model's is their covariance.

    `bins` holds each class's choices. Every model's are made on the same rows, which pairs them.
    """
    found, known = {}, {}
    for name in (name for name in names if options.metrics[name].needs == "labels"):
        key = options.form(name)
        if key not in known or options.metrics[name].average:
            values = _values(scored, bins, name, options)
            usable = ~np.isnan(values)
            centred = np.where(usable, values - (values[usable].mean() if usable.any() else 0), 0)
            known[key] = centred / np.sqrt(max(usable.sum() - 1, 1))
        found[name] = known[key]
    return found


def _values(scored: Scored, bins: dict[int, Array], name: str, options: Options) -> Array:
    """The metric on all the rows, under each choice."""
    data, declared = scored.data, options.metrics[name]
    (base, average), compute = options.form(name), declared.compute
    cells = []
    for at, chosen in bins.items():
        tally = scored.ranked[at].tally
        tp, fp = (np.where(chosen == NOTHING, 0.0, counts[chosen]) for counts in (tally.tp, tally.fp))
        cells.append([tally.negatives - fp, fp, tally.positives - tp, tp])
    tn, fp, fn, tp = np.stack(cells, -1)
    per_row = average == "samples" and options.metrics[base].averaged and data.positive is None
    if isinstance(compute, FromCounts) and not per_row:
        if data.positive is None:
            return averaged(compute.formula, average, Counts(tn, fp, fn, tp), skip_undefined=compute.set_by_truth)
        if not declared.average:
            return compute.formula(Counts(tn, fp, fn, tp))[:, 0]
        return averaged(
            compute.formula, average, Counts(*(np.hstack(pair) for pair in ((tn, tp), (fp, fn), (fn, fp), (tp, tn))))
        )
    answers = partial(
        Answers, classes=len(data.classes), positive=data.positive, settings=options.settings_of(base) or ()
    )

    def of_rows(truth: Array, labels: Array) -> Array:
        if isinstance(compute, FromCounts):
            return within_rows(compute.formula, truth, labels)
        assert isinstance(compute, RowShare | RowMean)
        return (compute.marks if isinstance(compute, RowShare) else compute.values)(answers(truth, labels))

    if data.positive is not None:  # there are only four kinds of row
        yes, no = data.positive, 1 - data.positive
        kinds = of_rows(np.array([no, no, yes, yes]), np.array([no, yes, no, yes]))
        return np.asarray(np.hstack([tn, fp, fn, tp]) @ kinds / data.design.total)

    def mean(choice: tuple[int, ...]) -> float:
        def values(truth: Array, *cells: Array) -> Array:
            return of_rows(
                truth, np.stack([cell <= 2 * chosen + 1 for cell, chosen in zip(cells, choice, strict=True)])
            )

        design = data.design
        return design.sum(design.derived(values, data.truth, *(scored.ranked[at].cell for at in bins))) / design.total

    return np.array(for_each(mean, zip(*bins.values(), strict=True)))


def widen(measure: Measure, metric: Metric, moves: Array | None) -> Measure:
    if moves is None:
        return measure
    span = metric.low, metric.high
    return widened(measure, float(moves @ moves), len(moves) / 2, span, "thresholds")


def with_thresholds(comparison: Comparison, moves: Sequence[Array | None], goal: Goal | None) -> Comparison:
    """`moves` holds each model's deviations, or None where its labels are fixed."""
    draws = max((len(each) for each in moves if each is not None), default=0)
    if not draws or goal is None:
        return comparison
    stacked = np.stack([np.zeros(draws) if each is None else each for each in moves])
    joint = stacked @ stacked.T * (1 if goal.constrained else _AT_AN_OPTIMUM)
    return comparison.plus(joint, draws / 2)  # the two halves of a draw are not independent


def retuned(scored: Scored, labels: Column, goal: Goal, metric: str, options: Options) -> Retuned | None:
    """`scored` has its folds for cross-fitting."""
    data = scored.data
    rows = labelled(data, [labelling.cross_fitted(scored, goal), labels])
    pair = [found.overall[metric] for found in measure_labels(data, rows, [metric], options)]
    comparison = compare_labels(rows, pair)
    if not comparison.p_values()[0, 1] < 2 * (1 - options.confidence):  # the thresholds could only add to the doubt
        return None
    cuts, halves = labelling.choose_for_each_class(scored, goal, options)
    moves = deviations(scored, halves, [metric], options)[metric]
    p = float(with_thresholds(comparison, [moves, None], goal).p_values()[0, 1])
    threshold = None if data.positive is None else cuts[data.positive].decision.printed_threshold
    if threshold is not None and scored.model.negated:
        threshold = -threshold
    return Retuned(pair[0].value, pair[1].value, p, threshold)
