"""This asks the engine for what the section on comparison records."""

import numpy as np

from reportgen._util.wording import roughly
from reportgen.decision.review import Measured, Review
from reportgen.sections.comparison.record import RowsNeeded
from reportgen.stats.compare import variance_to_separate
from reportgen.stats.intervals import critical


def measure(review: Review) -> Measured:
    pairs = [pair for contest in review.contests.values() for pair in contest.pairs]
    return Measured({"pairs": pairs, "rows_needed": review.once(rows_needed)})


def tie_variances(review: Review, rival: int) -> tuple[float, float, float]:
    """Of the leader's gap, this gives the variance from rows, that from runs, and the total at which it would show."""
    contest = review.contest
    comparison, bound = contest.comparison, critical(1 - 2 * review.alpha / max(len(contest.order) - 1, 2))
    se = (
        np.fmax(comparison.se[0, rival], comparison.second.se[0, rival])
        if comparison.second
        else comparison.se[0, rival]
    )
    of_runs = float(comparison.retraining[0, rival])
    return float(se**2) - of_runs, of_runs, variance_to_separate(float(comparison.difference[0, rival]), bound)


def rows_needed(review: Review) -> RowsNeeded | None:
    contest = review.contest
    tied = contest.ranking.tied_with_best
    if len(tied) < 2:
        return None
    at = contest.order.index(tied[1])
    difference, rows = float(contest.comparison.difference[0, at]), None
    of_rows, of_runs, needed = tie_variances(review, at)
    if of_rows > 0 and needed > of_runs:  # otherwise there is no gap, or more rows alone cannot confirm it
        rows = roughly(review.facts.distinct_rows * max(of_rows / (needed - of_runs), 1.1))
    return RowsNeeded(a=tied[0], b=tied[1], metric=contest.metric, difference=difference, rows=rows)
