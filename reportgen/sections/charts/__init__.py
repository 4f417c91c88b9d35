"""Every chart, by its name. They stand apart from their sections, so that Matplotlib is imported only to draw."""

from collections.abc import Callable

from matplotlib.figure import Figure

from reportgen.sections.charts import (
    automation,
    calibration,
    changes,
    comparison,
    curves,
    errors,
    fairness,
    learning,
    periods,
    runs,
    slices,
    stability,
    summary,
    thresholds,
    tradeoffs,
)

CHARTS: dict[str, Callable[..., Figure]] = {
    **automation.CHARTS,
    **calibration.CHARTS,
    **changes.CHARTS,
    **comparison.CHARTS,
    **curves.CHARTS,
    **errors.CHARTS,
    **fairness.CHARTS,
    **learning.CHARTS,
    **periods.CHARTS,
    **runs.CHARTS,
    **slices.CHARTS,
    **stability.CHARTS,
    **summary.CHARTS,
    **thresholds.CHARTS,
    **tradeoffs.CHARTS,
}
