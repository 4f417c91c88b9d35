"""These are the types that the section on segments adds to the record."""

from typing import Literal

from reportgen.record.core import Metrics, Part


class Condition(Part, frozen=True):
    """A row meets it with one of the levels, or else with low < x <= high. An open end is null."""

    column: str
    levels: list[str] | None
    low: float | None
    high: float | None
    whole: bool  # the column holds whole numbers


class Segment(Part, frozen=True, kw_only=True):
    kind: Literal["weak", "behind"]
    model: str
    conditions: list[Condition]
    rows: int  # of all the test rows
    share: float
    measured_rows: int  # those that the search did not see, which give the figures below
    share_of_errors: float
    harm: float  # its excess, as a share of all that the model loses
    cause: Literal["ordering", "threshold"] | None
    positive_rate: float | None
    positive_rate_elsewhere: float | None
    metrics: Metrics
    elsewhere: Metrics
    rival: str | None
    rival_metrics: Metrics


class SegmentSearch(Part, frozen=True):
    model: str
    features: int
    confirming_rows: int
