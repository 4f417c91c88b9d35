"""Errors are compared within each true class, so a level is not weak merely for having another mix of classes."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

from reportgen.engine.summaries import Level, ModelSummary, Partition
from reportgen.review.context import Review
from reportgen.stats.standardised import lower_than_mean
from reportgen.threads import in_parallel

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


def weak_spots(review: Review, columns: dict[Partition, list[Level]]) -> list[WeakSpot]:
    columns = {partition: levels for partition, levels in columns.items() if len(levels) > 1}
    uneven = {partition: has_uneven_mix(review, partition) for partition in columns}

    def of_model(model: ModelSummary) -> list[WeakSpot]:
        return [spot for each, levels in columns.items() for spot in _tests(review, model, each, levels, uneven[each])]

    tests = (
        [spot for spots in in_parallel(of_model, review.ranked, review.facts.rows) for spot in spots] if columns else []
    )
    # The tests are one-sided, so their p-values are doubled to hold them to the usual standard.
    adjusted = [replace(spot, p=min(2 * spot.p * len(tests), 1.0)) for spot in tests]
    return [spot for spot in adjusted if spot.p < review.alpha and abs(spot.rate - spot.elsewhere) >= MATERIAL_GAP]


def has_uneven_mix(review: Review, partition: Partition) -> bool:
    """Whether some level has clearly more positives than the others, or more negatives."""
    if review.facts.positive is None:
        return False
    return min(excess.p for excess in review.engine.excess_positives(partition)) * len(partition.levels) < 0.025


def _tests(
    review: Review, model: ModelSummary, partition: Partition, levels: list[Level], uneven: bool
) -> Iterator[WeakSpot]:
    aucs = [(level.measures[model.name]["roc_auc"], level.rows) for level in levels]
    shortfalls = [lower_than_mean(auc, aucs[:at] + aucs[at + 1 :]) for at, (auc, _) in enumerate(aucs)]
    if not model.has_labels:
        for level, (auc, elsewhere, p) in zip(partition.levels, shortfalls, strict=True):
            yield WeakSpot(partition.column, level, model.name, "AUC", auc, elsewhere, p)
        return
    kinds = review.engine.excess_errors(partition, model.name)
    for what, excesses in kinds.items():
        for level, excess, (auc, _, auc_p) in zip(partition.levels, excesses, shortfalls, strict=True):
            # A calibrated model rightly scores a low-risk level lower, and so misses more there while ranking as
            # well. Where prevalence differs, the level must therefore have a lower AUC too.
            p = max(excess.p, auc_p / 2 / len(kinds)) if uneven and not math.isnan(auc) else excess.p
            yield WeakSpot(partition.column, level, model.name, what, excess.rate, excess.elsewhere, p)
