"""These are the types that the section on periods adds to the record."""

from reportgen.record.core import Estimate, Metrics, Part


class Period(Part, frozen=True):
    period: str
    rows: int
    positive_rate: Estimate | None
    models: dict[str, Metrics]
