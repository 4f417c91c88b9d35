"""What this section adds to the record."""

from reportgen.record.core import Conclusion, Part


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


class ModelFields(Part, frozen=True):
    calibration: Calibration | None = None
    net_benefit: dict[str, float] = {}


class ClassFields(Part, frozen=True):
    calibration: Calibration | None = None


class CalibrationConclusion(Conclusion, frozen=True):
    miscalibrated: list[str]
