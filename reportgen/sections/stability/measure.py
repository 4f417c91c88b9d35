"""This asks the engine for what the section on stability records."""

from reportgen.decision.review import Measured, Review
from reportgen.execution.threads import for_each
from reportgen.sections.stability.record import ScoreShift
from reportgen.stats.shift import Shift


def shifts(review: Review) -> dict[str, Shift]:
    names = [each.name for each in review.ranked if review.facts.has_reference]
    return {name: found for name, found in zip(names, for_each(review.engine.shift, names), strict=True) if found}


def measure(review: Review) -> Measured:
    def of_model(found: Shift) -> ScoreShift:
        before = found.reference
        return ScoreShift(before.edges.tolist(), before.shares.tolist(), found.shares.tolist(), before.rows)

    return Measured(models={name: {"shift": of_model(found)} for name, found in review.once(shifts).items()})
