"""The rows that the models get wrong are gathered here by one pass."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from reportgen._util.errors import InputError
from reportgen.engine.selective import confidence_of
from reportgen.engine.suspects import Doubts
from reportgen.inputs.predictions import Model, Predictions
from reportgen.stats.arrays import Array, in_any, ratio
from reportgen.stats.design import Column, Design


def _confidences(data: Predictions, labelings: Mapping[str, Column]) -> dict[str, Column]:
    # These are of the models that have one. With several labels, it is that in the surest of a row's wrong answers.

    def of_wrong(truth: Array, said: Array, scores: Array) -> Array:
        return np.asarray(np.where(said != truth, np.where(said, scores, 1 - scores), 0).max(0))

    def of(model: Model, labels: Column) -> Column | None:
        if data.task != "multilabel":
            return confidence_of(data, model, labels)
        return data.design.in_pieces(of_wrong, data.truth, labels, model.own_scores) if model.probability else None

    found = {model.name: of(model, labelings[model.name]) for model in data.models if model.name in labelings}
    return {name: values for name, values in found.items() if values is not None}


def _ids(data: Predictions) -> Any:
    return data.design.column(lambda rows: rows + 1, data.source_rows) if data.ids is None else data.ids  # type: ignore[arg-type]


def _named(classes: Sequence[str], labels: Array) -> Any:
    if labels.ndim == 2:
        return pa.array([", ".join(itertools.compress(classes, row)) or "(none)" for row in labels.T], pa.string())
    return pa.array([*classes, "(no class)"]).take(labels)


@dataclass(frozen=True)
class _Surest:
    rows: list[tuple[float, Any, str]]  # less the confidence, the id and the true label
    count: int

    def __add__(self, other: "_Surest") -> "_Surest":
        first: dict[object, tuple[float, Any, str]] = {}  # repeated cross-validation shows an id several times
        for each in sorted(self.rows + other.rows):
            first.setdefault(each[1], each)
        return _Surest(list(first.values())[: self.count], self.count)


def most_confident(
    data: Predictions, labelings: Mapping[str, Column], count: int
) -> list[tuple[str, str, float | None]]:
    sure, classes, models = _confidences(data, labelings), data.classes, len(labelings)

    def step(_: Design, ids: Any, truth: Array, *columns: Array) -> _Surest:
        rows = np.flatnonzero(np.all([in_any(labels != truth) for labels in columns[:models]], 0))
        confidence = np.mean([column[rows] for column in columns[models:]] or [np.zeros(len(rows))], 0)
        found = (-confidence).tolist(), ids.take(rows).tolist(), _named(classes, truth.take(rows, -1)).tolist()
        return _Surest([], count) + _Surest(list(zip(*found, strict=True)), count)

    found = data.design.add_up(step, _ids(data), data.truth, *labelings.values(), *sure.values())
    return [
        (f"row {name}" if data.ids is None else str(name), truth, -less if sure else None)
        for less, name, truth in found.rows
    ]


def table(data: Predictions, labelings: Mapping[str, Column], doubts: Doubts) -> Any:
    """Return each row that some model gets wrong, those most likely to have a wrong true label first."""
    if not labelings:
        raise InputError("--errors needs labels, and raw scores give none. Save y_pred too, or pass --optimize f1.")
    design, classes, key = data.design, data.classes, "row" if data.ids is None else "id"
    doubt = design.in_pieces(doubts.of_rows, data.truth, *doubts.outputs)
    doubt = doubt if data.known is None else design.column(np.multiply, doubt, data.known)
    groups: list[Mapping[str, Any]] = [labelings, _confidences(data, labelings), data.kept]
    names = [list(each) for each in groups]

    def step(_: Design, ids: Any, truth: Array, doubted: Array, *parts: Any) -> list[pa.Table]:
        given = iter(parts)
        answers, sure, kept = ({name: next(given) for name in own} for own in names)
        rows = np.flatnonzero(np.any([in_any(labels != truth) for labels in answers.values()], 0))
        answers, sure = ({name: each.take(rows, -1) for name, each in own.items()} for own in (answers, sure))
        other, agreement = _agreed(len(classes), truth := truth.take(rows, -1), answers, sure)
        columns = {key: ids.take(rows), "truth": _named(classes, truth)}
        for name, labels in answers.items():
            columns[f"{name}_answer"] = _named(classes, labels)
            columns[f"{name}_confidence"] = sure.get(name, pa.nulls(len(rows), pa.float64()))
        columns["other_class"] = _named(classes, other).take(pa.array(np.arange(len(rows)), mask=agreement == 0))
        columns |= {"agreement": agreement.round(6), "label_doubt": doubted.max(0)[rows].round(6)}
        columns |= {f"{name}_kept" if name in columns else name: cells.take(rows) for name, cells in kept.items()}
        return [pa.table(columns)]

    found = design.add_up(step, _ids(data), data.truth, doubt, *(each for own in groups for each in own.values()))
    return pa.concat_tables(found, promote_options="permissive").sort_by(
        [("agreement", "descending"), (key, "ascending")]
    )


def _agreed(classes: int, truth: Array, answers: dict[str, Array], sure: dict[str, Array]) -> tuple[Array, Array]:
    # The wrong answer with most support: the share of the models that give it, times their mean confidence.
    other, best = truth.copy(), np.zeros(truth.shape[-1])
    for answer in (answers[name] for name in sorted(answers)):
        same = {name: ~in_any(labels != answer) for name, labels in answers.items()}
        total, count = sum(same[name] * values for name, values in sure.items()), sum(same[name] for name in sure)
        confidence = np.nan_to_num(ratio(total, count), nan=0.5) if sure else 1.0  # a half where none of them says
        is_class = in_any(answer != truth) & (answer.ndim == 2 or answer < classes)
        support = np.mean(list(same.values()), 0) * confidence * is_class
        other, best = np.where(support > best, answer, other), np.maximum(support, best)
    return other, best
