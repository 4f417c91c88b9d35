"""The record's recommendation, from the advice: its kind, its choice, and how each model stands."""

import math
from collections.abc import Sequence

import numpy as np

from reportgen.decision.choice import Advice, could_lose
from reportgen.decision.estimates import estimate, finite
from reportgen.decision.results import model_threshold
from reportgen.decision.review import FEW_EVENTS, Review
from reportgen.engine.summaries import Sweep
from reportgen.execution.threads import for_each
from reportgen.record.core import Estimate, Finding
from reportgen.sections.summary.record import Choice, ChoiceSweep, Kind, Recommendation, Standing
from reportgen.stats.arrays import Array
from reportgen.stats.intervals import Measure, critical, rescaled
from reportgen.stats.limits import Limit
from reportgen.stats.tuning import suited_costs

# While one of these concerns the rows or the chosen model, the figures cannot be taken at their word.
_CONDITIONS = ("uncertain_reading", "validation_overlap", "suspiciously_perfect", "few_events", "few_groups")
# These leave the choice as it is, but belong beside it.
_CAVEATS = (
    "poor_threshold",
    "cheaper_choice",
    "weak_slice",
    "unequal_rates",
    "unequal_selection",
    "population_shift",
    "decay",
    "slow_decline",
    "order_ignored",
)
_KINDS: dict[str, Kind] = {
    "none_fit": "reject",
    **dict.fromkeys(("tie", "only_model"), "undecided"),
    **dict.fromkeys(("no_fit_challenger", "champion_better", "no_clear_gain"), "keep"),
}


def recommend(review: Review, advice: Advice, findings: Sequence[Finding]) -> Recommendation:
    """Return the advice as the record holds it."""
    contest, subject = review.contest, review.subject.name
    unranked = [model.name for model in review.ranked if model.name not in contest.order]
    concerning = [finding.code for finding in findings if finding.model in (None, subject)]
    conditions = [code for code in _CONDITIONS if code in concerning]
    if "few_events" in conditions and not _rests_on_few(review, advice):
        conditions.remove("few_events")
    kind, model, reasons = _kind(review, advice)
    if kind != "reject":
        holds = list(conditions)
        if any(_could_be_better(review, name) for name in unranked if name not in advice.not_offered):
            holds.append("unranked_model")
    else:
        holds = ["uncertain_reading"] if review.doubts else []
        if reasons != ["rule_failed"] and not review.scarcest()[1]:  # without a class, no model beats the baseline
            holds.append("few_events")
    return Recommendation(
        kind="undecided" if holds else kind,
        model=model,
        metric=contest.metric,
        threshold=None if model is None else _threshold(review, model)[0],
        reasons=list(dict.fromkeys([*holds, *reasons, *(code for code in concerning if code in _CAVEATS)])),
        contenders=[name for name in advice.contenders if name not in advice.not_offered],  # not a last resort
        not_offered=advice.not_offered,
        unranked=unranked,
        choice=None if advice.model is None else _choice(review, advice, conditions, "miscalibrated" in concerning),
        standings=[_standing(review, advice, name) for name in contest.order],
    )


def _kind(review: Review, advice: Advice) -> tuple[Kind, str | None, list[str]]:
    """Return the recommendation's kind, model and reasons.

    The kind also answers for the candidate, where that was named or fails the build.
    """
    options, named, reason = review.options, review.options.candidate, advice.reason
    if not all(rule.passed for rule in advice.requirements):
        return "reject", advice.candidate, ["rule_failed"]
    if not review.contest.order:
        return "undecided", advice.candidate, ["no_value"]
    stays = advice.model is not None and advice.model == options.champion and len(review.ranked) > 1
    if named is not None and not stays and (named != advice.model or reason == "none_fit"):
        if named in advice.not_offered:
            return "reject", None, ["candidate_unfit"]
        if named not in review.contest.order:
            return "undecided", named, ["no_value"]
        return ("undecided", None, ["tie"]) if named in advice.contenders else ("reject", named, ["beaten"])
    kind = _KINDS.get(reason, "keep" if stays else "adopt")
    return kind, None if reason in ("tie", "none_fit") else advice.model, [reason]


def _rests_on_few(review: Review, advice: Advice) -> bool:
    """Return whether rare classes could change the choice: they could if it is behind some rival on all the others."""
    model = advice.model
    sizes = zip(review.facts.classes, review.facts.events, strict=True)
    common = [label for label, size in sizes if size >= FEW_EVENTS]
    if review.facts.task == "binary" or not common or model is None:
        return True
    metric = review.metrics[review.deciding]

    def merit(name: str) -> float:
        per_class = review.model(name).per_class
        base = metric.base if metric.base in per_class[common[0]] else "f1"
        values = [per_class[label][base].value for label in common]
        return review.metrics[base].direction * float(np.nan_to_num(values).sum())

    beaten = [name for name in advice.rivals if review.contest.beats(model, name)]
    return any(merit(name) > merit(model) for name in beaten)


def _could_be_better(review: Review, unranked: str) -> bool:
    # A model without a value is set aside only if it is clearly behind on the metric that it does have.
    other = review.contests["roc_auc" if review.metrics[review.deciding].needs == "labels" else "f1"]
    return not other.beats(review.subject.name, unranked)


def _saved(review: Review, model: str, threshold: float | None) -> float | None:
    """Return a threshold in the units in which the model's scores were saved."""
    return 0.0 - threshold if threshold is not None and review.model(model).negated else threshold


def _threshold(review: Review, name: str) -> tuple[float | None, float | None]:
    """Return the threshold and its printed form, in the units in which the scores were saved."""
    model = review.model(name)
    exact = model_threshold(model, review.facts)
    printed = None if exact is None else next(iter(model.cuts.values())).decision.printed_threshold
    return _saved(review, name, exact), _saved(review, name, printed)


def _gap(review: Review, name: str, less: str) -> Estimate | None:
    contest = review.contest
    if name == less or not {name, less} <= set(contest.order):
        return None
    low, high = contest.interval(name, less, review.options.confidence)
    se = contest.comparison.se[contest.order.index(name), contest.order.index(less)]
    return Estimate(contest.difference(name, less), finite(low), finite(high), finite(se), contest.pairs[0].method)


def _standing(review: Review, advice: Advice, name: str) -> Standing:
    chosen = advice.model
    return Standing(
        model=name,
        gap=_gap(review, name, chosen) if chosen else None,
        could_be_best=name in advice.contenders,
        clearly_worse=chosen is not None and review.contest.clearly_worse(name, chosen, review.alpha),
        failed_rules=[result.rule for result in advice.rules[name] if not result.passed],
    )


def _choice(review: Review, advice: Advice, conditions: list[str], is_miscalibrated: bool) -> Choice:
    model, name, aim, options = review.subject, review.subject.name, review.aim, review.options
    value, loss = review.estimate(model, aim.metric), could_lose(review, advice.rivals)
    threshold, printed = _threshold(review, name)
    sweep = None if aim.capacity else review.engine.sweep(name, review.error_metric)
    saving, on_champion = _savings(review)
    gain = _gain(review)
    if on_champion and gain and options.cost_columns and aim.metric == "expected_cost":
        gain = estimate(rescaled(on_champion, -1, 0), options.confidence)
    cost_ratio = None
    if sweep and sweep.in_use is not None and options.cost_fp is None and aim.goal.metric not in options.metrics.own:
        cost_ratio = suited_costs(sweep.shares, sweep.in_use)
    by_label = {}
    if threshold is None:
        by_label = {
            review.facts.classes[at]: _saved(review, name, cut.threshold) or 0.0 for at, cut in model.cuts.items()
        }
    return Choice(
        model=name,
        threshold=threshold,
        metric=aim.metric,
        value=value.value or 0.0,
        could_lose=loss,
        low=value.low,
        high=value.high,
        printed_threshold=printed,
        thresholds=by_label,
        source=model.source,
        conditions=conditions,
        requirements=advice.rules[name],
        rival=review.rival,
        held_equal=_held_equal(review),
        gain=gain,
        gain_from_threshold=_gain_from_threshold(review),
        cost_ratio=cost_ratio,
        sweep=_sweep(review, name, sweep) if sweep else None,
        saving=estimate(saving, options.confidence) if saving else None,
        saving_on_champion=estimate(on_champion, options.confidence) if on_champion else None,
        margin_gave_up=review.engine.margins.get(name),
        calibration=review.engine.calibration(name) if is_miscalibrated else {},
    )


def _savings(review: Review) -> tuple[Measure | None, Measure | None]:
    """Return the cost saved against flagging nothing, and against the champion as given, on new rows."""
    model, options = review.subject, review.options
    if options.cost_fp is None or review.facts.positive is None or not model.has_labels or options.run:
        return None, None

    def saving(against: str | None) -> Measure:
        return rescaled(review.engine.saving(model.name, against), 1, model.optimism.get("expected_cost", 0.0))

    champion = options.champion
    if champion is None or champion == model.name or not review.as_given[champion].has_labels:
        return saving(None), None
    on_nothing, on_champion = for_each(saving, [None, champion])
    return on_nothing, on_champion


def _held_equal(review: Review) -> str | None:
    rate, reference = review.aim.held_equal, review.engine.reference
    if rate is None or reference is None:
        return None
    return Limit(rate, float(f"{review.model(reference).measures[rate].value:.3g}")).text


def _gain(review: Review) -> Estimate | None:
    """Return the choice's value less that of the champion as it runs now."""
    champion, name, metric = review.options.champion, review.subject.name, review.deciding
    if champion is None:
        return None
    now = review.as_given[champion].measures[metric]
    if not review.model(champion).is_tuned or review.metrics[metric].needs != "labels" or not now.defined:
        return _gap(review, name, champion)
    order, difference = review.contest.order, review.subject.measures[metric].value - now.value
    retraining = (
        review.contest.comparison.retraining[order.index(name), order.index(champion)] if champion in order else 0
    )
    gain = review.engine.gain_on_champion(name, champion, metric, difference, float(retraining))
    return estimate(gain, review.options.confidence)


def _gain_from_threshold(review: Review) -> float | None:
    """Return what the champion would gain by a new threshold alone."""
    champion, goal = review.options.champion, review.aim.goal
    if champion is None or review.deciding != goal.metric or not review.engine.can_tune(champion):
        return None
    sign, model = review.metrics[goal.metric].direction, review.model(champion)
    if model.is_tuned:
        gain = sign * (model.measures[goal.metric].value - review.as_given[champion].measures[goal.metric].value)
    else:
        gain = review.engine.tuned(champion, goal).gain.value
    return sign * max(gain, 0.0) + 0.0 if math.isfinite(gain) else None


def _sweep(review: Review, name: str, sweep: Sweep) -> ChoiceSweep:
    metric = review.metrics[review.error_metric]
    reach = critical(review.options.confidence, review.facts.df) * sweep.se
    flagged = sweep.shares.tp + sweep.shares.fp
    flags_more = np.append(True, np.diff(flagged) > 0)
    is_in_use = np.arange(len(flagged)) == sweep.in_use
    kept = np.flatnonzero(flags_more | is_in_use | (sweep.thresholds == 0.5))[::-1]

    def short(values: Array) -> list[float | None]:
        return [float(f"{value:.5g}") if math.isfinite(value) else None for value in values[kept].tolist()]

    return ChoiceSweep(
        metric=metric.name,
        threshold=[_saved(review, name, threshold) or 0.0 for threshold in sweep.thresholds[kept].tolist()],
        caught=[float(f"{1000 * share:.10g}") for share in sweep.shares.tp[kept]],
        false_alarms=[float(f"{1000 * share:.10g}") for share in sweep.shares.fp[kept]],
        value=short(sweep.values),
        low=short(np.maximum(sweep.values - reach, metric.low)),
        high=short(np.minimum(sweep.values + reach, metric.high)),
    )
