"""The types that the section on fairness adds to the record."""

from reportgen.record.core import Estimate, Metrics, Part

FOUR_FIFTHS = 0.8


class Disparity(Part, frozen=True):
    column: str
    level: str
    reference: str
    model: str
    metric: str
    ratio: Estimate  # the level over the reference; without a value where either is too small to judge
    difference: Estimate


class ProtectedLevel(Part, frozen=True):
    column: str
    level: str
    is_reference: bool
    rows: int
    observed: Estimate  # the share of the positive class or, of several, the favourable one
    models: dict[str, Metrics]  # its own rates, and `excess`: the observed rate less the mean probability
