"""Rankings, paired differences, and the models that could be the best."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from reportgen.engine.summaries import Assessment, Engine, ModelSummary
from reportgen.estimates import finite, merit
from reportgen.metrics import METRICS, form
from reportgen.metrics.kinds import RowMean
from reportgen.options import Options
from reportgen.record.core import Pair, Ranking
from reportgen.stats import compare
from reportgen.stats.intervals import Bounds
from reportgen.streams import stream
from reportgen.wording import natural_key


@dataclass(frozen=True)
class Contest:
    """The models that have a value of one metric, best first."""

    metric: str
    order: list[str]
    comparison: compare.Comparison
    ranking: Ranking
    pairs: list[Pair]
    normal: bool  # DeLong's test takes the normal distribution, as pROC does

    def difference(self, a: str, b: str) -> float:
        return float(self.comparison.difference[self.order.index(a), self.order.index(b)])

    def interval(self, a: str, b: str, confidence: float) -> Bounds:
        return self.comparison.interval(self.order.index(a), self.order.index(b), confidence, self.normal)


def leading_metric(ranked: Sequence[ModelSummary], options: Options) -> str:
    def exists(name: str) -> bool:
        return any(each.measures[name].defined for each in ranked)

    return options.rank_by or ("roc_auc" if not exists("f1") and exists("roc_auc") else "f1")


def in_order(ranked: Sequence[ModelSummary], metric: str) -> list[ModelSummary]:
    """Ties go to the higher AUC, then the higher F1, then the name."""
    return sorted(
        ranked,
        key=lambda each: (
            [merit(each.measures[name], name) for name in (metric, "roc_auc", "f1")],
            natural_key(each.name),
        ),
    )


def contest(engine: Engine, assessment: Assessment, metric: str, options: Options) -> Contest:
    names = [each.name for each in assessment.models]
    entrants = [each for each in in_order(assessment.models, metric) if each.measures[metric].defined]
    order = [each.name for each in entrants]
    comparison = assessment.comparisons[metric].among([names.index(name) for name in order])
    if not order:
        return Contest(metric, order, comparison, Ranking(order=[], tied_with_best=[], ranks={}), [], False)
    kept = compare.could_be_best(comparison, METRICS[metric].direction, options.confidence, stream(options, "max-t"))
    merits = [merit(each.measures[metric], metric) for each in entrants]
    ranking = Ranking(
        order=order,
        tied_with_best=list(itertools.compress(order, kept)),
        ranks={name: merits.index(value) + 1 for name, value in zip(order, merits, strict=True)},
    )
    facts = engine.facts
    delong = metric == "roc_auc" and facts.task == "binary" and facts.plain
    p, method = comparison.p_values(delong), "DeLong" if delong else _method(metric, options)
    if metric in ("accuracy", "exact_match") and facts.plain:
        p = compare.mcnemar(engine.discordant(order), np.rint(comparison.difference * facts.rows))
        method = "exact McNemar"
    above, span, pairs = np.triu_indices(len(order), 1), METRICS[metric].span, []
    for a, b, adjusted in zip(above[0].tolist(), above[1].tolist(), compare.holm(p[above]), strict=True):
        low, high = comparison.interval(a, b, options.confidence, delong)
        if not delong and not np.isnan(low):
            low, high = max(low, -span), min(high, span)
        pairs.append(
            Pair(
                a=order[a],
                b=order[b],
                metric=metric,
                difference=float(comparison.difference[a, b]),
                low=finite(low),
                high=finite(high),
                p=finite(p[a, b]),
                p_adjusted=finite(adjusted),
                method=method,
            )
        )
    return Contest(metric, order, comparison, ranking, pairs, delong)


def _method(metric: str, options: Options) -> str:
    declared = METRICS[metric]
    per_row = isinstance(declared.compute, RowMean) or (
        declared.averaged and form(metric, options.average)[1] == "samples"
    )
    return "paired bootstrap" if declared.needs == "labels" and not per_row else "paired influence"
