"""What this section adds to the record."""

from reportgen.record.core import Conclusion, Estimate, Metrics, Part


class Period(Part, frozen=True):
    period: str
    rows: int
    positive_rate: Estimate | None
    models: dict[str, Metrics]


class Fields(Part, frozen=True):
    periods: list[Period] = []  # oldest first


class PeriodsConclusion(Conclusion, frozen=True):
    periods: int
    decaying: list[str]
    without_a_time: int  # rows
