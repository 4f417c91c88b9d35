"""Do probabilities mean what they say? Losses, the isotonic fit, logistic recalibration and a test."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr

from reportgen.stats.arrays import Array
from reportgen.stats.design import Design
from reportgen.stats.intervals import Measure, linearised, symmetric, undefined

_EPSILON = float(np.finfo(np.float64).eps)
_WARM_UP_ROWS = 20_000


def squared_errors(probability: Array, actual: Array) -> Array:
    return np.asarray(np.subtract(probability, actual, dtype=float) ** 2)


def log_losses(probability: Array, actual: Array) -> Array:
    result: Array = np.subtract(probability, ~actual, dtype=float)
    np.clip(np.abs(result, out=result), _EPSILON, 1 - _EPSILON, out=result)
    return np.negative(np.log(result, out=result), out=result)


def isotonic_starts(sums: Array, weights: Array) -> Array:
    """Where each step of the rising fit to sums / weights starts, by pooling adjacent violators.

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


def recalibration(probability: Array, actual: Array, design: Design) -> tuple[Measure, Measure]:
    """The slope of the outcome on logit(p), and the intercept when that slope is held at 1."""
    inside = (probability > 0) & (probability < 1)  # 0 and 1 have no logit
    if not inside.all():
        if not inside.any():
            return (undefined("every probability is 0 or 1"),) * 2
        rows = np.flatnonzero(inside)
        probability, actual, design = probability[rows], actual[rows], design.take(rows)
    if actual.all() or not actual.any():
        return (undefined("it needs both outcomes among the probabilities between 0 and 1"),) * 2
    logit = np.subtract(1, probability, dtype=float)
    np.log(np.divide(probability, logit, out=logit), out=logit)
    positives = logit[actual]
    overlap = bool(((logit > positives.min()) & ~actual).any() and ((logit < positives.max()) & ~actual).any())
    slope = (
        _coefficient(logit, actual, design, 2)
        if overlap
        else undefined("the probabilities of the two outcomes do not overlap")
    )
    return slope, _coefficient(logit, actual, design, 1)


def _coefficient(logit: Array, actual: Array, design: Design, free: int) -> Measure:
    """Fit the first `free` of intercept and slope, and measure the last of those."""
    prevalence = design.sum(actual) / design.total
    start = np.array([0.0, 1.0] if free == 1 else [math.log(prevalence / (1 - prevalence)), 0.0])
    if (stride := design.rows // _WARM_UP_ROWS) > 2:
        weights = None if design.weights is None else design.weights[::stride]
        sample = logit[::stride].copy()
        rough = _newton(sample, actual[::stride], Design(len(sample), weights), start, free)
        start = start if rough is None else rough.line
    fit = _newton(logit, actual, design, start, free)
    if fit is None:
        return undefined("the logistic fit does not converge")
    row = np.append(np.linalg.inv(fit.information)[-1], 0)
    influence = design.derived(lambda x, y: (y - _fitted(fit.line, x)) * (row[0] + row[1] * x), logit, actual)
    value = float(fit.line[free - 1])
    return linearised(
        value, influence, design, "sandwich", lambda variance: symmetric(value, variance, design.df)
    ).without_spread()


def _fitted(line: Array, logit: Array) -> Array:
    odds: Array = logit * -line[1]
    odds -= line[0]
    with np.errstate(over="ignore"):
        np.exp(odds, out=odds)
    odds += 1
    np.reciprocal(odds, out=odds)
    return odds


def _derivatives(line: Array, logit: Array, actual: Array, design: Design) -> tuple[Array, Array]:
    def step(batch: Design, x: Array, y: Array) -> Array:
        fitted = _fitted(line, x)
        residual, variance = batch.weighted(y - fitted), batch.weighted(fitted * (1 - fitted))
        return np.array([residual.sum(), residual @ x, variance.sum(), variance @ x, (variance * x) @ x])

    sums = Design(design.rows, design.weights).add_up(step, logit, actual)  # groups play no part in the fit
    return sums[:2], sums[[[2, 3], [3, 4]]]


def _newton(logit: Array, actual: Array, design: Design, line: Array, free: int) -> _Fit | None:
    step, ascent = np.zeros(2), 0.0
    for _ in range(100):
        gradient, information = _derivatives(line, logit, actual, design)
        if gradient @ step < -ascent / 2:  # far past the top: go back halfway
            step, ascent = step / 2, ascent / 2
            line = line - step
            continue
        information = information[:free, :free]
        if np.linalg.det(information) <= 1e-13 * np.prod(np.diag(information)):
            return None
        step = np.zeros(2)
        step[:free] = np.linalg.solve(information, gradient[:free])
        size = float(np.abs(step).max())
        step /= max(size / (10 + np.abs(line).max()), 1)
        line, ascent = line + step, float(gradient @ step)
        if size < 1e-6:  # convergence is quadratic, so the step just taken leaves about 1e-12
            return _Fit(line, information)
    return None


def miscalibration_p(probability: Array, actual: Array, design: Design) -> float:
    """Do outcomes stray from the probabilities in level, spread or shape? Four score tests, Bonferroni-adjusted."""

    def step(batch: Design, values: Array, outcomes: Array) -> Array:
        p = values.astype(float)
        residual, centred = outcomes - p, 2 * p - 1
        noise, sums = batch.weighted(batch.weighted(p * (1 - p))), []
        for contrast in (1.0, centred, 3 * centred**2 - 1, centred * (5 * centred**2 - 3)):
            parts = batch.per_unit(residual * contrast)
            sums.append([parts.sum(), parts @ parts, (noise * contrast**2).sum()])
        return np.array(sums)

    smallest = 1.0
    for total, squares, promised in design.add_up(step, probability, actual).tolist():
        # The larger of the promised and the seen variance, so that one surprise cannot decide it.
        variance = max(promised, squares - total**2 / design.unit_count)
        if variance > 0:
            smallest = min(smallest, 2 * float(stdtr(min(design.df, 1e12), -abs(total) / math.sqrt(variance))))
    return min(4 * smallest, 1.0)


def calibration_error(probability: Array, positive: Array, weight: Array, squares: Array) -> float:
    """The root mean square gap between probability and rate, from groups of rows in the order of their probability.

    The isotonic fit follows the noise too. Here the bins are fixed, and each one's own noise is taken off.
    """
    total = weight.sum()
    count = int(np.clip((total**2 / squares.sum()) ** (1 / 3) * 3, 2, 100))
    bins = np.minimum(((np.cumsum(weight) - weight / 2) / total * count).astype(int), count - 1)
    mass, gaps, own = (np.bincount(bins, part) for part in (weight, positive - weight * probability, squares))
    rate = np.divide(positive, weight, out=np.zeros(len(weight)), where=weight > 0)
    diagonal = np.bincount(bins, squares * (rate * (1 - probability) ** 2 + (1 - rate) * probability**2))
    # Leaving out each row's product with itself leaves the square of the bin's mean gap without bias.
    usable = mass**2 - own > 1e-9 * mass**2
    squared = (gaps**2 - diagonal)[usable] / (mass**2 - own)[usable]
    return math.sqrt(max(float(mass[usable] @ squared / mass[usable].sum()), 0.0)) if usable.any() else 0.0
