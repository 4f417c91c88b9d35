"""The chart of accuracy against the share of rows that are answered."""

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from reportgen.document.canvas import CHANCE, cover, dot, grid, label_axes, label_ends
from reportgen.sections.automation import selective
from reportgen.sections.frame import Frame


def automation(frame: Frame) -> Figure:
    goal, curves = frame.page.options.target_accuracy, selective(frame.page)
    keys = [frame.band_key]
    if goal is not None:
        keys += [("the target", CHANCE), ("the cut-off", dot("other"))]
    figure, (ax,) = grid(1, 1.5, keys=frame.captioned(*keys), left=0.66, right=1.0, top=0.08)
    for name, curve in curves.items():
        coverage = [point.coverage for point in curve.points]
        if frame.page.role(name) == "choice":
            low, high = zip(*(point.accuracy_interval or (0, 1) for point in curve.points), strict=True)
            ax.fill_between(coverage, low, high, color=frame.colour(name), alpha=0.12, linewidth=0)
        ax.plot(
            coverage,
            [point.accuracy or 0 for point in curve.points],
            marker="." if len(coverage) < 6 else "",
            **frame.line(name),
        )
        if curve.target and curve.target.accuracy is not None:
            ax.plot([curve.target.coverage], [curve.target.accuracy], **frame.dot(name))
    if goal is not None:
        ax.axhline(goal, **CHANCE)
    accuracies = [point.accuracy or 0 for curve in curves.values() for point in curve.points]
    cover(ax, (0, 1), (min(goal or 1, *accuracies) - 0.005, 1))
    labels = frame.labels(list(curves), 0.9)
    label_ends(
        ax,
        [
            (curve.points[-1].accuracy or 0, label, frame.colour(name))
            for (name, curve), label in zip(curves.items(), labels, strict=True)
        ],
    )
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_formatter(PercentFormatter(1))
    label_axes(ax, frame.say("Share of rows answered, surest first"), "Accuracy", y_distance=0.51)
    return figure


CHARTS = {"automation": automation}
