"""These findings and rules have their evidence in the section on fairness."""

import math
from collections.abc import Iterator

from reportgen._util.wording import counted, number, percent, quoted
from reportgen.decision.review import BROKEN, Candidate, Check, Observation, Review, end_of
from reportgen.options.rules import Rule
from reportgen.sections.fairness.measure import Gap, gaps
from reportgen.sections.fairness.record import FOUR_FIFTHS
from reportgen.stats.intervals import Measure


def _of(review: Review, model: str, metric: str) -> list[Gap]:
    return [gap for gap in review.once(gaps) if (gap.model, gap.metric) == (model, metric)]


def unequal_selection(review: Review) -> Iterator[Observation]:
    for each in review.ranked:
        judged = [gap for gap in _of(review, each.name, "selection_rate") if gap.judged]
        confidence = 1 - review.alpha / max(sum(gap.tests for gap in judged), 1)
        clear = [
            gap
            for gap in judged
            if (interval := gap.lower_over_higher.interval) and interval(confidence)[1] < FOUR_FIFTHS
        ]
        if worst := min(clear, key=lambda gap: gap.lower_over_higher.value, default=None):
            outcome, ratio = quoted(review.facts.classes[review.facts.favourable or 0]), worst.lower_over_higher.value
            yield Observation(
                each.name,
                f"Where {worst.column} is {worst.level}, {each.name} answers {outcome} for {percent(worst.own.value)}"
                " of"
                f" the rows, against {percent(worst.other.value)} where it is {worst.reference}. The lower rate is"
                f" {number(ratio, 2)} of the higher, clearly under four fifths.",
                "Decide whether the outcome justifies that gap; the true rates may differ too.",
                {"ratio": ratio},
                column=worst.column,
                about=review.level_key(worst.column, worst.level),
                harm=1 - ratio,
            )


def _worst_ratio(review: Review, candidate: Candidate, rule: Rule, _: Measure) -> tuple[float, str]:
    """Return the lower rate over the higher, so that a reference level that fares worst hides nothing."""
    found, confidence = _of(review, candidate.name, rule.metric), candidate.confidence(review.options)
    judged = [(end_of(gap.lower_over_higher, rule, confidence), gap) for gap in found if gap.judged]
    small = f"; {counted(len(found) - len(judged), 'level')} too small to judge" if len(judged) < len(found) else ""
    if not judged:
        return math.nan, f"no two levels can be compared{small}"
    value, gap = min(judged, key=lambda entry: entry[0])
    lower, higher = (gap.level, gap.reference) if gap.own.value <= gap.other.value else (gap.reference, gap.level)
    return min(value, 1.0), f"{gap.column}: {quoted(lower)} over {quoted(higher)}{small}"


CHECKS = (Check(unequal_selection, "warning", 113, BROKEN, of_choice=True),)
SCOPES = {"worst_ratio": _worst_ratio}
