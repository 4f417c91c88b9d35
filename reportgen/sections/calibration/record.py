"""These are the types that the section on calibration adds to the record."""

from reportgen.record.core import Part


class ReliabilityStep(Part, frozen=True):
    start: float
    end: float
    observed: float
    low: float
    high: float


class Calibration(Part, frozen=True):
    brier: float  # miscalibration - discrimination + uncertainty
    miscalibration: float
    discrimination: float
    uncertainty: float
    steps: list[ReliabilityStep]
    p: float | None  # only where the miscalibration is large enough to matter; for multiclass, only the top label's
    error: float | None = None  # the root mean square gap between probability and rate, without the sample's noise
