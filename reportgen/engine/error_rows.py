"""The rows that the models get wrong, gathered in one pass."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from reportgen._util.errors import InputError
from reportgen.engine.selective import confidence_of
from reportgen.engine.suspects import Doubts
from reportgen.inputs.predictions import Model, Predictions
from reportgen.stats.arrays import Array, in_any, ratio
from reportgen.stats.design import Column, Design


def _confidences(data: Predictions, labelings: Mapping[str, Column]) -> dict[str, Column]:
    """Return the confidence of each model that has one.

    With several labels, it is that in the surest of a row's wrong answers.
    """

    def in_surest_error(truth: Array, said: Array, scores: Array) -> Array:
        return np.asarray(np.where(said != truth, np.where(said, scores, 1 - scores), 0).max(0))

    def confidence(model: Model, labels: Column) -> Column | None:
        if data.task != "multilabel":
            return confidence_of(data, model, labels)
        if not model.probability:
            return None
        return data.design.in_pieces(in_surest_error, data.truth, labels, model.own_scores)

    by_model = {
        model.name: confidence(model, labelings[model.name]) for model in data.models if model.name in labelings
    }
    return {name: values for name, values in by_model.items() if values is not None}


def _ids(data: Predictions) -> pa.Array | Column:
    """Return the rows' ids or, without any, their numbers in the input."""
    if data.ids is not None:
        return data.ids
    return data.design.column(lambda rows: rows + 1, data.source_rows)  # type: ignore[arg-type]


def _named(classes: Sequence[str], labels: Array) -> pa.Array:
    if labels.ndim == 2:
        return pa.array([", ".join(itertools.compress(classes, row)) or "(none)" for row in labels.T], pa.string())
    return pa.array([*classes, "(no class)"]).take(labels)


_Error = tuple[float, str | int, str]  # the negated confidence, so that the surest sorts first; the id; the true label


@dataclass(frozen=True)
class _Surest:
    """The `count` errors with the highest confidence. Adding two keeps the surest of both."""

    errors: list[_Error]
    count: int

    def __add__(self, other: "_Surest") -> "_Surest":
        by_id: dict[str | int, _Error] = {}  # repeated cross-validation shows an id several times
        for error in sorted(self.errors + other.errors):
            _, row_id, _ = error
            by_id.setdefault(row_id, error)
        return _Surest(list(by_id.values())[: self.count], self.count)


def most_confident(
    data: Predictions, labelings: Mapping[str, Column], count: int
) -> list[tuple[str, str, float | None]]:
    """Return the id, true label and mean confidence of the surest rows that every model gets wrong."""
    confidences, classes, models = _confidences(data, labelings), data.classes, len(labelings)

    def step(_: Design, ids: pa.Array | Array, truth: Array, *columns: Array) -> _Surest:
        answers, stated = columns[:models], columns[models:]
        rows = np.flatnonzero(np.all([in_any(labels != truth) for labels in answers], 0))
        confidence = np.mean([column[rows] for column in stated], 0) if stated else np.zeros(len(rows))
        true_labels = _named(classes, truth.take(rows, -1))
        errors = zip((-confidence).tolist(), ids.take(rows).tolist(), true_labels.tolist(), strict=True)
        return _Surest([], count) + _Surest(list(errors), count)  # adding sorts them and drops the rest

    surest = data.design.add_up(step, _ids(data), data.truth, *labelings.values(), *confidences.values())
    return [
        (f"row {row_id}" if data.ids is None else str(row_id), truth, -negated if confidences else None)
        for negated, row_id, truth in surest.errors
    ]


def table(data: Predictions, labelings: Mapping[str, Column], doubts: Doubts) -> pa.Table:
    """Return each row that some model gets wrong, those most likely to have a wrong true label first."""
    if not labelings:
        raise InputError("--errors needs labels, and raw scores give none. Save y_pred too, or pass --optimize f1.")
    design, classes = data.design, data.classes
    key = "row" if data.ids is None else "id"
    doubt = design.in_pieces(doubts.of_rows, data.truth, *doubts.outputs)
    if data.known is not None:
        doubt = design.column(np.multiply, doubt, data.known)
    confidences = _confidences(data, labelings)
    with_labels, with_confidence, kept_names = list(labelings), list(confidences), list(data.kept)

    def step(
        _: Design, ids: pa.Array | Array, truth: Array, doubted: Array, *parts: pa.Array | Array
    ) -> list[pa.Table]:
        remaining = iter(parts)
        answers = {name: next(remaining) for name in with_labels}
        sure = {name: next(remaining) for name in with_confidence}
        kept = {name: next(remaining) for name in kept_names}
        rows = np.flatnonzero(np.any([in_any(labels != truth) for labels in answers.values()], 0))
        truth = truth.take(rows, -1)
        answers = {name: labels.take(rows, -1) for name, labels in answers.items()}
        sure = {name: values.take(rows, -1) for name, values in sure.items()}
        other, agreement = _agreed(len(classes), truth, answers, sure)
        columns = {key: ids.take(rows), "truth": _named(classes, truth)}
        for name, labels in answers.items():
            columns[f"{name}_answer"] = _named(classes, labels)
            columns[f"{name}_confidence"] = sure.get(name, pa.nulls(len(rows), pa.float64()))
        columns["other_class"] = _named(classes, other).take(pa.array(np.arange(len(rows)), mask=agreement == 0))
        columns |= {"agreement": agreement.round(6), "label_doubt": doubted.max(0)[rows].round(6)}
        columns |= {f"{name}_kept" if name in columns else name: cells.take(rows) for name, cells in kept.items()}
        return [pa.table(columns)]

    inputs = [*labelings.values(), *confidences.values(), *data.kept.values()]
    batches = design.add_up(step, _ids(data), data.truth, doubt, *inputs)
    errors = pa.concat_tables(batches, promote_options="permissive")
    return errors.sort_by([("agreement", "descending"), (key, "ascending")])


def _agreed(
    classes: int, truth: Array, answers: dict[str, Array], confidences: dict[str, Array]
) -> tuple[Array, Array]:
    """Return each row's wrong answer with most support, and that support.

    Support is the share of the models that give the answer, times their mean confidence.
    """
    other, best = truth.copy(), np.zeros(truth.shape[-1])
    for model in sorted(answers):
        answer = answers[model]
        same = {name: ~in_any(labels != answer) for name, labels in answers.items()}
        total = sum(same[name] * values for name, values in confidences.items())
        count = sum(same[name] for name in confidences)
        # It is a half where none of the models that give the answer has a confidence.
        confidence = np.nan_to_num(ratio(total, count), nan=0.5) if confidences else 1.0
        is_other_class = in_any(answer != truth) & (answer.ndim == 2 or answer < classes)
        support = np.mean(list(same.values()), 0) * confidence * is_other_class
        other, best = np.where(support > best, answer, other), np.maximum(support, best)
    return other, best
