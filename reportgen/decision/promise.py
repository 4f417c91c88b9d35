"""The decision in use is held to what its report promised."""

import math

from reportgen.decision.estimates import as_measure
from reportgen.decision.review import Review
from reportgen.options.goals import parse_goal
from reportgen.record.decision_file import Costs, DecisionFile
from reportgen.record.promise import Cause, Promise, PromisedFigure
from reportgen.stats.intervals import Measure, critical, difference
from reportgen.stats.limits import Limit


def promise_of(review: Review) -> Promise | None:
    """Compare each promised figure with what the decision gives on these rows."""
    decision = review.in_use
    if decision is None:
        return None
    measures = review.as_given[decision.model].measures
    metrics = [
        name for name in decision.promised if name in measures and measures[name].defined and _is_alike(review, name)
    ]
    limits = {limit.metric: limit for limit in parse_goal(["f1", *decision.goal.limits], review.metrics).limits}
    level = 1 - 2 * review.alpha / (len(metrics) + len(limits) + 1)  # one-sided tests that share the risk
    figures = [
        PromisedFigure(
            metric=name,
            promised=decision.promised[name],
            came=review.estimate(review.as_given[decision.model], name),
            clearly_worse=_is_worse(review, decision, name, measures[name], level),
            limit=limits[name].text if name in limits else None,
            breaks_limit=name in limits and _breaks(limits[name], measures[name], level),
        )
        for name in metrics
    ]
    if not figures:
        return None
    broken = [figure.metric for figure in figures if figure.clearly_worse or figure.breaks_limit]
    cause = _cause(review, decision, metrics, broken) if broken else None
    return Promise(report=decision.report, model=decision.model, held=not broken, figures=figures, cause=cause)


def _is_alike(review: Review, metric: str) -> bool:
    """Return whether a figure means what it meant then. Other costs or another average would change it."""
    decision, options = review.in_use, review.options
    assert decision is not None
    if review.facts.task != "binary" and decision.options.get("average", "macro") != options.average:
        return False
    if metric == "expected_cost":
        return decision.costs == Costs(options.cost_fp or 0.0, options.cost_fn or 0.0)
    return True


def _is_worse(review: Review, decision: DecisionFile, metric: str, now: Measure, level: float) -> bool:
    promised = decision.promised[metric]
    change = difference(now, as_measure(promised.value, promised.low, promised.high, decision.confidence))
    if change.interval is None:
        return False
    low, high = change.interval(level)
    return high < 0 if review.metrics[metric].direction > 0 else low > 0


def _breaks(limit: Limit, now: Measure, level: float) -> bool:
    return now.interval is not None and all(limit.slack(end) < 0 for end in now.interval(level))


def _cause(review: Review, decision: DecisionFile, metrics: list[str], broken: list[str]) -> Cause:
    running, retuned = review.as_given[decision.model], review.model(decision.model)

    def fell(metric: str, now: Measure) -> bool:
        return metric in metrics and _is_worse(review, decision, metric, now, review.options.confidence)

    if "roc_auc" in broken or fell("roc_auc", running.measures["roc_auc"]):
        return "ordering"
    # The share of positives moves precision, F1 and the cost, but not the rate within each class.
    within_classes = [name for name in ("recall", "specificity") if name in metrics]
    if _has_another_share(review, decision) and not set(within_classes) & set(broken):
        return "prevalence"
    goal = decision.goal.metric
    if retuned.is_tuned and goal in metrics and not fell(goal, retuned.measures[goal]):
        return "threshold"
    return "unclear"


def _has_another_share(review: Review, decision: DecisionFile) -> bool:
    facts, then = review.facts, decision.share_of_positives
    if then is None or facts.positive is None:
        return False
    now = facts.support[facts.positive] / facts.total_weight
    variance = then * (1 - then) / decision.effective_rows + now * (1 - now) / facts.effective_rows
    return bool(abs(now - then) > critical(review.options.confidence) * math.sqrt(variance))
