"""The types that the section on changes adds to the record."""

from reportgen.record.core import Part


class Change(Part, frozen=True):
    model: str
    metric: str
    before: float | None
    after: float | None
    change: float | None
    low: float | None = None  # as if the two builds had independent rows
    high: float | None = None
    as_given: bool = False  # only one of the builds tuned the model, so this is from before tuning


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
    changed: list[str] = []  # as in Build
    new_findings: list[str] | None = None  # the keys of warnings; null where that report has no keys
    gone_findings: list[str] | None = None
