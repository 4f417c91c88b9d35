"""These are the types that the section on suspect labels adds to the record."""

from reportgen.record.core import Part


class SuspectPair(Part, frozen=True):
    given: str
    likelier: str
    rows: int


class Suspects(Part, frozen=True, kw_only=True):
    rows: int  # the estimated number of wrong labels
    low: int
    high: int
    pairs: list[SuspectPair]
    # The rest is null unless some labels are clearly wrong. It is measured without the rows that most likely are.
    left_out: int | None = None
    metric: str | None = None
    value_without: float | None = None  # of the choice
    best_without: str | None = None  # another model, if one is then clearly ahead of the choice and was not before
