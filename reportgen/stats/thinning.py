"""Keeps a curve small enough to store, without changing its shape."""

import numpy as np

from reportgen.stats.arrays import Array


def evenly_along(coordinates: list[Array], count: int) -> Array:
    """Return points at even distances along a path, so that a thinned curve keeps its shape."""
    if len(coordinates[0]) <= count:
        return np.arange(len(coordinates[0]))
    distance = np.append(0, np.cumsum(sum(np.abs(np.diff(values)) for values in coordinates)))
    positions = np.searchsorted(distance, np.linspace(0, distance[-1], count))
    return np.unique(np.append(positions, len(distance) - 1))


def rounded(values: Array) -> list[float]:
    """Return five decimals for drawing, but never a false 0 or 1."""
    short = values.round(5)
    result: list[float] = np.where((short == 0) | (short == 1), values, short).tolist()
    return result
