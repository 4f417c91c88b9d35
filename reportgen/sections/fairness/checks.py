"""The finding of unequal selection, and the rule on the worst ratio between protected levels."""

import math
from collections.abc import Iterator

from reportgen._util.wording import counted, number, percent, quoted
from reportgen.decision.review import BROKEN, Candidate, Check, Observation, Review, end_of
from reportgen.options.rules import Rule
from reportgen.sections.fairness.measure import Gap, gaps
from reportgen.sections.fairness.record import FOUR_FIFTHS
from reportgen.stats.intervals import Measure


def _gaps_of(review: Review, model: str, metric: str) -> list[Gap]:
    return [gap for gap in review.once(gaps) if (gap.model, gap.metric) == (model, metric)]


def _is_clearly_under_four_fifths(gap: Gap, confidence: float) -> bool:
    interval = gap.lower_over_higher.interval
    return interval is not None and interval(confidence)[1] < FOUR_FIFTHS


def unequal_selection(review: Review) -> Iterator[Observation]:
    for model in review.ranked:
        judged = [gap for gap in _gaps_of(review, model.name, "selection_rate") if gap.judged]
        confidence = 1 - review.alpha / max(sum(gap.tests for gap in judged), 1)
        clear = [gap for gap in judged if _is_clearly_under_four_fifths(gap, confidence)]
        if not clear:
            continue
        worst = min(clear, key=lambda gap: gap.lower_over_higher.value)
        outcome, ratio = quoted(review.facts.classes[review.facts.favourable or 0]), worst.lower_over_higher.value
        yield Observation(
            model.name,
            f"Where {worst.column} is {worst.level}, {model.name} answers {outcome} for {percent(worst.rate.value)}"
            f" of the rows, against {percent(worst.reference_rate.value)} where it is {worst.reference}. The lower"
            f" rate is {number(ratio, 2)} of the higher, clearly under four fifths.",
            "Decide whether the outcome justifies that gap; the true rates may differ too.",
            {"ratio": ratio},
            column=worst.column,
            about=review.level_key(worst.column, worst.level),
            harm=1 - ratio,
        )


def _worst_ratio(review: Review, candidate: Candidate, rule: Rule, _: Measure) -> tuple[float, str]:
    """Return the lower rate over the higher, so that a reference level that fares worst hides nothing."""
    all_gaps, confidence = _gaps_of(review, candidate.name, rule.metric), candidate.confidence(review.options)
    judged = [(end_of(gap.lower_over_higher, rule, confidence), gap) for gap in all_gaps if gap.judged]
    too_small = len(all_gaps) - len(judged)
    small = f"; {counted(too_small, 'level')} too small to judge" if too_small else ""
    if not judged:
        return math.nan, f"no two levels can be compared{small}"
    value, gap = min(judged, key=lambda entry: entry[0])
    is_lower = gap.rate.value <= gap.reference_rate.value
    lower, higher = (gap.level, gap.reference) if is_lower else (gap.reference, gap.level)
    return min(value, 1.0), f"{gap.column}: {quoted(lower)} over {quoted(higher)}{small}"


CHECKS = (Check(unequal_selection, "warning", 113, BROKEN, of_choice=True),)
SCOPES = {"worst_ratio": _worst_ratio}
