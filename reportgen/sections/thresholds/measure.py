"""This asks the engine for what the section on thresholds records."""

from reportgen.analysis.estimates import estimate
from reportgen.analysis.review import Measured, Review
from reportgen.engine.summaries import Facts, Keys, ModelSummary, Scores
from reportgen.options.values import Options
from reportgen.record.core import MOST_DRAWN_CLASSES
from reportgen.sections.thresholds import sweeps
from reportgen.sections.thresholds.record import BestF1


def from_tallies(scores: Scores, facts: Facts, options: Options) -> Keys:
    # Curves share one budget of points, so the record stays small however many there are.
    points, tallies = min(max(3000 // facts.models // len(facts.targets), 30), 200), scores.tallies

    def of_class(at: int) -> Keys:
        best, cut = sweeps.best_f1(tallies[at]), scores.cuts.get(at)
        keep = [threshold for threshold in (best.threshold, cut.threshold if cut else None) if threshold is not None]
        drawn = len(facts.classes) <= MOST_DRAWN_CLASSES
        return {"best_f1": best, "sweep": sweeps.sweep(tallies[at], points, keep) if drawn else None}

    classes = scores.for_each_class(of_class)
    if facts.positive is None:
        per_class = {facts.classes[at]: found for at, found in classes.items()}
        return {"best_f1": BestF1(None, None, reason="each class has its own"), "per_class": per_class}
    tally, cut = tallies[facts.positive], scores.cuts.get(facts.positive)
    in_use = cut.decision.printed_threshold if cut else None
    return classes[facts.positive] | {
        "operating_points": sweeps.operating_points(tally, scores.probability, in_use, options),
        "gains": sweeps.gains(tally),
        "histogram": sweeps.histogram(tally),
    }


def measure(review: Review) -> Measured:
    def of_model(model: ModelSummary) -> Keys:
        if model.output == "labels":
            return {"best_f1": BestF1(None, None, reason="the model has labels only, no scores")}
        return {"cross_fitted_f1": model.tuned_f1 and estimate(model.tuned_f1, review.options.confidence)}

    return Measured(models={each.name: of_model(each) for each in review.ranked})
