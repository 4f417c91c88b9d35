"""These are the types that the section on folds adds to the record."""

from reportgen.record.core import Metrics, Part


class Fold(Part, frozen=True):
    fold: str
    rows: int
    models: dict[str, Metrics]


class FoldSpread(Part, frozen=True):
    model: str
    metric: str
    mean: float
    sd: float
    lowest: float
    highest: float
    wins: int  # folds in which it alone is best
    folds: int
