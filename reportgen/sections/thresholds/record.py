"""The types that the section on thresholds adds to the record."""

from reportgen.record.core import Count, Part

OWN_POINT = "page one"  # the note on the operating point of a model's own threshold


class BestF1(Part, frozen=True):
    """It was chosen on the rows that it is measured on, so it is optimistic."""

    value: float | None
    threshold: float | None
    printed_threshold: float | None = None
    reason: str | None = None


class Sweep(Part, frozen=True):
    """These are exact points of the threshold sweep, thinned, from the lowest threshold up."""

    threshold: list[float]
    tp: list[Count]
    fp: list[Count]
    precision: list[float]
    recall: list[float]
    f1: list[float]
    fpr: list[float | None]
    positives: Count
    negatives: Count
    start: int  # the point of the threshold in use, or else of the best F1


class OperatingPoint(Part, frozen=True):
    """Counts and cost are per 1,000 rows."""

    threshold: float
    notes: list[str]
    flagged: float
    caught: float
    missed: float
    false_alarms: float
    precision: float | None
    recall: float
    f1: float
    fpr: float
    cost: float | None


class Gain(Part, frozen=True):
    share: float
    gain: float
    lift: float


class Histogram(Part, frozen=True):
    """The share of each true class between the edges."""

    edges: list[float]
    positive: list[float]
    negative: list[float]
