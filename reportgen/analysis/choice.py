"""One model is chosen, at one threshold, with a bound on what any other would gain over it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from reportgen.analysis import eligibility
from reportgen.analysis.requirements import check_rules
from reportgen.analysis.review import Candidate, Review, RuleScope, Standings
from reportgen.analysis.standings import Comparisons, in_units
from reportgen.execution.threads import for_each, together
from reportgen.record.core import Requirement
from reportgen.stats.intervals import Measure


@dataclass(frozen=True)
class Advice:
    model: str | None
    reason: str
    standings: Standings  # that the choice rests on
    review: Review  # about the choice: it is the candidate there, and each model has the labels that it would ship
    contenders: list[str]
    not_offered: dict[str, str]
    rules: dict[str, list[Requirement]]  # of each model that has no critical finding
    against_champion: Standings  # with the champion as it is

    @property
    def rivals(self) -> list[str]:
        """A model that is only short of evidence against the baseline could still be the best."""
        excluded = {name for name, code in self.not_offered.items() if code != "no_better_than_baseline"}
        return [name for name in self.standings.contest.order if name != self.model and name not in excluded]


def advise(compared: Comparisons, excluded: dict[str, str], scopes: Mapping[str, RuleScope]) -> Advice:
    in_use, champion = compared.in_use.review, compared.in_use.review.options.champion
    order = compared.retuned.contest.order
    fit = [name for name in order if name not in excluded]
    if last_resort := not fit:  # at its own threshold, a model that can order the rows does no worse than the baseline
        fit = [name for name in order if excluded[name] == "no_better_than_baseline" and _orders_rows(in_use, name)]

    def rules_of(name: str, standings: Standings) -> list[Requirement]:
        """A cross-fitted threshold must pass on the rows that did not choose it, too."""
        own = _rules(standings.review, name, scopes)
        crossed = _rules(in_use, name, scopes) if in_use.model(name).source == "cross_fitted" else []
        return own if _passes(crossed) else crossed

    def rules_of_all(standings: Standings) -> dict[str, list[Requirement]]:
        return dict(zip(fit, for_each(lambda name: rules_of(name, standings), fit), strict=True))

    standings, challenge = compared.retuned, compared.challenge
    rules, retuned = together(
        lambda: rules_of_all(challenge), lambda: champion in fit and rules_of(champion or "", standings)
    )
    if champion in fit and _passes(retuned):
        rules[champion or ""] = retuned
    else:
        standings = challenge
    tuned = [name for name in fit if standings.review.model(name).source == "tuned"]
    if tuned and not any(_passes(rules[name]) for name in tuned):
        as_they_are = rules_of_all(compared.in_use)
        if any(_passes(own) and name in compared.in_use.contest.order for name, own in as_they_are.items()):
            rules, standings, challenge = as_they_are, compared.in_use, compared.in_use
    failing = {name: "rule_failed" for name, own in rules.items() if not _passes(own)}
    tied = eligibility.contenders(standings.contest, set(fit) - failing.keys())
    model, reason = _pick(standings, tied, [name for name in fit if name not in failing])
    review = (standings if model == champion else challenge).review
    advice = Advice(model, reason, standings, review, tied, excluded | failing, rules, challenge)
    if model and last_resort:
        advice = replace(advice, reason="none_fit")
    elif reason == "clearly_best" and not all(standings.contest.beats(model or "", name) for name in advice.rivals):
        advice = replace(advice, reason="tie")
    elif reason == "clearly_best" and (standings.contest.ranking.tied_with_best != [model] or len(order) == 1):
        advice = replace(advice, reason="only_fit")
    return replace(advice, review=_about(advice))


def _passes(rules: Sequence[Requirement]) -> bool:
    return all(each.passed for each in rules)


def _orders_rows(review: Review, name: str) -> bool:
    return name in review.aim.thresholds and (review.estimate(review.model(name), "roc_auc").low or 0) > 0.5


def _rules(review: Review, name: str, scopes: Mapping[str, RuleScope]) -> list[Requirement]:
    """A champion is not measured against itself, and a challenger's bounds allow for its having been picked."""
    options = review.options
    if name == options.champion and len(review.ranked) > 1:
        review = replace(review, rules=[rule for rule in review.rules if rule.scope != "vs_champion"])
    picked_from = 1 if name in (options.champion, options.candidate) else len(review.ranked) - bool(options.champion)
    return check_rules(review, Candidate(review.model(name), picked_from), scopes)


def _pick(standings: Standings, tied: list[str], offered: list[str]) -> tuple[str | None, str]:
    options, contest = standings.review.options, standings.contest
    champion, named = options.champion, options.candidate
    if not tied:
        return None, "none_fit"

    def first(names: list[str]) -> tuple[str, bool]:
        """This is the named candidate, or else the preferred model or the best; and whether preference settled it."""
        favourite = next(iter(eligibility.by_preference(options, names)), None)
        model = named if named in names else favourite or names[0]
        return model or "", model == favourite

    if len(standings.review.ranked) == 1:
        return tied[0], "rules_passed" if standings.review.rules else "only_model"
    better = [name for name in contest.order if name in offered and contest.beats(name, champion or "")]
    if leading := [name for name in tied if name in better] or (better if champion in offered else []):
        return first(leading)[0], "beats_champion"
    if champion is None or champion not in offered:
        model, preferred = first(tied)
        return model, "preferred" if preferred else "tie" if len(tied) > 1 else "clearly_best"
    challengers = [name for name in contest.order if name in offered and name != champion]
    if cheaper := _not_inferior(standings, champion, [named] if named in challengers else challengers):
        return cheaper, "preferred"
    if not challengers:
        return champion, "no_fit_challenger"
    if all(contest.beats(champion, name) for name in challengers):
        return champion, "champion_better"
    return champion, "preferred" if eligibility.by_preference(options, tied)[:1] == [champion] else "no_clear_gain"


def _not_inferior(standings: Standings, champion: str, challengers: Sequence[str | None]) -> str | None:
    """This is the most preferred challenger that is shown to lose less than the margin."""
    review, contest = standings.review, standings.contest
    options, metric = review.options, review.metrics[contest.metric]
    known = [name for name in challengers if name and options.number(name, options.preference[0]) is not None]
    ranked = eligibility.by_preference(options, [*known, champion])
    wanted = ranked[: ranked.index(champion)] if ranked else []
    margin = in_units(options.margin, metric, standings.values[champion].value)
    # Each test is one-sided, and any of them could replace the champion.
    level = 1 - 2 * review.alpha / max(len(wanted), 2)
    return next((name for name in wanted if _most_gained(standings, champion, name, level)[1] < margin), None)


def _most_gained(standings: Standings, name: str, over: str, level: float) -> tuple[float, float]:
    """This is what one model gains over another, and the most that it is likely to."""
    contest, review = standings.contest, standings.review
    sign, pair = review.metrics[contest.metric].direction, (contest.order.index(name), contest.order.index(over))
    ends = [*replace(contest.comparison, second=None).interval(*pair, level)]
    if by_folds := contest.comparison.second:  # that test is cautious as it is, so it gets no further allowance
        ends += filter(math.isfinite, by_folds.interval(*pair, 1 - 2 * review.alpha))
    return sign * contest.difference(name, over), float(np.max(sign * np.array(ends)))


def _about(advice: Advice) -> Review:
    """Where there is no choice, the review stays about the candidate as it is."""
    review, champion = advice.review, advice.review.options.champion
    if advice.model is None:
        return review.in_use or review
    order = list(dict.fromkeys([advice.model, *advice.standings.contest.order, *(each.name for each in review.ranked)]))
    rival = champion if champion and champion != advice.model else next(iter(advice.rivals or order[1:]), None)
    about = replace(review, candidate=Candidate(review.model(advice.model), 1), rival=rival)
    if review.in_use is None:
        return about
    ranked = list(map(review.model, order))
    return replace(about, ranked=ranked) if ranked[0] is review.ranked[0] else replace(about, ranked=ranked, answers={})


def could_lose(advice: Advice) -> float:
    """This bounds what any other model or threshold gains over the choice, as in Hsu's comparisons with the best.

    The other model's gain comes from its paired interval. What the threshold may lose comes from resampling.
    """
    standings, model, review = advice.standings, advice.model or "", advice.review
    contest, confidence, metric = standings.contest, review.options.confidence, review.metrics[standings.contest.metric]
    close = sum(not contest.beats(model, name) for name in advice.rivals)
    level = 1 - 2 * review.alpha / max(close, 2)
    usual, most = _threshold_loss(advice, confidence)
    bounds = [most]
    for gain, highest in (_most_gained(standings, name, model, level) for name in advice.rivals):
        bounds.append(gain + usual + math.hypot(highest - gain, most - usual))
    value = value_of(advice).value
    room = metric.high - value if metric.direction > 0 else value - metric.low
    found = float(np.max(bounds))
    return min(max(found, 0.0), room) if math.isfinite(found) else room if math.isfinite(room) else abs(value)


def _threshold_loss(advice: Advice, confidence: float) -> tuple[float, float]:
    """This is what the chosen threshold loses against its model's best: on average, and at most."""
    review, model, aim = advice.review, advice.model or "", advice.review.aim
    source, goal = review.model(model).source, review.options.goal
    if source in ("given", "saved") or not review.engine.can_tune(model):
        return 0.0, 0.0
    if aim.limits:
        short = review.metrics[aim.metric].direction * (advice.standings.values[model].value - value_of(advice).value)
        return max(short, 0.0), max(short, 0.0)
    # A free threshold that a rule kept where it was cannot move.
    is_aim = (
        review.options.tuned_by_goal == aim.metric
        if goal and source != "tuned"
        else source == "tuned" or model not in aim.thresholds
    )
    if aim.metric != aim.tuned_for or not is_aim:
        return 0.0, 0.0
    losses = review.engine.tuned(model, aim.metric).losses
    return float(losses.mean()), float(np.quantile(losses, (1 + confidence) / 2))


def value_of(advice: Advice) -> Measure:
    """This is what to expect of the choice on new rows, at its own threshold."""
    review, model = advice.review, advice.model or ""
    if review.aim.limits and review.model(model).source != "tuned":
        return (review.in_use or review).model(model).measures[review.aim.metric]
    return advice.standings.values[model]
