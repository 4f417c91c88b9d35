"""What this section adds to the record."""

from reportgen.record.core import Conclusion, Part


class Fields(Part, frozen=True):
    sampled_prevalence: float | None = None  # where --prevalence restates the figures


class ModelFields(Part, frozen=True):
    as_sampled: dict[str, float | None] = {}  # the same labels, at the rows' own prevalence


class PrevalenceConclusion(Conclusion, frozen=True):
    sampled: float
    in_use: float
