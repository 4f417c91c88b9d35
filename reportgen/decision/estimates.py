"""Turns measures, which can still give an interval at any level, into the record's plain estimates."""

import math
from collections.abc import Mapping

from reportgen.record.core import Estimate, Metrics
from reportgen.stats.intervals import Measure, critical


def finite(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None


def estimate(measure: Measure, confidence: float) -> Estimate:
    value = finite(measure.value)
    if not measure.defined or measure.interval is None:
        return Estimate(
            value=value, low=None, high=None, se=None, method=None, reason=measure.reason or "it is 0 out of 0"
        )
    low, high = map(finite, measure.interval(confidence))
    return Estimate(value=value, low=low, high=high, se=finite(math.sqrt(measure.variance)), method=measure.method)


def estimates(measures: Mapping[str, Measure], confidence: float) -> Metrics:
    return {name: estimate(measure, confidence) for name, measure in measures.items()}


def as_measure(value: float, low: float | None, high: float | None, level: float) -> Measure:
    """Return a saved figure whose interval, recorded at `level`, scales to any other."""
    if low is None or high is None:
        return Measure(value)

    def interval(confidence: float) -> tuple[float, float]:
        factor = critical(confidence) / critical(level)
        return value - (value - low) * factor, value + (high - value) * factor

    return Measure(value, interval=interval)
