"""Rankings, paired differences, the models that could be the best, and how many rows would settle a tie."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from reportgen.analysis.estimates import finite
from reportgen.analysis.label_metrics import wrong_rows
from reportgen.analysis.models import Judged
from reportgen.analysis.streams import stream
from reportgen.metrics import METRICS, form
from reportgen.options import Options
from reportgen.predictions import Predictions
from reportgen.record.schema import Pair, Ranking, RowsNeeded
from reportgen.stats import compare
from reportgen.stats.arrays import Array
from reportgen.stats.intervals import Bounds, Measure, critical
from reportgen.wording import natural_key, roughly


@dataclass(frozen=True)
class Contest:
    """The models that have a value of one metric, best first."""

    metric: str
    order: list[str]
    comparison: compare.Comparison
    ranking: Ranking
    pairs: list[Pair]
    normal: bool  # DeLong's test takes the normal distribution, as pROC does

    def interval(self, a: str, b: str, confidence: float) -> Bounds:
        return self.comparison.interval(self.order.index(a), self.order.index(b), confidence, self.normal)


def leading_metric(judged: Sequence[Judged], options: Options) -> str:
    def exists(name: str) -> bool:
        return any(each.measures[name].defined for each in judged)

    return options.rank_by or ("roc_auc" if not exists("f1") and exists("roc_auc") else "f1")


def merit(measure: Measure, metric: str) -> float:
    """Lower is better. Rounded, so that two ways of reaching one value tie."""
    return -round(measure.value, 12) * METRICS[metric].direction if measure.defined else np.inf


def in_order(judged: Sequence[Judged], metric: str) -> list[Judged]:
    """Ties go to the higher AUC, then the higher F1, then the name."""
    return sorted(
        judged,
        key=lambda each: (
            [merit(each.measures[name], name) for name in (metric, "roc_auc", "f1")],
            natural_key(each.model.name),
        ),
    )


def errors_per_row(data: Predictions, labels: Array) -> Array:
    wrong: Array = labels != data.truth
    return wrong.sum(0, dtype=np.int16) if wrong.ndim == 2 else wrong


def compare_labels(data: Predictions, measures: Sequence[Measure], labelings: Sequence[Array]) -> compare.Comparison:
    return compare.compare(
        measures, compare.count_disagreements([errors_per_row(data, labels) for labels in labelings], data.design)
    )


def contests(
    data: Predictions, judged: Sequence[Judged], metrics: Sequence[str], options: Options
) -> dict[str, Contest]:
    errors = {each.model.name: errors_per_row(data, each.labels) for each in judged if each.labels is not None}
    disagreements = compare.count_disagreements(list(errors.values()), data.design)
    position = {name: at for at, name in enumerate(errors)}
    found = {}
    for metric in metrics:
        entrants = [each for each in in_order(judged, metric) if each.measures[metric].defined]
        among = None
        if METRICS[metric].needs == "labels":
            at = [position[each.model.name] for each in entrants]
            among = disagreements[np.ix_(at, at)]
        found[metric] = _contest(data, entrants, metric, among, options)
    return found


def _contest(
    data: Predictions, entrants: Sequence[Judged], metric: str, disagreements: Array | None, options: Options
) -> Contest:
    order, measures = [each.model.name for each in entrants], [each.measures[metric] for each in entrants]
    comparison = compare.compare(measures, disagreements)
    if not order:
        return Contest(metric, order, comparison, Ranking(order=[], tied_with_best=[], ranks={}), [], False)
    kept = compare.could_be_best(comparison, METRICS[metric].direction, options.confidence, stream(options, "max-t"))
    merits = [merit(measure, metric) for measure in measures]
    ranking = Ranking(
        order=order,
        tied_with_best=list(itertools.compress(order, kept)),
        ranks={name: merits.index(value) + 1 for name, value in zip(order, merits, strict=True)},
    )
    delong = metric == "roc_auc" and data.task == "binary" and data.design.plain
    p = comparison.p_values(delong)
    method = (
        "DeLong"
        if delong
        else (
            "paired bootstrap"
            if disagreements is not None and not _is_row_mean(metric, options)
            else "paired influence"
        )
    )
    if metric in ("accuracy", "exact_match") and data.design.plain:
        discordant = compare.count_disagreements(
            [wrong_rows(data, each.labels) for each in entrants if each.labels is not None], data.design
        )
        p, method = compare.mcnemar(discordant, np.rint(comparison.difference * data.rows)), "exact McNemar"
    above = np.triu_indices(len(order), 1)
    pairs = []
    for a, b, raw, adjusted in zip(
        *(part.tolist() for part in (*above, p[above], compare.holm(p[above]))), strict=True
    ):
        low, high = comparison.interval(a, b, options.confidence, delong)
        span = METRICS[metric].high - METRICS[metric].low
        low, high = (low, high) if delong or np.isnan(low) else (max(low, -span), min(high, span))
        pairs.append(
            Pair(
                a=order[a],
                b=order[b],
                metric=metric,
                difference=float(comparison.difference[a, b]),
                low=finite(low),
                high=finite(high),
                p=finite(raw),
                p_adjusted=finite(adjusted),
                method=method,
            )
        )
    return Contest(metric, order, comparison, ranking, pairs, delong)


def _is_row_mean(metric: str, options: Options) -> bool:
    return metric in ("hamming_loss", "expected_cost") or (
        METRICS[metric].averaged and form(metric, options.average)[1] == "samples"
    )


def rows_needed(data: Predictions, contest: Contest, options: Options) -> RowsNeeded | None:
    tied = contest.ranking.tied_with_best
    if len(tied) < 2:
        return None
    at = contest.order.index(tied[1])
    difference, se = float(contest.comparison.difference[0, at]), float(contest.comparison.se[0, at])
    rows = None
    if difference and se > 0:
        bound = critical(1 - 2 * (1 - options.confidence) / max(len(contest.order) - 1, 2))
        rows = roughly(data.distinct_rows * max(compare.growth_to_separate(difference, se, bound), 1.1))
    return RowsNeeded(a=tied[0], b=tied[1], metric=contest.metric, difference=difference, rows=rows)
