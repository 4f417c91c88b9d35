"""The types that the section on slices adds to the record."""

from reportgen.record.core import Metrics, Part


class Slice(Part, frozen=True):
    column: str
    level: str
    rows: int
    positive_rate: float | None
    models: dict[str, Metrics]
    leader_loses_to: str | None
    clear_loss: bool  # the loss is significant, allowing for every level and rival
    weak_models: list[str]
    harm: float | None = None  # the candidate's excess here, as a share of all that it loses; as in a segment


class SliceGap(Part, frozen=True):
    column: str
    model: str
    metric: str
    gap: float
    lowest: str
    highest: str
    low: float | None = None  # the interval allows for these two being picked from all the levels
    high: float | None = None
    left_out: list[str] = []  # levels that are too small to judge
