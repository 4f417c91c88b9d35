"""These are the types that the section on automation adds to the record."""

from typing import Literal

from reportgen.record.core import Part


class Point(Part, frozen=True, kw_only=True):
    """The rows whose confidence is at least this are answered, and the rest go to a person."""

    confidence: float | None
    coverage: float
    accuracy: float | None
    coverage_interval: tuple[float, float] | None
    accuracy_interval: tuple[float, float] | None


class Target(Point, frozen=True, kw_only=True):
    """Without a confidence, no cut-off reached the goal where it was chosen."""

    goal: float
    source: Literal["validation", "cross_fitted", "test"]  # releases before 0.3 cross-fitted
    held: bool
    best_promise: float | None = None  # the highest accuracy that any cut-off can promise, where the goal is too high


class Selective(Part, frozen=True):
    points: list[Point]  # exact, thinned, from the highest cut-off down
    target: Target | None = None
