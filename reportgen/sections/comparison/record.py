"""These are the types that the section on comparison adds to the record."""

from reportgen.record.core import Part


class RowsNeeded(Part, frozen=True):
    a: str
    b: str
    metric: str
    difference: float
    rows: int | None  # null when there is no gap to confirm


class ClearPairs(Part, frozen=True):
    metric: str
    clear: int
    pairs: int
