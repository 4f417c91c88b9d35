"""The two charts of page one, which are only exported, for slides."""

from matplotlib.figure import Figure

from reportgen.document.canvas import dot_with_interval, grid, label_axes
from reportgen.sections.charts.curves import curve_keys, draw_roc
from reportgen.sections.charts.thresholds import draw_sweep, sweep_keys
from reportgen.sections.frame import Frame


def leaderboard(frame: Frame) -> Figure:
    page = frame.page
    models, metrics = page.on_page_one, page.ranked_headline
    figure, axes = frame.lists(
        [model.name for model in models], list(map(frame.title, metrics)), keys=[frame.whisker_key]
    )
    for ax, metric in zip(axes, metrics, strict=True):
        for row, model in enumerate(models):
            dot_with_interval(ax, model.metrics[metric], row, frame.dot(model.name))
    return figure


def at_a_glance(frame: Frame) -> Figure:
    figure, (roc, sweep) = grid(2, 1.7, keys=[*curve_keys(frame), *sweep_keys(frame)])
    draw_roc(frame, roc)
    draw_sweep(frame, sweep, frame.page.subject, frame.page.subject)
    label_axes(sweep, "Threshold", "Value")
    return figure


CHARTS = {"leaderboard": leaderboard, "at_a_glance": at_a_glance}
