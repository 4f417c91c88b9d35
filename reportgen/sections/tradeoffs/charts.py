"""This chart sets quality against the user's number."""

from matplotlib.figure import Figure

from reportgen.document.canvas import dot_with_interval
from reportgen.sections.frame import Frame
from reportgen.sections.tradeoffs.present import number_key, numbers


def tradeoff(frame: Frame) -> Figure:
    page, given = frame.page, numbers(frame.page)
    shown = sorted((each for each in page.featured if each.name in given), key=lambda each: given[each.name])
    labels = [
        f"{name} ({given[each.name]:g})"
        for each, name in zip(shown, frame.labels([each.name for each in shown], 0.8), strict=True)
    ]
    figure, (ax,) = frame.lists(
        labels, [f"{frame.title(page.deciding)}, with the lowest {frame.fit(number_key(page), 1)} on top"]
    )
    for row, model in enumerate(shown):
        hollow = {} if page.could_be_best(model, page.deciding) else {"markerfacecolor": "white"}
        dot_with_interval(ax, model.metrics[page.deciding], row, frame.dot(model.name, 5) | hollow)
    return figure


CHARTS = {"tradeoff": tradeoff}
