"""The tests for levels in which a model is weak.

Errors are compared within each true class, so a level is not weak merely for having another mix of classes.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

from reportgen.decision.review import Review
from reportgen.engine.summaries import Level, ModelSummary, Partition
from reportgen.execution.threads import for_each, in_parallel
from reportgen.stats.standardised import Excess, lower_than_mean

MATERIAL_GAP = 0.05


@dataclass(frozen=True)
class WeakSpot:
    column: str
    level: str
    model: str
    what: str  # the kind of error, or "AUC"
    rate: float
    elsewhere: float
    p: float  # adjusted for every level, kind of error and model
    run: str | None = None
    extra: float = 0.0  # as in Excess


def excess_errors(review: Review) -> dict[tuple[str, Partition], dict[str, list[Excess]]]:
    """Return each level's excess errors, by model and slice column."""
    columns = [
        partition for partition in review.facts.partitions if partition.kind == "slice" and len(partition.levels) > 1
    ]
    pairs = [(model.name, partition) for model in review.ranked if model.has_labels for partition in columns]
    if not pairs:
        return {}
    excesses = in_parallel(lambda pair: review.engine.excess_errors(pair[1], pair[0]), pairs, review.facts.rows)
    return dict(zip(pairs, excesses, strict=True))


def weak_spots(review: Review, columns: dict[Partition, list[Level]]) -> list[WeakSpot]:
    columns = {partition: levels for partition, levels in columns.items() if len(levels) > 1}
    uneven = review.once(uneven_mixes)

    tests: list[WeakSpot] = []
    for model in review.ranked:
        for partition, levels in columns.items():
            tests += _tests(review, model, partition, levels, partition in uneven)
    # The tests are one-sided, so their p-values are doubled to hold them to the usual standard.
    adjusted = [replace(spot, p=min(2 * spot.p * len(tests), 1.0)) for spot in tests]
    return [spot for spot in adjusted if spot.p < review.alpha and abs(spot.rate - spot.elsewhere) >= MATERIAL_GAP]


def uneven_mixes(review: Review) -> list[Partition]:
    """Return the columns in which some level has clearly more positives than the others, or more negatives."""
    columns = [
        partition
        for partition in review.facts.partitions
        if partition.kind == "slice" and review.facts.positive is not None
    ]
    mixes = zip(columns, for_each(review.engine.excess_positives, columns), strict=True)
    return [
        partition
        for partition, excesses in mixes
        if min(excess.p for excess in excesses) * len(partition.levels) < 0.025
    ]


def _tests(
    review: Review, model: ModelSummary, partition: Partition, levels: list[Level], uneven: bool
) -> Iterator[WeakSpot]:
    excesses = review.once(excess_errors)
    aucs = [(level.measures[model.name]["roc_auc"], level.rows) for level in levels]
    shortfalls = [lower_than_mean(auc, aucs[:at] + aucs[at + 1 :]) for at, (auc, _) in enumerate(aucs)]
    if not model.has_labels:
        for level, (auc, elsewhere, p) in zip(partition.levels, shortfalls, strict=True):
            yield WeakSpot(partition.column, level, model.name, "AUC", auc, elsewhere, p)
        return
    kinds = excesses[model.name, partition]
    for what, by_level in kinds.items():
        for level, excess, (auc, _, auc_p) in zip(partition.levels, by_level, shortfalls, strict=True):
            # A calibrated model rightly scores a low-risk level lower, and so misses more there while ranking as
            # well. Where prevalence differs, the level must therefore have a lower AUC too.
            p = max(excess.p, auc_p / 2 / len(kinds)) if uneven and not math.isnan(auc) else excess.p
            yield WeakSpot(
                partition.column, level, model.name, what, excess.rate, excess.elsewhere, p, excess.run, excess.extra
            )
