"""The verdict's main sentences: what the choice gains, which limits it keeps, and what it could lose."""

import math
import re

from reportgen._util.wording import agree, listed, number, percent
from reportgen.record.core import Estimate
from reportgen.sections.page import Page, has_labels
from reportgen.sections.summary.phrases import baseline_answer
from reportgen.sections.summary.record import Choice, Recommendation
from reportgen.sections.tables import in_thousand

_RATES = {"fpr": "false alarm rate", "flagged": "share flagged"}
_LARGE_LOSS = 0.1  # too much to word as a reassurance
_SMALL_LOSS = 0.05  # up to this, a tie is a reason to relax
_CLOSE = 0.03  # a model that is further behind than this is not called as good


def about_gain(page: Page, advice: Recommendation, choice: Choice) -> str:
    """Say what the choice gains over the model in use, or else what to expect of it."""
    gain = choice.gain
    if gain and gain.value is not None and page.metrics[choice.metric].direction * gain.value > 0:
        stays = page.record.champion == choice.model
        if stays or "beats_champion" in advice.reasons or _excludes_zero(gain):
            return _gain_on_champion(page, choice, gain)
    return _what_to_expect(page, choice)


def _gain_on_champion(page: Page, choice: Choice, gain: Estimate) -> str:
    assert gain.value is not None
    metric, champion = choice.metric, page.record.champion
    sign, replaced = page.metrics[metric].direction, champion != choice.model
    who = "It" if replaced else "The new threshold"
    by = f"{page.figure(metric, sign * gain.value)}{_span(page, metric, gain.low, gain.high, sign)}"
    change = f"{'raises' if sign > 0 else 'lowers'} {page.title(metric)} by {by}"
    if trade := _trade(page, choice):
        text = f"{who} gives {trade}, against {champion} as it runs today, and {change}."
    else:
        text = f"{who} {change}{_at_equal(choice)}."
    if page.options.cost_columns and metric == "expected_cost" and replaced and not _excludes_zero(gain):
        text += " A few very costly errors could undo that."
    is_sound = champion not in page.flagged("no_better_than_chance")
    if replaced and is_sound and choice.gain_from_threshold is not None:
        from_threshold = sign * choice.gain_from_threshold
        if from_threshold < 10.0 ** -page.places(metric):
            share = "none"
        elif from_threshold >= sign * gain.value:
            share = "all"
        else:
            share = page.figure(metric, from_threshold)
        text += f" {champion} with a new threshold would give {share} of that."
    return text


def _what_to_expect(page: Page, choice: Choice) -> str:
    metric, title = choice.metric, page.title(choice.metric)
    baseline = page.record.baseline.metrics.get(metric)
    against = ""
    if baseline and baseline.value is not None and not page.metrics[metric].held_equal:
        against = f", against {page.figure(metric, baseline.value)} for {baseline_answer(page)}"
    figure = f"{page.figure(metric, choice.value)}{_span(page, metric, choice.low, choice.high)}"
    return f"{page.wording.prose(_in_nouns(page))}On new data, expect its {title} to be {figure}{against}."


def _span(page: Page, metric: str, low: float | None, high: float | None, sign: int = 1) -> str:
    if low is None or high is None:
        return ""
    start, end = sorted((sign * low, sign * high))
    return f" ({page.figure(metric, start)} to {page.figure(metric, end)})"


def _at_equal(choice: Choice) -> str:
    if not choice.held_equal:
        return ""
    rate = re.split("[<>]", choice.held_equal)[0]
    return f" at the same {_RATES.get(rate, rate)}"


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
    if not fewer:
        return None
    return f"{listed(fewer)} but {listed(more)}" if more else listed(fewer)


def about_limits(page: Page, choice: Choice) -> str | None:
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


def about_risk(page: Page, advice: Recommendation, choice: Choice) -> str:
    """Say which other models could be better, and how much the choice could lose."""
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
        values = [page.by_name[other].metrics[metric].value for other in others]
        if all(value == choice.value for value in values) and not choice.could_lose:
            return f"{listed(others, 3)} {agree(len(others), 'is', 'are')} just as good in this test."
        if not choice.could_lose:
            return f"{listed(others, 3)} {agree(len(others), 'is', 'are')} close, but unlikely to do better."
        if any(abs(choice.value - (value or 0)) > _CLOSE * unit for value in values):
            return f"This test cannot rule out {listed(others, 3, 'or')}; {if_wrong}."
        return f"{listed(others, 3)} {agree(len(others), 'is', 'are')} as good in this test; {if_wrong}."
    offered = "that meets the rules " if "rule_failed" in advice.not_offered.values() else ""
    if "unranked_model" in advice.reasons:
        offered = f"with a {page.title(metric)} {offered}"
    if not choice.could_lose:
        return f"No other model {offered}is likely to do better."
    if choice.could_lose > _LARGE_LOSS * unit:
        return f"It is the best that this test can show, but the possible loss is large: up to {in_metric}."
    return f"No other {'threshold or ' if free else ''}model {offered}is likely to gain more than {most}."


def _at_most(page: Page, choice: Choice) -> str:
    # The bound is rounded up, so that it still holds.
    digits = page.places(choice.metric)
    return number(math.ceil(round(choice.could_lose * 10**digits, 6)) / 10**digits, digits)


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
