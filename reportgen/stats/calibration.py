"""Do probabilities mean what they say? Losses, the isotonic fit, logistic recalibration and a test."""

import math
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import scipy

from reportgen.stats.arrays import Array
from reportgen.stats.design import BatchDesign, Column, Design
from reportgen.stats.intervals import TOO_FEW_UNITS, Measure, symmetric, undefined
from reportgen.stats.tally import Tally

_CONTRASTS = ([1], [1, 0], [3, 0, -1], [5, 0, -3, 0])  # Legendre's polynomials, to scale
_EPSILON = float(np.finfo(np.float64).eps)
_WARM_UP_ROWS = 60_000
_EXACT = 1e-6
_CLOSE = 3e-4  # a fit that near the final one gives its variance to three digits, and leaves its value 1e-7 off


def squared_errors(probability: Array, actual: Array) -> Array:
    return np.asarray(np.subtract(probability, actual, dtype=float) ** 2)


def log_losses(probability: Array, actual: Array) -> Array:
    result: Array = np.subtract(probability, ~actual, dtype=float)
    np.clip(np.abs(result, out=result), _EPSILON, 1 - _EPSILON, out=result)
    return np.negative(np.log(result, out=result), out=result)


def isotonic_starts(sums: Array, weights: Array) -> Array:
    """Return where each step of the rising fit to sums / weights starts, by pooling adjacent violators.

    SciPy has this in scipy.optimize, whose import alone would add 0.2 s to every report.
    """
    starts = np.arange(len(sums))
    while True:
        # Pooling every violating run at once shrinks the problem fast; the loop below finishes what is left.
        rates = sums / weights
        kept = np.flatnonzero(np.append(True, rates[1:] > rates[:-1]))
        shrunk = len(kept) < 0.9 * len(starts)
        starts, sums, weights = starts[kept], np.add.reduceat(sums, kept), np.add.reduceat(weights, kept)
        if not shrunk:
            break
    steps: list[tuple[int, float, float]] = []
    for start, total, weight in zip(starts.tolist(), sums.tolist(), weights.tolist(), strict=True):
        while steps and steps[-1][1] * weight >= total * steps[-1][2]:
            start, earlier_total, earlier_weight = steps.pop()
            total, weight = total + earlier_total, weight + earlier_weight
        steps.append((start, total, weight))
    return np.array([step[0] for step in steps])


@dataclass(frozen=True)
class _Fit:
    line: Array  # intercept and slope
    information: Array
    scatter: Array  # the sum over the units of the products of their gradients


def recalibration(probability: Column, actual: Column, tally: Tally, design: Design) -> list[Measure]:
    """Return the slope of the outcome on logit(p), and the intercept when that slope is held at 1."""
    inside = (tally.threshold > 0) & (tally.top < 1)  # 0 and 1 have no logit
    if not inside.any():
        return [undefined("every probability is 0 or 1")] * 2
    positives, negatives = (np.flatnonzero(inside & (side > 0)) for side in (tally.positive, tally.negative))
    if not len(positives) or not len(negatives):
        return [undefined("it needs both outcomes among the probabilities between 0 and 1")] * 2
    if not inside.all():
        rows = design.column(lambda part: np.flatnonzero((part > 0) & (part < 1)), probability)
        probability, actual, design = design.pick(probability, rows), design.pick(actual, rows), design.take(rows)
    logit = design.column(_logit, probability)
    # The bins stand in for the rows at first, so that the fit to the rows themselves takes one pass as a rule.
    bins = np.concatenate([positives, negatives])
    middles = (_logit(tally.threshold[bins]) + _logit(tally.top[bins])) / 2
    weights = np.concatenate([tally.positive[positives], tally.negative[negatives]]).astype(float)
    outcomes = np.arange(len(bins)) < len(positives)
    odds = math.log(weights[outcomes].sum() / weights[~outcomes].sum())
    overlap = (
        tally.top[negatives[0]] > tally.threshold[positives[-1]]
        and tally.threshold[negatives[-1]] < tally.top[positives[0]]
    )

    def coefficient(free: int) -> Measure:
        if free == 2 and not overlap:
            return undefined("the probabilities of the two outcomes do not overlap")
        start = np.array([0.0, 1.0] if free == 1 else [odds, 0.0])
        large = design.rows > _WARM_UP_ROWS or not isinstance(logit, np.ndarray)
        if large:
            rough = _newton(middles, outcomes, Design(len(bins), weights), start, free)
            if rough:
                return _coefficient(logit, actual, design, free, rough.line, _CLOSE)
        return _coefficient(logit, actual, design, free, start, _EXACT)

    return design.for_each(coefficient, (2, 1))


def _logit(probability: Array) -> Array:
    logit: Array = np.subtract(1, probability, dtype=float)
    return np.asarray(np.log(np.divide(probability, logit, out=logit), out=logit))


def _coefficient(logit: Column, actual: Column, design: Design, free: int, start: Array, close: float) -> Measure:
    # This fits the first `free` of intercept and slope, and measures the last of those.
    fit = _newton(logit, actual, design, start, free, close)
    if fit is None:
        return undefined("the logistic fit does not converge")
    value, lever = float(fit.line[free - 1]), np.linalg.inv(fit.information)[-1]
    if design.unit_count < 2:
        return Measure(value, reason=TOO_FEW_UNITS)
    variance = max(float(lever @ fit.scatter @ lever), 0.0) * design.unit_count / (design.unit_count - 1)
    return Measure(value, variance, "sandwich", symmetric(value, variance, design.df), df=design.df)


def _fitted(line: Array, logit: Array) -> Array:
    odds: Array = logit * -line[1]
    odds -= line[0]
    with np.errstate(over="ignore"):
        np.exp(odds, out=odds)
    odds += 1
    np.reciprocal(odds, out=odds)
    return odds


def _derivatives(line: Array, free: int, logit: Column, actual: Column, design: Design) -> tuple[Array, Array, Array]:
    """Return the gradient, the information and the scatter, in one pass."""

    def terms(values: Array, x: Array) -> list[Array]:
        """Return the terms for the intercept, and for the slope if that is free."""
        return [values] if free == 1 else [values, values * x]

    def step(batch: BatchDesign, x: Array, y: Array) -> tuple[Any, ...]:
        fitted = _fitted(line, x)
        residuals = terms(y - fitted, x)
        variances = terms(batch.weighted(fitted * (1 - fitted)), x)
        weighted = [batch.weighted(residual) for residual in residuals]
        gradient = np.array([term.sum() for term in weighted])
        information = np.array([[term.sum()] if free == 1 else [term.sum(), term @ x] for term in variances])
        if batch.units is None:
            return gradient, information, np.array([[a @ b for b in weighted] for a in weighted])
        return gradient, information, None, *map(batch.per_unit, residuals)

    gradient, information, scatter, *by_unit = design.add_up(step, logit, actual, size=free * design.known_slots)
    if by_unit:
        totals = np.stack([total.array() for total in by_unit])
        scatter = totals @ totals.T
    return gradient, information, scatter


def _newton(
    logit: Column, actual: Column, design: Design, line: Array, free: int, close: float = _EXACT
) -> _Fit | None:
    step, ascent = np.zeros(2), 0.0
    for _ in range(100):
        gradient, information, scatter = _derivatives(line, free, logit, actual, design)
        if gradient @ step[:free] < -ascent / 2:  # far past the top: go back halfway
            step, ascent = step / 2, ascent / 2
            line = line - step
            continue
        if np.linalg.det(information) <= 1e-13 * np.prod(np.diag(information)):
            return None
        step = np.zeros(2)
        step[:free] = np.linalg.solve(information, gradient)
        size = float(np.abs(step).max())
        step /= max(size / (10 + np.abs(line).max()), 1)
        line, ascent = line + step, float(gradient @ step[:free])
        if size < close:  # convergence is quadratic, so the step just taken leaves about its square
            return _Fit(line, information, scatter)
    return None


def miscalibration_p(probability: Column, actual: Column, design: Design) -> float:
    """Return the p-value of outcomes straying from the probabilities in level, spread or shape.

    It comes from four score tests, Bonferroni-adjusted.
    """

    def contrast(degree: int, values: Array) -> Array:
        centred = 2 * values.astype(float) - 1
        return np.asarray(np.polyval(_CONTRASTS[degree], centred))

    def totals(degree: int) -> list[Any]:
        def step(batch: BatchDesign, p: Array, weight: Array, residual: Array) -> Array:
            noise = batch.weighted(batch.weighted(p * (1 - p.astype(float))))
            return np.array([batch.weighted(residual).sum(), noise @ weight**2])

        weights = design.column(partial(contrast, degree), probability)
        residuals = design.column(
            lambda p, y, weight: np.subtract(y, p, dtype=float) * weight, probability, actual, weights
        )
        return design.together(
            lambda: design.add_up(step, probability, weights, residuals), lambda: design.products(residuals)[0, 0]
        )

    smallest = 1.0
    for (total, promised), squares in design.for_each(totals, range(len(_CONTRASTS))):
        # The larger of the promised and the seen variance, so that one surprise cannot decide it.
        variance = max(promised, squares - total**2 / design.unit_count)
        if variance > 0:
            p = 2 * float(scipy.special.stdtr(min(design.df, 1e12), -abs(total) / math.sqrt(variance)))
            smallest = min(smallest, p)
    return min(4 * smallest, 1.0)


def calibration_error(probability: Array, positive: Array, weight: Array, squares: Array) -> float:
    """Return the root mean square gap between probability and rate.

    The arguments describe groups of rows, in the order of their probability. The isotonic fit follows the noise too.
    Here the bins are fixed, and each one's own noise is taken off.
    """
    total = weight.sum()
    count = int(np.clip((total**2 / squares.sum()) ** (1 / 3) * 3, 2, 100))
    bins = np.minimum(((np.cumsum(weight) - weight / 2) / total * count).astype(int), count - 1)
    mass, gaps, bin_squares = (np.bincount(bins, part) for part in (weight, positive - weight * probability, squares))
    rate = np.divide(positive, weight, out=np.zeros(len(weight)), where=weight > 0)
    diagonal = np.bincount(bins, squares * (rate * (1 - probability) ** 2 + (1 - rate) * probability**2))
    # Leaving out each row's product with itself leaves the square of the bin's mean gap without bias.
    usable = mass**2 - bin_squares > 1e-9 * mass**2
    squared = (gaps**2 - diagonal)[usable] / (mass**2 - bin_squares)[usable]
    return math.sqrt(max(float(mass[usable] @ squared / mass[usable].sum()), 0.0)) if usable.any() else 0.0
