"""The headline, the verdict and the next step are worded here from the recommendation, and saved in the record."""

import math
import re
from collections.abc import Iterator

from msgspec.structs import replace

from reportgen._util.wording import agree, constant_answer, counted, listed, number, percent, short
from reportgen.metrics.kinds import Loss
from reportgen.options.rules import number_rule, parse_rule
from reportgen.options.values import typed
from reportgen.record.core import Estimate
from reportgen.sections.page import Page, has_labels
from reportgen.sections.record import ModelResult, Record
from reportgen.sections.summary.combinations import about_combinations
from reportgen.sections.summary.record import Choice, Recommendation
from reportgen.sections.tables import in_thousand
from reportgen.stats.limits import RATES, Limit

_CONDITIONS = {
    "uncertain_reading": "Confirm how the inputs were read",
    "validation_overlap": "Keep the validation rows apart from the test rows",
    "suspiciously_perfect": "Rule out a leak",
    "few_events": "Test on more cases of the rare class",
    "few_groups": "Test on more groups",
}
_WHY_NOT = {
    "rule_failed": "fails a rule",
    "no_gain": "gains nothing over a single model",
    "constraint_unmet": "misses the goal",
    "no_better_than_baseline": "is not clearly better than a constant answer",
    "no_better_than_chance": "does no better than chance",
    "constant_model": "gives one answer for every row",
    "labels_contradict_scores": "has labels that contradict its scores",
    "reversed_scores": "has reversed scores",
}
_RATES = {"fpr": "false alarm rate", "flagged": "share flagged"}
_SMALL_LOSS = 0.05  # up to this, a tie is a reason to relax
_CLOSE = 0.03  # a model that is further behind than this is not called as good


def with_words(page: Page) -> Record:
    """Return the record with its headline, verdict and next step. A failed build says so first."""
    advice = page.record.recommendation
    if choice := advice.choice:
        headline = _headline(page, advice, choice)
        sentences = [_gain(page, advice, choice), _limits(page, choice), _risk(page, advice, choice)]
        sentences.append(about_combinations(page, choice))
        verdict = [*filter(None, sentences), *_asides(page, advice, choice)]
    else:
        headline, verdict = _without_a_choice(page, advice)
    if promise := page.record.promise:
        headline = f"The promise {'held' if promise.held else 'was broken'}. {headline}"
    if failure := _failure(page):
        headline = f"Build failed: {failure}. {headline}"
    verdict += _how_to_pass(page)
    next_step = " ".join([f"{headline}.", *_steps(page, advice)])
    return replace(page.record, headline=headline, verdict=verdict, next_step=next_step)


def cut(page: Page, model: ModelResult) -> str:
    """Return which rows the model's threshold flags."""
    threshold = short(model.decision.printed_threshold)
    if page.is_complemented(model):
        return f"flag where 1 minus the score is {threshold} or more"
    if model.saved_as and (at := model.decision.printed_threshold):
        saved = {"percentages": 100 * at, "logarithms": math.log(at)}.get(model.saved_as)
        return f"flag probabilities of {threshold} or more" + ("" if saved is None else f" ({saved:.4g} as saved)")
    return f"flag scores of {threshold} or {'less' if model.reversed else 'more'}"


def _action(page: Page, choice: Choice) -> str:
    champion, model = page.record.champion, page.subject
    stays = champion == choice.model
    what = (
        f"Keep {champion}"
        if stays
        else f"Replace {champion} with {choice.model}"
        if champion
        else f"Use {choice.model}"
    )
    if likely_better(page, choice):
        what += " for now"
    if (target := model.selective and model.selective.target) and target.confidence is not None and target.coverage < 1:
        what += "" if choice.threshold is None else f", {cut(page, model)}"
        return f"{what}, and pass answers under {short(target.confidence)} confidence to a person"
    if stays and choice.source in ("default", "given", "in_use"):
        return what if what.endswith("for now") else f"{what} as it is"
    if choice.thresholds:
        return f"{what}, with a threshold for each label"
    return (
        what
        if choice.threshold is None
        else f"{what}, {'but' if stays and model.as_given else 'and'} {cut(page, model)}"
    )


def _constant(page: Page) -> str:
    record, metric = page.record, page.metrics[page.deciding]
    if metric.needs != "labels":
        return "always giving the base rate" if isinstance(metric.compute, Loss) else "guessing"
    if record.task == "binary" and not page.subject.invalid_answers:
        return f"flagging {'all' if record.baseline.answer == [record.positive] else 'no'} {page.rows}"
    return f"always answering {constant_answer(record.baseline.answer, record.task == 'multilabel')}"


def _headline(page: Page, advice: Recommendation, choice: Choice) -> str:
    action = _action(page, choice)
    if conditions := [code for code in choice.conditions if not page.is_answered(code)]:
        return f"{_CONDITIONS[conditions[0]]}; if the figures hold, {action[0].lower()}{action[1:]}"
    if _is_last_resort(advice, choice):
        if choice.threshold is not None and page.subject.metrics["precision"].value is None:
            return f"Flag no {page.rows}: no model is shown to do better"
        return f"No model clearly beats {_constant(page)}; if you need one, {action[0].lower()}{action[1:]}"
    if better := likely_better(page, choice):
        return f"{action}; {better} may well be better, and more {page.rows} are needed to tell"
    return action


def likely_better(page: Page, choice: Choice) -> str | None:
    """Return the challenger that is ahead of a kept champion, if staying could lose much."""
    advice, metric = page.record.recommendation, page.metrics[choice.metric]
    if choice.model != page.record.champion or "no_clear_gain" not in advice.reasons:
        return None
    leader = next(standing for standing in advice.standings if standing.model not in advice.not_offered)
    is_large = choice.could_lose > _SMALL_LOSS * _unit(page, choice)
    lead = metric.direction * (leader.gap.value or 0) if leader.gap else 0
    return leader.model if is_large and lead > 0 else None


def _unit(page: Page, choice: Choice) -> float:
    """Return what a difference is measured against: 1 for a share, and for a cost twice its value."""
    return 1 if page.metrics[choice.metric].span <= 2 else 2 * abs(choice.value)


def _is_last_resort(advice: Recommendation, choice: Choice) -> bool:
    return choice.model in advice.not_offered


def _span(page: Page, metric: str, low: float | None, high: float | None, sign: int = 1) -> str:
    if low is None or high is None:
        return ""
    return " ({} to {})".format(*(page.figure(metric, end) for end in sorted((sign * low, sign * high))))


def _at_equal(choice: Choice) -> str:
    kind = re.split("[<>]", choice.held_equal or "")[0]
    return f" at the same {_RATES.get(kind, kind)}" if kind else ""


def _gain(page: Page, advice: Recommendation, choice: Choice) -> str:
    metric, title, gain = choice.metric, page.title(choice.metric), choice.gain
    sign, replaced = page.metrics[metric].direction, page.record.champion != choice.model
    if (
        gain
        and gain.value is not None
        and sign * gain.value > 0
        and (not replaced or "beats_champion" in advice.reasons or _excludes_zero(gain))
    ):
        by = f"{page.figure(metric, sign * gain.value)}{_span(page, metric, gain.low, gain.high, sign)}"
        who, change = "It" if replaced else "The new threshold", f"{'raises' if sign > 0 else 'lowers'} {title} by {by}"
        if trade := _trade(page, choice):
            text = f"{who} gives {trade}, against {page.record.champion} as it runs today, and {change}."
        else:
            text = f"{who} {change}{_at_equal(choice)}."
        if page.options.cost_columns and metric == "expected_cost" and replaced and not _excludes_zero(gain):
            text += " A few very costly errors could undo that."
        is_sound = page.record.champion not in page.flagged("no_better_than_chance")
        if replaced and is_sound and (own := choice.gain_from_threshold) is not None:
            share = (
                "none"
                if sign * own < 10.0 ** -page.places(metric)
                else "all"
                if sign * own >= sign * gain.value
                else page.figure(metric, sign * own)
            )
            text += f" {page.record.champion} with a new threshold would give {share} of that."
        return text
    baseline = page.record.baseline.metrics.get(metric)
    against = ""
    if baseline and baseline.value is not None and not page.metrics[metric].held_equal:
        against = f", against {page.figure(metric, baseline.value)} for {_constant(page)}"
    figure = f"{page.figure(metric, choice.value)}{_span(page, metric, choice.low, choice.high)}"
    return f"{page.wording.prose(_in_nouns(page))}On new data, expect its {title} to be {figure}{against}."


def _in_nouns(page: Page) -> str:
    """Say what the choice does, before any metric."""
    model, task = page.subject, page.record.task
    if not has_labels(model):
        return ""
    if task == "binary":
        counts = page.expected(model)
        caught, positives, alarms = map(in_thousand, (counts["tp"], counts["tp"] + counts["fn"], counts["fp"]))
        return f"In {page.per_thousand} it catches {caught} of the {positives} positives, with {alarms} false alarms. "
    right = "the right class" if task == "multiclass" else "every label right"
    return f"Of {page.per_thousand}, {in_thousand(1000 * (model.metrics['accuracy'].value or 0))} get {right}. "


def _excludes_zero(gap: Estimate) -> bool:
    return gap.low is not None and gap.high is not None and gap.low * gap.high > 0


def _trade(page: Page, choice: Choice) -> str | None:
    """Return which errors become fewer, and which more. A metric of scores does not say what a threshold does."""
    today = page.today
    if page.record.positive is None or today is None or choice.held_equal:
        return None
    if page.metrics[choice.metric].needs != "labels":
        return None
    new, old = page.expected(page.subject), page.expected(today)
    fewer, more = [], []
    for cell, noun in (("fp", "false alarms"), ("fn", "misses")):
        if new[cell] <= 0.995 * old[cell] and old[cell]:
            fewer.append(f"{percent(1 - new[cell] / old[cell], 0)} fewer {noun}")
        elif new[cell] > 2 * old[cell]:
            more.append(f"over twice the {noun}" if old[cell] else f"more {noun}")
        elif new[cell] >= 1.005 * old[cell] and old[cell]:
            more.append(f"{percent(new[cell] / old[cell] - 1, 0)} more {noun}")
    return " but ".join(listed(changes) for changes in (fewer, more) if changes) if fewer else None


def _at_most(page: Page, choice: Choice) -> str:
    # The bound is rounded up, so that it still holds.
    digits = page.places(choice.metric)
    return number(math.ceil(round(choice.could_lose * 10**digits, 6)) / 10**digits, digits)


def _risk(page: Page, advice: Recommendation, choice: Choice) -> str:
    metric, name, most = choice.metric, choice.model, _at_most(page, choice)
    others = [standing.model for standing in advice.standings if standing.could_be_best and standing.model != name]
    free = page.subject.as_given is not None and page.metrics[metric].needs == "labels"
    in_metric = f"{most} per 1,000 {page.rows}" if metric == "expected_cost" else f"{most} in {page.title(metric)}"
    unit = _unit(page, choice)
    if_wrong = f"should another be better in truth, choosing {name} loses at most {in_metric}"
    if len(page.models) == 1:
        return f"No other threshold is likely to gain more than {most}." if free and choice.could_lose else ""
    if "preferred" in advice.reasons and page.record.champion != name:
        key, end = page.options.preference
        others = others or [choice.rival or ""]
        return f"It has the {end} {key} of the models that are about as good; {if_wrong}."
    if better := likely_better(page, choice):
        lead = page.figure(metric, abs((page.by_name[better].metrics[metric].value or 0.0) - choice.value))
        return f"{better} is ahead by {lead}, but this test is too small to be sure; staying could lose {in_metric}."
    if page.record.champion == name:
        if not others:
            lead = (
                "It is clearly ahead of every challenger"
                if "champion_better" in advice.reasons
                else "No challenger clearly beats it"
            )
            return f"{lead}." if not choice.could_lose else f"{lead}, and staying forgoes at most {in_metric}."
        return (
            f"{listed(others, 3)} {agree(len(others), 'does', 'do')} not clearly beat it{_at_equal(choice)}; staying"
            f" forgoes at most {in_metric}."
        )
    if others:
        if choice.could_lose > _SMALL_LOSS * unit:
            return f"This test cannot tell it from {listed(others, 3, 'or')}, and you could lose up to {in_metric}."
        if not choice.could_lose:
            return f"{listed(others, 3)} {agree(len(others), 'is', 'are')} close, but unlikely to do better."
        if any(abs(choice.value - (page.by_name[each].metrics[metric].value or 0)) > _CLOSE * unit for each in others):
            return f"This test cannot rule out {listed(others, 3, 'or')}; {if_wrong}."
        return f"{listed(others, 3)} {agree(len(others), 'is', 'are')} as good in this test; {if_wrong}."
    offered = ("that meets the rules ") if ("rule_failed" in advice.not_offered.values()) else ""
    if not choice.could_lose:
        return f"No other model {offered}is likely to do better."
    return f"No other {'threshold or ' if free else ''}model {offered}is likely to gain more than {most}."


def _asides(page: Page, advice: Recommendation, choice: Choice) -> Iterator[str]:
    """Explain a surprising figure, or why a model was passed over."""
    if share := page.subject.decision.tied_share:
        yield (
            f"The {page.rows} with the next score tie, and not all fit: to fill the places left, take"
            f" {percent(share)} of them at random."
        )
    if choice.source in ("given", "saved", "validation") and (poor := page.finding("poor_threshold")):
        yield poor.message
    for each in page.record.findings:
        best = each.evidence.get(f"tuned_{choice.metric}") if each.code == "poor_threshold" else None
        if (
            each.model != choice.model
            and best is not None
            and page.metrics[choice.metric].direction * (best - choice.value) > 0
            and page.by_name[each.model or ""].decision.source in ("given", "saved")
        ):
            yield each.message
    if choice.thresholds:
        cuts = [f"{label} {short(threshold)}" for label, threshold in choice.thresholds.items()]
        yield f"The thresholds are {listed(cuts, 6)}{'; --decision writes them all' if len(cuts) > 6 else ''}."
    yield from _clear_winners(page, choice)
    asked = page.options.rank_by
    if asked and page.metrics[asked].needs != "labels" and page.metrics[choice.metric].needs == "labels":
        yield f"{page.record.champion} has no {page.title(asked)}, so {page.title(choice.metric)} decides."
    order, named = list(page.standings), page.options.candidate
    ahead = [
        name for name in order[: order.index(choice.model)] if advice.not_offered.get(name) not in (None, "no_gain")
    ]
    champion = [
        name
        for name in advice.not_offered
        if name == page.record.champion != choice.model and "beats_champion" not in advice.reasons
    ]
    failed = page.record.candidate if page.failed_rules else None
    by_cause: dict[str, list[str]] = {}
    for name in dict.fromkeys([*ahead, *champion, *(([named]) if (named in advice.not_offered) else [])]):
        if name and name != failed and name not in (choice.model, *champion * bool(failed)):
            by_cause.setdefault(_why_not(page, name), []).append(name)
    for cause, names in by_cause.items():
        yield f"{'Each of ' if len(names) > 1 else ''}{listed(names, 3)} {cause}, so it is not offered."
    if (
        named
        and named not in (choice.model, failed, *advice.not_offered, *advice.contenders)
        and named in page.standings
    ):
        yield f"The candidate, {named}, is {'clearly worse' if page.standings[named].clearly_worse else 'behind'}."
    if "unranked_model" in advice.reasons:
        yield (
            f"{listed(advice.unranked, 3)} {agree(len(advice.unranked), 'has', 'have')} no {page.title(choice.metric)},"
            " and could be better."
        )
    several = {run.model for run in page.record.runs if len(run.values) > 1}
    if once := [name for name in (choice.model, choice.rival) if name and several and name not in several]:
        yield f"{listed(once)} {agree(len(once), 'was', 'were')} trained only once, and the tests leave that luck out."


def _clear_winners(page: Page, choice: Choice) -> Iterator[str]:
    """Name a model that clearly beats the choice on F1 or AUC, and say why the choice stands."""
    for metric in ("roc_auc", "f1"):
        pairs = [pair for pair in page.record.pairs if (pair.metric, pair.b) == (metric, choice.model)]
        winner = next((pair for pair in pairs if page.is_clear(pair) and pair.difference > 0), None)
        if winner and metric != choice.metric:
            why = f"does not clearly beat it on {page.title(choice.metric)}, which decides"
            if winner.a in page.record.recommendation.not_offered:
                why = _why_not(page, winner.a)
            lead = page.figure(metric, winner.difference)
            yield f"{winner.a} is clearly ahead on {page.title(metric)}, by {lead}, but {why}."
            return


def _why_not(page: Page, name: str) -> str:
    advice = page.record.recommendation
    rules = [rule for standing in advice.standings if standing.model == name for rule in standing.failed_rules]
    if rules and advice.not_offered[name] == "rule_failed":
        return f"fails {listed(rules, 2)}"
    return _WHY_NOT.get(advice.not_offered[name], "has a critical finding")


def _limits(page: Page, choice: Choice) -> str | None:
    """Say that the limits hold with confidence, and what the margin for that gave up."""
    goal = page.options.goal
    if not goal.limits or choice.source == "in_use":
        return None
    promised = listed(
        f"{page.title(limit.metric)} {'≥' if limit.sign > 0 else '≤'} {limit.value:g}" for limit in goal.limits
    )
    text = f"It keeps {promised} with {page.level} confidence"
    if choice.margin_gave_up and choice.margin_gave_up >= 10.0 ** -page.places(goal.metric):
        given_up = page.figure(goal.metric, choice.margin_gave_up)
        text += f"; the margin for that gives up {given_up} in {page.title(goal.metric)}"
    return f"{text}."


def _failure(page: Page) -> str | None:
    """Return why the build fails, with the model and the rule."""
    causes = [f"{model} misses {listed(rules, 2)}" for model, rules in page.failures.items()]
    for rule in page.record.requirements:
        if rule.is_on_findings and not rule.passed:
            count = len(page.open_findings)
            causes.append(
                f"{counted(count, 'finding')} on {page.subject.name} or the data {agree(count, 'has', 'have')} no"
                f" answer ({rule.rule})"
            )
    return ", and ".join(causes) or None


def _how_to_pass(page: Page) -> Iterator[str]:
    if not page.failed_rules:
        return
    choice = page.choice
    if choice and page.options.candidate and choice.model != page.record.champion:
        yield f"{choice.model} meets the rules; to have it judged, leave out --candidate."
    elif limit := _limit_that_may_pass(page):
        yield f"Another threshold may pass: try {typed('optimize', limit.text)}."


def _limit_that_may_pass(page: Page) -> Limit | None:
    """Return the failed rule as a limit for --optimize, if it is one and the threshold is free."""
    if number_rule(page.failed_rules[0], page.metrics):
        return None
    rule, model = parse_rule(page.failed_rules[0], page.metrics), page.by_name[page.record.candidate]
    is_plain = len(page.failed_rules) == 1 and rule.metric in RATES and not (rule.scope or rule.label)
    if not is_plain or page.record.task == "multiclass" or model.output == "labels" or model.decision.source == "given":
        return None
    limit = Limit(rule.metric, rule.limit)
    is_new = all(each.metric != limit.metric for each in page.options.goal.limits)
    return limit if is_new and ("<" in rule.operator) == (limit.sign < 0) and 0 < rule.limit < 1 else None


def _without_a_choice(page: Page, advice: Recommendation) -> tuple[str, list[str]]:
    causes, title = set(advice.not_offered.values()), page.title(advice.metric)
    none = f"Do not use {page.subject.name}" if len(page.models) == 1 else "Use none of these models"
    blocking = next((code for code in advice.reasons if code in _CONDITIONS), None)
    if not advice.standings and not causes:
        why = page.subject.metrics[advice.metric].reason
        return f"No model can be judged on {title}", [f"There is no value of {title}: {why}."]
    by_cause: dict[str, list[str]] = {}
    for name in advice.not_offered:
        by_cause.setdefault(_why_not(page, name), []).append(name)
    verdict = [
        f"{'Each model' if len(names) == len(page.models) > 1 else 'Each of ' * (len(names) > 1) + listed(names, 3)}"
        f" {cause}."
        for cause, names in by_cause.items()
    ]
    if "constraint_unmet" in causes and (unmet := page.finding("constraint_unmet")):
        verdict.append(unmet.message)
    if blocking:
        return _CONDITIONS[blocking], verdict
    if causes & {"reversed_scores", "no_better_than_chance"} == causes:
        return "Check that the predictions match their rows and classes", [*verdict, *_steps(page, advice)]
    return f"{none} as {'it is' if len(page.models) == 1 else 'they are'}", verdict


def _steps(page: Page, advice: Recommendation) -> Iterator[str]:
    # These are for a script's log, where the page is not at hand.
    choice = advice.choice
    for code in dict.fromkeys(
        [*(choice.conditions if choice else [advice.not_offered.get(page.subject.name, "")]), *advice.reasons]
    ):
        if (finding := page.finding(code)) and not page.is_answered(code):
            yield finding.action
    if page.record.positive is not None and list(advice.not_offered.values()) == ["reversed_scores"] * len(page.models):
        yield "If the scores are for the other class, name that with --positive."
    if "unranked_model" in advice.reasons or "no_value" in advice.reasons:
        raw = any(not has_labels(page.by_name[name]) for name in advice.unranked)
        yield (
            "Save the predicted labels too, or rank by AUC with --rank-by roc_auc."
            if raw
            else "Supply what is missing, or rank by another metric."
        )
    if choice and (suits := suited_costs(choice)):
        yield f"{suits}."


def suited_costs(choice: Choice) -> str | None:
    if choice.cost_ratio is None:
        return None
    low, high = choice.cost_ratio
    dearer, cheaper = "a miss", "false alarms"
    if high < 1:
        low, high, dearer, cheaper = 1 / high, 1 / low, "a false alarm", "misses"
    least, most = (f"{float(f'{each:.{2 if 1 < each < 2.5 or each > 10 else 1}g}'):,g}" for each in (low, high))
    amount = (
        f"{least} or more"
        if high > 5000
        else f"up to {most}"
        if low < 0.1
        else f"about {least}"
        if least == most
        else f"{least} to {most}"
    )
    return f"This threshold suits you if {dearer} costs {amount} {cheaper}"
