"""This chart shows the figures in each period."""

from matplotlib.figure import Figure

from reportgen.document.canvas import as_series, grid, line_with_band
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
    figure, axes = grid(max(len(titles) + binary, 1), 0.95, keys=frame.keys(names), bottom=0.26)
    for ax, (metric, title) in zip(axes, titles.items(), strict=False):
        ax.set_title(title)
        for name in names:
            line_with_band(ax, [each.models[name][metric] for each in found], frame.line(name), band=name == names[0])
    if binary:
        axes[-1].set_title(frame.fit(frame.say("Share of positives"), 2.8))
        line_with_band(axes[-1], [each.positive_rate for each in found], {"color": INK})
    for ax in axes:
        as_series(ax, frame.labels([each.period for each in found], 1.2))
    return figure


CHARTS = {"periods": periods}
