"""This chart shows the rates themselves, so that one of 0 is seen as well as any other."""

from matplotlib.figure import Figure

from reportgen.document.canvas import dot_with_interval
from reportgen.sections.fairness.present import RATES, by_column, judged
from reportgen.sections.frame import Frame


def fairness(frame: Frame, column: str) -> Figure:
    levels, names, metrics = (
        by_column(frame.page)[column],
        [each.name for each in judged(frame.page)],
        ("recall", "fpr"),
    )
    keys = frame.keys(names) + frame.captioned(frame.whisker_key)
    figure, axes = frame.lists(
        [each.level for each in levels], [RATES[each] for each in metrics], 0.1 + 0.07 * len(names), keys
    )
    for ax, metric in zip(axes, metrics, strict=True):
        for row, level in enumerate(levels):
            for at, name in enumerate(names):
                dot_with_interval(
                    ax, level.models[name][metric], row + (at - (len(names) - 1) / 2) * 0.36, frame.dot(name, 3.5), 1
                )
    return figure


CHARTS = {"fairness": fairness}
