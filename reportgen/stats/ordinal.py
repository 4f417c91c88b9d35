"""Metrics of classes that have an order.

An answer that is no class counts as the class furthest from the truth.
"""

import numpy as np

from reportgen.stats.arrays import Array, ratio


def answered(steps: Array) -> Array:
    """Return the place that each cell of a confusion matrix answers."""
    furthest = np.where(steps - steps.min() > steps.max() - steps, steps.min(), steps.max())
    return np.column_stack([np.tile(steps, (len(steps), 1)), furthest]).astype(float)


def _mean(matrices: Array, values: Array) -> Array:
    return ratio((matrices * values).sum((-2, -1)), matrices.sum((-2, -1)))


def mean_absolute_error(matrices: Array, steps: Array) -> Array:
    return _mean(matrices, np.abs(answered(steps) - steps[:, None]))


def quadratic_kappa(matrices: Array, steps: Array) -> Array:
    truth, answer = steps[:, None].astype(float), answered(steps)
    by_chance = _mean(matrices, truth**2 + answer**2) - 2 * _mean(matrices, truth) * _mean(matrices, answer)
    return np.asarray(1 - ratio(_mean(matrices, (truth - answer) ** 2), np.where(by_chance > 1e-12, by_chance, 0)))
