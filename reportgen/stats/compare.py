"""Paired comparisons of several models on one metric."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import betainc, ndtr, ndtri, stdtr

from reportgen.stats.arrays import Array, ratio
from reportgen.stats.design import Column, Design
from reportgen.stats.intervals import Bounds, Measure, covariance, critical

_MAX_T_DRAWS = 10_000


@dataclass(frozen=True)
class Comparison:
    """Matrices with one row and one column for each model."""

    difference: Array  # row minus column
    se: Array  # NaN where no interval is possible
    df: Array
    covariance: Array

    def among(self, models: Sequence[int]) -> "Comparison":
        rows = np.ix_(models, models)
        return Comparison(self.difference[rows], self.se[rows], self.df[rows], self.covariance[rows])

    def interval(self, a: int, b: int, confidence: float, normal: bool = False) -> Bounds:
        half = critical(confidence, math.inf if normal else float(self.df[a, b])) * float(self.se[a, b])
        return float(self.difference[a, b]) - half, float(self.difference[a, b]) + half

    def tail(self, normal: bool = False) -> Array:
        """One-sided p-values for 'the row is lower than the column'."""
        t = np.where(self.se == 0, 0.0, ratio(self.difference, self.se))
        result: Array = ndtr(t) if normal else stdtr(np.minimum(self.df, 1e12), t)
        return result

    def p_values(self, normal: bool = False) -> Array:
        tail = self.tail(normal)
        result: Array = 2 * np.minimum(tail, tail.T)
        return result


def compare(measures: Sequence[Measure], disagreements: Array | None = None) -> Comparison:
    """`disagreements` counts, for each pair, the units that they get differently right."""
    values = np.array([measure.value for measure in measures])
    difference = values[:, None] - values
    difference[np.abs(difference) < 1e-13] = 0
    spreads = {at: measure.spread for at, measure in enumerate(measures) if measure.spread is not None}
    joint = np.full((len(measures), len(measures)), np.nan)
    if spreads:
        joint[np.ix_(list(spreads), list(spreads))] = covariance(list(spreads.values()))
    separate = np.diag(joint)[:, None] + np.diag(joint)
    variance = separate - 2 * joint
    variance[variance <= 1e-12 * separate + 1e-28] = 0
    if (unseen := (variance == 0) & (difference != 0)).any():
        # Such as a perfect model against a constant one: the rows show no variance, but the intervals know better.
        reach = np.array([_reach(measure) for measure in measures])
        variance[unseen] = (reach[:, None] ** 2 + reach**2)[unseen]
    df = np.minimum.outer(*[[measure.df for measure in measures]] * 2)
    if disagreements is not None:
        # A difference in labels rests on those units alone. These degrees of freedom track McNemar's exact test.
        df = np.minimum(df, np.maximum(disagreements - 1, 1))
    return Comparison(difference, np.sqrt(variance), df, joint)


def _reach(measure: Measure) -> float:
    if measure.interval is None:
        return math.nan
    return max(abs(end - measure.value) for end in measure.interval(0.95)) / critical(0.95)


def could_be_best(comparison: Comparison, direction: int, confidence: float, rng: np.random.Generator) -> Array:
    """Which models no rival beats under a one-sided max-t bound over all of their rivals."""
    tail = comparison.tail()
    behind = np.nan_to_num(-ndtri(np.clip(tail if direction > 0 else tail.T, 1e-300, 1 - 1e-16)))
    worst = behind.max(1)
    # Never below the two-sided bound: of two equal models, one would otherwise win 10% of the time.
    kept: Array = worst <= critical(confidence)
    surely_out = worst > ndtri(1 - (1 - confidence) / max(len(worst) - 1, 2))  # Bonferroni's bound is the widest
    if (unsure := np.flatnonzero(~kept & ~surely_out)).size:
        values, vectors = np.linalg.eigh(np.nan_to_num(comparison.covariance))
        draws = rng.standard_normal((_MAX_T_DRAWS, len(worst))) @ (vectors * np.sqrt(np.maximum(values, 0))) @ vectors.T
        for at in unsure:
            rivals = comparison.se[at] > 0
            chance = ((draws[:, rivals] - draws[:, [at]]) / comparison.se[at, rivals]).max(1)
            kept[at] = worst[at] <= np.quantile(chance, confidence)
    return kept


def count_disagreements(errors: Sequence[Column], design: Design) -> Array:
    """For each two models, the number of units on which they make a different number of errors."""

    def step(batch: Design, *parts: Array) -> Array:
        if batch.units is not None:
            parts = tuple(np.bincount(batch.units, part, batch.unit_count).astype(np.float32) for part in parts)
        counts = np.zeros((len(parts), len(parts)), np.int64)
        for a, b in itertools.combinations(range(len(parts)), 2):
            counts[a, b] = counts[b, a] = np.count_nonzero(parts[a] != parts[b])
        return counts

    return design.add_up(step, *errors)


def mcnemar(disagreements: Array, lead: Array) -> Array:
    """Exact two-sided p-values, from the discordant rows and how many more of them one model gets right."""
    fewer = (disagreements - np.abs(lead)) / 2
    result: Array = np.where(
        disagreements, np.minimum(2 * betainc(np.maximum(disagreements - fewer, 1), fewer + 1, 0.5), 1), 1.0
    )
    return result


def holm(p: Array) -> Array:
    """Holm's step-down adjustment. NaN stays NaN and does not count as a test."""
    order = np.argsort(p)[: np.count_nonzero(~np.isnan(p))]
    adjusted = np.full(len(p), np.nan)
    adjusted[order] = np.minimum(np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)), 1)
    return adjusted


def corrected_t(differences: Array, test_to_train: float, confidence: float) -> tuple[Bounds, float]:
    """Nadeau and Bengio's test for per-fold differences, whose training sets overlap."""
    count, mean = len(differences), float(differences.mean())
    se = math.sqrt((1 / count + test_to_train) * float(differences.var(ddof=1)))
    if se < 1e-14:  # every fold agrees exactly, which leaves only the signs to go by
        return (mean, mean), 1.0 if abs(mean) < 1e-14 else 2.0 ** (1 - count)
    half = critical(confidence, count - 1) * se
    return (mean - half, mean + half), float(2 * stdtr(count - 1, -abs(mean) / se))


def growth_to_separate(difference: float, se: float, bound: float, power: float = 0.8) -> float:
    """By what factor the sample must grow for a real difference of this size to clear `bound` standard errors."""
    return float(((bound + ndtri(power)) * se / difference) ** 2)
