"""The section's charts."""

from matplotlib.figure import Figure

from reportgen.document.frame import INK, Frame, as_series, grid, line_with_band
from reportgen.document.tables import capital
from reportgen.sections.page import Page


def periods(frame: Frame) -> Figure:
    page, found = frame.page, frame.page.record.periods
    binary, models = page.record.task == "binary", [model.name for model in page.leaders(4)]
    titles = {metric: capital(page.title(metric)) for metric in ("f1", "roc_auc")} | (
        {"selection_rate": "Share flagged"} if binary else {}
    )
    titles = {
        metric: title
        for metric, title in titles.items()
        if any(each.models[name][metric].value is not None for each in found for name in models)
    }
    count = max(len(titles) + binary, 1)
    figure, axes = grid(frame, count, min(count, 2), 1.15, frame.model_keys(models), left=0.42, gap=0.5, bottom=0.24)
    for ax, (metric, title) in zip(axes, titles.items(), strict=False):
        ax.set_title(title)
        for name in models:
            line_with_band(ax, [each.models[name][metric] for each in found], frame.look(name))
    if binary:
        axes[-1].set_title("Positive rate")
        line_with_band(axes[-1], [each.positive_rate for each in found], {"color": INK, "marker": "o"})
    for ax in axes:
        as_series(ax, frame.labels([each.period for each in found], 1.2))
    return figure


def texts(page: Page) -> list[str]:
    return [each.period for each in page.record.periods]


CHARTS = {"periods": periods}
