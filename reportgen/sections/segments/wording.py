"""A segment's rule and its cure are put into words here."""

import numpy as np

from reportgen._util.wording import EMPTY_LEVEL, listed, number, percent
from reportgen.sections.segments.record import Condition, Segment


def rule(segment: Segment) -> str:
    return " and ".join(map(_condition, segment.conditions))


def _condition(found: Condition) -> str:
    if found.levels:
        levels = ("missing" if each == EMPTY_LEVEL else each for each in found.levels)
        return f"{found.column} is {listed(levels, 9, 'or')}"
    if found.whole and found.low is not None and found.high is not None:
        span = dict.fromkeys(map(_plain, (found.low + 1, found.high)))
        return f"{found.column} is {' to '.join(span)}"
    ends = {"above": found.low, "at most": found.high}
    said = (f"{word} {_plain(end)}" for word, end in ends.items() if end is not None)
    return f"{found.column} is {' but '.join(said)}"


def _plain(value: float) -> str:
    whole = value.is_integer() and 10_000 <= abs(value) < 1e15
    return (f"{value:,.0f}" if whole else np.format_float_positional(value, trim="-")).replace("-", "−")


def failure(segment: Segment, title: str) -> str:
    """Return the plainest figure that shows the fault. The title is that of its first metric."""
    own, rest = segment.metrics, segment.elsewhere
    held = f"{percent(segment.share, 0)} of the rows"
    if segment.kind == "behind":
        metric = next(iter(own))
        values = [number(each[metric].value, 2) for each in (own, segment.rival_metrics)]
        return (
            f"Where {rule(segment)}, {segment.model} is behind {segment.rival}: {title} {values[0]} against"
            f" {values[1]}, on {held}."
        )
    if segment.share_of_errors > 1.3 * segment.share:
        fault = f"{held} hold {percent(segment.share_of_errors, 0)} of its errors"
    else:
        gaps = {
            name: (rest[name].value or 0) - (own[name].value or 0)
            for name in ("f1", "recall", "precision")
            if name in own and own[name].value is not None
        }
        worst = max(gaps, key=gaps.__getitem__, default="accuracy")
        fault = (
            f"its {'F1' if worst == 'f1' else worst} is {number(own[worst].value, 2)} on {held}, against"
            f" {number(rest[worst].value, 2)} elsewhere"
        )
    return f"Where {rule(segment)}, {segment.model} does clearly worse: {fault}."


def cure(segment: Segment, by_threshold: bool) -> str:
    if segment.kind == "behind":
        return f"Find out what {segment.rival} knows about those rows, or use it for them."
    if segment.cause == "threshold":
        fix = "Give those rows their own threshold" if by_threshold else "Recalibrate it on those rows"
        return (
            "It orders those rows about as well as others, but its"
            f" {'threshold does' if by_threshold else 'scores do'} not suit them. {fix}, or retrain with those"
            " columns."
        )
    if segment.cause == "ordering":
        return (
            "It orders those rows worse, which no threshold mends. Check their labels, and add features or training"
            " rows for them."
        )
    return "Look at those rows, and at how well the training data covers them."
