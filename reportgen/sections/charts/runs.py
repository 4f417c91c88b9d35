"""The chart of each training run."""

from matplotlib.figure import Figure

from reportgen.document.canvas import dot, dot_with_interval
from reportgen.sections.frame import Frame
from reportgen.sections.runs import run_metrics, runs_shown


def runs(frame: Frame) -> Figure:
    page = frame.page
    shown, metrics = runs_shown(page), run_metrics(page)[:2]
    one_run = dot("other", 3.5) | {"markerfacecolor": "none"}
    keys = frame.captioned(("one run", one_run), ("the mean", dot("other")), frame.whisker_key)
    figure, axes = frame.lists([spread.model for spread in shown], list(map(frame.title, metrics)), 0.3, keys)
    for ax, metric in zip(axes, metrics, strict=True):
        for row, spread in enumerate(shown):
            values = [value for run in spread.values.values() if (value := run[metric]) is not None]
            ax.plot(
                values,
                [row - 0.16] * len(values),
                **frame.dot(spread.model, 3.5),
                markerfacecolor="none",
                markeredgewidth=0.7,
            )
            dot_with_interval(ax, page.by_name[spread.model].metrics[metric], row + 0.16, frame.dot(spread.model))
    return figure


CHARTS = {"runs": runs}
