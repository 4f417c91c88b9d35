"""Asks the engine, and fills in the record."""

import itertools

import numpy as np

from reportgen.estimates import estimates, finite
from reportgen.metrics import METRICS
from reportgen.record.core import Pair
from reportgen.review.context import Measured, Review
from reportgen.sections.folds.record import Fields, Fold, FoldSpread
from reportgen.stats.arrays import Array
from reportgen.stats.compare import corrected_t, holm


def measure(review: Review) -> Measured:
    facts, confidence = review.facts, review.options.confidence
    partition = next((each for each in facts.partitions if each.kind == "fold"), None)
    if partition is None:
        return Measured(Fields([], [], []))
    compared = list(dict.fromkeys([review.metric, "f1", "roc_auc"]))
    levels = review.engine.by_level(partition, list(dict.fromkeys([*compared, "accuracy", "precision", "recall"])))
    folds = [
        Fold(level.name, level.rows, {model: estimates(found, confidence) for model, found in level.measures.items()})
        for level in levels
    ]
    models, tested = [each.name for each in review.ranked], facts.rows / len(folds)
    spreads, pairs = [], []
    for name in compared:
        values = np.array([[level.measures[model][name].value for level in levels] for model in models])
        spreads += _spreads(models, name, values)
        if tested < facts.distinct_rows:  # otherwise the "folds" are whole repeats, and no training share is known
            pairs += _pairs(models, name, values, tested / (facts.distinct_rows - tested), confidence)
    return Measured(Fields(folds, spreads, pairs))


def _spreads(models: list[str], metric: str, values: Array) -> list[FoldSpread]:
    merits = np.nan_to_num(values.round(12) * METRICS[metric].direction, nan=-np.inf)
    best = merits == merits.max(0)
    wins = (best & (best.sum(0) == 1) & ~np.isnan(values)).sum(1)
    return [
        FoldSpread(
            model=model,
            metric=metric,
            mean=float(known.mean()),
            sd=float(known.std(ddof=1)),
            lowest=float(known.min()),
            highest=float(known.max()),
            wins=int(won),
            folds=len(known),
        )
        for model, row, won in zip(models, values, wins, strict=True)
        if len(known := row[~np.isnan(row)]) > 1
    ]


def _pairs(models: list[str], metric: str, values: Array, test_to_train: float, confidence: float) -> list[Pair]:
    tests = []
    for a, b in itertools.combinations(range(len(models)), 2):
        differences = values[a] - values[b]
        if len(differences := differences[~np.isnan(differences)]) > 1:
            tests.append(
                (models[a], models[b], float(differences.mean()), *corrected_t(differences, test_to_train, confidence))
            )
    adjusted = holm(np.array([test[-1] for test in tests]))
    return [
        Pair(
            a=a,
            b=b,
            metric=metric,
            difference=mean,
            low=low,
            high=high,
            p=p,
            p_adjusted=finite(after),
            method="Nadeau–Bengio corrected t",
        )
        for (a, b, mean, (low, high), p), after in zip(tests, adjusted, strict=True)
    ]
