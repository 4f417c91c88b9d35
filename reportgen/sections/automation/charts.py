"""The section's charts."""

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from reportgen.document.frame import CHANCE, Frame, grid, label_axes
from reportgen.sections.automation.present import Helpers


def automation(frame: Frame) -> Figure:
    goal = frame.page.options.target_accuracy
    curves = {model.name: own for model in Helpers(frame.page).selective_models if (own := model.selective)}
    figure, (ax,) = grid(
        frame, 1, 1, 1.6, frame.model_keys(list(curves)) + [("target", CHANCE)] * (goal is not None), 0.6, 0
    )
    for name, own in reversed(curves.items()):
        coverage, look = [point.coverage for point in own.points], frame.line(name)
        low, high = zip(*(point.accuracy_interval or (0, 1) for point in own.points), strict=True)
        ax.fill_between(coverage, low, high, color=look["color"], alpha=0.1, linewidth=0)
        ax.plot(
            coverage, [point.accuracy or 0 for point in own.points], **(look if len(coverage) > 5 else frame.look(name))
        )
        if own.target and own.target.accuracy is not None:
            ax.plot([own.target.coverage], [own.target.accuracy], **frame.dot(name))
    if goal is not None:
        ax.axhline(goal, **CHANCE)
    lowest = min(goal or 1, *(point.accuracy or 0 for own in curves.values() for point in own.points))
    ax.set(xlim=(0, 1.01), ylim=(lowest - 0.12 * (1.01 - lowest), 1 + 0.03 * (1.01 - lowest)))
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_formatter(PercentFormatter(1))
    label_axes(ax, "Share of rows answered, surest first", "Accuracy")
    ax.yaxis.set_label_coords(-0.44 * figure.dpi / ax.bbox.width, 0.5)
    return figure


CHARTS = {"automation": automation}
