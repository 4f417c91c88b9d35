"""The section's charts."""

from typing import Any

from matplotlib.figure import Figure

from reportgen.document.frame import Frame, as_rows, dot_with_interval, grid, text_width
from reportgen.document.tables import capital
from reportgen.sections.runs.present import Helpers


def runs(frame: Frame) -> Figure:
    page, shown = frame.page, Helpers(frame.page)
    labels, metrics = frame.labels([each.model for each in shown.runs], 1.9), shown.run_metrics
    left = max(map(text_width, labels)) + 0.15
    figure, axes = grid(frame, len(metrics), len(metrics), len(labels) * 0.32 + 0.1, [], left=left, gap=0.4, bottom=0.2)
    for ax, metric in zip(axes, metrics, strict=True):
        as_rows(ax, labels)
        ax.set_title(capital(page.title(metric)))
        for row, each in enumerate(shown.runs):
            values = [value for run in each.values.values() if (value := run[metric]) is not None]
            hollow: dict[str, Any] = frame.dot(each.model, 3.5) | {
                "marker": "o",
                "markerfacecolor": "none",
                "markeredgewidth": 0.7,
            }
            ax.plot(values, [row - 0.16] * len(values), **hollow)
            dot_with_interval(ax, page.by_name[each.model].metrics[metric], row + 0.16, frame.dot(each.model))
    return figure


CHARTS = {"runs": runs}
