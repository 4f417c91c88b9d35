"""These are the types that the section on prevalence adds to the record."""

from reportgen.record.core import Conclusion


class PrevalenceConclusion(Conclusion, frozen=True):
    sampled: float
    in_use: float
