"""This check keeps a model that a constant answer would match from being chosen."""

from collections.abc import Iterator

from reportgen.analysis.baseline import shortfall
from reportgen.analysis.review import BROKEN, Check, Observation, Review


def no_better_than_baseline(review: Review) -> Iterator[Observation]:
    """Each model is judged at its own best threshold, where that is free."""
    assert review.best_case is not None
    tuned, metric = review.best_case.review, review.metrics[review.aim.metric]
    return filter(
        None, (shortfall(tuned, each.name, metric, review.best_case.values[each.name]) for each in review.ranked)
    )


CHECKS = (
    Check(
        no_better_than_baseline,
        "critical",
        100,
        (
            *BROKEN,
            "constraint_unmet",
        ),
    ),
)
