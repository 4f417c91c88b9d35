"""Asks the engine, and fills in the record."""

from reportgen.analysis.review import Measured, ModelPart, Review
from reportgen.execution.threads import for_each
from reportgen.sections.stability.record import ModelFields, ScoreShift
from reportgen.stats.shift import Shift


def shifts(review: Review) -> dict[str, Shift]:
    names = [each.name for each in review.ranked if review.facts.has_reference]
    return {name: found for name, found in zip(names, for_each(review.engine.shift, names), strict=True) if found}


def measure(review: Review) -> Measured:
    models = {each.name: ModelPart(ModelFields()) for each in review.ranked}
    for name, found in review.once(shifts).items():
        before = found.reference
        models[name] = ModelPart(
            ModelFields(ScoreShift(before.edges.tolist(), before.shares.tolist(), found.shares.tolist(), before.rows))
        )
    return Measured(models=models)
