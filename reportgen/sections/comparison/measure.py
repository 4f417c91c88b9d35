"""Asks the engine, and fills in the record."""

from reportgen.review.context import Measured, Review
from reportgen.sections.comparison.record import Fields, RowsNeeded
from reportgen.stats.compare import growth_to_separate
from reportgen.stats.intervals import critical
from reportgen.wording import roughly


def measure(review: Review) -> Measured:
    pairs = [pair for contest in review.contests.values() for pair in contest.pairs]
    return Measured(Fields(pairs, review.once(rows_needed)))


def rows_needed(review: Review) -> RowsNeeded | None:
    contest = review.contests[review.deciding]
    tied = contest.ranking.tied_with_best
    if len(tied) < 2:
        return None
    at = contest.order.index(tied[1])
    difference, se = float(contest.comparison.difference[0, at]), float(contest.comparison.se[0, at])
    rows = None
    if difference and se > 0:
        bound = critical(1 - 2 * review.alpha / max(len(contest.order) - 1, 2))
        rows = roughly(review.facts.distinct_rows * max(growth_to_separate(difference, se, bound), 1.1))
    return RowsNeeded(a=tied[0], b=tied[1], metric=contest.metric, difference=difference, rows=rows)
