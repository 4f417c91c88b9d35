"""A model is set against the best constant answer here, on the metric that decides."""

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
    name, metric, own = model.name, review.metrics[review.deciding], model.measures[review.deciding]
    enough = review.scarcest()[1] >= FEW_EVENTS  # with fewer, the lack of rows is the cause
    one_sided = bool(metric.held_equal) and review.facts.task != "multiclass"
    by_labels = metric.needs == "labels" and not one_sided and own.defined
    if not by_labels and model.output != "labels":
        return _against_the_base_rate(review, model, metric) or _against_chance(review, model, enough)
    if not (by_labels and review.baseline[metric.name].defined):
        metric, own = review.metrics["f1"], model.measures["f1"]
    found = _against_a_constant(review, name, metric, own, enough)
    if (
        found
        and model.source in ("given", "saved", "default", "argmax", "in_use")
        and (review.estimate(model, "roc_auc").low or 0) > 0.5
    ):
        better = clear_gain(review, name, metric.name, 0.05)
        return None if better and metric.merit(better.value) < metric.merit(review.baseline[metric.name]) else found
    return found


def _against_a_constant(review: Review, name: str, metric: Metric, own: Measure, enough: bool) -> Observation | None:
    baseline = review.baseline[metric.name]
    if not (own.defined and baseline.defined):
        return None
    lead = metric.direction * (own.value - baseline.value)
    if is_ahead := lead > 1e-12 * max(abs(baseline.value), 1):
        paired = review.engine.against_baseline(name, metric.name)
        paired = paired.shifted(np.array([metric.direction * lead - paired.difference[0, 1], 0]))
        # A heavy row can leave the paired test blind where the two intervals lie far apart.
        if not enough or not np.fmin(paired.p_values()[0, 1], p_of_independent(own, baseline)) > review.alpha:
            return None
    how, action = ("not clearly better", _MORE_ROWS) if is_ahead else ("no better", _REVISIT)
    figures = f"{number(own.value, metric.digits)} against {number(baseline.value, metric.digits)}"
    message = f"{name} is {how} than always answering {review.baseline_answer}: {review.title(metric.name)} {figures}."
    return Observation(name, message, action, {metric.name: own.value, "baseline": baseline.value})


def _against_the_base_rate(review: Review, model: ModelSummary, metric: Metric) -> Observation | None:
    # A loss on probabilities must beat giving every row the share of each class.
    shares, own = review.facts.support / review.facts.total_weight, model.measures[metric.name].value
    if not isinstance(loss := metric.compute, Loss) or np.isnan(own):
        return None
    shares = shares[review.facts.targets]
    if_true, if_false = (loss.values(shares, np.full(len(shares), side)) for side in (True, False))
    multiclass = review.facts.task == "multiclass"
    each = shares * if_true + (0 if multiclass and loss.of_true_class else (1 - shares) * if_false)
    if own < (baseline := float(each.sum() if multiclass else each.mean())):
        return None
    message = (
        f"{model.name} is no better than always giving the base rate: {metric.title} {number(own)} against"
        f" {number(baseline)}."
    )
    return Observation(model.name, message, "Recalibrate it, or rank by AUC.", {metric.name: own, "baseline": baseline})


def _against_chance(review: Review, model: ModelSummary, enough: bool) -> Observation | None:
    auc, name = review.estimate(model, "roc_auc"), model.name
    if auc.value is None or (auc.value > 0.5 and not (enough and auc.low is not None and auc.low <= 0.5)):
        return None
    evidence: dict[str, float | None] = {"roc_auc": auc.value, "baseline": 0.5}
    if auc.value <= 0.5:
        return Observation(
            name, f"{name} ranks the rows no better than chance: AUC {number(auc.value)}.", _REVISIT, evidence
        )
    message = (
        f"{name} is not clearly better than chance: its AUC of {number(auc.value)} could be as low as"
        f" {number(auc.low)}."
    )
    return Observation(name, message, _MORE_ROWS, evidence)
