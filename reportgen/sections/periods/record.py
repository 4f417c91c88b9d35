"""These are the types that the section on periods adds to the record."""

from reportgen.record.core import Conclusion, Estimate, Metrics, Part


class Period(Part, frozen=True):
    period: str
    rows: int
    positive_rate: Estimate | None
    models: dict[str, Metrics]


class PeriodsConclusion(Conclusion, frozen=True):
    periods: int
    decaying: list[str]
    without_a_time: int  # rows
