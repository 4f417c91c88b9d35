"""How the decision in use did on new rows, against what its report promised."""

from typing import Literal

from reportgen.record.core import Estimate, Part
from reportgen.record.decision_file import Promised

Cause = Literal["prevalence", "threshold", "ordering", "unclear"]


class PromisedFigure(Part, frozen=True, kw_only=True):
    metric: str
    promised: Promised
    came: Estimate
    clearly_worse: bool  # allowing for the noise of both test sets, and for all the figures
    limit: str | None = None  # as in recall>=0.8
    breaks_limit: bool = False


class Promise(Part, frozen=True, kw_only=True):
    report: str  # the id of the report that made it
    model: str
    held: bool
    figures: list[PromisedFigure]
    cause: Cause | None  # of a broken promise
