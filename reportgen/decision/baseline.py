"""Sets a model against the best constant answer, on the metric that decides."""

import numpy as np

from reportgen._util.wording import number
from reportgen.decision.review import FEW_EVENTS, Observation, Review, clear_gain
from reportgen.engine.summaries import ModelSummary
from reportgen.metrics.kinds import Loss, Metric
from reportgen.stats.intervals import Measure
from reportgen.stats.standardised import p_of_independent

_REVISIT = "Do not ship it as it is: revisit its features, training or threshold."
_MORE_ROWS = "Test it on more rows, or improve it, before shipping it."


def shortfall(review: Review, model: ModelSummary) -> Observation | None:
    """Say how a model fails to beat the baseline. Where only its threshold is poor, that is another finding."""
    name, metric, measure = model.name, review.metrics[review.deciding], model.measures[review.deciding]
    has_enough_events = review.scarcest()[1] >= FEW_EVENTS  # with fewer, the lack of rows is the cause
    one_sided = bool(metric.held_equal) and review.facts.task != "multiclass"
    by_labels = metric.needs == "labels" and not one_sided and measure.defined
    if not by_labels and model.output != "labels":
        return _against_the_base_rate(review, model, metric) or _against_chance(review, model, has_enough_events)
    if not (by_labels and review.baseline[metric.name].defined):
        metric, measure = review.metrics["f1"], model.measures["f1"]
    observation = _against_a_constant(review, name, metric, measure, has_enough_events)
    if observation and _only_the_threshold_is_poor(review, model, metric):
        return None
    return observation


def _only_the_threshold_is_poor(review: Review, model: ModelSummary, metric: Metric) -> bool:
    """Return whether a model ranks better than chance, and would beat the baseline once it is tuned."""
    if model.source not in ("given", "saved", "default", "argmax", "in_use"):
        return False
    if not review.beats_chance(model):
        return False
    tuned = clear_gain(review, model.name, metric.name, 0.05)
    return tuned is not None and metric.merit(tuned.value) < metric.merit(review.baseline[metric.name])


def _against_a_constant(
    review: Review, name: str, metric: Metric, measure: Measure, has_enough_events: bool
) -> Observation | None:
    baseline = review.baseline[metric.name]
    if not (measure.defined and baseline.defined):
        return None
    lead = metric.direction * (measure.value - baseline.value)
    is_ahead = lead > 1e-12 * max(abs(baseline.value), 1)
    if is_ahead:
        if not has_enough_events:
            return None
        paired = review.engine.against_baseline(name, metric.name)
        paired = paired.shifted(np.array([metric.direction * lead - paired.difference[0, 1], 0]))
        # A heavy row can leave the paired test blind where the two intervals lie far apart.
        p = np.fmin(paired.p_values()[0, 1], p_of_independent(measure, baseline))
        if p <= review.alpha or np.isnan(p):
            return None
    how, action = ("not clearly better", _MORE_ROWS) if is_ahead else ("no better", _REVISIT)
    figures = f"{number(measure.value, metric.digits)} against {number(baseline.value, metric.digits)}"
    message = f"{name} is {how} than always answering {review.baseline_answer}: {review.title(metric.name)} {figures}."
    return Observation(name, message, action, {metric.name: measure.value, "baseline": baseline.value})


def _against_the_base_rate(review: Review, model: ModelSummary, metric: Metric) -> Observation | None:
    """Say how a loss on probabilities fails to beat giving every row the share of each class."""
    loss, value = metric.compute, model.measures[metric.name].value
    if not isinstance(loss, Loss) or np.isnan(value):
        return None
    facts = review.facts
    shares = (facts.support / facts.total_weight)[facts.targets]
    if_true, if_false = (loss.values(shares, np.full(len(shares), side)) for side in (True, False))
    multiclass = facts.task == "multiclass"
    by_class = shares * if_true
    if not (multiclass and loss.of_true_class):
        by_class = by_class + (1 - shares) * if_false
    baseline = float(by_class.sum() if multiclass else by_class.mean())
    if value < baseline:
        return None
    message = (
        f"{model.name} is no better than always giving the base rate: {metric.title} {number(value)} against"
        f" {number(baseline)}."
    )
    evidence: dict[str, float | None] = {metric.name: value, "baseline": baseline}
    return Observation(model.name, message, "Recalibrate it, or rank by AUC.", evidence)


def _against_chance(review: Review, model: ModelSummary, has_enough_events: bool) -> Observation | None:
    auc, name = review.estimate(model, "roc_auc"), model.name
    if auc.value is None:
        return None
    evidence: dict[str, float | None] = {"roc_auc": auc.value, "baseline": 0.5}
    if auc.value <= 0.5:
        return Observation(
            name, f"{name} ranks the rows no better than chance: AUC {number(auc.value)}.", _REVISIT, evidence
        )
    if not has_enough_events or auc.low is None or auc.low > 0.5:
        return None
    message = (
        f"{name} is not clearly better than chance: its AUC of {number(auc.value)} could be as low as"
        f" {number(auc.low)}."
    )
    return Observation(name, message, _MORE_ROWS, evidence)
