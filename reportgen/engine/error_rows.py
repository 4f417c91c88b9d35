"""The rows that the models get wrong. They must all be in memory."""

import itertools
from typing import Any

import numpy as np
import pyarrow as pa

from reportgen._util.errors import InputError
from reportgen.engine.selective import confidence_of
from reportgen.engine.suspects import Doubts
from reportgen.inputs.predictions import Model, Predictions
from reportgen.stats.arrays import Array, in_any, ratio
from reportgen.stats.design import as_array


def _confidences(data: Predictions, labelings: dict[str, Array], rows: Array) -> dict[str, Array]:
    """Of the models that have one. With several labels, in the surest of a row's wrong answers."""

    def of(model: Model, labels: Array) -> Array | None:
        if data.task != "multilabel":
            found = confidence_of(data, model, labels)
            return None if found is None else as_array(found)[rows]
        if model.scores is None or not model.probability:
            return None
        said, scores = labels[:, rows], as_array(model.scores)[:, rows]
        return np.asarray(np.where(said != as_array(data.truth)[:, rows], np.where(said, scores, 1 - scores), 0).max(0))

    found = {model.name: of(model, labelings[model.name]) for model in data.models if model.name in labelings}
    return {name: values for name, values in found.items() if values is not None}


def _ids(data: Predictions, rows: Array) -> Any:
    return data.ids.take(rows) if data.ids is not None else pa.array(np.asarray(data.source_rows)[rows] + 1)


def _named(data: Predictions, labels: Array) -> Any:
    if labels.ndim == 2:
        return pa.array([", ".join(itertools.compress(data.classes, row)) or "(none)" for row in labels.T], pa.string())
    return pa.array([*data.classes, "(no class)"]).take(labels)


def most_confident(data: Predictions, labelings: dict[str, Array], count: int) -> list[tuple[str, str, float | None]]:
    rows = np.flatnonzero(np.all([in_any(labels != data.truth) for labels in labelings.values()], 0))
    sure = list(_confidences(data, labelings, rows).values())
    confidence, ids = np.mean(sure, 0) if sure else np.zeros(len(rows)), _ids(data, rows).to_pylist()
    first: dict[object, int] = {}  # repeated cross-validation shows an id several times
    for at in sorted(range(len(rows)), key=lambda at: (-confidence[at], ids[at])):
        first.setdefault(ids[at], at)
    shown = list(itertools.islice(first.values(), count))
    truths = _named(data, as_array(data.truth).take(rows[shown], -1)).to_pylist()
    return [
        (str(ids[at]) if data.ids is not None else f"row {ids[at]}", truth, float(confidence[at]) if sure else None)
        for at, truth in zip(shown, truths, strict=True)
    ]


def table(data: Predictions, labelings: dict[str, Array], doubts: Doubts) -> Any:
    """Each row that some model gets wrong. Those most likely to have a wrong true label come first."""
    if not labelings:
        raise InputError("--errors needs labels, and raw scores give none. Save y_pred too, or pass --optimize f1.")
    rows = np.flatnonzero(np.any([in_any(labels != data.truth) for labels in labelings.values()], 0))
    truth, sure = as_array(data.truth).take(rows, -1), _confidences(data, labelings, rows)
    answers = {name: labels.take(rows, -1) for name, labels in labelings.items()}
    other, agreement = _agreed(data, truth, answers, sure)
    columns = [("id" if data.ids is not None else "row", _ids(data, rows)), ("truth", _named(data, truth))]
    for name, labels in answers.items():
        confidence = pa.array(sure[name]) if name in sure else pa.nulls(len(rows), pa.float64())
        columns += [(f"{name}_answer", _named(data, labels)), (f"{name}_confidence", confidence)]
    suggested = _named(data, other).take(pa.array(np.arange(len(rows)), mask=agreement == 0))
    columns += [("other_class", suggested), ("agreement", pa.array(agreement.round(6)))]
    doubt = as_array(data.design.in_pieces(doubts.of_rows, data.truth, *doubts.outputs))
    columns += [("label_doubt", pa.array((doubt if data.known is None else doubt * data.known).max(0)[rows].round(6)))]
    taken = {name for name, _ in columns}
    columns += [(f"{name}_kept" if name in taken else name, cells.take(rows)) for name, cells in data.kept.items()]
    return pa.table(dict(columns)).sort_by([("agreement", "descending"), (columns[0][0], "ascending")])


def _agreed(data: Predictions, truth: Array, answers: dict[str, Array], sure: dict[str, Array]) -> tuple[Array, Array]:
    """The wrong answer with most support: the share of the models that give it, times their mean confidence."""
    other, best = truth.copy(), np.zeros(truth.shape[-1])
    for answer in (answers[name] for name in sorted(answers)):
        same = {name: ~in_any(labels != answer) for name, labels in answers.items()}
        total, count = sum(same[name] * values for name, values in sure.items()), sum(same[name] for name in sure)
        confidence = np.nan_to_num(ratio(total, count), nan=0.5) if sure else 1.0  # a half where none of them says
        is_class = in_any(answer != truth) & (answer.ndim == 2 or answer < len(data.classes))
        support = np.mean(list(same.values()), 0) * confidence * is_class
        other, best = np.where(support > best, answer, other), np.maximum(support, best)
    return other, best
