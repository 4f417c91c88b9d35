"""Paired comparisons of several models on one metric."""

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import scipy

from reportgen.stats.arrays import Array, ratio
from reportgen.stats.design import BatchDesign, Column, Design
from reportgen.stats.intervals import Bounds, Measure, covariance, critical
from reportgen.stats.sums import ByKey, summed

_MAX_T_DRAWS = 10_000


@dataclass(frozen=True)
class Comparison:
    """The differences between models, as matrices with one row and one column for each model."""

    difference: Array  # row minus column
    se: Array  # NaN where no interval is possible
    df: Array
    covariance: Array
    least_reach: Array  # at 95%, an interval reaches at least this far, even where the models agree on every row
    retraining: Array  # the part of the variance that lies between training runs, which more rows do not lessen
    rows_only: bool = True  # so that DeLong's and McNemar's tests apply
    second: "Comparison | None" = None  # another test of the same differences, which must agree

    def among(self, models: Sequence[int]) -> "Comparison":
        rows = np.ix_(models, models)
        matrices = (self.difference, self.se, self.df, self.covariance, self.least_reach, self.retraining)
        difference, se, df, joint, least, retraining = (matrix[rows] for matrix in matrices)
        second = self.second.among(models) if self.second else None
        return Comparison(difference, se, df, joint, least, retraining, self.rows_only, second)

    def interval(self, a: int, b: int, confidence: float, normal: bool = False) -> Bounds:
        half = critical(confidence, math.inf if normal else float(self.df[a, b])) * float(self.se[a, b])
        half = float(np.maximum(half, self.least_reach[a, b] * (critical(confidence) / critical(0.95)) ** 2))
        low, high = float(self.difference[a, b]) - half, float(self.difference[a, b]) + half
        if self.second is None:
            return low, high
        second_low, second_high = self.second.interval(a, b, confidence)
        if math.isnan(low + second_low):
            return low, high
        return min(low, second_low), max(high, second_high)

    def tail(self, normal: bool = False) -> Array:
        """One-sided p-values for 'the row is lower than the column'."""
        t = np.where(self.se == 0, 0.0, ratio(self.difference, self.se))
        result: Array = scipy.special.ndtr(t) if normal else scipy.special.stdtr(np.minimum(self.df, 1e12), t)
        result = np.where(np.abs(self.difference) <= self.least_reach, np.maximum(result, 0.025), result)
        if self.second is None:
            return result
        return np.where(np.isnan(result), np.nan, np.fmax(result, self.second.tail()))

    def p_values(self, normal: bool = False) -> Array:
        tail = self.tail(normal)
        return np.asarray(np.minimum(2 * np.minimum(tail, tail.T), 1))

    def shifted(self, offsets: Array) -> "Comparison":
        """Return the comparison with each model's value moved by its offset."""
        return replace(self, difference=self.difference + offsets[:, None] - offsets)

    def plus(self, joint: Array, df: Array | float) -> "Comparison":
        """Add another source of variation, with Satterthwaite's degrees of freedom."""
        more = np.maximum(_of_differences(joint), 0)
        variance = self.se**2 + more
        both = np.nan_to_num(ratio(variance**2, self.se**4 / self.df + more**2 / df), nan=np.inf)
        df = np.where(more > 0, both, self.df)
        return replace(self, se=np.sqrt(variance), df=df, covariance=self.covariance + joint, rows_only=False)

    def with_retraining(self, variances: Array, runs: Array) -> "Comparison":
        """Return the comparison with each model's variance between its runs added."""
        of_mean = np.where(runs > 1, variances / runs, 0.0)
        parts = of_mean**2 / np.maximum(runs - 1, 1)
        df = np.nan_to_num(ratio((of_mean[:, None] + of_mean) ** 2, parts[:, None] + parts), nan=1.0)
        return replace(self.plus(np.diag(of_mean), df), retraining=_of_differences(np.diag(of_mean)))

    def of_means(self, members: Sequence[Sequence[int]], values: Array) -> "Comparison":
        """Return the comparison between the means of groups of runs. `values` holds each run's value."""

        def means(matrix: Array) -> Array:
            return np.array([[matrix[np.ix_(a, b)].mean() for b in members] for a in members])

        joint, difference = means(self.covariance), means(self.difference)
        difference[np.abs(difference) < 1e-13] = 0
        se = np.sqrt(np.maximum(_of_differences(joint), 0))
        least = np.where(
            se > 0, means(self.least_reach), np.maximum(means(self.least_reach), critical(0.95) * means(self.se))
        )
        of_rows = Comparison(difference, se, means(self.df), joint, least, np.zeros_like(se))
        variances = np.array([values[runs].var(ddof=1) if len(runs) > 1 else 0.0 for runs in map(list, members)])
        return of_rows.with_retraining(variances, np.array([len(runs) for runs in members]))


def _of_differences(joint: Array) -> Array:
    return np.asarray(np.diag(joint)[:, None] + np.diag(joint) - 2 * joint)


def compare(measures: Sequence[Measure], disagreements: Array | None = None) -> Comparison:
    """Compare some measures in pairs.

    `disagreements` counts, for each pair, the units that they get differently right.
    """
    values = np.array([measure.value for measure in measures])
    difference = values[:, None] - values
    difference[np.abs(difference) < 1e-13] = 0
    spreads = {model: measure.spread for model, measure in enumerate(measures) if measure.spread is not None}
    joint = np.full((len(measures), len(measures)), np.nan)
    if spreads:
        joint[np.ix_(list(spreads), list(spreads))] = covariance(list(spreads.values()))
    separate = np.diag(joint)[:, None] + np.diag(joint)
    variance = separate - 2 * joint
    variance[variance <= 1e-12 * separate + 1e-28] = 0
    # Rows on which two models would differ may be missing from the sample. Tango's interval allows for z² of them.
    steps = np.array([measure.step if disagreements is not None else 0.0 for measure in measures])
    least = critical(0.95) ** 2 * np.maximum.outer(steps, steps)
    unseen = (variance == 0) & ~np.eye(len(measures), dtype=bool)
    if unseen.any():
        # Such as a perfect model against a constant one: the rows show no variance, but the intervals know better.
        reach = np.array([_reach(measure) for measure in measures])
        variance = np.where(unseen & (difference != 0), reach[:, None] ** 2 + reach**2, variance)
        least = np.where(
            unseen & (difference == 0) & (least == 0), critical(0.95) * np.maximum.outer(reach, reach), least
        )
    # A difference that binning the scores could have made is never called real.
    errors = [measure.error for measure in measures]
    least = np.maximum(least, np.add.outer(errors, errors))
    dfs = [measure.df for measure in measures]
    df = np.minimum.outer(dfs, dfs)
    if disagreements is not None:
        # A difference in labels rests on those units alone. These degrees of freedom track McNemar's exact test.
        df = np.minimum(df, np.maximum(disagreements - 1, 1))
    return Comparison(difference, np.sqrt(variance), df, joint, least, np.zeros_like(joint))


def _reach(measure: Measure) -> float:
    if measure.interval is None:
        return math.nan
    return max(abs(end - measure.value) for end in measure.interval(0.95)) / critical(0.95)


def beaten_by(
    comparison: Comparison, direction: int, confidence: float, rng: np.random.Generator, exact: Array | None = None
) -> Array:
    """Return whether the row's model is beaten by the column's.

    The bound is a one-sided max-t over all of its rivals. `exact` holds two-sided p-values of an exact test, which
    must agree.
    """
    tail = comparison.tail()
    if exact is not None:
        tail = np.maximum(tail, exact / 2)
    behind = np.nan_to_num(-scipy.special.ndtri(np.clip(tail if direction > 0 else tail.T, 1e-300, 1 - 1e-16)))
    # Never below the two-sided bound: of two equal models, one would otherwise win 10% of the time.
    least = critical(confidence) + 1e-9
    widest = scipy.special.ndtri(1 - (1 - confidence) / max(len(behind) - 1, 2))  # Bonferroni's
    bounds = np.full(len(behind), max(least, widest))
    unsure = np.flatnonzero(((behind > least) & (behind <= widest)).any(1))
    if unsure.size:
        joint = np.nan_to_num(comparison.covariance)
        values, vectors = np.linalg.eigh(joint)
        draws = (
            rng.standard_normal((_MAX_T_DRAWS, len(behind))) @ (vectors * np.sqrt(np.maximum(values, 0))) @ vectors.T
        )
        for model in unsure:
            rivals = comparison.se[model] > 0
            chance = ((draws[:, rivals] - draws[:, [model]]) / comparison.se[model, rivals]).max(1, initial=0)
            bounds[model] = np.clip(np.quantile(chance, confidence), least, bounds[model])
    return np.asarray(behind > bounds[:, None])


def count_disagreements(errors: Sequence[Column], design: Design) -> Array:
    """Count, for each two models, the units on which they make a different number of errors."""

    def differing(parts: Sequence[Array], count: Callable[[Array], int]) -> Array:
        counts = np.zeros((len(parts), len(parts)), np.int64)
        for a, b in itertools.combinations(range(len(parts)), 2):
            counts[a, b] = counts[b, a] = count(parts[a] != parts[b])
        return counts

    def per_unit(batch: BatchDesign, *parts: Array) -> tuple[ByKey, ...]:
        return tuple(summed(np.asarray(batch.units), part, batch.slots) for part in parts)

    if design.units is None:
        return np.asarray(design.add_up(lambda batch, *parts: differing(parts, batch.count), *errors))
    totals = design.add_up(per_unit, *errors, size=design.slots * len(errors))
    return differing([total.array().astype(np.float32) for total in totals], lambda marks: int(marks.sum()))


def mcnemar(disagreements: Array, lead: Array) -> Array:
    """Return exact two-sided p-values, from the discordant rows and how many more of them one model gets right."""
    fewer = (disagreements - np.abs(lead)) / 2
    result: Array = np.where(
        disagreements,
        np.minimum(2 * scipy.special.betainc(np.maximum(disagreements - fewer, 1), fewer + 1, 0.5), 1),
        1.0,
    )
    return result


def holm(p: Array) -> Array:
    """Return Holm's step-down adjustment. NaN stays NaN and does not count as a test."""
    order = np.argsort(p)[: np.count_nonzero(~np.isnan(p))]
    adjusted = np.full(len(p), np.nan)
    adjusted[order] = np.minimum(np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)), 1)
    return adjusted


def corrected_t(values: Array, test_to_train: float) -> Comparison:
    """Return Nadeau and Bengio's test on each model's value in each fold, whose training sets overlap."""
    differences = values[:, None] - values
    known = ~np.isnan(differences)
    count = known.sum(-1)
    mean = ratio(np.where(known, differences, 0).sum(-1), count)
    mean[np.abs(mean) < 1e-14] = 0
    variance = ratio((np.where(known, differences - mean[..., None], 0) ** 2).sum(-1), count - 1)
    se, df = np.sqrt((ratio(1, count) + test_to_train) * variance), np.maximum(count - 1, 1)
    # Where every fold agrees exactly there are only the signs to go by, and this gives the sign test's p.
    by_signs = ratio(np.abs(mean), np.maximum(-scipy.special.stdtrit(df, 0.5 ** np.clip(count, 2, 200)), 1e-9))
    nothing = np.zeros_like(mean)
    return Comparison(mean, np.where(se < 1e-14, by_signs, se), df, nothing, nothing, nothing, rows_only=False)


def variance_to_separate(difference: float, bound: float, power: float = 0.8) -> float:
    """Return the variance at which a real difference of this size would clear `bound` standard errors."""
    return float((difference / (bound + scipy.special.ndtri(power))) ** 2)
