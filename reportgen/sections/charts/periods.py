"""The chart of the figures in each period."""

from matplotlib.figure import Figure

from reportgen.document.canvas import as_series, grid, label_axes, line_with_band
from reportgen.document.colours import INK
from reportgen.sections.frame import Frame


def periods(frame: Frame) -> Figure:
    page, results = frame.page, frame.page.record.periods
    binary = page.record.task == "binary"
    names = [model.name for model in (page.subject, page.rival) if model]
    titles = {metric: frame.title(metric) for metric in ("f1", "roc_auc")}
    if binary:
        titles["selection_rate"] = "Share flagged"
    titles = {
        metric: title
        for metric, title in titles.items()
        if any(result.models[name][metric].value is not None for result in results for name in names)
    }
    keys = frame.keys(names) + frame.captioned(frame.band_key)
    figure, axes = grid(max(len(titles) + binary, 1), 0.95, keys=keys, bottom=0.4 if frame.stands_alone else 0.26)
    for ax, (metric, title) in zip(axes, titles.items(), strict=False):
        ax.set_title(title)
        for name in names:
            estimates = [result.models[name][metric] for result in results]
            line_with_band(ax, estimates, frame.line(name), band=name == names[0])
    if binary:
        axes[-1].set_title(frame.fit(frame.say("Share of positives"), 2.8))
        line_with_band(axes[-1], [result.positive_rate for result in results], {"color": INK})
    for ax in axes:
        as_series(ax, frame.labels([result.period for result in results], 1.2))
        if frame.stands_alone:
            label_axes(ax, frame.fit(page.options.time or "Period", 2), frame.fit(ax.get_title("left"), 1.1))
    return figure


CHARTS = {"periods": periods}
