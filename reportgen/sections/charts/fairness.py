"""The chart of each protected level's rates. It draws rates and not ratios, so that a rate of 0 shows too."""

from matplotlib.figure import Figure

from reportgen.document.canvas import dot_with_interval
from reportgen.sections.fairness.present import RATES, by_column, judged
from reportgen.sections.frame import Frame


def fairness(frame: Frame, column: str) -> Figure:
    levels = by_column(frame.page)[column]
    names = [model.name for model in judged(frame.page)]
    metrics = ("recall", "fpr")
    keys = frame.keys(names) + frame.captioned(frame.whisker_key)
    figure, axes = frame.lists(
        [level.level for level in levels], [RATES[metric] for metric in metrics], 0.1 + 0.07 * len(names), keys
    )
    for ax, metric in zip(axes, metrics, strict=True):
        for row, level in enumerate(levels):
            for at, name in enumerate(names):
                offset = (at - (len(names) - 1) / 2) * 0.36
                dot_with_interval(ax, level.models[name][metric], row + offset, frame.dot(name, 3.5), 1)
    return figure


CHARTS = {"fairness": fairness}
