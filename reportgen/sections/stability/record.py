"""These are the types that the section on stability adds to the record."""

from reportgen.record.core import Part

LARGE_SHIFT = 0.25


class ScoreShift(Part, frozen=True):
    edges: list[float]  # the highest score of each bin but the last
    reference: list[float]  # the share of its rows in each
    now: list[float]
    reference_rows: int
