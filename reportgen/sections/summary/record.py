"""These are the types that the section on summary adds to the record."""

from typing import Literal

from reportgen.record.core import Part

Kind = Literal["adopt", "keep", "undecided", "reject"]


class Recommendation(Part, frozen=True):
    """The decision, from which the verdict and the next step are worded."""

    kind: Kind
    model: str | None  # to adopt, keep or reject; if undecided, the one in question, and null in a tie
    metric: str  # that decides
    threshold: float | None
    reasons: list[str]  # codes; the first settles the kind
    contenders: list[str]  # the models that can be offered and that no other of those clearly beats
    not_offered: dict[str, str]  # the code of the finding that excludes each
    unranked: list[str]  # without a value of the metric
