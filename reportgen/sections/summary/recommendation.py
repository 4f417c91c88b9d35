"""The advice becomes the record's recommendation here: its kind, its choice, and how each model stands."""

import math
from collections.abc import Sequence

import numpy as np

from reportgen._util.wording import roughly
from reportgen.analysis.choice import Advice, could_lose, value_of
from reportgen.analysis.estimates import estimate, estimates, finite
from reportgen.analysis.results import model_threshold
from reportgen.analysis.review import FEW_EVENTS, Review, Standings
from reportgen.analysis.standings import in_units
from reportgen.engine.summaries import Sweep
from reportgen.execution.threads import for_each
from reportgen.options.values import typed
from reportgen.record.core import Estimate, Finding, Requirement
from reportgen.sections.summary.record import Choice, ChoiceSweep, Kind, Recommendation, Standing
from reportgen.stats.arrays import Array
from reportgen.stats.goals import Goal
from reportgen.stats.intervals import Measure, critical, rescaled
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
_LARGE_LOSS, _SMALL_LOSS = 0.03, 0.02  # of a cost, as shares of it and doubled
_WITHIN_REACH = 10  # times the rows that there are


def recommend(
    in_use: Review, advice: Advice, findings: Sequence[Finding], rules: Sequence[Requirement]
) -> Recommendation:
    contest, candidate = advice.standings.contest, in_use.candidate.name
    unranked = [each.name for each in in_use.ranked if each.name not in contest.order]
    concerning = [each.code for each in findings if each.model in (None, advice.model or candidate)]
    conditions = [
        code for code in _CONDITIONS if code in concerning and (code != "few_events" or _rests_on_few(advice))
    ]
    kind, model, reasons = _kind(in_use, advice, rules)
    if kind != "reject":
        holds = conditions + ["unranked_model"] * any(
            _could_be_better(in_use, name, advice.model) for name in unranked if name not in advice.not_offered
        )
    else:  # without a class, no model can beat the baseline
        holds = ["uncertain_reading"] * bool(in_use.doubts)
        holds += ["few_events"] * (reasons != ["rule_failed"] and not in_use.scarcest()[1])
    reasons = list(dict.fromkeys([*holds, *reasons, *(code for code in concerning if code in _CAVEATS)]))
    choice = None if advice.model is None else _choice(in_use, advice, conditions, rules)
    threshold = (
        None
        if model is None
        else _threshold(advice.review if model == advice.model and kind != "reject" else in_use, model)[0]
    )
    return Recommendation(
        "undecided" if holds else kind,
        model,
        contest.metric,
        threshold,
        reasons,
        [name for name in advice.contenders if name not in advice.not_offered],  # a last resort is not on offer
        advice.not_offered,
        unranked,
        choice,
        [_standing(advice, name) for name in contest.order],
    )


def _kind(in_use: Review, advice: Advice, rules: Sequence[Requirement]) -> tuple[Kind, str | None, list[str]]:
    """The kind also answers for the candidate, where that was named or fails the build."""
    options, named, reason = in_use.options, in_use.options.candidate, advice.reason
    if not all(each.passed for each in rules):
        return "reject", in_use.candidate.name, ["rule_failed"]
    if not advice.standings.contest.order:
        return "undecided", in_use.candidate.name, ["no_value"]
    stays = advice.model is not None and advice.model == options.champion and len(in_use.ranked) > 1
    if named is not None and not stays and (named != advice.model or reason == "none_fit"):
        if named in advice.not_offered:
            return "reject", None, ["candidate_unfit"]
        if named not in advice.standings.contest.order:
            return "undecided", named, ["no_value"]
        return ("undecided", None, ["tie"]) if named in advice.contenders else ("reject", named, ["beaten"])
    kind = _KINDS.get(reason, "keep" if stays else "adopt")
    return kind, None if reason in ("tie", "none_fit") else advice.model, [reason]


def _rests_on_few(advice: Advice) -> bool:
    """Rare classes could change the choice if it is behind some rival on all the others."""
    review, model = advice.review, advice.model
    sizes = zip(review.facts.classes, review.facts.class_sizes, strict=True)
    common = [label for label, size in sizes if size.positive_units >= FEW_EVENTS]
    if review.facts.task == "binary" or not common or model is None:
        return True
    metric = review.metrics[review.aim.metric]

    def merit(name: str) -> float:
        own = review.model(name).per_class
        base = metric.base if metric.base in own[common[0]] else "f1"
        return review.metrics[base].direction * float(np.nan_to_num([own[label][base].value for label in common]).sum())

    beaten = [name for name in advice.rivals if advice.standings.contest.beats(model, name)]
    return any(merit(name) > merit(model) for name in beaten)


def _could_be_better(review: Review, unranked: str, chosen: str | None) -> bool:
    """A model without a value is set aside only if it is clearly behind on the metric that it does have."""
    other = review.contests["roc_auc" if review.metrics[review.aim.metric].needs == "labels" else "f1"]
    return not other.beats(chosen or review.candidate.name, unranked)


def _saved(review: Review, model: str, threshold: float | None) -> float | None:
    return 0.0 - threshold if threshold is not None and review.model(model).negated else threshold


def _threshold(review: Review, name: str) -> tuple[float | None, float | None]:
    """This is the threshold and its printed form, in the units in which the scores were saved."""
    model = review.model(name)
    exact = model_threshold(model, review.facts)
    printed = None if exact is None else next(iter(model.cuts.values())).decision.printed_threshold
    return _saved(review, name, exact), _saved(review, name, printed)


def _gap(standings: Standings, name: str, less: str) -> Estimate | None:
    contest = standings.contest
    if name == less or not {name, less} <= set(contest.order):
        return None
    low, high = contest.interval(name, less, standings.review.options.confidence)
    se = contest.comparison.se[contest.order.index(name), contest.order.index(less)]
    return Estimate(contest.difference(name, less), finite(low), finite(high), finite(se), contest.pairs[0].method)


def _standing(advice: Advice, name: str) -> Standing:
    standings, chosen = advice.standings, advice.model or ""
    counted = standings.review.model(name).measures
    return Standing(
        model=name,
        value=estimate(standings.values[name], standings.review.options.confidence),
        threshold=_threshold(standings.review, name)[1],
        at_threshold=estimates(
            {each: counted[each] for each in ("f1", "precision", "recall", "accuracy")},
            standings.review.options.confidence,
        ),
        gap=_gap(standings, name, chosen),
        could_be_best=name in advice.contenders,
        clearly_worse=standings.contest.clearly_worse(name, chosen, standings.review.alpha),
        failed_rules=[each.rule for each in advice.rules.get(name, []) if not each.passed],
    )


def _choice(in_use: Review, advice: Advice, conditions: list[str], rules: Sequence[Requirement]) -> Choice:
    review, name, aim = advice.review, advice.model or "", advice.review.aim
    options, model, loss = review.options, review.model(name), could_lose(advice)
    value, (threshold, printed) = estimate(value_of(advice), options.confidence), _threshold(review, name)
    gain, from_threshold = _gains(in_use, advice)
    sweep = None if aim.fills_capacity else review.engine.sweep(name, aim.tuned_for)
    saving, on_champion = _savings(advice)
    if on_champion and gain and options.cost_columns and aim.metric == "expected_cost":
        gain = estimate(rescaled(on_champion, -1, 0), options.confidence)
    by_label = {review.facts.classes[at]: cut.threshold for at, cut in model.cuts.items() if threshold is None}
    return Choice(
        model=name,
        threshold=threshold,
        metric=aim.metric,
        value=value.value or 0.0,
        could_lose=loss,
        low=value.low,
        high=value.high,
        printed_threshold=printed,
        thresholds={label: _saved(review, name, each) or 0.0 for label, each in by_label.items()},
        source=model.source,
        conditions=conditions,
        requirements=advice.rules[name],
        rival=review.rival,
        held_equal=_held_equal(aim.limits) if aim.limits else None,
        gain=gain,
        gain_from_threshold=from_threshold,
        cost_ratio=suited_costs(sweep.shares, sweep.in_use)
        if sweep and sweep.in_use is not None and options.cost_fp is None and aim.tuned_for not in options.metrics.own
        else None,
        rows_to_settle=_rows_to_settle(advice, loss),
        flags=None if all(each.passed for each in rules) else _flags(in_use, advice),
        sweep=_sweep(review, name, sweep) if sweep else None,
        saving=estimate(saving, options.confidence) if saving else None,
        saving_on_champion=estimate(on_champion, options.confidence) if on_champion else None,
    )


def _savings(advice: Advice) -> list[Measure | None]:
    """They are against flagging nothing and against the champion, less what the threshold owes to these rows."""
    review, name = advice.review, advice.model or ""
    champion = review.options.champion if review.options.champion != name else None
    if (
        review.options.cost_fp is None
        or review.facts.positive is None
        or not review.model(name).has_labels
        or review.options.run
    ):
        return [None, None]

    def flattery(model: str | None) -> float:
        if model is None or review.aim.metric != "expected_cost":
            return 0.0
        return (
            advice.against_champion.values[model].value
            - advice.against_champion.review.model(model).measures["expected_cost"].value
        )

    own = (
        value_of(advice).value - review.model(name).measures["expected_cost"].value
        if review.aim.metric == "expected_cost"
        else 0.0
    )
    others = [None, *[champion] * bool(champion and review.model(champion).has_labels)]
    found = for_each(lambda other: rescaled(review.engine.saving(name, other), 1, flattery(other) - own), others)
    return [*found, None][:2]


def _held_equal(limits: Sequence[Goal]) -> str:
    kind, mean = limits[0].kind, np.mean([each.limit for each in limits])
    return f"{kind}{'<=' if kind in ('fpr', 'flagged') else '>='}{mean:.3g}"


def _gains(in_use: Review, advice: Advice) -> tuple[Estimate | None, float | None]:
    aim, options, champion = in_use.aim, in_use.options, in_use.options.champion
    if champion is None:
        return None, None
    gain = _gap(advice.against_champion, advice.model or "", champion)
    source = in_use.model(champion).source
    if (
        aim.metric != aim.tuned_for
        or source in ("validation", "cross_fitted", "none")
        or not in_use.engine.can_tune(champion)
    ):
        return gain, None
    sign, own = options.metrics[aim.metric].direction, in_use.engine.tuned(champion, aim.metric).gain
    if advice.model == champion and advice.review.model(champion).source == "tuned":
        gain = estimate(rescaled(own, sign, 0), options.confidence)
    return gain, sign * max(own.value, 0.0) + 0.0 if own.defined else None


def _rows_to_settle(advice: Advice, loss: float) -> int | None:
    """More rows shrink only the part of the bound that is noise in the rows."""
    review, contest, model = advice.review, advice.standings.contest, advice.model or ""
    metric, value = review.metrics[contest.metric], value_of(advice).value
    large, small = (in_units(each * (1 + (metric.span > 2)), metric, value) for each in (_LARGE_LOSS, _SMALL_LOSS))
    close = [name for name in advice.rivals if not contest.beats(model, name)]
    if loss < large or not close or not small:
        return None
    pair = contest.order.index(model), contest.order.index(close[0])
    gap = metric.direction * contest.difference(model, close[0])
    if contest.comparison.retraining[pair] > contest.comparison.se[pair] ** 2 / 2:
        return None
    times = ((loss + gap) / (small + max(gap, 0))) ** 2
    return roughly(review.facts.distinct_rows * max(times, 1.5)) if times <= _WITHIN_REACH else None


def _flags(in_use: Review, advice: Advice) -> str | None:
    """These make the build judge the choice as it is advised."""
    options, name, review = in_use.options, advice.model or "", advice.review
    model, printed = review.model(name), _threshold(review, name)[1]
    if name == options.champion and len(review.ranked) > 1:
        return None  # the rules are for a challenger
    flags = [typed("candidate", name)] * (len(review.ranked) > 1)
    if model.source == "tuned":  # a flag replaces the config file's thresholds, so those are repeated
        flags += [
            typed("threshold", *options.threshold, f"{name}={printed!r}")
            if printed is not None
            else typed("optimize", review.aim.tuned_for.replace("expected_", ""))
        ]
    return " ".join(flags) or None


def _sweep(review: Review, name: str, sweep: Sweep) -> ChoiceSweep:
    metric, reach = (
        review.metrics[review.aim.tuned_for],
        critical(review.options.confidence, review.facts.df) * sweep.se,
    )
    flagged = sweep.shares.tp + sweep.shares.fp
    kept = np.flatnonzero(
        np.append(True, np.diff(flagged) > 0) | (np.arange(len(flagged)) == sweep.in_use) | (sweep.thresholds == 0.5)
    )[::-1]

    def short(values: Array) -> list[float | None]:
        return [float(f"{each:.5g}") if math.isfinite(each) else None for each in values[kept].tolist()]

    return ChoiceSweep(
        metric=metric.name,
        threshold=[_saved(review, name, each) or 0.0 for each in sweep.thresholds[kept].tolist()],
        caught=[float(f"{1000 * each:.10g}") for each in sweep.shares.tp[kept]],
        false_alarms=[float(f"{1000 * each:.10g}") for each in sweep.shares.fp[kept]],
        value=short(sweep.values),
        low=short(np.maximum(sweep.values - reach, metric.low)),
        high=short(np.minimum(sweep.values + reach, metric.high)),
    )
