"""These are the types that the section on curves adds to the record."""

from reportgen.record.core import Part


class Curves(Part, frozen=True):
    fpr: list[float]
    tpr: list[float]
    recall: list[float]
    precision: list[float]
    recall_at_fpr: dict[str, float] = {}  # the highest recall within each false alarm rate; for two classes
