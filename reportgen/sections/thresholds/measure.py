"""This asks the engine for what the section on thresholds records."""

from reportgen.analysis.estimates import estimate
from reportgen.analysis.review import Measured, Review
from reportgen.engine.summaries import Facts, Keys, ModelSummary, Scores
from reportgen.options.values import Options
from reportgen.record.core import MOST_DRAWN_CLASSES
from reportgen.sections.thresholds import sweeps
from reportgen.sections.thresholds.record import BestF1
from reportgen.stats.intervals import Measure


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
        found = _tuned_f1(review, model)
        return {"cross_fitted_f1": found and estimate(found, review.options.confidence)}

    return Measured(models={each.name: of_model(each) for each in review.ranked})


def _tuned_f1(review: Review, model: ModelSummary) -> Measure | None:
    """Where the choice or --optimize has this figure already, it is the same one."""
    aim, best_case = review.aim, review.best_case
    if model.source == "cross_fitted" and review.options.goal == "f1":
        return model.measures["f1"]
    if best_case and aim.metric == "f1" and model.name in aim.thresholds:
        return best_case.values[model.name]
    return review.engine.tuned(model.name, "f1").value if review.engine.can_tune(model.name) else None
