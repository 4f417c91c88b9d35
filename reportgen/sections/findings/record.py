"""These are the types that the section on findings adds to the record."""

from reportgen.record.core import Conclusion


class FindingsConclusion(Conclusion, frozen=True):
    model: str
    rules: int
    passed: int
    findings: int
    critical: int
    answered: int = 0
