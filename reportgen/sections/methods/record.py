"""These are the types that the section on methods adds to the record."""

from reportgen.record.core import Conclusion


class MethodsConclusion(Conclusion, frozen=True):
    confidence: float
    covers_retraining: bool
    trained_once: list[str] = []  # the exceptions
