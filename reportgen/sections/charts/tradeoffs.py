"""The chart of quality against the user's number."""

from matplotlib.figure import Figure

from reportgen.document.canvas import dot, grid, label_axes
from reportgen.sections.frame import Frame
from reportgen.sections.tradeoffs import number_key, numbers


def tradeoff(frame: Frame) -> Figure:
    page, given = frame.page, numbers(frame.page)
    shown = sorted((model for model in page.featured if model.name in given), key=lambda model: given[model.name])
    names = frame.labels([model.name for model in shown], 1.3)
    keys = [(label, frame.dot(model.name)) for label, model in zip(names, shown, strict=True)]
    keys += frame.captioned(frame.whisker_key, ("clearly beaten", dot("other") | {"markerfacecolor": "white"}))
    figure, (ax,) = grid(1, 1.9, keys=keys)
    for model in shown:
        cost, quality = given[model.name], model.metrics[page.deciding]
        look = frame.dot(model.name, 5)
        if not page.could_be_best(model, page.deciding):
            look["markerfacecolor"] = "white"
        if quality.low is not None and quality.high is not None:
            ax.plot([cost, cost], [quality.low, quality.high], color=look["color"], linewidth=1)
        ax.plot([cost], [quality.value or 0.0], **look)
    costs = [given[model.name] for model in shown]
    if min(costs) > 0 and max(costs) > 20 * min(costs):
        ax.set_xscale("log")
        ax.xaxis.set_major_formatter("{x:g}")
        ax.minorticks_off()
    label_axes(ax, frame.fit(number_key(page), 2), frame.title(page.deciding))
    return figure


CHARTS = {"tradeoff": tradeoff}
