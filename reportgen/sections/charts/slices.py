"""The chart of the leading models in each level of a column."""

from matplotlib.figure import Figure

from reportgen.document.canvas import dot_with_interval
from reportgen.sections.frame import Frame
from reportgen.sections.slices.present import by_column


def slices(frame: Frame, column: str) -> Figure:
    page, levels = frame.page, by_column(frame.page)[column]
    names = [model.name for model in (page.subject, page.rival) if model]
    metrics = page.ranked_headline[:2]
    keys = frame.keys(names) + frame.captioned(frame.whisker_key)
    figure, axes = frame.lists(
        [level.level for level in levels], list(map(frame.title, metrics)), 0.1 + 0.08 * len(names), keys
    )
    for ax, metric in zip(axes, metrics, strict=True):
        for row, level in enumerate(levels):
            for at, name in enumerate(names):
                offset = (at - (len(names) - 1) / 2) * 0.34
                dot_with_interval(ax, level.models[name][metric], row + offset, frame.dot(name, 3), 0.9)
    return figure


CHARTS = {"slices": slices}
