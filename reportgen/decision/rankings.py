"""Rankings, paired differences, and the models that could be the best."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from reportgen._util.wording import natural_key
from reportgen.decision.estimates import finite
from reportgen.decision.limits import misses
from reportgen.engine.summaries import Assessment, Facts, Level, ModelSummary
from reportgen.metrics.kinds import Function, Loss, RowMean
from reportgen.options.values import Options
from reportgen.record.core import Pair, Ranking
from reportgen.stats import compare
from reportgen.stats.arrays import Array, generator
from reportgen.stats.intervals import Bounds

if TYPE_CHECKING:
    from reportgen.engine.engine import Engine


@dataclass(frozen=True)
class Contest:
    """The models that have a value of one metric, best first."""

    metric: str
    order: list[str]
    comparison: compare.Comparison
    ranking: Ranking
    pairs: list[Pair]
    normal: bool  # DeLong's test takes the normal distribution, as pROC does
    beaten: Array  # whether the row's model is clearly behind the column's; every such claim comes from here
    span: float  # no difference can be larger

    def difference(self, a: str, b: str) -> float:
        return float(self.comparison.difference[self.order.index(a), self.order.index(b)])

    def interval(self, a: str, b: str, confidence: float) -> Bounds:
        return within(
            self.comparison.interval(self.order.index(a), self.order.index(b), confidence, self.normal), self.span
        )

    def clearly_worse(self, name: str, than: str, alpha: float) -> bool:
        """Return whether one model is clearly behind another, allowing for all the pairs."""
        adjusted = (pair.p_adjusted for pair in self.pairs if (pair.a, pair.b) == (than, name))
        return self.beats(than, name) and any(p is not None and p < alpha for p in adjusted)

    def beats(self, a: str, b: str) -> bool:
        return a in self.order and b in self.order and bool(self.beaten[self.order.index(b), self.order.index(a)])


def within(bounds: Bounds, span: float) -> Bounds:
    low, high = bounds
    return max(low, -span), min(high, span)  # in this order, NaN stays NaN


def span_of(metric: str, facts: Facts, options: Options) -> float:
    """Return how far two models can differ."""
    declared = options.metrics[metric]
    compute = declared.compute
    if isinstance(compute, RowMean) and not (declared.settings and options.cost_columns):
        return compute.ceiling(options.settings_of(metric) or (), len(facts.targets))
    if isinstance(compute, Loss):
        return compute.ceiling * (2 if facts.task == "multiclass" else 1)
    return declared.span


def _standing(model: ModelSummary, metric: str, facts: Facts, options: Options) -> tuple[bool, float]:
    """Return a model's sort key. On the goal's metric, one that misses a limit comes after all that meet it."""
    misses_a_limit = metric == options.goal.metric and any(misses(model, facts, options))
    return misses_a_limit, options.metrics[metric].merit(model.measures[metric])


def in_order(models: Sequence[ModelSummary], metric: str, facts: Facts, options: Options) -> list[ModelSummary]:
    """Return the models best first. Ties go to the higher AUC, then the higher F1, then the name."""

    def place(model: ModelSummary) -> tuple[object, ...]:
        merits = [options.metrics[name].merit(model.measures[name]) for name in ("roc_auc", "f1")]
        return _standing(model, metric, facts, options), merits, natural_key(model.name)

    return sorted(models, key=place)


def contest(
    engine: "Engine",
    assessment: Assessment,
    folds: Sequence[Level],
    metric: str,
    options: Options,
) -> Contest:
    """Rank the models on one metric, and test each pair."""
    names, facts = [model.name for model in assessment.models], engine.facts
    best_first = in_order(assessment.models, metric, facts, options)
    entrants = [model for model in best_first if model.measures[metric].defined]
    order, span = [model.name for model in entrants], span_of(metric, facts, options)
    comparison = assessment.comparisons[metric].among([names.index(name) for name in order])
    if not order:
        return Contest(metric, order, comparison, Ranking([], [], {}), [], False, np.zeros((0, 0), bool), span)
    method = _method(metric, options)
    if not comparison.rows_only:
        method += ", with runs" if options.run else ", with thresholds"
    if folds:
        comparison = _with_folds(comparison, fold_values(folds, order, metric), facts)
        method += ", with folds"
    any_tuned = any(model.source == "tuned" for model in entrants)
    if comparison.second and any_tuned and options.metrics[metric].needs == "labels":
        # The folds are counted at the tuned thresholds, so they tell only how much a difference varies.
        comparison = replace(comparison, second=replace(comparison.second, difference=comparison.difference))
    classical = facts.plain and comparison.rows_only
    delong = classical and metric == "roc_auc" and facts.task == "binary"
    exact = None
    if delong:
        method = "DeLong"
    elif classical and metric in ("accuracy", "exact_match"):
        exact = compare.mcnemar(engine.discordant(order), np.rint(comparison.difference * facts.rows))
        method = "exact McNemar"
    beaten = compare.beaten_by(
        comparison, options.metrics[metric].direction, options.confidence, generator(options.seed, "max-t"), exact
    )
    merits = [_standing(model, metric, facts, options) for model in entrants]
    over_a_limit = np.array([misses_a_limit for misses_a_limit, _ in merits])
    beaten[np.ix_(~over_a_limit, over_a_limit)] = False  # what was bought by missing a limit beats nobody
    could_be_best = ~beaten.any(1) & (~over_a_limit | over_a_limit.all())
    ranks = {name: merits.index(value) + 1 for name, value in zip(order, merits, strict=True)}
    ranking = Ranking(order, list(itertools.compress(order, could_be_best.tolist())), ranks)
    p = comparison.p_values(delong) if exact is None else exact
    pairs = list_pairs(order, metric, comparison, p, method, span, options.confidence, delong)
    return Contest(metric, order, comparison, ranking, pairs, delong, beaten, span)


def list_pairs(
    order: list[str],
    metric: str,
    comparison: compare.Comparison,
    p: Array,
    method: str,
    span: float,
    confidence: float,
    normal: bool = False,
) -> list[Pair]:
    """Return the record's entry for each pair of models, with Holm's adjustment of the p-values."""
    firsts, seconds = np.triu_indices(len(order), 1)
    pairs = []
    for a, b, adjusted in zip(firsts.tolist(), seconds.tolist(), compare.holm(p[firsts, seconds]), strict=True):
        low, high = within(comparison.interval(a, b, confidence, normal), span)
        difference = float(comparison.difference[a, b])
        pairs.append(
            Pair(
                a=order[a],
                b=order[b],
                metric=metric,
                difference=difference,
                low=finite(low),
                high=finite(high),
                p=finite(p[a, b]),
                p_adjusted=finite(adjusted),
                method=method,
            )
        )
    return pairs


def fold_values(folds: Sequence[Level], models: Sequence[str], metric: str) -> Array:
    return np.array([[fold.measures[model][metric].value for fold in folds] for model in models])


def corrected_test(values: Array, facts: Facts) -> compare.Comparison | None:
    """Return the corrected t-test, or None where each "fold" holds every row, as a training run does."""
    tested = facts.rows / values.shape[1]
    if tested >= facts.distinct_rows:
        return None
    return compare.corrected_t(values, tested / (facts.distinct_rows - tested))


def _with_folds(comparison: compare.Comparison, values: Array, facts: Facts) -> compare.Comparison:
    # Each fold has its own fit, which varies in a way that the rows alone do not show.
    if (corrected := corrected_test(values, facts)) is not None:
        return replace(comparison, second=corrected, rows_only=False)
    known = [row[~np.isnan(row)] for row in values]
    variances = np.array([row.var(ddof=1) if len(row) > 1 else 0.0 for row in known])
    return comparison.with_retraining(variances, np.array([max(len(row), 1) for row in known]))


def _method(metric: str, options: Options) -> str:
    declared = options.metrics[metric]
    per_row = isinstance(declared.compute, RowMean) or (declared.averaged and options.form(metric)[1] == "samples")
    resampled = isinstance(declared.compute, Function) or (declared.needs == "labels" and not per_row)
    return "paired bootstrap" if resampled else "paired influence"
