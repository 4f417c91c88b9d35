"""The choice of one model, the model that the gate judges, and a bound on what the choice could lose."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from reportgen.decision.requirements import concerns_a_challenger
from reportgen.decision.review import Review
from reportgen.engine.summaries import ModelSummary
from reportgen.options.rules import most_open
from reportgen.options.values import Options
from reportgen.record.core import Finding, Requirement

# The interval between two tuned models already holds the luck of their thresholds, which the bound adds again, and the
# more so on few events. These factors on it make the bound hold in 97% or more of the draws of benchmarks/choice.py.
_EVENTS, _REACH = (200, 1000), (0.8, 1.15)
_WORTH_A_SECOND_MODEL = 0.003


@dataclass(frozen=True)
class Advice:
    model: str | None
    reason: str
    contenders: list[str]  # on offer, and not clearly beaten by another that is
    not_offered: dict[str, str]  # the code of the finding that excludes each, rule_failed or no_gain
    rivals: list[str]  # the other models that could be the best, best first
    candidate: str  # the model that the gate judges
    rules: dict[str, list[Requirement]]  # that each model had to pass to be chosen
    requirements: list[Requirement]  # the gate's results


def choose(review: Review, findings: Sequence[Finding], judged: Mapping[str, list[Requirement]]) -> Advice:
    """Choose among the models that have no critical finding and that pass the rules."""
    contest, unfit = review.contest, _unfit(findings)
    rules = {
        name: [result for result in results if not concerns_a_challenger(review, name, result)]
        for name, results in judged.items()
    }
    # A model that is only short of evidence against the baseline could still be the best.
    unproven = [name for name in contest.order if unfit.get(name) == "no_better_than_baseline"]
    fit = [name for name in contest.order if name not in unfit]
    eligible = fit or [name for name in unproven if _orders_rows(review, name)]
    failing = [name for name in eligible if not all(result.passed for result in rules[name])]
    passing = [name for name in eligible if name not in failing]
    needless = _needless_combinations(review, passing)
    offered = [name for name in passing if name not in needless]
    contenders = [name for name in offered if not any(contest.beats(other, name) for other in offered)]
    model, reason = _pick(review, contenders, offered)
    rivals = [name for name in contest.order if name in (*offered, *unproven) and name not in (model, *failing)]
    if model and not fit:
        reason = "none_fit"
    elif model and reason == "clearly_best":
        if not all(contest.beats(model, name) for name in rivals):
            reason = "tie"
        elif contest.ranking.tied_with_best != [model] or len(contest.order) == 1:
            reason = "only_fit"
    not_offered = unfit | dict.fromkeys(failing, "rule_failed") | dict.fromkeys(needless, "no_gain")
    candidate, challenger = _candidates(review, model, [name for name in eligible if name not in needless])
    requirements = [
        of_challenger if concerns_a_challenger(review, candidate, result) and review.in_use else result
        for result, of_challenger in zip(judged[candidate], judged[challenger], strict=True)
    ]
    return Advice(model, reason, contenders, not_offered, rivals, candidate, rules, requirements)


def _needless_combinations(review: Review, passing: Sequence[str]) -> list[str]:
    """Return the combinations that gain nothing on the best single model, in quality or in a preferred cost."""
    options, metric = review.options, review.metrics[review.deciding]
    best = next((name for name in passing if name not in review.combinations), None)
    if best is None:
        return []
    least = metric.in_units(_WORTH_A_SECOND_MODEL, review.model(best).measures[metric.name].value)
    return [
        name
        for name in passing
        if name in review.combinations
        and name != options.champion
        and metric.direction * review.contest.difference(name, best) < least
        and not _is_preferred(options, name, [best, name])
    ]


def about_the_choice(review: Review, advice: Advice) -> Review:
    """Return the review with the choice as its subject or, without one, the model that was judged."""
    name, champion = advice.model or advice.candidate, review.options.champion
    others = [advice.candidate if name == champion else champion, *advice.rivals]
    others += [model.name for model in review.ranked]
    rival = next((other for other in others if other not in (None, name)), None)
    return replace(review, subject=review.model(name), rival=rival)


def _unfit(findings: Sequence[Finding]) -> dict[str, str]:
    """Return, for each model that cannot be offered, the code of the finding that says why."""
    codes: dict[str, str] = {}
    for finding in findings:
        if finding.model is not None and (finding.severity == "critical" or finding.code == "constraint_unmet"):
            codes.setdefault(finding.model, finding.code)
    return codes


def _orders_rows(review: Review, name: str) -> bool:
    # At its own best threshold, a model that can order the rows does no worse than the baseline.
    model = review.model(name)
    return model.is_tuned and review.beats_chance(model)


def _candidates(review: Review, choice: str | None, eligible: Sequence[str]) -> tuple[str, str]:
    """Return the model that the gate judges, and the best challenger.

    A kept champion promotes nobody, so then the gate judges that challenger. Under --in-use it judges what runs next.
    """
    options, best_first = review.options, [*eligible, *(model.name for model in review.ranked)]
    challenger = next((name for name in best_first if name != options.champion), best_first[0])
    if options.candidate is not None:
        return options.candidate, challenger
    if choice is None:
        return best_first[0], challenger
    if choice == options.champion and review.in_use is None:
        return challenger, challenger
    return choice, challenger


def _pick(review: Review, tied: list[str], offered: list[str]) -> tuple[str | None, str]:
    """Return the choice among the tied contenders, and the code of its reason."""
    options, contest = review.options, review.contest
    champion, named = options.champion, options.candidate
    if not tied:
        return None, "none_fit"
    if len(review.ranked) == 1:
        has_rules = any(most_open(text) is None for text in options.require)
        return tied[0], "rules_passed" if has_rules else "only_model"
    better = [name for name in offered if champion and contest.beats(name, champion)]
    leading = [name for name in tied if name in better]
    if not leading and champion in offered:
        leading = better
    if leading:
        return _first(options, leading), "beats_champion"
    if champion is None or champion not in offered:
        model = _first(options, tied)
        if _is_preferred(options, model, tied):
            return model, "preferred"
        return model, "tie" if len(tied) > 1 else "clearly_best"
    challengers = [name for name in offered if name != champion]
    tested = [named] if named and named in challengers else challengers
    if cheaper := _not_inferior(review, champion, tested):
        return cheaper, "preferred"
    if not challengers:
        return champion, "no_fit_challenger"
    if all(contest.beats(champion, name) for name in challengers):
        return champion, "champion_better"
    return champion, "preferred" if _is_preferred(options, champion, tied) else "no_clear_gain"


def _first(options: Options, names: list[str]) -> str:
    """Return the named candidate if it is among these, or else the preferred model, or else the best."""
    if options.candidate and options.candidate in names:
        return options.candidate
    return (_by_preference(options, names) or names)[0]


def _is_preferred(options: Options, name: str, among: Collection[str]) -> bool:
    ordered = _by_preference(options, among)
    return bool(ordered) and ordered[0] == name


def _by_preference(options: Options, names: Collection[str]) -> list[str]:
    """Order models by the number that --prefer names. The list is empty if one lacks it, or all are equal."""
    key, end = options.preference
    numbers = {name: number for name in names if (number := options.number(name, key)) is not None}
    if len(numbers) < len(names) or len(set(numbers.values())) < 2:
        return []
    return sorted(names, key=lambda name: (numbers[name] * (1 if end == "lowest" else -1), name != options.champion))


def _not_inferior(review: Review, champion: str, challengers: Sequence[str]) -> str | None:
    """Return the most preferred challenger that is shown to lose less than the margin."""
    options, metric = review.options, review.metrics[review.deciding]
    known = [name for name in challengers if options.number(name, options.preference[0]) is not None]
    ranked = _by_preference(options, [*known, champion])
    wanted = ranked[: ranked.index(champion)] if ranked else []
    margin = metric.in_units(options.margin, review.model(champion).measures[metric.name].value)
    # Each test is one-sided, and any of them could replace the champion.
    level = 1 - 2 * review.alpha / max(len(wanted), 2)
    return next((name for name in wanted if _most_gained(review, champion, name, level)[1] < margin), None)


def _most_gained(review: Review, name: str, over: str, level: float) -> tuple[float, float]:
    """Return what one model gains over another, and the most that it is likely to."""
    contest = review.contest
    sign, pair = review.metrics[contest.metric].direction, (contest.order.index(name), contest.order.index(over))
    ends = [*replace(contest.comparison, second=None).interval(*pair, level)]
    if by_folds := contest.comparison.second:  # that test is cautious as it is, so it gets no further allowance
        ends += filter(math.isfinite, by_folds.interval(*pair, 1 - 2 * review.alpha))
    return sign * contest.difference(name, over), float(np.max(sign * np.array(ends)))


def could_lose(review: Review, rivals: Sequence[str]) -> float:
    """Bound what any other model or threshold gains over the subject, as in Hsu's comparisons with the best.

    The other model's gain comes from its paired interval. What the threshold may lose comes from resampling.
    """
    model, metric = review.subject.name, review.metrics[review.deciding]
    close = sum(not review.contest.beats(model, name) for name in rivals)
    tail, reach = review.alpha / max(close, 2), 1.0
    if review.subject.source == "tuned" and review.deciding == review.aim.goal.metric and not review.aim.goal.limits:
        tail, reach = review.alpha, float(np.interp(review.scarcest()[1], _EVENTS, _REACH))
    level = 1 - max(tail, review.alpha / 2)
    usual, most = _threshold_loss(review, review.subject, level)
    bounds = [most]
    for name in rivals:
        gain, highest = _most_gained(review, name, model, 1 - 2 * tail)
        if review.aim.goal.limits:  # the margin on a limit costs one model much more than another
            usual, most = _threshold_loss(review, review.model(name), level)
        bounds.append(gain + usual + math.hypot(reach * (highest - gain), most - usual))
    value = review.subject.measures[metric.name].value
    room = metric.high - value if metric.direction > 0 else value - metric.low
    bound = float(np.max(bounds))
    if math.isfinite(bound):
        return min(max(bound, 0.0), room)
    return room if math.isfinite(room) else abs(value)


def _threshold_loss(review: Review, model: ModelSummary, level: float) -> tuple[float, float]:
    """Return what a model's threshold loses against its best one: on average, and at most."""
    goal = review.aim.goal
    if model.source in ("given", "saved") or review.deciding != goal.metric or not review.engine.can_tune(model.name):
        return 0.0, 0.0
    losses = review.engine.tuned(model.name, goal).losses[1:]
    return max(float(losses.mean()), 0.0), max(float(np.quantile(losses, level)), 0.0)
