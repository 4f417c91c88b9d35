"""Asks the engine, and fills in the record."""

from dataclasses import replace

import msgspec

from reportgen.analysis.estimates import estimate
from reportgen.analysis.review import Measured, ModelPart, Review
from reportgen.engine.summaries import Facts, Scores
from reportgen.options import Options
from reportgen.record.core import MOST_DRAWN_CLASSES
from reportgen.sections.thresholds import sweeps
from reportgen.sections.thresholds.record import BestF1, ClassFields, ModelFields


def look(scores: Scores, facts: Facts, options: Options) -> ModelPart:
    # Curves share one budget of points, so the record stays small however many there are.
    points, tallies = min(max(3000 // facts.models // len(facts.targets), 30), 200), scores.tallies

    def of_class(at: int) -> ClassFields:
        best, cut = sweeps.best_f1(tallies[at]), scores.cuts.get(at)
        keep = [threshold for threshold in (best.threshold, cut.threshold if cut else None) if threshold is not None]
        drawn = len(facts.classes) <= MOST_DRAWN_CLASSES
        return ClassFields(best, sweeps.sweep(tallies[at], points, keep) if drawn else None)

    classes = scores.for_each_class(of_class)
    if facts.positive is None:
        fields = ModelFields(BestF1(None, None, reason="each class has its own"))
        return ModelPart(fields, {facts.classes[at]: found for at, found in classes.items()})
    tally, cut, own = tallies[facts.positive], scores.cuts.get(facts.positive), classes[facts.positive]
    assert own.best_f1 is not None
    in_use = cut.decision.printed_threshold if cut else None
    return ModelPart(
        ModelFields(
            best_f1=own.best_f1,
            sweep=own.sweep,
            operating_points=sweeps.operating_points(tally, scores.probability, in_use, options),
            gains=sweeps.gains(tally),
            histogram=sweeps.histogram(tally),
        )
    )


def measure(review: Review) -> Measured:
    unscored = ModelPart(ModelFields(BestF1(None, None, reason="the model has labels only, no scores")))
    models = {}
    for each in review.ranked:
        part = each.seen.get(look, unscored)
        tuned = each.tuned_f1 and estimate(each.tuned_f1, review.options.confidence)
        models[each.name] = replace(part, fields=msgspec.structs.replace(part.fields, cross_fitted_f1=tuned))
    return Measured(models=models)
