"""The figures of the section on thresholds: each model's sweep, best F1 and operating points."""

from reportgen.decision.estimates import estimate
from reportgen.decision.review import Review
from reportgen.engine.summaries import Aim, Facts, ModelSummary, Scores
from reportgen.options.goals import Goal
from reportgen.options.values import Options
from reportgen.record.core import MOST_DRAWN_CLASSES
from reportgen.sections.keys import ClassKeys, Measured, ModelKeys, Tallied, tallied
from reportgen.sections.thresholds import sweeps
from reportgen.sections.thresholds.points import operating_point
from reportgen.sections.thresholds.record import OWN_POINT, BestF1
from reportgen.stats.intervals import Measure


def from_tallies(scores: Scores, facts: Facts, options: Options) -> Tallied:
    # Curves share one budget of points, so the record stays small however many there are.
    points = min(max(3000 // facts.models // len(facts.targets), 30), 200)
    tallies = scores.tallies

    def of_class(at: int) -> ClassKeys:
        drawn = len(facts.classes) <= MOST_DRAWN_CLASSES
        return {"best_f1": sweeps.best_f1(tallies[at]), "sweep": sweeps.sweep(tallies[at], points) if drawn else None}

    classes = scores.for_each_class(of_class)
    if facts.positive is None:
        per_class = {facts.classes[at]: keys for at, keys in classes.items()}
        return Tallied({"best_f1": BestF1(None, None, reason="each class has its own")}, per_class)
    tally = tallies[facts.positive]
    keys: ModelKeys = {
        "best_f1": classes[facts.positive]["best_f1"],
        "sweep": classes[facts.positive]["sweep"],
        "operating_points": sweeps.operating_points(tally, scores.probability, options),
        "gains": sweeps.gains(tally),
        "histogram": sweeps.histogram(tally),
    }
    return Tallied(keys)


def measure(review: Review) -> Measured:
    def of_model(model: ModelSummary) -> ModelKeys:
        if model.output == "labels":
            return {"best_f1": BestF1(None, None, reason="the model has labels only, no scores")}
        tuned = _tuned_f1(review, model)
        expected = estimate(tuned, review.options.confidence) if tuned else None
        return {"cross_fitted_f1": expected, **_with_own_point(review, model)}

    return Measured(models={model.name: of_model(model) for model in review.ranked})


def _with_own_point(review: Review, model: ModelSummary) -> ModelKeys:
    """Return the sweep and the operating points with the model's own threshold among them."""
    positive, keys = review.facts.positive, tallied(model).model
    if positive is None or not model.cuts or not keys["operating_points"] or keys["sweep"] is None:
        return {}
    threshold, (tn, fp, fn, tp) = model.cuts[positive].threshold, model.cells[positive].sums
    point = operating_point(threshold, [OWN_POINT], tp, fp, tp + fn, fp + tn, review.options)
    return {
        "sweep": sweeps.with_point(keys["sweep"], threshold, tp, fp),
        "operating_points": sweeps.with_operating_point(keys["operating_points"], point),
    }


def _tuned_f1(review: Review, model: ModelSummary) -> Measure | None:
    """Return the F1 to expect at the best threshold for it. Where page one has this figure, it is the same one."""
    if model.source == "tuned" and review.aim == Aim(review.deciding, Goal("f1")):
        return model.measures["f1"]
    return review.engine.tuned(model.name, Goal("f1")).value if review.engine.can_tune(model.name) else None
