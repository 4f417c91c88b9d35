"""Platt's calibration: a logistic curve on the log odds of a probability."""

import numpy as np
import scipy

from reportgen.stats.arrays import Array, generator
from reportgen.stats.design import Column, Design
from reportgen.stats.logistic import logistic_line

_CLIP = 1e-6
_STEP, _REACH, _FOLDS = 0.04, 350, 5  # the log odds go in bins of this width, up to so many from 0


def log_odds(probabilities: Array) -> Array:
    return np.asarray(scipy.special.logit(np.clip(probabilities.astype(float), _CLIP, 1 - _CLIP)))


def calibrated(values: Array, intercept: float, slope: float) -> Array:
    return np.asarray(scipy.special.expit(intercept + slope * values))


def better_line(probabilities: Column, actual: Column, design: Design) -> tuple[float, float] | None:
    """Return the curve's intercept and slope, if it lowers the Brier score on rows that did not fit it."""
    pools, folds = design.pools(_FOLDS, generator(0, "calibration"))
    middles = np.arange(-_REACH, _REACH + 1) * _STEP

    def cell(values: Array, outcomes: Array, pool: Array) -> Array:
        bins = np.rint(log_odds(values) / _STEP).astype(np.intp) + _REACH
        return np.asarray((pool.astype(np.intp) * 2 + outcomes) * len(middles) + bins)

    codes = design.derived(cell, probabilities, actual, pools)
    counts = design.sums(codes, folds * 2 * len(middles)).reshape(folds, 2, -1).astype(float)

    def fit(cells: Array) -> tuple[float, float]:
        return logistic_line(middles, cells[1], cells.sum(0))

    def brier(cells: Array, line: tuple[float, float]) -> float:
        chances = calibrated(middles, *line)
        return float(cells[0] @ chances**2 + cells[1] @ (1 - chances) ** 2)

    whole = counts.sum(0)
    others = [whole - held for held in counts]
    if not all(cells.sum(1).all() for cells in others):
        return None
    if sum(brier(held, fit(cells)) for held, cells in zip(counts, others, strict=True)) >= brier(whole, (0, 1)):
        return None
    intercept, slope = fit(whole)
    return round(intercept, 4), round(slope, 4)
