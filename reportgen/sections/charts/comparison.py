"""The chart of each model's difference from the choice."""

from matplotlib.figure import Figure

from reportgen.document.canvas import Look, dot_with_interval
from reportgen.document.colours import ROLES
from reportgen.sections.comparison import gaps
from reportgen.sections.frame import Frame

_ZERO: Look = {"color": ROLES["choice"], "linewidth": 0.8}


def differences(frame: Frame) -> Figure:
    page, by_metric = frame.page, gaps(frame.page)
    names = [model.name for model in page.featured if any(model.name in by_model for by_model in by_metric.values())]
    titles = ["Cost" if metric == "expected_cost" else frame.title(metric) for metric in by_metric]
    x_labels = [f"{title}: difference from {frame.fit(page.subject.name, 0.8)}" for title in titles]
    figure, axes = frame.lists(names, x_labels, keys=frame.captioned(frame.whisker_key, ("no difference", _ZERO)))
    for ax, by_model in zip(axes, by_metric.values(), strict=True):
        ax.axvline(0, **_ZERO)
        for row, name in enumerate(names):
            if name in by_model:
                dot_with_interval(ax, by_model[name], row, frame.dot(name), 1.8)
    return figure


CHARTS = {"differences": differences}
