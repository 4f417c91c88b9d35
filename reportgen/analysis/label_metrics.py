"""The metrics that need only predicted labels, for every task and design."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from reportgen.analysis.estimates import Measures
from reportgen.analysis.streams import stream
from reportgen.metrics import METRICS, form
from reportgen.options import Options
from reportgen.predictions import Predictions
from reportgen.stats import counts as formulas
from reportgen.stats.arrays import Array, in_any, indicator
from reportgen.stats.counts import Counts
from reportgen.stats.design import Design
from reportgen.stats.intervals import Measure, bounded, f1_from_jaccard, mean_of_rows, undefined
from reportgen.stats.proportions import RATES, Cells, count_cells, rate
from reportgen.stats.resampling import Bootstrap, plan, spread
from reportgen.threads import in_parallel

_UNDEFINED = {
    "precision": "the model never predicts this class",
    "recall": "no row is of this class",
    "specificity": "every row is of this class",
    "npv": "the model always predicts this class",
    "f1": "no row is of this class, and none is predicted to be",
    "balanced_accuracy": "the truth has only one class",
    "mcc": "the truth or the predictions have only one class",
    "cohen_kappa": "the truth and the predictions are all one class",
}


@dataclass(frozen=True)
class LabelMeasures:
    overall: Measures
    per_class: list[Measures]
    cells: list[Cells]  # of each class against the rest


@dataclass(frozen=True)
class _Counted:
    data: Predictions
    labels: Array
    cells: list[Cells]
    point: Counts
    resampled: Counts
    bootstrap: Bootstrap
    clustering: float


def wrong_rows(data: Predictions, labels: Array) -> Array:
    return in_any(labels != data.truth)


def measure_labels(
    data: Predictions, labelings: Sequence[Array], names: Collection[str], options: Options, detailed: int = 0
) -> list[LabelMeasures]:
    """Several models' labels, resampled together so that their measures can be compared in pairs.

    The first `detailed` of them also get every measure for each class.
    """
    names = [name for name in names if METRICS[name].needs == "labels"]
    # Sorted by content, so that neither the order nor the names of the models move the draws.
    columns = sorted(labelings, key=lambda labels: (int(labels.sum()), labels[..., :4096].tobytes()))
    bootstrap = plan([data.truth, *columns], data.design, options.resamples, stream(options, "bootstrap"))

    def measure(position: int) -> LabelMeasures:
        labels, per_class = labelings[position], position < detailed
        cells = [count_cells(data.actual(at), indicator(labels, at), data.design) for at in range(len(data.classes))]
        clustering = 1.0
        if data.design.units is not None:
            wrong = wrong_rows(data, labels)
            clustering = data.design.clustering(wrong - data.design.sum(wrong) / data.design.total)
        point = Counts(*np.array([each.sums for each in cells], float).T)
        counted = _Counted(
            data, labels, cells, point, bootstrap.counts(data.truth, labels, len(cells)), bootstrap, clustering
        )
        binary = data.positive is not None
        invalid = binary and bool((labels == len(cells)).any())
        wanted = [name for name in formulas.FORMULAS if per_class or invalid or (binary and name in names)]
        classes = _per_class(counted, wanted)
        own = {} if data.positive is None else classes[data.positive]
        if data.positive is not None and invalid:
            # An answer that is no class is no alarm, but it does not clear a row either.
            negative = classes[1 - data.positive]
            own = {name: own[name] for name in ("precision", "recall", "f1")}
            own |= {"specificity": negative["recall"], "npv": negative["precision"]}
        forms = {name: form(name, options.average) for name in names if name not in own}
        known = {key: _overall(counted, *key, options) for key in set(forms.values())}
        overall = {name: own.get(name) or known[forms[name]] for name in names}
        return LabelMeasures(overall, [{name: each.light() for name, each in one.items()} for one in classes], cells)

    return in_parallel(measure, range(len(labelings)), data.rows * len(data.classes) // 2)


def _per_class(counted: _Counted, names: Collection[str]) -> list[Measures]:
    data = counted.data
    classes: list[Measures] = [{} for _ in data.classes]
    for name in names:
        values = formulas.FORMULAS[name](counted.point)
        # Wilson's intervals need no resamples; only a binary model's rates are also compared in pairs.
        needed = name not in RATES or data.positive is not None
        spreads = spread(counted.resampled.apply(formulas.FORMULAS[name]), data.design) if needed else None
        for at, (measures, size) in enumerate(zip(classes, data.sides, strict=True)):
            own = None if spreads is None else spreads[:, at]
            if np.isnan(values[at]):
                measures[name] = undefined(_UNDEFINED[name])
            elif name in RATES:
                measure = rate(counted.cells[at], name)
                measures[name] = measure if own is None else replace(measure, spread=own)
            else:
                assert own is not None
                step = counted.clustering / 2 / max(min(size.positive_rows, size.negative_rows), 1)
                measures[name] = _bootstrapped(name, float(values[at]), own, step, data.design)
    return classes


def _overall(counted: _Counted, base: str, average: str, options: Options) -> Measure:
    data, design = counted.data, counted.data.design
    if base in ("accuracy", "exact_match", "invalid_rate"):
        right = counted.labels == len(data.classes) if base == "invalid_rate" else ~wrong_rows(data, counted.labels)
        sums = counted.bootstrap.sums(right, 2)
        measure = rate(count_cells(np.ones_like(right), right, design), "recall")
        return replace(measure, spread=spread(sums[:, 1] / sums.sum(1), design))
    if base == "expected_cost":
        return _expected_cost(data, counted.labels, 1000 * (options.cost_fp or 0), 1000 * (options.cost_fn or 0))
    if base == "hamming_loss" or (average == "samples" and METRICS[base].averaged):
        return mean_of_rows(formulas.per_row(base, data.truth, counted.labels), design)
    if data.task != "multilabel" and base in formulas.WHOLE_MATRIX:
        formula = formulas.WHOLE_MATRIX[base]
        average = "macro" if base == "balanced_accuracy" else "micro"
    else:
        average = "macro" if average == "samples" else average
        formula = partial(formulas.averaged, base, average, pooled=data.pooled_classes)
    value, resampled = formula(counted.point), counted.resampled.apply(formula)
    if np.isnan(value):
        return undefined(_UNDEFINED[base])
    present = [size.positive_rows for size in data.sides if size.positive_rows]
    # In a macro average, one row of the rarest class moves the value most.
    rows = len(present) * min(present) if average == "macro" and base not in ("specificity", "npv") else sum(present)
    step = counted.clustering / rows
    return _bootstrapped(
        base, float(value), spread(resampled, design), step, design, via_jaccard=base == "f1" and average == "macro"
    )


def _expected_cost(data: Predictions, labels: Array, false_alarm: float, miss: float) -> Measure:
    costs = np.zeros(data.rows)
    for at in data.targets:
        wrong = labels[at] != data.actual(at) if labels.ndim == 2 else labels != data.truth
        costs += wrong * np.where(data.actual(at), miss, false_alarm)
    return mean_of_rows(costs, data.design, max(false_alarm, miss) * len(data.targets))


def _bootstrapped(
    name: str, value: float, own: Array, step: float, design: Design, via_jaccard: bool = False
) -> Measure:
    if design.unit_count < 2:
        return Measure(value, reason="an interval needs two independent rows or groups")
    variance, step = float(own @ own), min(step, 1.0)
    if via_jaccard:
        interval = f1_from_jaccard(bounded(value / (2 - value), variance * 4 / (2 - value) ** 4, step, design.df))
    else:
        interval = bounded(value, variance, step, design.df, (METRICS[name].low, METRICS[name].high))
    return Measure(value, variance, "bootstrap", interval, own, design.df)


def no_labels(names: Collection[str], data: Predictions) -> Measures:
    cure = "save y_pred beside them" if data.task == "multiclass" else "give --threshold or --optimize"
    reason = undefined(f"raw scores give no labels; {cure}")
    return {name: reason for name in names if METRICS[name].needs == "labels"}
