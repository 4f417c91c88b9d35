"""Measures a user's function, by calling it on the rows and on resamples of them. The rows must all be in memory."""

import inspect
import math
import threading
import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from numbers import Real

import numpy as np

from reportgen._util.errors import InputError
from reportgen._util.wording import quoted
from reportgen.execution import progress
from reportgen.inputs.predictions import Predictions
from reportgen.metrics.kinds import Function, Metric
from reportgen.metrics.registry import Registry
from reportgen.options.values import Options
from reportgen.stats.arrays import Array, generator, ratio
from reportgen.stats.counts import Counts, Formula
from reportgen.stats.cut_tables import round_thresholds
from reportgen.stats.design import Design, as_array
from reportgen.stats.intervals import TOO_FEW_UNITS, Measure, unbounded, undefined
from reportgen.stats.resampling import centred
from reportgen.stats.tally import rank

_RESAMPLES, _FEWEST_RESAMPLES, _MOST_ROWS_DRAWN = 200, 50, 4_000_000
_ONE_AT_A_TIME = threading.Lock()  # neither a user's function nor the filter of warnings need be safe on threads


def _as_given(data: Predictions, codes: Array) -> Array:
    """Turn class codes back into the user's labels.

    Classes are numbers or booleans again if they were, and several labels are the columns of a matrix.
    """
    if codes.ndim == 2:
        return codes.T.astype(int)
    if set(map(str.lower, data.classes)) <= {"true", "false"}:
        return np.array([*(name.lower() == "true" for name in data.classes), False])[codes]
    if all(name.removeprefix("-").isdecimal() and str(int(name)) == name for name in data.classes):
        return np.array([*map(int, data.classes), min(map(int, data.classes)) - 1])[codes]
    return np.array([*data.classes, "(no class)"])[codes]


def _call(metric: Metric, truth: Array, output: Array, weights: Array | None) -> float | str:
    """Call the user's function, and return its number or else what went wrong."""
    assert isinstance(metric.compute, Function) and metric.compute.call is not None
    with _ONE_AT_A_TIME, warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        try:
            keywords = {} if weights is None else {"sample_weight": weights.copy()}
            result = metric.compute.call(truth.copy(), output.copy(), **keywords)
        except Exception as error:
            return f"raised {type(error).__name__}: {error}"
    if isinstance(result, np.ndarray):
        result = result[()]  # unwraps an array of no dimensions
    if not isinstance(result, Real):
        return f"returned a {type(result).__name__}, which is no number"
    return float(result) if math.isfinite(result) else f"returned {result}"


def _number(result: float | str) -> float:
    return math.nan if isinstance(result, str) else result


def _arguments(metric: Metric, data: Predictions, output: Array) -> tuple[Array, Array, Array | None]:
    scores = output[0] if data.positive is not None else output.T
    given = _as_given(data, output) if metric.needs == "labels" else scores.astype(float)
    return _as_given(data, as_array(data.truth)), given, data.design.whole.weights


def _on(rows: Array, arguments: tuple[Array, Array, Array | None]) -> tuple[Array, Array, Array | None]:
    truth, output, weights = arguments
    return truth[rows], output[rows], None if weights is None else weights[rows]


def measured(metric: Metric, data: Predictions, output: Array, options: Options) -> Measure:
    """Measure a user's function on one model.

    The output is a model's labels or its scores. Every model gets the same resamples, which pairs them.
    """
    design, arguments = data.design, _arguments(metric, data, output)
    if isinstance(value := _call(metric, *arguments), str):
        return undefined(f"its function {value.partition(':')[0]}")
    if design.unit_count < 2:
        return Measure(value, reason=TOO_FEW_UNITS)
    count = int(np.clip(_MOST_ROWS_DRAWN // design.rows, _FEWEST_RESAMPLES, min(_RESAMPLES, options.resamples)))
    rng = generator(options.seed, "functions")
    resampled = []
    for _ in range(count):
        resample = _on(_drawn(design, rng), arguments)
        resampled.append(_number(_call(metric, *resample)))
    spread = centred(np.array(resampled))
    spread *= (design.unit_count / (design.unit_count - 1)) ** 0.5
    rarest = min(size.positive_units for size in data.class_sizes if size.positive_units)
    df = min(design.df, count - 1, max(rarest - 1, 2))
    if not spread.any():
        return Measure(value, 0.0, spread=spread, reason="it is the same in every resample")
    return Measure(
        value, float(spread @ spread), "bootstrap of the rows", unbounded(value, spread, 0.0, df), spread, df
    )


def _drawn(design: Design, rng: np.random.Generator) -> Array:
    picks = rng.integers(design.unit_count, size=design.unit_count)
    if design.units is None:
        return picks
    return np.repeat(np.arange(design.rows), np.bincount(picks, minlength=design.unit_count)[as_array(design.units)])


def with_functions_tried(data: Predictions, options: Options) -> Options:
    """Try each function once on each model, so that a fault is an error and not a missing value."""
    user_metrics = dict(options.metrics.own)
    for name, metric in user_metrics.items():
        if isinstance(metric.compute, Function):
            progress.stage(f"Trying the metric {name}")
            _try(metric, data, options)
            if metric.needs == "labels" and data.positive is not None:
                cached_formula = cache(partial(_stand_in, metric, data))
                user_metrics[name] = replace(
                    metric, compute=replace(metric.compute, stand_in=partial(_through, cached_formula))
                )
    return replace(options, metrics=Registry(user_metrics, options.metrics.numbers))


def _through(get_formula: Callable[[], Formula], counts: Counts) -> Array:
    return get_formula()(counts)


def _try(metric: Metric, data: Predictions, options: Options) -> None:
    assert isinstance(metric.compute, Function) and metric.compute.call is not None
    called = f"The metric {quoted(metric.name)} ({metric.compute.name})"
    if data.known is not None:
        raise InputError(f"{called} cannot be called where some true labels are unknown. Write it as a formula.")
    if data.design.is_weighted and not _takes_weights(metric.compute.call):
        raise InputError(
            f"{called} has no sample_weight, but the rows are weighted. Add that argument, or write it as a formula."
        )
    for model in data.models:
        output = model.labels if metric.needs == "labels" else model.scores
        if output is None and metric.needs == "labels":
            output = _trial_labels(data, as_array(model.scores))
        if output is None:
            continue
        arguments = _arguments(metric, data, as_array(output))
        if isinstance(value := _call(metric, *arguments), str):
            gets = "predicted labels" if metric.needs == "labels" else "scores"
            raise InputError(
                f"{called} {value.rstrip('.')}. It got the true labels and the {gets} of {quoted(model.name)}; make"
                " it return one number."
            )
        shuffled = generator(options.seed, "order").permutation(data.rows)
        again = _number(_call(metric, *_on(shuffled, arguments)))
        if metric.needs == "labels" and not math.isclose(value, again, rel_tol=1e-6, abs_tol=1e-9):
            raise InputError(
                f"{called} changes with the order of the rows, so it cannot be resampled. Make it use only its"
                " arguments; for an amount in each row, give cost_fn= or weight=."
            )


def _trial_labels(data: Predictions, scores: Array) -> Array:
    """Return labels to try a function on, for a model that has only scores."""
    above: Array = scores > np.median(scores)
    if data.task == "multilabel":
        return above
    if data.positive is None:
        return np.asarray(scores.argmax(0), int)
    return np.where(above[0], data.positive, 1 - data.positive)


def _takes_weights(function: Callable[..., object]) -> bool:
    try:
        parameters = inspect.signature(function).parameters
    except (TypeError, ValueError):
        return False
    return "sample_weight" in parameters or any(
        parameter.kind == parameter.VAR_KEYWORD for parameter in parameters.values()
    )


def _stand_in(metric: Metric, data: Predictions) -> Formula:
    """Return a formula of the counts that approximates a user's function.

    Tuning needs thousands of values, so the function is called at each threshold and is taken as linear around those.
    """
    from scipy.spatial import KDTree

    progress.stage(f"Calling {metric.name} at each threshold")
    actual, weights = as_array(data.actual(data.targets[0])), data.design.whole.weights
    # One row of each kind: a true negative, a false positive, a false negative and a true positive.
    truth = _as_given(data, np.array([0, 0, 1, 1]) ^ (data.positive == 0))
    labels = _as_given(data, np.array([0, 1, 0, 1]) ^ (data.positive == 0))
    cells = []
    for model in data.models:
        if model.scores is None:
            scores = (as_array(model.labels) == data.positive).astype(float)
        else:
            scores = as_array(model.scores)[0]
        tally = rank(scores, actual, weights).tally
        tp, fp = tally.counts_at(round_thresholds(tally, 70))
        cells.append(np.array([tally.negatives - fp, fp, tally.positives - tp, tp], float).clip(0).T)
    anchors = np.unique(np.vstack(cells), axis=0)

    def value_at(counts: Array) -> float:
        if weights is None:
            times = counts.round().astype(int).clip(0)
            return _number(_call(metric, truth.repeat(times), labels.repeat(times), None))
        return _number(_call(metric, truth[counts > 0], labels[counts > 0], counts[counts > 0]))

    def slopes(counts: Array, value: float) -> Array:
        """Return how the function changes as a little weight moves from the largest cell to each other one."""
        row_weight = counts.sum() / data.rows
        steps = np.ceil(np.sqrt(counts / row_weight) / 2).clip(1) * row_weight
        moves = (np.eye(4) - np.eye(4)[counts.argmax()]) * steps[:, None]
        changes = np.array([value_at(counts + move) - value if move.any() else 0 for move in moves])
        return np.asarray(np.nan_to_num(changes / steps))

    def places(cells: Array) -> Array:
        """Return the false alarm rate and the recall, on the scale where the nearest anchor is looked for."""
        rates = ratio(cells[..., [1, 3]], cells[..., [1, 3]] + cells[..., [0, 2]])
        return np.asarray(np.arcsin(np.sqrt(np.nan_to_num(rates).clip(0, 1))))

    values = np.array(list(map(value_at, anchors)))
    gradients = np.array(list(map(slopes, anchors, values)))
    tree = KDTree(places(anchors))

    def formula(counts: Counts) -> Array:
        given = np.stack(np.broadcast_arrays(*counts.cells), -1).astype(float)
        given = ratio(given * data.design.total, given.sum(-1, keepdims=True))
        nearest = tree.query(places(given))[1]
        return np.asarray(values[nearest] + ((given - anchors[nearest]) * gradients[nearest]).sum(-1))

    return formula
