"""These are the types that the section on data adds to the record."""

from reportgen.record.core import Conclusion


class DataConclusion(Conclusion, frozen=True):
    rows: int
    dropped: int
