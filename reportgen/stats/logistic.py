"""A logistic curve through counts in bins."""

import numpy as np
import scipy

from reportgen.stats.arrays import Array

_STEPS = 25


def logistic_line(x: Array, hits: Array, sizes: Array) -> tuple[float, float]:
    """Return the intercept and slope of the likeliest curve. Damped Newton steps keep it finite for separated rows."""
    hits, sizes = hits / sizes.sum(), sizes / sizes.sum()
    terms = np.array([np.ones_like(x), x], float)
    line = np.array([scipy.special.logit(np.clip(hits.sum(), 1e-9, 1 - 1e-9)), 0.0])
    for _ in range(_STEPS):
        chances = scipy.special.expit(line @ terms)
        curvature = (terms * sizes * chances * (1 - chances)) @ terms.T + 1e-9 * np.eye(2)
        step = np.linalg.solve(curvature, terms @ (hits - sizes * chances))
        line += step / max(np.abs(step).max() / 2, 1)
        if np.abs(step).max() < 1e-7:
            break
    return float(line[0]), float(line[1])


def logistic_fit(x: Array, hits: Array, sizes: Array) -> Array:
    intercept, slope = logistic_line(x, hits, sizes)
    return np.asarray(scipy.special.expit(intercept + slope * x))
