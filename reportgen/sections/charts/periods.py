"""This chart shows the figures in each period."""

from matplotlib.figure import Figure

from reportgen.document.canvas import as_series, grid, label_axes, line_with_band
from reportgen.document.colours import INK
from reportgen.sections.frame import Frame


def periods(frame: Frame) -> Figure:
    page, found = frame.page, frame.page.record.periods
    binary, names = page.record.task == "binary", [each.name for each in (page.subject, page.rival) if each]
    titles = {metric: frame.title(metric) for metric in ("f1", "roc_auc")} | (
        {"selection_rate": "Share flagged"} if binary else {}
    )
    titles = {
        metric: title
        for metric, title in titles.items()
        if any(each.models[name][metric].value is not None for each in found for name in names)
    }
    keys = frame.keys(names) + frame.captioned(frame.band_key)
    figure, axes = grid(max(len(titles) + binary, 1), 0.95, keys=keys, bottom=0.4 if frame.stands_alone else 0.26)
    for ax, (metric, title) in zip(axes, titles.items(), strict=False):
        ax.set_title(title)
        for name in names:
            line_with_band(ax, [each.models[name][metric] for each in found], frame.line(name), band=name == names[0])
    if binary:
        axes[-1].set_title(frame.fit(frame.say("Share of positives"), 2.8))
        line_with_band(axes[-1], [each.positive_rate for each in found], {"color": INK})
    for ax in axes:
        as_series(ax, frame.labels([each.period for each in found], 1.2))
        if frame.stands_alone:
            label_axes(ax, frame.fit(page.options.time or "Period", 2), frame.fit(ax.get_title("left"), 1.1))
    return figure


CHARTS = {"periods": periods}
