"""These are the types that the section on learning adds to the record."""

from typing import Literal

from reportgen.record.core import Part


class CurvePoint(Part, frozen=True):
    step: float
    train: float | None
    train_sd: float | None
    validation: float
    validation_sd: float | None


class Projection(Part, frozen=True):
    step: float
    gain: float
    low: float
    high: float


class LearningCurve(Part, frozen=True):
    model: str
    verdict: Literal["plateau", "improving", "worsening", "unclear"]
    points: list[CurvePoint]
    axis: Literal["train_size", "epoch"]
    measure: Literal["score", "error"]
    plateau_from: float | None
    gap: float | None
    fit: Literal["overfitting", "underfitting", "balanced"] | None
    projection: Projection | None
    best_epoch: float | None
    overfitting_from: float | None
    advice: str
