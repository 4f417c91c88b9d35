"""Says whether a figure falls over a series of independent samples."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy

from reportgen.stats.arrays import Array


@dataclass(frozen=True)
class Trend:
    change: float  # along the fitted line, from the first point to the last
    p: float  # one-sided, of so steep a fall from the points' own sampling noise
    p_of_scatter: float  # the same from how much they jump from one to the next

    def falls(self, alpha: float, tests: int, least: float) -> bool:
        return self.p < alpha / 2 / tests and self.p_of_scatter < alpha / 2 and -self.change >= least


def trend(
    times: Sequence[float], values: Sequence[float], variances: Sequence[float], sizes: Sequence[float]
) -> Trend | None:
    """Fit a line to a figure over time.

    The points are weighted by their sizes, since a variance near a bound depends on the value itself.
    """
    if len(times) < 3:  # two points cannot tell a fall from a wobble
        return None
    x, y, noise, weights = (np.array(series, float) for series in (times, values, variances, sizes))
    centred = x - np.average(x, weights=weights)
    contrast = weights * centred / (weights @ centred**2)
    # A perfect point shows no variance, so the median sets a floor.
    noise = np.maximum(noise, max(float(np.median(noise * weights)), 1e-24) / weights)
    slope, variance = float(contrast @ y), float(contrast**2 @ noise)
    if len(x) <= 4:
        residuals = y - np.average(y, weights=weights) - slope * centred
        scatter = max(float(residuals**2 @ (1 / noise)) / (len(x) - 2), 1e-12)
        p_of_scatter = float(scipy.special.stdtr(len(x) - 2, slope / np.sqrt(variance * scatter)))
    else:
        # The largest jump is left out, so that a sudden fall is not taken for noise.
        jumps = np.sort(np.diff(y - slope * x) ** 2 / (noise[1:] + noise[:-1]))[:-1]
        scatter = max(float(jumps.mean()) * (1 + 4 / len(jumps)), 1e-12)
        p_of_scatter = (
            0.0 if scatter <= 1 else float(scipy.special.stdtr(len(x) - 2, slope / np.sqrt(variance * scatter)))
        )
    return Trend(slope * float(x[-1] - x[0]), float(scipy.special.ndtr(slope / np.sqrt(variance))), p_of_scatter)


def is_gradual(times: Sequence[float], values: Sequence[float], sizes: Sequence[float]) -> bool:
    """Return whether a straight line fits better than any single step does."""
    x, y, weights = (np.array(series, float) for series in (times, values, sizes))

    def explained(shape: Array) -> float:
        centred = shape - np.average(shape, weights=weights)
        return float((weights * centred @ y) ** 2 / (weights @ centred**2))

    return explained(x) > max(explained((x >= start).astype(float)) for start in x[1:])
