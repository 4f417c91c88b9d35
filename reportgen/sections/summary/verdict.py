"""The sentences of page one."""

from collections.abc import Sequence

from reportgen._util.wording import agree, listed, number, separating_digits
from reportgen.analysis.results import decisions
from reportgen.analysis.review import BROKEN, Review
from reportgen.record.core import Finding
from reportgen.sections.summary.record import Recommendation

_WORDS = ("no", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")


_WHY_NOT = {
    "constraint_unmet": "misses the goal",
    "no_better_than_baseline": "is not clearly better than the baseline",
    "constant_model": "gives one answer for every row",
    "labels_contradict_scores": "has labels that contradict its scores",
    "reversed_scores": "has reversed scores",
}


def verdict(review: Review, decision: Recommendation, findings: Sequence[Finding]) -> list[str]:
    metric = decision.metric
    ranked = [name for name in dict.fromkeys([metric, review.metric, "f1", "roc_auc"]) if review.contests[name].order]
    if not ranked:
        return [f"No model can be ranked on {_these_rows(review)}: {review.ranked[0].measures['f1'].reason}."]
    if len(review.ranked) == 1:
        sentences = [_only_model(review, ranked)]
    else:
        sentences = _lead(review, ranked[0])
        sentences += [_second_opinion(review, ranked[0], name, findings, name == ranked[1]) for name in ranked[1:]]
        sentences += _not_offered(review, decision) + _trained_once(review, decision)
        if ranked[0] != metric:
            sentences.append(f"No model has a value of {review.title(metric)}.")
        elif unranked := decision.unranked:
            sentences.append(
                f"{listed(unranked, 4)} {agree(len(unranked), 'has', 'have')} no {review.title(metric)} to rank."
            )
    return sentences + _against_baseline(review) + _against_goal(review, decision) + _against_champion(review, decision)


def _not_offered(review: Review, decision: Recommendation) -> list[str]:
    """Only of models that the ranking would otherwise suggest."""
    names = [name for name in review.contests[decision.metric].ranking.tied_with_best if name in decision.not_offered]
    if not names or not decision.contenders:
        return []
    by_cause: dict[str, list[str]] = {}
    for name in names:
        # A fault may lie in one run only, and the finding says which.
        several = any(each.name == name and len(each.runs) > 1 for each in review.ranked)
        code = decision.not_offered[name]
        cause = "has a faulty run" if several and code in BROKEN else _WHY_NOT.get(code, "has a critical finding")
        by_cause.setdefault(cause, []).append(name)
    causes = [f"{'each of ' * (len(who) > 1)}{listed(who, 4)} {cause}" for cause, who in by_cause.items()]
    subject = agree(len(names), "it is", "they are")
    return [f"But {listed(causes, 3)}, so {subject} not offered."]


def _trained_once(review: Review, decision: Recommendation) -> list[str]:
    """Where the luck of a single run could be what put a model first, or just behind."""
    order = review.contests[decision.metric].order
    once = [name for name in review.trained_once if name in (*order[:2], *decision.contenders, review.options.champion)]
    if not once:
        return []
    return [
        f"{listed(once, 4)} {agree(len(once), 'was', 'were')} trained only once, and the tests leave that luck out."
    ]


def _values(review: Review, metric: str) -> dict[str, str]:
    values = {each.name: each.measures[metric].value for each in review.ranked if each.measures[metric].defined}
    digits = separating_digits(
        [value * review.metrics[metric].direction for value in values.values()], review.metrics[metric].digits
    )
    return {name: number(value, digits) for name, value in values.items()}


def _these_rows(review: Review) -> str:
    rows = review.facts.distinct_rows
    return "this one row" if rows == 1 else f"these {rows:,} rows"


def _only_model(review: Review, metrics: list[str]) -> str:
    only = review.ranked[0]
    parts: list[str] = []
    for metric in metrics:
        found = review.estimate(only, metric)
        level = "" if parts else f"{100 * review.options.confidence:g}% interval "
        value, low, high = (
            number(each, review.metrics[metric].digits) for each in (found.value, found.low, found.high)
        )
        parts.append(f"{review.title(metric)} {value}" + ("" if found.low is None else f" ({level}{low} to {high})"))
    return f"On {_these_rows(review)}, {only.name} has {listed(parts)}."


def _best(review: Review, metric: str) -> str:
    return "highest" if review.metrics[metric].direction > 0 else "lowest"


def _lead(review: Review, metric: str) -> list[str]:
    ranking, values, title = review.contests[metric].ranking, _values(review, metric), review.title(metric)
    leader = ranking.order[0]
    if len(ranking.order) == 1:
        return [f"Only {leader} can be judged on {title}; it has {values[leader]}."]
    level = [name for name in ranking.order if ranking.ranks[name] == 1]
    close = [name for name in ranking.tied_with_best if name not in level]
    behind = [name for name in ranking.order if name not in ranking.tied_with_best]
    opening = (
        f"{listed(level, 4)} {agree(len(level), 'has', 'share')} the {_best(review, metric)} {title}, {values[leader]}."
    )
    others = behind[0] if len(behind) == 1 else f"the other {_WORDS[len(behind)] if len(behind) < 10 else len(behind)}"
    # A model can be ruled out by a rival that is not the leader.
    by_leader = all(review.contests[metric].beats(leader, name) for name in behind)
    worse = f"{others} {agree(len(behind), 'is', 'are')} {'worse' if by_leader else 'ruled out'}"
    if close:
        names = listed((f"{name} ({values[name]})" for name in close), 4)
        tie = f"{names} cannot be told apart from {agree(len(level), 'it', 'them')} on {_these_rows(review)}"
        return [opening, f"{tie}; {worse}." if behind else f"{tie}."]
    if len(level) > 1:
        tie = f"Nothing separates them on {_these_rows(review)}"
        return [opening, f"{tie}; {worse}." if behind else f"{tie}."]
    gap = abs(float(review.contests[metric].comparison.difference[0, 1]))
    return [
        opening,
        (
            f"Its lead of {number(gap, review.metrics[metric].digits)} over {behind[0]} is more than chance would"
            " explain on"
            f" {_these_rows(review)}."
        ),
    ]


def _second_opinion(review: Review, first: str, metric: str, findings: Sequence[Finding], second: bool) -> str:
    ranking, values, title = review.contests[metric].ranking, _values(review, metric), review.title(metric)
    leader, best = review.contests[first].order[0], ranking.order[0]
    if len(ranking.order) == 1:
        return f"Only {best} can be judged on {title}; it has {values[best]}."
    if ranking.ranks.get(leader) == 1:
        level = [name for name in ranking.order if ranking.ranks[name] == 1 and name != leader]
        close = [name for name in ranking.tied_with_best if name != leader]
        if level:
            return f"{listed([leader, *level], 4)} share the {_best(review, metric)} {title}, {values[leader]}."
        standing = (
            f"though {listed(close, 4)} {agree(len(close), 'is', 'are')} too close to call"
            if close
            else "by a clear margin"
        )
        return (
            f"{leader} {'also has' if second else 'has'} the {_best(review, metric)} {title}, {values[leader]},"
            f" {standing}."
        )
    opening = f"On {title}, {best} is {_best(review, metric)} ({values[best]})"
    if leader not in values:
        return f"{opening}; {leader} has no value."
    if leader in ranking.tied_with_best:
        return f"{opening}, but too close to {leader} ({values[leader]}) to call."
    if not review.contests[metric].beats(best, leader):
        winner = next(name for name in ranking.order if review.contests[metric].beats(name, leader))
        return f"{opening}, and {leader} ({values[leader]}) is clearly behind {winner}."
    if any(finding.code == "poor_threshold" and finding.model == best for finding in findings):
        why = "it orders the rows better, but its threshold holds it back"
    elif metric == "roc_auc" and review.metrics[first].needs == "labels":
        why = f"AUC judges the order of the scores, and {review.title(first)} only the labels that come from them"
    elif metric == "expected_cost":
        why = f"{review.title(first)} does not weigh errors by what they cost"
    else:
        why = "the two measure different things"
    return f"{opening}, and {leader} ({values[leader]}) is behind: {why}."


def _against_baseline(review: Review) -> list[str]:
    metric = "expected_cost" if review.options.cost_decides else "f1"
    order, baseline = review.contests[metric].order, review.baseline[metric]
    if len(review.ranked) > 1 and all(each.measures["roc_auc"].value < 0.5 for each in review.ranked):
        return ["Every model orders the rows worse than chance."]
    # Under another goal, F1 was given up on purpose.
    if not order or not baseline.defined or (metric == "f1" and review.options.goal_metric not in (None, "f1")):
        return []
    best = next(each.measures[metric].value for each in review.ranked if each.name == order[0])
    answer = review.baseline_answer
    figure = f"{review.title(metric)} {number(baseline.value, review.metrics[metric].digits)}"
    if (best - baseline.value) * review.metrics[metric].direction <= 1e-12 * max(baseline.value, 1):
        return [
            f"{'That is no' if len(review.ranked) == 1 else 'No model does'} better than always answering {answer}"
            f" ({figure})."
        ]
    return [f"Always answering {answer} would give {figure}."] if len(review.ranked) == 1 else []


def _against_goal(review: Review, decision: Recommendation) -> list[str]:
    model = next((each for each in review.ranked if each.name == decision.model), review.candidate.model)
    found = decisions(model, review.options).get(review.facts.targets[0])
    if review.facts.positive is None or found is None or found.achieved is None or found.achieved.value is None:
        return []
    outcome = "meets that"
    if not found.held:
        outcome = "misses that" if model.name in decision.not_offered else "is within chance of that"
    chosen = f"The thresholds were chosen for {review.options.goal}, not for F1"
    return [f"{chosen}; {model.name} {outcome} on these rows ({number(found.achieved.value)})."]


def _against_champion(review: Review, decision: Recommendation) -> list[str]:
    """By the same test as the ranking, so that the two cannot disagree."""
    champion, name, contest = review.options.champion, review.candidate.name, review.contests[decision.metric]
    if champion is None or champion == name:
        return []
    title, digits = review.title(decision.metric), review.metrics[decision.metric].digits
    if not {champion, name} <= set(contest.order):
        return [f"{name} cannot be compared with the champion, {champion}, on {title}."]
    relation = "beats" if contest.beats(name, champion) else "is worse than" if contest.beats(champion, name) else ""
    low, high = contest.interval(name, champion, review.options.confidence)
    detail = f" ({number(low, digits, True)} to {number(high, digits, True)})" if low <= high else ""
    if not relation and (low > 0 or high < 0):
        detail = f", which chance can explain among {len(contest.order)} models"
    if not relation:
        both_could_win = {champion, name} <= set(contest.ranking.tied_with_best)
        relation = "cannot be told apart from" if both_could_win else "does not clearly differ from"
    difference = number(contest.difference(name, champion), digits, True)
    return [f"The challenger, {name}, {relation} the champion, {champion}: {title} {difference}{detail}."]
