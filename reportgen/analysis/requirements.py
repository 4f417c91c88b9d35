"""Checks the rules against the candidate."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from reportgen.analysis.estimates import finite
from reportgen.analysis.models import Judged
from reportgen.analysis.previous import comparable
from reportgen.analysis.ranking import Contest
from reportgen.analysis.slices import Level
from reportgen.metrics import METRICS
from reportgen.options import Options
from reportgen.record.schema import Record, Requirement
from reportgen.rules import Rule
from reportgen.stats.intervals import Measure
from reportgen.wording import counted, percent


@dataclass(frozen=True)
class Candidate:
    judged: Judged
    picked_from: int  # 1 if the user named it

    @property
    def name(self) -> str:
        return self.judged.model.name

    def confidence(self, options: Options) -> float:
        """The best of several is flattered by the picking, so its bounds must hold for all of them at once."""
        return 1 - (1 - options.confidence) / self.picked_from


def pick_candidate(ranked: Sequence[Judged], options: Options) -> Candidate:
    if options.candidate is not None:
        return Candidate(next(each for each in ranked if each.model.name == options.candidate), 1)
    challengers = [each for each in ranked if each.model.name != options.champion] or list(ranked)
    return Candidate(challengers[0], len(challengers))


def check_rule(
    rule: Rule,
    candidate: Candidate,
    contests: dict[str, Contest],
    levels: Sequence[Level],
    previous: Record | None,
    options: Options,
) -> Requirement:
    confidence = candidate.confidence(options)
    measure = (candidate.judged.measures if rule.label is None else candidate.judged.per_class[rule.label]).get(
        rule.metric
    )
    if measure is None or not measure.defined:
        value, note = math.nan, (measure and measure.reason) or "it is not computed for this class"
    elif rule.scope == "worst_slice":
        value, note = _worst_slice(rule, candidate.name, levels, confidence)
    elif rule.scope == "vs_champion":
        value, note = _against_champion(rule, candidate.name, contests[rule.metric], options.champion or "", confidence)
    elif rule.scope == "vs_previous" and previous is not None and not comparable(rule.metric, previous, options):
        value, note = math.nan, "the previous report has other costs"
    elif rule.scope == "vs_previous" and previous is not None:
        value, note = _against_previous(rule, candidate.name, measure, previous)
    else:
        value = _end(measure, rule, confidence)
        note = measure.reason or "" if math.isnan(value) else ""
    if rule.end and candidate.picked_from > 1 and not math.isnan(value):
        note = "; ".join(
            filter(
                None,
                [note, f"from a {percent(confidence, 2)} interval, as the best of {candidate.picked_from} was picked"],
            )
        )
    return Requirement(
        rule=rule.text,
        model=candidate.name,
        value=finite(value),
        passed=not math.isnan(value) and rule.holds(value),
        note=note,
    )


def _end(measure: Measure, rule: Rule, confidence: float) -> float:
    if rule.end is None:
        return measure.value
    return math.nan if measure.interval is None else measure.interval(confidence)[rule.end == "high"]


def _worst_slice(rule: Rule, model: str, levels: Sequence[Level], confidence: float) -> tuple[float, str]:
    found = [
        (_end(measure, rule, confidence), level.result)
        for level in levels
        if (measure := level.measures[model][rule.metric]).defined
    ]
    if not found:
        return math.nan, "no level has a value"
    value, worst = min(
        found, key=lambda pair: -math.inf if math.isnan(pair[0]) else pair[0] * METRICS[rule.metric].direction
    )
    skipped = f"; no value in {counted(len(levels) - len(found), 'level')}" if len(found) < len(levels) else ""
    return value, f"{'no interval ' if math.isnan(value) else ''}at {worst.column} = {worst.level}{skipped}"


def _against_champion(rule: Rule, model: str, contest: Contest, champion: str, confidence: float) -> tuple[float, str]:
    if model == champion or champion not in contest.order:
        return math.nan, "there is no challenger" if model == champion else f"{champion} has no value to compare with"
    if rule.end is None:
        return (
            float(contest.comparison.difference[contest.order.index(model), contest.order.index(champion)]),
            f"the difference from {champion}",
        )
    value = contest.interval(model, champion, confidence)[rule.end == "high"]
    return value, "the difference has no interval" if math.isnan(value) else f"the difference from {champion}"


def _against_previous(rule: Rule, model: str, measure: Measure, previous: Record) -> tuple[float, str]:
    by_name = {each.name: each for each in previous.models}
    if model not in by_name:
        return math.nan, f"the previous report has no model named {model}"
    metrics = (
        by_name[model].metrics
        if rule.label is None
        else getattr(by_name[model].per_class.get(rule.label), "metrics", {})
    )
    before = metrics[rule.metric].value if rule.metric in metrics else None
    return (
        (math.nan, "the previous report has no value")
        if before is None
        else (measure.value - before, f"the change since report {previous.id}")
    )
