"""A measured value with its uncertainty, and the shapes that its interval can take."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
import scipy

from reportgen.stats.arrays import Array
from reportgen.stats.design import BatchDesign, Column, Derived, Design

Bounds = tuple[float, float]
Interval = Callable[[float], Bounds]  # from the confidence level
TOO_FEW_UNITS = "an interval needs two independent rows or groups"


@dataclass(frozen=True)
class Influence:
    """How far each row moves a value, per unit of weight."""

    column: Column
    design: Design
    correction: float  # turns a sum of products over the units into an unbiased covariance


@dataclass(frozen=True)
class Measure:
    value: float  # NaN when undefined
    variance: float = math.nan
    method: str = ""
    interval: Interval | None = None
    # What gives the covariance with another model's measure: centred resamples, or the rows' influence.
    spread: Array | Influence | None = None
    df: float = math.inf
    reason: str | None = None  # why there is no value, or no interval
    step: float = 0.0  # how far one more error would move it, where that is known
    error: float = 0.0  # the most by which binning the scores can have moved it

    @property
    def defined(self) -> bool:
        return not math.isnan(self.value)

    def without_spread(self) -> "Measure":
        """Return the measure without its spread, which can hold on to every row."""
        return self if self.spread is None else replace(self, spread=None)


Measures = dict[str, Measure]  # by metric


def undefined(reason: str) -> Measure:
    return Measure(math.nan, reason=reason)


@lru_cache(maxsize=4096)
def critical(confidence: float, df: float = math.inf) -> float:
    level = (1 + confidence) / 2
    return float(scipy.special.ndtri(level) if math.isinf(df) else scipy.special.stdtrit(df, level))


def wilson(share: float, count: float, z: float) -> Bounds:
    pull = z * z / count
    centre, half = share + pull / 2, math.sqrt(pull * share * (1 - share) + pull * pull / 4)
    low, high = (centre - half) / (1 + pull), (centre + half) / (1 + pull)
    return (0.0 if share == 0 else max(low, 0.0)), (1.0 if share == 1 else min(high, 1.0))


def bounded(
    value: float, variance: float, step: float, df: float, span: Bounds = (0.0, 1.0), caution: float = 1.0
) -> Interval:
    """Return Wilson's interval at the sample size that the variance implies, for any metric with two bounds.

    A sample with few errors understates its own variance, and a perfect one shows none. So `caution` unseen
    errors are added, each worth `step` of the range. For a plain proportion this gives Wilson's interval exactly.
    """
    floor, width = span[0], span[1] - span[0]
    share = min(max((value - floor) / width, 0.0), 1.0)
    count = (share * (1 - share) + caution * step) / (variance / width**2 + caution * step**2)

    def interval(confidence: float) -> Bounds:
        low, high = wilson(share, count, critical(confidence, df))
        return min(floor + width * low, value), max(floor + width * high, value)

    return interval


def for_auc(value: float, variance: float, step: float, df: float) -> Interval:
    """Return a score interval whose two ends face different risks. The simulation in benchmarks/ set its constants.

    Towards chance, the risk is badly ranked rows that the sample happens to lack, so that end is cautious and
    stays open at an AUC of 1. Towards the bound, the variance of an AUC falls like (A(1 - A)) ** 1.5, unless a few rows
    that look like the other class make up what it lacks. Then it is a count of those rows, and takes a gamma's end.
    """
    cautious = bounded(value, variance, min(1.5 * step, 1.0), df, caution=2)
    near = max(value, 1 - value)
    count = (near * (1 - near) + step / 4) / (variance + step**2 / 4)

    def interval(confidence: float) -> Bounds:
        reach = critical(confidence, df) ** 2 / count
        inside, outside = near, 1.0
        if near < 1:
            for _ in range(45):  # bisection
                end = (inside + outside) / 2
                if (end - near) ** 2 <= reach * (end * (1 - end)) ** 1.5 / math.sqrt(near * (1 - near)):
                    inside = end
                else:
                    outside = end
        if variance > step * near * (1 - near):
            outside = max(outside, 1 - for_losses(1 - near, variance, 0, df)(confidence)[0])
        low, high = cautious(confidence)
        return (low, outside) if value >= 0.5 else (1 - outside, high)

    return interval


def f1_from_jaccard(interval: Interval) -> Interval:
    def mapped(confidence: float) -> Bounds:
        low, high = interval(confidence)
        return 2 * low / (1 + low), 2 * high / (1 + high)

    return mapped


def symmetric(value: float, variance: float, df: float) -> Interval:
    def interval(confidence: float) -> Bounds:
        half = critical(confidence, df) * math.sqrt(variance)
        return value - half, value + half

    return interval


def unbounded(value: float, spread: Array, step: float, df: float) -> Interval:
    """Return the interval of a metric that has no bounds.

    The resamples' skew lengthens one side, and one more error of `step` is allowed for.
    """
    variance = float(spread @ spread)
    skew = float(np.clip((spread**3).sum() * len(spread) ** 0.5 / variance**1.5, -1, 1)) if variance > 1e-200 else 0.0

    def interval(confidence: float) -> Bounds:
        z, error = critical(confidence, df), math.sqrt(variance + step**2)
        lean = skew * (2 * z**2 + 1) / 6
        return value - (z - min(lean, 0)) * error, value + (z + max(lean, 0)) * error

    return interval


def for_losses(value: float, variance: float, step: float, df: float) -> Interval:
    """Return Fay and Feuer's gamma interval, for a sum that a few large terms can dominate.

    `step` is one more of those.
    """

    def quantile(mean: float, spread: float, level: float) -> float:
        return float(scipy.special.gammaincinv(mean**2 / spread, level) * spread / mean) if spread > 0 else mean

    def interval(confidence: float) -> Bounds:
        level = float(scipy.special.ndtr(critical(confidence, df)))
        low = quantile(value, variance, 1 - level)
        high = quantile(value + step, variance + step**2, min(level, 1 - 1e-16))
        return min(low, value), high

    return interval


def widened(measure: Measure, variance: float, df: float, span: Bounds, source: str) -> Measure:
    """Add a second, independent source of variation. Each end moves out as MOVER has it."""
    original = measure.interval
    if original is None:
        return measure

    def interval(confidence: float) -> Bounds:
        low, high = original(confidence)
        more = critical(confidence, df) * math.sqrt(variance)
        value = measure.value
        return max(value - math.hypot(value - low, more), span[0]), min(value + math.hypot(high - value, more), span[1])

    return replace(
        measure, variance=measure.variance + variance, interval=interval, method=f"{measure.method}, with {source}"
    )


def rescaled(measure: Measure, factor: float, offset: float) -> Measure:
    """Return `factor * measure + offset`."""
    original, spread = measure.interval, measure.spread

    def interval(confidence: float) -> Bounds:
        assert original is not None
        low, high = sorted(factor * end + offset for end in original(confidence))
        return low, high

    if isinstance(spread, Influence):
        spread = replace(spread, correction=spread.correction * factor**2)
    elif isinstance(spread, np.ndarray):
        spread = spread * factor
    return replace(
        measure,
        value=factor * measure.value + offset,
        variance=factor**2 * measure.variance,
        interval=interval if original else None,
        spread=spread,
        step=abs(factor) * measure.step,
        error=abs(factor) * measure.error,
    )


def quotient(top: Measure, bottom: Measure) -> Measure:
    """Return the ratio of two independent rates, of which the second is above 0.

    The interval is Donner and Zou's MOVER-R on their own.
    """
    value, top_interval, bottom_interval = top.value / bottom.value, top.interval, bottom.interval
    if top_interval is None or bottom_interval is None:
        return Measure(value, reason=top.reason or bottom.reason)

    def interval(confidence: float) -> Bounds:
        a, b = top.value, bottom.value
        low, high = top_interval(confidence)
        least, most = bottom_interval(confidence)
        # The smaller root is written so that nothing cancels.
        root = math.sqrt(max((a * b) ** 2 - low * most * (2 * a - low) * (2 * b - most), 0))
        lower = low * (2 * a - low) / (a * b + root) if a else 0.0
        root = math.sqrt(max((a * b) ** 2 - high * least * (2 * a - high) * (2 * b - least), 0))
        upper = (a * b + root) / (least * (2 * b - least)) if least else math.inf
        return lower, upper

    variance = (top.variance + value**2 * bottom.variance) / bottom.value**2
    return Measure(value, variance, "MOVER-R", interval, df=min(top.df, bottom.df))


def difference(first: Measure, second: Measure) -> Measure:
    """Return the difference of two independent measures, with Newcombe's interval."""
    value, first_interval, second_interval = first.value - second.value, first.interval, second.interval
    if first_interval is None or second_interval is None:
        return Measure(value, reason=first.reason or second.reason)

    def interval(confidence: float) -> Bounds:
        (low, high), (least, most) = first_interval(confidence), second_interval(confidence)
        return (
            value - math.hypot(first.value - low, most - second.value),
            value + math.hypot(high - first.value, second.value - least),
        )

    return Measure(value, first.variance + second.variance, "Newcombe", interval)


def mean_of_runs(runs: Sequence[Measure], span: Bounds) -> Measure:
    """Return the mean of several runs' measures.

    Runs on the same rows err together, so the rows' part of the interval is the mean of theirs.
    """
    if len(runs) == 1:
        return runs[0]
    lacking = [run for run in runs if not run.defined]
    if len(lacking) == len(runs):
        return lacking[0]
    if lacking:
        return undefined(f"in one of its runs, {lacking[0].reason or 'it has no value'}")
    values, intervals = np.array([run.value for run in runs]), [run.interval for run in runs if run.interval]
    if len(intervals) < len(runs):
        return Measure(float(values.mean()), reason=next(run.reason for run in runs if not run.interval))

    def interval(confidence: float) -> Bounds:
        low, high = np.mean([of_run(confidence) for of_run in intervals], 0).tolist()
        return low, high

    mean = replace(
        runs[0], value=float(values.mean()), variance=float(np.mean([run.variance for run in runs])), interval=interval
    )
    return widened(mean, float(values.var(ddof=1)) / len(runs), len(runs) - 1, span, "runs")


def covariance(spreads: Sequence[Array | Influence]) -> Array:
    """Return the covariances of measures of one kind on the same rows."""
    influences = [spread for spread in spreads if isinstance(spread, Influence)]
    if not influences:
        resamples = np.stack([spread for spread in spreads if not isinstance(spread, Influence)])
        return np.asarray(resamples @ resamples.T)
    return influences[0].design.products(*(influence.column for influence in influences)) * influences[0].correction


def linearised(
    value: float,
    influence: Column,
    design: Design,
    method: str,
    shape: Callable[[float, float], Interval],
    unbiased: bool = False,
    step: float = 0.0,  # were the rows independent
    known_squares: float | None = None,  # the sum of the squared influences of independent rows, to spare a pass
) -> Measure:
    """Return a measure from each row's influence on it.

    `shape` makes the interval from the variance and the clustering.
    """
    if design.unit_count < 2:
        return Measure(value, reason=TOO_FEW_UNITS)
    spread = Influence(influence, design, 1.0 if unbiased else design.unit_count / (design.unit_count - 1))
    squares, clustering = design.scatter(influence) if known_squares is None else (known_squares, 1.0)
    variance = squares * spread.correction
    return Measure(value, variance, method, shape(variance, clustering), spread, design.df, step=clustering * step)


def mean_of_rows(values: Column, design: Design, ceiling: float = 1.0) -> Measure:
    """Return the mean of a value between 0 and `ceiling` that each row has."""
    total, rows, df = design.total, design.effective_rows, design.df
    mean, squares = _mean_and_squares(values, design)
    influence = Derived(lambda part: (part - mean) * (1 / total), (values,))  # only a comparison needs it

    def of_losses(variance: float, clustering: float) -> Interval:
        """Return the interval of a mean loss.

        This allows for one more error, as surprising as one in rows ** 1.5.
        """
        return for_losses(mean, variance, clustering / rows * 1.5 * math.log(rows + 1), df)

    def within_bounds(variance: float, clustering: float) -> Interval:
        return bounded(mean, variance, clustering / rows, df, (0, ceiling))

    if math.isinf(ceiling):
        return linearised(mean, influence, design, "influence, gamma", of_losses, known_squares=squares)
    return linearised(mean, influence, design, "influence", within_bounds, step=ceiling / rows, known_squares=squares)


def _mean_and_squares(values: Column, design: Design) -> tuple[float, float | None]:
    # For independent rows, the same pass gives the sum of the squared influences.
    if design.units is not None:
        return design.sum(values) / design.total, None

    def step(batch: BatchDesign, part: Array) -> list[tuple[float | Array, ...]]:
        """Return one batch's sums.

        The squares are about the batch's own mean, since those about 0 would lose their digits.
        """
        total = float(batch.weighted(part).sum())
        centre = total / batch.total
        gaps = np.subtract(part, centre, dtype=float)
        heavy = gaps if batch.weights is None else gaps * batch.squares
        return [(total, centre, heavy @ gaps, heavy.sum(), batch.moments[1])]

    totals, centres, squares, gaps, weights = np.array(design.add_up(step, values)).T
    mean = float(totals.sum()) / design.total
    shifts = centres - mean
    return mean, max(float((squares + shifts * (2 * gaps + shifts * weights)).sum()), 0.0) / design.total**2


def moved(measure: Measure, offset: float, span: Bounds) -> Measure:
    """Move a value and its interval by an offset, within the span."""
    if not offset or not measure.defined:
        return measure
    shifted = rescaled(measure, 1, offset)

    def interval(confidence: float) -> Bounds:
        assert shifted.interval is not None
        low, high = np.clip(shifted.interval(confidence), *span).tolist()
        return low, high

    return replace(shifted, value=float(np.clip(shifted.value, *span)), interval=interval if shifted.interval else None)
