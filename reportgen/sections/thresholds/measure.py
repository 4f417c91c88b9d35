"""This asks the engine for what the section on thresholds records."""

from reportgen.decision.estimates import estimate
from reportgen.decision.review import Measured, Review
from reportgen.engine.summaries import Aim, Facts, Keys, ModelSummary, Scores
from reportgen.options.goals import Goal
from reportgen.options.values import Options
from reportgen.record.core import MOST_DRAWN_CLASSES
from reportgen.sections.thresholds import sweeps
from reportgen.sections.thresholds.points import operating_point
from reportgen.sections.thresholds.record import OWN_POINT, BestF1
from reportgen.stats.intervals import Measure


def from_tallies(scores: Scores, facts: Facts, options: Options) -> Keys:
    # Curves share one budget of points, so the record stays small however many there are.
    points, tallies = min(max(3000 // facts.models // len(facts.targets), 30), 200), scores.tallies

    def of_class(at: int) -> Keys:
        drawn = len(facts.classes) <= MOST_DRAWN_CLASSES
        return {"best_f1": sweeps.best_f1(tallies[at]), "sweep": sweeps.sweep(tallies[at], points) if drawn else None}

    classes = scores.for_each_class(of_class)
    if facts.positive is None:
        per_class = {facts.classes[at]: found for at, found in classes.items()}
        return {"best_f1": BestF1(None, None, reason="each class has its own"), "per_class": per_class}
    tally = tallies[facts.positive]
    return classes[facts.positive] | {
        "operating_points": sweeps.operating_points(tally, scores.probability, options),
        "gains": sweeps.gains(tally),
        "histogram": sweeps.histogram(tally),
    }


def measure(review: Review) -> Measured:
    def of_model(model: ModelSummary) -> Keys:
        if model.output == "labels":
            return {"best_f1": BestF1(None, None, reason="the model has labels only, no scores")}
        tuned = _tuned_f1(review, model)
        return {"cross_fitted_f1": tuned and estimate(tuned, review.options.confidence)} | _with_own_point(
            review, model
        )

    return Measured(models={each.name: of_model(each) for each in review.ranked})


def _with_own_point(review: Review, model: ModelSummary) -> Keys:
    """Return the sweep and the operating points with the model's own threshold among them."""
    positive, tallied = review.facts.positive, model.tallied()
    if positive is None or not model.cuts or not tallied["operating_points"]:
        return {}
    threshold, (tn, fp, fn, tp) = model.cuts[positive].threshold, model.cells[positive].sums
    point = operating_point(threshold, [OWN_POINT], tp, fp, tp + fn, fp + tn, review.options)
    return {
        "sweep": sweeps.with_point(tallied["sweep"], threshold, tp, fp),
        "operating_points": sweeps.with_operating_point(tallied["operating_points"], point),
    }


def _tuned_f1(review: Review, model: ModelSummary) -> Measure | None:
    """Return the F1 to expect at the best threshold for it. Where page one has this figure, it is the same one."""
    if model.source == "tuned" and review.aim == Aim(review.deciding, Goal("f1")):
        return model.measures["f1"]
    return review.engine.tuned(model.name, Goal("f1")).value if review.engine.can_tune(model.name) else None
