"""The results by level of a column: gaps between levels, where the leader loses, and the weak spots."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import msgspec
import numpy as np

from reportgen.analysis.estimates import Measures, estimates
from reportgen.analysis.models import Judged
from reportgen.analysis.ranking import compare_labels, merit
from reportgen.analysis.subsets import Subset, measure_subset
from reportgen.metrics import METRICS
from reportgen.options import Options
from reportgen.predictions import Levels, Predictions
from reportgen.record.schema import Slice, SliceGap
from reportgen.rules import SLICE_METRICS, parse_rule
from reportgen.stats.arrays import Array, indicator
from reportgen.stats.compare import compare
from reportgen.stats.design import Design
from reportgen.stats.intervals import Measure
from reportgen.stats.standardised import excess_errors, lower_than_mean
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


@dataclass(frozen=True)
class Level:
    result: Slice
    measures: dict[str, Measures]


@dataclass(frozen=True)
class Sliced:
    levels: list[Level]
    gaps: list[SliceGap]
    weak: list[WeakSpot]


def slice_results(data: Predictions, judged: Sequence[Judged], metric: str, options: Options) -> Sliced:
    """`judged` is in ranking order, and `metric` leads that ranking."""
    ruled = [rule.metric for rule in map(parse_rule, options.require) if rule.scope == "worst_slice"]
    names = list(dict.fromkeys([*SLICE_METRICS, metric, options.goal_metric or metric, *ruled]))
    parts = [
        (column, name, rows)
        for column, levels in data.slices.items()
        for name, rows in zip(levels.names, levels.rows_by_level(), strict=True)
    ]

    def level(part: tuple[str, str, Array]) -> Level:
        column, name, rows = part
        subset = measure_subset(data, judged, rows, names, options, [metric])
        rival, p = _stronger_rival(subset, judged[0].model.name, metric)
        measures = {
            model: {name: each.light() for name, each in found.items()} for model, found in subset.measures.items()
        }
        result = Slice(
            column=column,
            level=name,
            rows=len(rows),
            positive_rate=(
                None if data.positive is None else float(subset.data.support[data.positive] / subset.data.design.total)
            ),
            models={model: estimates(found, options.confidence) for model, found in measures.items()},
            leader_loses_to=rival,
            clear_loss=p * len(parts) * (len(judged) - 1) < 1 - options.confidence and rival is not None,
            weak_models=[],
        )
        return Level(result, measures)

    levels = in_parallel(level, parts, data.rows * len(data.targets))
    weak = _weak_spots(data, judged, levels, options)
    for at, each in enumerate(levels):
        models = [spot.model for spot in weak if (spot.column, spot.level) == (each.result.column, each.result.level)]
        levels[at] = replace(each, result=msgspec.structs.replace(each.result, weak_models=list(dict.fromkeys(models))))
    return Sliced(levels, list(_gaps(data, judged, levels)), weak)


def _stronger_rival(subset: Subset, leader: str, metric: str) -> tuple[str | None, float]:
    found = {name: measures[metric] for name, measures in subset.measures.items()}
    best = min(found, key=lambda name: (merit(found[name], metric), name != leader, name))
    if best == leader or not found[leader].defined:
        return None, 1.0
    pair = [found[leader], found[best]]
    by_labels = METRICS[metric].needs == "labels"
    comparison = (
        compare_labels(subset.data, pair, [subset.labels[leader], subset.labels[best]]) if by_labels else compare(pair)
    )
    return best, float(comparison.p_values()[0, 1])


def _gaps(data: Predictions, judged: Sequence[Judged], levels: list[Level]) -> Iterator[SliceGap]:
    metrics = ("recall", "fpr", "selection_rate") if data.task == "binary" else ("recall", "precision", "accuracy")
    for column in data.slices:
        for model in (each.model.name for each in judged if each.labels is not None):
            for metric in metrics:
                found = [
                    (level.measures[model][metric], level.result.level)
                    for level in levels
                    if level.result.column == column
                ]
                values = sorted((measure.value, name) for measure, name in found if measure.defined)
                if len(values) > 1:
                    yield SliceGap(
                        column=column,
                        model=model,
                        metric=metric,
                        gap=values[-1][0] - values[0][0],
                        lowest=values[0][1],
                        highest=values[-1][1],
                    )


def _weak_spots(data: Predictions, judged: Sequence[Judged], levels: list[Level], options: Options) -> list[WeakSpot]:
    """Errors are compared within each true class, so a level is not weak merely for having another mix of classes."""
    by_column = {column: [level for level in levels if level.result.column == column] for column in data.slices}

    def of_model(each: Judged) -> list[WeakSpot]:
        return [
            spot
            for column, coded in data.slices.items()
            if len(coded.names) > 1
            for spot in _tests(data, each, column, coded, by_column[column])
        ]

    tests = [spot for spots in in_parallel(of_model, judged, data.rows) for spot in spots] if levels else []
    # The tests are one-sided, so their p-values are doubled to hold them to the usual standard.
    adjusted = [replace(spot, p=min(2 * spot.p * len(tests), 1.0)) for spot in tests]
    significant = [spot for spot in adjusted if spot.p < 1 - options.confidence]
    return [spot for spot in significant if abs(spot.rate - spot.elsewhere) >= MATERIAL_GAP]


def _tests(data: Predictions, judged: Judged, column: str, coded: Levels, levels: list[Level]) -> Iterator[WeakSpot]:
    name, labels = judged.model.name, judged.labels
    shortfalls = [_auc_shortfall(levels, at, name) for at in range(len(levels))]
    if labels is None:
        for level, (auc, elsewhere, p) in zip(coded.names, shortfalls, strict=True):
            yield WeakSpot(column, level, name, "AUC", auc, elsewhere, p)
        return
    kinds = {"error rate": True} if data.task == "multiclass" else {"miss rate": True, "false alarm rate": False}
    uneven = data.positive is not None and _uneven(data.actual(data.positive), coded, data.design)
    for what, side in kinds.items():
        strata = ((data.actual(at) == side, indicator(labels, at) != side) for at in data.targets)
        excesses = excess_errors(strata, coded.codes, len(coded.names), data.design)
        for level, excess, (auc, _, auc_p) in zip(coded.names, excesses, shortfalls, strict=True):
            # A calibrated model rightly scores a low-risk level lower, and so misses more there while ranking as
            # well. Where prevalence differs, the level must therefore have a lower AUC too.
            p = max(excess.p, auc_p / 2 / len(kinds)) if uneven and not np.isnan(auc) else excess.p
            yield WeakSpot(column, level, name, what, excess.rate, excess.elsewhere, p)


def _uneven(actual: Array, coded: Levels, design: Design) -> bool:
    """Whether some level has clearly more positives than the others, or more negatives."""
    everyone = np.ones_like(actual)
    sides = (excess_errors([(everyone, rows)], coded.codes, len(coded.names), design) for rows in (actual, ~actual))
    return min(excess.p for side in sides for excess in side) * len(coded.names) < 0.025


def _auc_shortfall(levels: list[Level], at: int, model: str) -> tuple[float, float, float]:
    """A level's AUC, the mean AUC of the other levels, and the one-sided p-value of its being lower."""
    found: list[tuple[Measure, int]] = [(level.measures[model]["roc_auc"], level.result.rows) for level in levels]
    return lower_than_mean(found[at][0], found[:at] + found[at + 1 :])
