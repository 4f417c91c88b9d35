"""These are the types that the section on fairness adds to the record."""

from reportgen.record.core import Conclusion, Estimate, Metrics, Part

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


class FairnessConclusion(Conclusion, frozen=True):
    model: str
    worst: Disparity | None  # the ratio of selection rates that is furthest from 1
    clearly_outside: bool  # of four fifths, allowing for every level
    too_small: list[str]
