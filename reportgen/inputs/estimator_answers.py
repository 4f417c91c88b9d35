"""Asks a fitted estimator for its scores and labels, by duck typing."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from reportgen._util.errors import InputError
from reportgen._util.wording import quoted
from reportgen.inputs import cells
from reportgen.inputs.formats import memory
from reportgen.inputs.table import DEFAULT_LABELS, VALUES
from reportgen.stats.arrays import Array

METHODS = ("predict_proba", "decision_function", "predict")
ROW_OPTIONS = ("truth", "id", "weight", "group", "slice", "protected", "time", "features", "cost_fp", "cost_fn")
_USUAL_CUTS = {"predict_proba": 0.5, "decision_function": 0.0}
Given = dict[str, Any]  # the keyword arguments of `evaluate`, not yet checked


@dataclass(frozen=True)
class Answers:
    """What an estimator gives for some rows, as columns under the headers that the readers know."""

    scores: dict[str, Array]
    labels: dict[str, Array]
    adds_labels: bool = True  # the scores alone would not give them
    is_usual: bool = False  # they are only a probability cut at 0.5, or a margin at 0
    threshold: float | None = None  # of the estimator's own, which gives them


@contextmanager
def asking(name: str, what: str) -> Iterator[None]:
    """Turn whatever an estimator raises into an InputError."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        if type(error).__name__ == "NotFittedError":
            cure = "Fit it first, or give cv=."
        else:
            cure = "Check that the features suit it."
        message = " ".join(str(error).split())[:300].rstrip(".")
        raise InputError(f"{quoted(name)}: {what} raised {type(error).__name__}: {message}. {cure}") from error


def ask(name: str, estimator: Any, features: Any, given: Given) -> Answers:
    outputs = {}
    for method in METHODS:
        if callable(getattr(estimator, method, None)):
            with asking(name, method):
                output = getattr(estimator, method)(features)
            outputs[method] = output.toarray() if hasattr(output, "toarray") else output
    if np.ndim(given["truth"]) == 2 and np.shape(given["truth"])[1] > 1:
        return _of_labels(estimator, outputs, memory.label_names(given["truth"], given.get("classes", ())))
    arrays = {method: np.asarray(output) for method, output in outputs.items()}
    classes = list(map(str, getattr(estimator, "classes_", ())))
    method, scores = next(iter(arrays.items()))
    if not classes:  # as with a booster, whose predict gives scores
        return Answers({VALUES: scores}, {}, adds_labels=False)
    labels = {"y_pred": arrays["predict"]} if "predict" in arrays else {}
    if method == "predict":
        return Answers({}, labels)
    if len(classes) == 2 and scores.shape[1:] in ((), (2,)):
        return _of_two_classes(estimator, arrays, classes, given)
    scores_each_class = scores.shape[1:] == (len(classes),)
    is_highest = np.ones(1, bool)
    if labels and scores_each_class:
        is_highest = np.array(classes)[scores.argmax(1)] == labels["y_pred"].ravel().astype(str)
    if labels and method == "decision_function" and (not scores_each_class or is_highest.mean() < 0.9):
        return Answers({}, labels)  # the margins are between pairs of classes, and score no class
    if not scores_each_class:
        raise InputError(
            f"{quoted(name)}: {method} gives the shape {scores.shape} for {len(classes)} classes. Give its"
            " predictions instead."
        )
    return Answers(_by_class(method, classes, scores), labels, adds_labels=not is_highest.all())


def _by_class(method: str, classes: list[str], scores: Array) -> dict[str, Array]:
    prefix = "proba" if method == "predict_proba" else "score"
    return {f"{prefix}_{label}": column for label, column in zip(classes, scores.T, strict=True)}


def _of_two_classes(estimator: Any, outputs: dict[str, Array], classes: list[str], given: Given) -> Answers:
    keys = list(map(cells.label_key, classes))
    positive = cells.label_key(str(given["positive"])) if "positive" in given else cells.implied_positive(keys)
    side = 0 if positive == keys[0] else 1
    of_positive = {}
    for method, output in outputs.items():
        if method == "predict":
            continue
        if output.ndim == 2:
            of_positive[method] = output[:, side]
        else:  # a score for the second class
            of_positive[method] = output if side else 2 * _USUAL_CUTS[method] - output
    method, scores = next(iter(of_positive.items()))
    columns = _by_class(method, classes, outputs[method]) if outputs[method].ndim == 2 else {"y_score": scores}
    if "predict" not in outputs:
        return Answers(columns, {}, adds_labels=False)
    labels = {"y_pred": outputs["predict"].ravel()}
    flagged = labels["y_pred"].astype(str) == classes[side]
    threshold = getattr(estimator, "best_threshold_", getattr(estimator, "threshold", None))
    if isinstance(threshold, float | np.floating):
        gives_labels = np.array_equal(scores >= threshold, flagged)
        return Answers(columns, labels, threshold=float(threshold) if gives_labels else None)
    is_plain = method == "predict_proba" and np.array_equal(scores >= 0.5, flagged)
    return Answers(columns, labels, adds_labels=not is_plain, is_usual=_is_usual_cut(of_positive, flagged))


def _is_usual_cut(scores: Mapping[str, Array], flagged: Array) -> bool:
    """Return whether some method's usual cut gives these labels, however it breaks ties."""
    margins = (values - _USUAL_CUTS[method] for method, values in scores.items())
    return any((((margin > 0) == flagged) | (np.abs(margin) < 1e-12)).all() for margin in margins)


def _of_labels(estimator: Any, outputs: dict[str, Any], names: list[str]) -> Answers:
    """Return a multilabel estimator's answers."""

    def columns(prefix: str, matrix: Array) -> dict[str, Array]:
        if matrix.shape[1:] != (len(names),):
            raise InputError(f"An estimator's output has the shape {matrix.shape}, for {len(names)} labels. Refit it.")
        return {f"{prefix}_{name}": column for name, column in zip(names, matrix.T, strict=True)}

    method, scores = next(iter(outputs.items()))
    if isinstance(scores, list):  # for each label a column for each of its values, of which a constant label has one
        classes_by_label = getattr(estimator, "classes_", [np.arange(2)] * len(scores))
        scores = np.column_stack(
            [matrix @ (np.asarray(classes) == 1) for matrix, classes in zip(scores, classes_by_label, strict=True)]
        )
    scores = np.asarray(scores)
    if method == "predict" and np.isin(scores, (0, 1)).all():
        return Answers({}, columns("y_pred", scores.astype(int)))
    if method == "predict" or "predict" not in outputs:
        return Answers(columns("proba", scores), {}, adds_labels=False)
    flagged = np.asarray(outputs["predict"]) == 1
    is_plain = method == "predict_proba" and np.array_equal(scores >= 0.5, flagged)
    is_usual = _is_usual_cut({method: scores}, flagged)
    return Answers(columns("proba", scores), columns("y_pred", flagged.astype(int)), not is_plain, is_usual)


def answers_table(parts: list[Answers]) -> Array | dict[str, Array]:
    """Join the answers for several folds. A class that a fold never saw has no chance there."""
    with_labels, with_scores = any(part.adds_labels for part in parts), all(part.scores for part in parts)
    tables = [(part.scores if with_scores else {}) | (part.labels if with_labels else {}) for part in parts]

    def column(table: dict[str, Array], name: str) -> Array:
        if name in table:
            return table[name]
        rows = len(next(iter(table.values())))
        return np.full(rows, 0.0 if name.startswith("proba") else -1e9)

    names = dict.fromkeys(name for table in tables for name in table)
    joined = {name: np.concatenate([column(table, name) for table in tables]) for name in names}
    if with_labels and all(part.is_usual for part in parts):
        joined[DEFAULT_LABELS] = np.ones(len(next(iter(joined.values()))), bool)
    return joined.get(VALUES, joined)
