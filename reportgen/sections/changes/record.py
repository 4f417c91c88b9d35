"""What this section adds to the record."""

from typing import Literal

from reportgen.record.core import Conclusion, Part


class Change(Part, frozen=True):
    model: str
    metric: str
    before: float | None
    after: float | None
    change: float | None


class Previous(Part, frozen=True):
    id: str
    created: str
    rows: int
    same_test_set: bool
    matched_by_ids: bool  # without ids, "same" means only the same true labels
    leader: str | None
    changes: list[Change]
    added: list[str]
    removed: list[str]


class Fields(Part, frozen=True):
    previous: Previous | None


class ChangesConclusion(Conclusion, frozen=True):
    test_set: Literal["same", "same labels", "different"]
