"""What this section adds to the record."""

from reportgen.record.core import Part


class Fields(Part, frozen=True):
    verdict: list[str]
    next_step: str
