"""These are the types that the section on swaps adds to the record."""

from reportgen.record.core import Count, Estimate, Part


class Moved(Part, frozen=True):
    rows: Count
    positives: Count
    positive_rate: Estimate


class Swap(Part, frozen=True):
    model: str
    against: str
    fixed: Count  # rows that only `model` gets right
    broken: Count
    net: Estimate  # fixed less broken, as a share of the rows
    newly_flagged: Moved | None = None  # of two classes
    newly_cleared: Moved | None = None
