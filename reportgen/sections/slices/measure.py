"""The figures of the section on slices: each model in each level, and the gaps between levels."""

import itertools
import math
from collections.abc import Iterator
from functools import partial

from reportgen.decision.estimates import estimates
from reportgen.decision.review import FEWEST_ROWS, Review
from reportgen.engine.summaries import Level, ModelSummary, Partition
from reportgen.execution.threads import for_each, together
from reportgen.record.core import Metrics
from reportgen.sections.keys import Measured
from reportgen.sections.slices.record import Slice, SliceGap
from reportgen.sections.slices.weak_spots import WeakSpot, excess_errors, uneven_mixes, weak_spots
from reportgen.stats.intervals import difference

_METRICS = ("accuracy", "balanced_accuracy", "precision", "recall", "specificity", "f1", "roc_auc")
_RATES = ("fpr", "selection_rate")  # of two classes, for the models that have labels


def by_level(review: Review) -> dict[Partition, list[Level]]:
    ruled = [rule.metric for rule in review.rules if rule.scope == "worst_slice"]
    rates = _RATES if review.facts.task == "binary" else ()
    names = list(dict.fromkeys([*_METRICS, review.deciding, *review.options.asked_metrics, *ruled, *rates]))
    return review.engine.by_level("slice", names, (review.subject.name, review.deciding))


def spots(review: Review) -> list[WeakSpot]:
    columns, *_ = together(*(partial(review.once, step) for step in (by_level, excess_errors, uneven_mixes)))
    return weak_spots(review, columns)


def measure(review: Review) -> Measured:
    all_spots, harms = together(lambda: review.once(spots), lambda: _harms(review))
    columns, positive = review.once(by_level), review.facts.positive
    tests = sum(map(len, columns.values())) * (len(review.ranked) - 1)
    slices = []
    for partition, levels in columns.items():
        for level in levels:
            weak = [spot.model for spot in all_spots if (spot.column, spot.level) == (partition.column, level.name)]
            slices.append(
                Slice(
                    column=partition.column,
                    level=level.name,
                    rows=level.rows,
                    positive_rate=None if positive is None else float(level.shares[positive]),
                    models={model.name: _figures(review, model, level) for model in review.ranked},
                    leader_loses_to=level.rival[0] if level.rival else None,
                    clear_loss=level.rival is not None and level.rival[1] * tests < review.alpha,
                    weak_models=list(dict.fromkeys(weak)),
                    harm=harms.get((partition.column, level.name)),
                )
            )
    gaps = [gap for partition, levels in columns.items() for gap in _gaps(review, partition.column, levels)]
    return Measured({"slices": slices, "slice_gaps": gaps})


def _harms(review: Review) -> dict[tuple[str, str], float]:
    """Return the subject's harm in each level, by column and level."""
    if not review.subject.has_labels:
        return {}
    partitions = [partition for partition in review.facts.partitions if partition.kind == "slice"]
    by_partition = for_each(
        lambda partition: review.engine.harm_by_level(partition, review.subject.name, review.error_metric), partitions
    )
    return {
        (partition.column, level): harm
        for partition, harms in zip(partitions, by_partition, strict=True)
        for level, harm in zip(partition.levels, harms, strict=True)
    }


def _figures(review: Review, model: ModelSummary, level: Level) -> Metrics:
    measures = level.measures[model.name]
    kept = {
        name: measures[name] for name in measures if model.has_labels or name not in _RATES or name in model.measures
    }
    return estimates(kept, review.options.confidence)


def _gaps(review: Review, column: str, levels: list[Level]) -> Iterator[SliceGap]:
    binary = review.facts.task == "binary"
    metrics = ("recall", *_RATES) if binary else ("recall", "precision", "accuracy")
    labelled = [model.name for model in review.ranked if model.has_labels]
    for model, metric in itertools.product(labelled, metrics):
        rates = {level.name: level.measures[model][metric] for level in levels}
        # A rate needs enough rows in its own denominator; an average of rates, enough rows.
        sizes = {level.name: 1 / max(rates[level.name].step, 1e-300) if binary else level.rows for level in levels}
        judged = sorted(
            (rate.value, name) for name, rate in rates.items() if rate.defined and sizes[name] > FEWEST_ROWS - 0.01
        )
        if len(judged) > 1:
            (least, lowest), (most, highest) = judged[0], judged[-1]
            confidence = 1 - review.alpha / math.comb(len(judged), 2)
            interval = difference(rates[highest], rates[lowest]).interval
            low, high = interval(confidence) if interval else (None, None)
            small = [name for name, rate in rates.items() if rate.defined and (rate.value, name) not in judged]
            yield SliceGap(column, model, metric, most - least, lowest, highest, low, high, small)
