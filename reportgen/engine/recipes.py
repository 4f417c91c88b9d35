"""A combination's scores, from those of its parts. The report and `apply` both follow a recipe here."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import scipy

from reportgen.record.decision_file import Ingredient, Recipe
from reportgen.stats.arrays import Array
from reportgen.stats.platt import calibrated, log_odds

_LEAST = 1e-6  # so that a probability of 0 has a logarithm


class Shape(NamedTuple):
    """The task, as far as a recipe depends on it."""

    task: str
    classes: int
    positive: int | None


class Said(NamedTuple):
    """What one model says of some rows: a score for each target, or else its answers and its confidence in them."""

    values: Array
    labels: Array | None = None

    def take(self, rows: Array) -> "Said":
        return Said(self.values[..., rows], None if self.labels is None else self.labels[rows])


def evidence(said: Said, reads: str, shape: Shape) -> Array:
    """Return a model's output on a scale where a straight line can calibrate it."""
    if reads == "scores":
        return np.asarray(np.nan_to_num(said.values.astype(float), posinf=1e30, neginf=-1e30))
    if reads == "probabilities" and shape.task == "multiclass":
        return np.asarray(np.log(np.maximum(said.values, _LEAST, dtype=float)))
    return log_odds(said.values)


def on_common_scale(part: Ingredient, said: Said, shape: Shape) -> Array:
    """Return one model's calibrated probability of each target."""
    values, first = evidence(said, part.reads, shape), part.lines[0]
    if part.reads == "confidence":
        assert said.labels is not None
        sure = np.where(said.labels < shape.classes, calibrated(values, first.intercept, first.slope), np.nan)
        targets = np.arange(shape.classes) if shape.positive is None else np.array([shape.positive])
        spread = np.where(targets[:, None] == said.labels, sure, (1 - sure) / (shape.classes - 1))
        return np.nan_to_num(spread, nan=1 / shape.classes)  # an answer that is no class says nothing
    if shape.task == "multiclass":
        intercepts = np.array([[line.intercept] for line in part.lines])
        return np.asarray(scipy.special.softmax(intercepts + first.slope * values, axis=0))
    by_target = zip(values, part.lines, strict=True)
    return np.array([calibrated(row, line.intercept, line.slope) for row, line in by_target])


def doubt(probabilities: Array, shape: Shape) -> Array:
    """Return how unsure a model is of each row."""
    if shape.task == "multiclass":
        return np.asarray(1 - probabilities.max(0))
    return np.asarray((probabilities * (1 - probabilities)).mean(0))


def follow(recipe: Recipe, said: Mapping[str, Said], shape: Shape) -> tuple[Array, Array | None]:
    """Return a combination's probabilities and, for a cascade, the rows that it passes on."""
    parts = [on_common_scale(part, said[part.model], shape) for part in recipe.parts]
    if recipe.kind == "mean":
        return np.mean(parts, axis=0).astype(np.float32), None
    passed_on = doubt(parts[0], shape) >= recipe.pass_on_from
    return np.where(passed_on, parts[1], parts[0]).astype(np.float32), passed_on
