"""Tests of one level against the others."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import scipy

from reportgen.stats.arrays import Array
from reportgen.stats.design import BatchDesign, Column, Design
from reportgen.stats.intervals import Measure, critical


@dataclass(frozen=True)
class Excess:
    """How far one level's error rate lies above that of the other rows."""

    rate: float
    elsewhere: float  # for the same mix of classes
    p: float  # one-sided
    extra: float = 0.0  # its errors beyond those at the rate elsewhere, as a share of all rows
    run: str | None = None  # the training run that it was seen in


def excess_errors(strata: Iterable[tuple[Column, Column]], level: Column, count: int, design: Design) -> list[Excess]:
    """Return each level's errors against those that its mix of strata predicts.

    A stratum is its rows and which are wrong.
    """

    def step(batch: BatchDesign, member: Array, wrong: Array, codes: Array) -> Array:
        keys, weights = codes[member].astype(np.intp) * 2 + wrong[member], batch.weights
        sums = np.bincount(keys, None if weights is None else weights[member], 2 * count)
        squares = sums if weights is None else np.bincount(keys, weights[member] ** 2, 2 * count)
        return np.array([sums[::2] + sums[1::2], sums[1::2], squares[::2] + squares[1::2], squares[1::2]], float)

    trials, errors, expected, squares, shared = np.zeros((5, count))
    residuals: list[tuple[Column, Column, float]] = []
    independent = 0.0

    def with_sums(stratum: tuple[Column, Column]) -> tuple[tuple[Column, Column], Array]:
        return stratum, design.add_up(step, *stratum, level)

    for (member, wrong), sums in design.for_each(with_sums, strata):
        weight, lost, weight_squares, lost_squares = sums
        if not weight.any():
            continue
        rate = lost.sum() / weight.sum()
        trials, errors, expected = trials + weight, errors + lost, expected + weight * rate
        squares += weight_squares
        shared += weight**2 / weight.sum()
        residuals.append((member, wrong, rate))
        independent += lost_squares.sum() * (1 - rate) ** 2 + (weight_squares - lost_squares).sum() * rate**2
    # Groups, and several labels in one row, make errors come together.
    clustering = 1.0
    if independent > 0:
        rates = [rate for _, _, rate in residuals]

        def residual(*marks: Array) -> Array:
            return np.asarray(
                sum(rows * (wrong - rate) for rows, wrong, rate in zip(marks[::2], marks[1::2], rates, strict=True))
            )

        columns = [column for member, wrong, _ in residuals for column in (member, wrong)]
        clustering = max(float(design.products(design.derived(residual, *columns))[0, 0] / independent), 1.0)
    excesses = []
    for code in range(count):
        rest = 1 - shared[code] / trials[code] if trials[code] else 0.0  # the level is part of the overall rate
        if rest < 1e-9 or errors[code] <= expected[code] * (1 + 1e-12):
            excesses.append(Excess(math.nan, math.nan, 1.0))
            continue
        lump = squares[code] / trials[code] * clustering * rest
        rate, overall = float(errors[code] / trials[code]), float(expected[code] / trials[code])
        hits, misses = errors[code] / lump, max(trials[code] - errors[code], 0) / lump
        p = float(scipy.special.betainc(hits, misses + 1, overall))  # a binomial tail
        elsewhere = max(rate - (rate - overall) / rest, 0.0)
        excesses.append(Excess(rate, elsewhere, p, float((rate - elsewhere) * trials[code] / design.total)))
    return excesses


def lower_than_mean(measure: Measure, others: Sequence[tuple[Measure, int]]) -> tuple[float, float, float]:
    """Return a value, the mean of some others, and the one-sided p-value of its being lower.

    The others are independent of it, and are weighted by their rows.
    """
    usable = [(other, rows) for other, rows in others if other.interval is not None]
    if measure.interval is None or not usable:
        return math.nan, math.nan, 1.0
    shares = np.array([rows for _, rows in usable]) / sum(rows for _, rows in usable)
    mean = float(shares @ [other.value for other, _ in usable])
    variance = max(measure.variance, ((measure.interval(0.95)[1] - measure.value) / critical(0.95)) ** 2)
    variance += float(shares**2 @ [other.variance for other, _ in usable])
    if not variance:
        return measure.value, mean, 1.0
    p = float(scipy.special.stdtr(min(measure.df, 1e12), (measure.value - mean) / math.sqrt(variance)))
    return measure.value, mean, p


def p_of_independent(first: Measure, second: Measure) -> float:
    """Return the two-sided p-value of two independent measures, from the facing ends of their intervals."""
    lower, higher = sorted((first, second), key=lambda measure: measure.value)
    if lower.interval is None or higher.interval is None:
        return 1.0
    reach = math.hypot(lower.interval(0.95)[1] - lower.value, higher.value - higher.interval(0.95)[0])
    return float(2 * scipy.special.ndtr(-(higher.value - lower.value) * critical(0.95) / reach)) if reach else 1.0
