"""The metrics that need only predicted labels, for every task and design."""

import math
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import cast

import numpy as np

from reportgen.engine import costs, functions
from reportgen.engine.from_counts import is_priced_by_row, of_rows, over_classes
from reportgen.execution.threads import for_each, in_parallel, together
from reportgen.inputs.predictions import Predictions
from reportgen.metrics.kinds import Expression, FromCounts, FromMatrix, Function, Metric, RowMean, RowShare
from reportgen.options.values import Options
from reportgen.stats import compare
from reportgen.stats.arrays import Array, generator, in_any, indicator
from reportgen.stats.counts import Counts, Formula
from reportgen.stats.design import Column, Design, as_array
from reportgen.stats.intervals import (
    TOO_FEW_UNITS,
    Bounds,
    Measure,
    Measures,
    bounded,
    f1_from_jaccard,
    mean_of_rows,
    quotient,
    unbounded,
    undefined,
)
from reportgen.stats.patterns import compress, one_by_one
from reportgen.stats.proportions import Cells, Quotient, Rate, count_cells, rate, share_of
from reportgen.stats.resampling import MOST_POOLS, Bootstrap, plan, spread


@dataclass(frozen=True)
class LabelMeasures:
    overall: Measures
    per_class: list[Measures]
    cells: list[Cells]  # of each class against the rest


@dataclass(frozen=True)
class Labelled:
    """The truth and some labels.

    Where few patterns stand for all the rows, no question about them takes a pass.
    """

    design: Design
    truth: Column
    labelings: Sequence[Column]
    by_row: Sequence[Column]  # the labels of the rows themselves

    def wrong(self, at: int) -> Column:
        return self.design.column(lambda truth, labels: in_any(labels != truth), self.truth, self.labelings[at])

    def confusion_cells(self, classes: int) -> Column:
        """Return the confusion matrix of the first labels, with a last column for the answers that are no class."""
        return self.design.derived(
            lambda truth, labels: truth.astype(np.intp) * (classes + 1) + labels, self.truth, self.labelings[0]
        )

    def among(self, positions: Sequence[int]) -> "Labelled":
        return replace(
            self, labelings=[self.labelings[at] for at in positions], by_row=[self.by_row[at] for at in positions]
        )


@dataclass(frozen=True)
class _Counted:
    data: Predictions
    rows: Labelled  # with one model's labels
    cells: list[Cells]
    point: Counts
    resampled: Counts
    bootstrap: Bootstrap
    clustering: float
    options: Options


def labelled(data: Predictions, labelings: Sequence[Column]) -> Labelled:
    """Return the truth with some labels, compressed to their patterns where that is possible."""
    design = data.design
    if data.known is None and data.costs is None and design.units is None:
        shorten = one_by_one if design.is_weighted and data.rows <= MOST_POOLS else compress
        patterns = shorten(data.truth, labelings, design, data.task == "multilabel")
        if patterns is not None:
            pattern_design, columns = patterns
            return Labelled(pattern_design, columns[0], columns[1:], labelings)
    return Labelled(design, data.truth, labelings, labelings)


def disagreements(rows: Labelled) -> Array:
    def errors(truth: Array, labels: Array) -> Array:
        wrong: Array = labels != truth
        return wrong.sum(0, dtype=np.int16) if wrong.ndim == 2 else wrong

    design = rows.design
    return compare.count_disagreements(
        [design.derived(errors, rows.truth, labels) for labels in rows.labelings], design
    )


def compare_labels(rows: Labelled, measures: Sequence[Measure]) -> compare.Comparison:
    return compare.compare(measures, disagreements(rows))


def measure_labels(
    data: Predictions,
    rows: Labelled,
    names: Collection[str],
    options: Options,
    detailed: int = 0,
) -> list[LabelMeasures]:
    """Measure several models' labels. They are resampled together, so that their measures can be compared in pairs.

    The first `detailed` of them also get these measures for each class.
    """
    names = [name for name in names if options.metrics[name].needs == "labels"]
    of_classes = [name for name in names if options.metrics[name].of_class and not options.metrics[name].average]
    bootstrap = plan(rows.design, options.resamples, generator(options.seed, "bootstrap"))

    def measure_model(position: int) -> LabelMeasures:
        counted = _count(data, rows.among([position]), bootstrap, options)
        classes = _per_class(counted, of_classes if position < detailed or data.positive is not None else [])
        of_positive = {} if data.positive is None else _of_positive_class(counted, classes, data.positive)
        forms = {name: options.form(name) for name in names if name not in of_positive}
        by_form = dict(for_each(lambda form: (form, _overall(counted, *form, options)), set(forms.values())))
        overall = {name: of_positive[name] if name in of_positive else by_form[forms[name]] for name in names}
        per_class = [{name: measure.without_spread() for name, measure in measures.items()} for measures in classes]
        return LabelMeasures(overall, per_class, counted.cells)

    return in_parallel(measure_model, range(len(rows.labelings)), data.rows * len(data.classes) // 2)


def _count(data: Predictions, rows: Labelled, bootstrap: Bootstrap, options: Options) -> _Counted:
    design, (labels,), classes = rows.design, rows.labelings, len(data.classes)

    def of_class(at: int) -> Cells:
        actual, flagged = (design.derived(partial(indicator, index=at), column) for column in (rows.truth, labels))
        if data.known is None:
            return count_cells(actual, flagged, design)
        known, *marks = data.where_known(at, actual, flagged)
        return count_cells(marks[0], marks[1], known)

    def clustering() -> float:
        if design.units is None:
            return 1.0
        wrong = rows.wrong(0)
        share = design.sum(wrong) / design.total
        return design.clustering(design.derived(lambda marks: marks - share, wrong))

    cells, resampled, factor = together(
        lambda: for_each(of_class, range(classes)),
        lambda: bootstrap.counts(rows.truth, labels, classes, data.task == "multilabel"),
        clustering,
    )
    if data.known is not None:  # the unknown cells look like true negatives
        unknown = np.stack([bootstrap.sums(marks.view(np.int8), 2)[:, 0] for marks in data.known], -1)
        resampled = replace(resampled, tn=np.maximum(resampled.tn - unknown, 0))
    point = Counts(*np.array([cell.sums for cell in cells], float).T)
    return _Counted(data, rows, cells, point, resampled, bootstrap, factor, options)


def _of_positive_class(counted: _Counted, classes: list[Measures], positive: int) -> Measures:
    """Return those measures of the positive class that are also the model's.

    That is all of them, unless some answers are no class. Such an answer is no alarm, but clears no row either.
    """
    if np.isclose(counted.point.fn.sum(), counted.point.fp.sum(), rtol=1e-12, atol=0):  # each miss is the other's alarm
        return classes[positive]
    measures = {}
    for name, measure in classes[positive].items():
        compute = counted.options.metrics[name].compute
        if isinstance(compute, FromCounts) and compute.mirror:
            measures[name] = _per_class(counted, [compute.mirror])[1 - positive][compute.mirror]
        elif isinstance(compute, FromCounts) and not compute.of_matrix:
            measures[name] = measure
    return measures


def _per_class(counted: _Counted, names: Collection[str]) -> list[Measures]:
    data = counted.data
    classes: list[Measures] = [{} for _ in data.classes]
    for name in names:
        metric = counted.options.metrics[name]
        compute = metric.of_class
        assert compute is not None
        formula = compute.formula
        values = formula(counted.point)
        # Wilson's intervals need no resamples; only a binary model's rates are also compared in pairs.
        needs_resamples = not isinstance(formula, Rate) or data.positive is not None
        spreads = spread(counted.resampled.apply(formula), data.design) if needs_resamples else None
        for at, measures in enumerate(classes):
            deviations = None if spreads is None else spreads[:, at]
            measures[name] = _of_one_class(counted, metric, at, float(values[at]), deviations)
    return classes


def _of_one_class(counted: _Counted, metric: Metric, at: int, value: float, deviations: Array | None) -> Measure:
    """Give one class's value the interval that suits the metric. `deviations` are those of its resamples."""
    compute, design, cells = metric.of_class, counted.data.design, counted.cells[at]
    assert compute is not None
    formula = compute.formula
    if math.isnan(value):
        return undefined(compute.undefined)
    if isinstance(formula, Rate):
        measure = rate(cells, formula)
        return measure if deviations is None else replace(measure, spread=deviations)
    assert deviations is not None
    if math.isinf(metric.low):
        return _unbounded(value, deviations, counted.clustering * _one_more_error(formula, cells, False), design)
    if isinstance(formula, Quotient):
        return replace(quotient(rate(cells, formula.top), rate(cells, formula.bottom)), spread=deviations)
    size = counted.data.class_sizes[at]
    step = counted.clustering / 2 / max(min(size.positive_rows, size.negative_rows), 1)
    if design.is_weighted or isinstance(compute, Expression):
        unseen = _one_more_error(formula, cells, isinstance(compute, Expression))
        step = max(step, counted.clustering * unseen / metric.span)
    return _bootstrapped(metric, value, deviations, step, design)


def _one_more_error(formula: Formula, cells: Cells, within_answers: bool) -> float:
    """Return how far one more false alarm or miss of typical weight would move a metric.

    The error replaces a right answer of the same class or, `within_answers`, also one with the same label.
    """
    (tn, fp, fn, tp), squares = cells.sums, cells.squares
    alarm = min((squares[0] + squares[1]) / (tn + fp), tn) if tn else 0.0
    miss = min((squares[2] + squares[3]) / (fn + tp), tp) if tp else 0.0
    variants = [[tn, fp, fn, tp], [tn - alarm, fp + alarm, fn, tp], [tn, fp, fn + miss, tp - miss]]
    if within_answers:
        variants += [[tn, fp + miss, fn, tp - miss], [tn - alarm, fp, fn + alarm, tp]]
    values = formula(Counts(*np.array(variants).T))
    return float(np.nan_to_num(np.abs(values[1:] - values[0])).max())


def _overall(counted: _Counted, base: str, average: str, options: Options) -> Measure:
    data, design, metric = counted.data, counted.rows.design, replace(options.metrics[base], average=average)
    compute = metric.compute
    if isinstance(compute, Function):
        return functions.measured(metric, data, as_array(counted.rows.by_row[0]), options)
    if is_priced_by_row(metric, options):
        return costs.of_labels(data, counted.rows.by_row[0])
    if values := of_rows(metric, data, options):
        column = design.derived(values, counted.rows.truth, *counted.rows.labelings)
        if isinstance(compute, RowShare):
            sums, measure = together(lambda: counted.bootstrap.sums(column, 2), lambda: share_of(column, design))
            return replace(cast(Measure, measure), spread=spread(sums[:, 1] / sums.sum(1), design))
        settings = options.settings_of(base) or ()
        ceiling = compute.ceiling(settings, len(data.targets)) if isinstance(compute, RowMean) else 1
        return mean_of_rows(column, design, ceiling)
    if isinstance(compute, FromMatrix):
        return _of_ordered(counted, base, compute)
    assert isinstance(compute, FromCounts)
    return _over_classes(counted, base, compute, "macro" if average == "samples" else average)


def _of_ordered(counted: _Counted, name: str, compute: FromMatrix) -> Measure:
    rows, steps, design = counted.rows, counted.data.steps, counted.data.design
    assert steps is not None
    shape = len(steps), len(steps) + 1
    cells = rows.confusion_cells(len(steps))
    point, resampled = together(
        lambda: rows.design.sums(cells, math.prod(shape)), lambda: counted.bootstrap.sums(cells, math.prod(shape))
    )
    value = float(compute.formula(point.reshape(shape), steps))
    if np.isnan(value):
        return undefined(compute.undefined)
    metric = counted.options.metrics[name]
    deviations = spread(compute.formula(resampled.reshape(-1, *shape), steps), design)
    span = (0.0, float(np.ptp(steps))) if math.isinf(metric.high) else None
    return _bootstrapped(metric, value, deviations, counted.clustering / design.effective_rows, design, span=span)


def _over_classes(counted: _Counted, base: str, compute: FromCounts, average: str) -> Measure:
    data, metric = counted.data, replace(counted.options.metrics[base], average=average)
    formula = over_classes(metric, data, counted.options)
    if compute.of_matrix and data.task != "multilabel":
        average = "macro" if compute.matrix_is_macro else "micro"
    value, resampled = formula(counted.point), counted.resampled.apply(formula)
    if np.isnan(value):
        return undefined(compute.undefined)
    design = data.design
    deviations = spread(resampled, design)
    if math.isinf(metric.low):
        misses = counted.point.fn.sum() / design.total * design.effective_rows
        step = float(np.sqrt(deviations @ deviations / max(min(misses, 1e6), 1)))
        return _unbounded(float(value), deviations, step, design)
    present = [size.positive_rows for size in data.class_sizes if size.positive_rows] or [1.0]
    # In a macro average, one row of the rarest class moves the value most.
    rows = len(present) * min(present) if average == "macro" and not compute.of_negatives else sum(present)
    via_jaccard = isinstance(compute.formula, Rate) and compute.formula.as_f1 and average == "macro"
    step = counted.clustering / rows
    return _bootstrapped(counted.options.metrics[base], float(value), deviations, step, design, via_jaccard)


def _bootstrapped(
    metric: Metric,
    value: float,
    deviations: Array,
    step: float,
    design: Design,
    via_jaccard: bool = False,
    span: Bounds | None = None,
) -> Measure:
    if design.unit_count < 2:
        return Measure(value, reason=TOO_FEW_UNITS)
    variance = float(deviations @ deviations)
    step = min(step, 1.0)
    if span is None:
        span = metric.low, metric.high
    if via_jaccard:
        interval = f1_from_jaccard(bounded(value / (2 - value), variance * 4 / (2 - value) ** 4, step, design.df))
    else:
        interval = bounded(value, variance, step, design.df, span)
    return Measure(value, variance, "bootstrap", interval, deviations, design.df, step=step * (span[1] - span[0]))


def _unbounded(value: float, deviations: Array, step: float, design: Design) -> Measure:
    if design.unit_count < 2:
        return Measure(value, reason=TOO_FEW_UNITS)
    interval = unbounded(value, deviations, step, design.df)
    return Measure(value, float(deviations @ deviations), "bootstrap", interval, deviations, design.df, step=step)


def no_labels(metrics: Iterable[Metric], data: Predictions) -> Measures:
    """Return an undefined measure for each metric that needs labels, with the reason and the cure."""
    cure = "save y_pred beside them" if data.task == "multiclass" else "give --threshold or --optimize"
    reason = undefined(f"raw scores give no labels; {cure}")
    return {metric.name: reason for metric in metrics if metric.needs == "labels"}
