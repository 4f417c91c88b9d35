"""These are the types that the section on bands adds to the record."""

from reportgen.record.core import Count, Estimate, Part

SEPARATION = ("gini", "ks", "lr_positive", "lr_negative")


class Band(Part, frozen=True):
    threshold: float  # flags this band and those above it
    rows: Count
    positives: Count
    observed: Estimate
    predicted: float | None  # the mean probability
    capture: float  # the share of all positives in this band and those above it
    lift: float  # of the same rows
    breaks_order: bool  # its rate is clearly above that of the band before
