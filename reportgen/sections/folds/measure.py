"""This asks the engine for what the section on folds records."""

import numpy as np

from reportgen.decision.estimates import estimates
from reportgen.decision.rankings import corrected_test, fold_values, list_pairs, span_of
from reportgen.decision.review import Measured, Review
from reportgen.metrics.kinds import Metric
from reportgen.record.core import Pair
from reportgen.sections.folds.record import Fold, FoldSpread
from reportgen.stats.arrays import Array


def measure(review: Review) -> Measured:
    options, models = review.options, [each.name for each in review.ranked]
    folds = [
        Fold(
            level.name,
            level.rows,
            {model: estimates(found, options.confidence) for model, found in level.measures.items()},
        )
        for level in review.folds
    ]
    spreads: list[FoldSpread] = []
    pairs: list[Pair] = []
    for name in dict.fromkeys([review.deciding, "f1", "roc_auc"]) if folds else ():
        values = fold_values(review.folds, models, name)
        spreads += _spreads(models, review.metrics[name], values)
        if (test := corrected_test(values, review.facts)) is not None:
            span = span_of(name, review.facts, options)
            found = list_pairs(
                models, name, test, test.p_values(), "Nadeau–Bengio corrected t", span, options.confidence
            )
            pairs += [pair for pair in found if pair.p is not None]
    return Measured({"folds": folds, "fold_spreads": spreads, "fold_pairs": pairs})


def _spreads(models: list[str], metric: Metric, values: Array) -> list[FoldSpread]:
    merits = np.nan_to_num(values.round(12) * metric.direction, nan=-np.inf)
    best = merits == merits.max(0)
    wins = (best & (best.sum(0) == 1) & ~np.isnan(values)).sum(1)
    return [
        FoldSpread(
            model=model,
            metric=metric.name,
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
