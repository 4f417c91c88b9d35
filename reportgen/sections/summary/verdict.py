"""The sentences of page one."""

from collections.abc import Sequence

from reportgen.metrics import METRICS
from reportgen.record.core import Finding, Requirement
from reportgen.review.context import Candidate, Review
from reportgen.review.results import decisions
from reportgen.sections.comparison.record import RowsNeeded
from reportgen.sections.learning.record import LearningCurve
from reportgen.wording import agree, listed, number, separating_digits

_WORDS = ("no", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")


def verdict(review: Review, metric: str, candidate: Candidate, findings: Sequence[Finding]) -> list[str]:
    deciding = review.options.goal_metric or metric
    ranked = [name for name in dict.fromkeys([metric, "f1", "roc_auc", deciding]) if review.contests[name].order]
    if not ranked:
        reason = review.ranked[0].measures["f1"].reason
        return [f"No model can be ranked on {_these_rows(review)}: {reason}."]
    if len(review.ranked) == 1:
        sentences = [_only_model(review, ranked)]
    else:
        sentences = _lead(review, ranked[0]) + [
            _second_opinion(review, ranked[0], name, findings, name == ranked[1]) for name in ranked[1:]
        ]
        if ranked[0] != metric:
            sentences.append(f"No model has a value of {review.title(metric)}.")
        elif unranked := [each.name for each in review.ranked if not each.measures[metric].defined]:
            sentences.append(
                f"{listed(unranked, 4)} {agree(len(unranked), 'has', 'have')} no {review.title(metric)} to rank."
            )
    sentences += _against_baseline(review) + _against_goal(review, candidate)
    return sentences + _against_champion(review, deciding, candidate)


def _values(review: Review, metric: str) -> dict[str, str]:
    values = {each.name: each.measures[metric].value for each in review.ranked if each.measures[metric].defined}
    digits = separating_digits([value * METRICS[metric].direction for value in values.values()], METRICS[metric].digits)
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
        value, low, high = (number(each, METRICS[metric].digits) for each in (found.value, found.low, found.high))
        parts.append(f"{review.title(metric)} {value}" + ("" if found.low is None else f" ({level}{low} to {high})"))
    return f"On {_these_rows(review)}, {only.name} has {listed(parts)}."


def _best(metric: str) -> str:
    return "highest" if METRICS[metric].direction > 0 else "lowest"


def _lead(review: Review, metric: str) -> list[str]:
    ranking, values, title = review.contests[metric].ranking, _values(review, metric), review.title(metric)
    leader = ranking.order[0]
    if len(ranking.order) == 1:
        return [f"Only {leader} can be judged on {title}; it has {values[leader]}."]
    level = [name for name in ranking.order if ranking.ranks[name] == 1]
    close = [name for name in ranking.tied_with_best if name not in level]
    behind = [name for name in ranking.order if name not in ranking.tied_with_best]
    opening = f"{listed(level, 4)} {agree(len(level), 'has', 'share')} the {_best(metric)} {title}, {values[leader]}."
    worse = (
        f"{behind[0]} is worse"
        if len(behind) == 1
        else f"the other {_WORDS[len(behind)] if len(behind) < 10 else len(behind)} are worse"
    )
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
            f"Its lead of {number(gap, METRICS[metric].digits)} over {behind[0]} is more than chance would explain on"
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
            return f"{listed([leader, *level], 4)} share the {_best(metric)} {title}, {values[leader]}."
        standing = (
            f"though {listed(close, 4)} {agree(len(close), 'is', 'are')} too close to call"
            if close
            else "by a clear margin"
        )
        return f"{leader} {'also has' if second else 'has'} the {_best(metric)} {title}, {values[leader]}, {standing}."
    opening = f"On {title}, {best} is {_best(metric)} ({values[best]})"
    if leader not in values:
        return f"{opening}; {leader} has no value."
    if leader in ranking.tied_with_best:
        return f"{opening}, but too close to {leader} ({values[leader]}) to call."
    if any(finding.code == "poor_threshold" and finding.model == best for finding in findings):
        why = "it orders the rows better, but its threshold holds it back"
    elif metric == "roc_auc" and METRICS[first].needs == "labels":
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
    if not order or not baseline.defined:
        return []
    best = next(each.measures[metric].value for each in review.ranked if each.name == order[0])
    answer = review.baseline_answer
    figure = f"{review.title(metric)} {number(baseline.value, METRICS[metric].digits)}"
    if (best - baseline.value) * METRICS[metric].direction <= 1e-12 * max(baseline.value, 1):
        return [
            f"{'That is no' if len(review.ranked) == 1 else 'No model does'} better than always answering {answer}"
            f" ({figure})."
        ]
    return [f"Always answering {answer} would give {figure}."] if len(review.ranked) == 1 else []


def _against_goal(review: Review, candidate: Candidate) -> list[str]:
    decision, goal = decisions(candidate.model, review.options).get(review.facts.targets[0]), review.options.goal
    if (
        review.facts.positive is None
        or decision is None
        or decision.achieved is None
        or decision.achieved.value is None
    ):
        return []
    outcome = f"{'meets' if decision.held else 'misses'} that on these rows ({number(decision.achieved.value)})"
    return [f"The thresholds were chosen for {goal}, not for F1; {candidate.name} {outcome}."]


def champion_standing(review: Review, metric: str, candidate: Candidate) -> int | None:
    """1 if the candidate is clearly better than the champion, -1 if clearly worse, 0 if neither, None if unknown."""
    champion, contest = review.options.champion, review.contests[metric]
    if champion is None or champion == candidate.name or not {champion, candidate.name} <= set(contest.order):
        return None
    low, high = contest.interval(candidate.name, champion, candidate.confidence(review.options))
    return (int(low > 0) - int(high < 0)) * METRICS[metric].direction


def _against_champion(review: Review, metric: str, candidate: Candidate) -> list[str]:
    champion, contest, title = review.options.champion, review.contests[metric], review.title(metric)
    standing = champion_standing(review, metric, candidate)
    if champion is None or champion == candidate.name:
        return []
    if standing is None:
        return [f"{candidate.name} cannot be compared with the champion, {champion}, on {title}."]
    difference = float(
        contest.comparison.difference[contest.order.index(candidate.name), contest.order.index(champion)]
    )
    low, high = contest.interval(candidate.name, champion, candidate.confidence(review.options))
    digits = METRICS[metric].digits
    picked = f", allowing for {candidate.picked_from} challengers" if candidate.picked_from > 1 else ""
    interval = f" ({number(low, digits, True)} to {number(high, digits, True)}{picked})" if low <= high else ""
    relation = {1: "beats", 0: "cannot be told apart from", -1: "is worse than"}[standing]
    return [
        f"The challenger, {candidate.name}, {relation} the champion, {champion}: {title}"
        f" {number(difference, digits, True)}{interval}."
    ]


def _could_change_the_choice(review: Review, finding: Finding, candidate: str) -> bool:
    """A better threshold matters for the models in question, and for one that it would bring close to them."""
    reach = max(review.estimate(each, "f1").low or 0 for each in review.ranked)
    return finding.model in (candidate, review.options.champion) or (finding.evidence["cross_fitted_f1"] or 0) >= reach


def next_step(
    review: Review,
    metric: str,
    candidate: Candidate,
    findings: Sequence[Finding],
    requirements: Sequence[Requirement],
    needed: RowsNeeded | None,
    curves: Sequence[LearningCurve],
) -> str:
    name, order = candidate.name, review.contests[metric].order
    relevant = [finding for finding in findings if finding.model in (None, name)]
    if review.doubts:
        return f"Confirm how the inputs were read before relying on these figures. {review.doubts[0].cure}"
    if failed := [each for each in requirements if not each.passed]:
        share = f"{len(failed)} of the {len(requirements)} requirements"
        return f"Hold {name} back: it fails {share if len(requirements) > 1 else 'the requirement'}."
    if sum(finding.code == "reversed_scores" for finding in findings) == len(review.ranked) > 1:
        return "Every model’s scores are reversed: check which class they are for, and that --positive names it."
    blocking = ("suspiciously_perfect", "few_events", "few_groups", "constraint_unmet")
    if grave := [finding for finding in relevant if finding.severity == "critical" or finding.code in blocking]:
        return f"Look closer at {name} first. {grave[0].action}" if grave[0].model else grave[0].action
    if any(
        finding.code == "poor_threshold" and _could_change_the_choice(review, finding, name) for finding in findings
    ):
        return "Settle the thresholds before choosing: run again with --optimize f1."
    if name not in order:
        return f"Supply what {name} lacks for a value of {review.title(metric)}, then compare again."
    standing, tied = champion_standing(review, metric, candidate), review.contests[metric].ranking.tied_with_best
    if standing == -1:
        step = f"Keep {review.options.champion}."
    elif standing == 0:
        step = f"These rows show no gain from replacing {review.options.champion}; decide on speed, size or simplicity."
    elif standing == 1:
        step = f"The evidence supports replacing {review.options.champion} with {name}."
    elif name not in tied:
        step = f"On {review.title(metric)}, the evidence supports {order[0]} rather than {name}."
    elif len(tied) > 1:
        more = (
            f", or test on about {needed.rows:,} rows to separate the top two if their gap is real"
            if needed and needed.rows
            else ""
        )
        step = (
            f"Choose {agree(len(tied) - 1, 'between', 'among')} {listed(tied, 4)} on speed, size or simplicity{more}."
        )
    else:
        step = (
            f"The evidence supports {name}."
            if len(order) > 1
            else "Judge whether these figures are good enough for the intended use."
        )
    if any(finding.code == "weak_slice" for finding in relevant):
        step += f" Before shipping {name}, look at its weak slices."
    curve = next((curve for curve in curves if curve.model == name and curve.axis == "train_size"), None)
    if curve and curve.verdict in ("improving", "plateau"):
        step += (
            f" More training data {'should improve' if curve.verdict == 'improving' else 'is unlikely to improve'}"
            f" {name}."
        )
    return step
