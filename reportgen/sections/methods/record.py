"""What this section adds to the record."""

from reportgen.record.core import Conclusion


class MethodsConclusion(Conclusion, frozen=True):
    confidence: float
    covers_retraining: bool
    trained_once: list[str] = []  # the exceptions
