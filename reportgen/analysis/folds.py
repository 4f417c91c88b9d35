"""Cross-validation: each fold's values, their spread, and the corrected t-test."""

import itertools
from collections.abc import Sequence

import numpy as np

from reportgen.analysis.estimates import estimates, finite
from reportgen.analysis.models import Judged
from reportgen.analysis.subsets import measure_subset
from reportgen.metrics import METRICS
from reportgen.options import Options
from reportgen.predictions import Predictions
from reportgen.record.schema import Fold, FoldSpread, Pair
from reportgen.stats.arrays import Array
from reportgen.stats.compare import corrected_t, holm
from reportgen.threads import in_parallel


def fold_results(
    data: Predictions, judged: Sequence[Judged], metric: str, options: Options
) -> tuple[list[Fold], list[FoldSpread], list[Pair]]:
    if data.folds is None:
        return [], [], []
    compared = list(dict.fromkeys([metric, "f1", "roc_auc"]))
    names = list(dict.fromkeys([*compared, "accuracy", "precision", "recall"]))

    def fold(part: tuple[str, Array]) -> Fold:
        found = measure_subset(data, judged, part[1], names, options).measures
        return Fold(
            fold=part[0],
            rows=len(part[1]),
            models={
                model: estimates({name: each[name] for name in names}, options.confidence)
                for model, each in found.items()
            },
        )

    folds = in_parallel(
        fold, list(zip(data.folds.names, data.folds.rows_by_level(), strict=True)), data.rows * len(data.targets)
    )
    models = [each.model.name for each in judged]
    tested = data.rows / len(folds)
    spreads, pairs = [], []
    for name in compared:
        values = np.array([[each.models[model][name].value for each in folds] for model in models], float)
        spreads += _spreads(models, name, values)
        if tested < data.distinct_rows:  # otherwise the "folds" are whole repeats, and no training share is known
            pairs += _pairs(models, name, values, tested / (data.distinct_rows - tested), options.confidence)
    return folds, spreads, pairs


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
