"""The section's charts."""

import numpy as np
from matplotlib.figure import Figure

from reportgen.document.frame import (
    CHANCE,
    GREY,
    INK,
    Frame,
    as_rows,
    dot_with_interval,
    grid,
    label_axes,
    label_ends,
    text_width,
)
from reportgen.document.tables import capital
from reportgen.sections.curves.charts import corner, draw_roc, zoom
from reportgen.sections.curves.present import Helpers as Curves
from reportgen.sections.summary.present import Helpers


def leaderboard(frame: Frame) -> Figure:
    page = frame.page
    models, metrics = page.on_page_one, page.ranked_headline
    labels = frame.labels([model.name for model in models], 1.9)
    height = len(models) * (0.26 if len(models) < 6 else 0.15) + 0.1
    figure, axes = grid(
        frame, len(metrics), len(metrics), height, [], left=max(map(text_width, labels)) + 0.15, gap=0.4, bottom=0.2
    )
    for ax, metric in zip(axes, metrics, strict=True):
        as_rows(ax, labels)
        ax.set_title(capital(page.title(metric)))
        for row, model in enumerate(models):
            hollow = len(page.record.rankings[metric].order) > 1 and not page.is_contender(model, metric)
            dot_with_interval(
                ax,
                model.metrics[metric],
                row,
                frame.dot(model.name, 5) | ({"markerfacecolor": "white"} if hollow else {}),
            )
            if model.metrics[metric].value is None:
                ax.text(0.01, row, "n/a", color=GREY, va="center", transform=ax.get_yaxis_transform())
    return figure


def at_a_glance(frame: Frame) -> Figure:
    """The leaders where they differ, and the model in question at each threshold."""
    page, shown = frame.page, Helpers(frame.page)
    models, subject = shown.rivals_in_view, shown.subject
    names = frame.labels([model.name for model in models], 0.75)
    room = max(0.55, *map(text_width, names)) + 0.08
    figure, (roc, sweep) = grid(frame, 2, 2, 1.5, [], left=0.5, gap=room + 0.42, right=room)
    most_fpr, least_recall = corner(frame, models)
    draw_roc(frame, roc, models)
    zoom(roc, (0, most_fpr), (least_recall, 1))
    roc.set_title("Recall against false alarms")
    label_axes(roc, "False alarm rate", "Recall")
    drawn = Curves(page).curves
    heights = [float(np.interp(most_fpr, drawn[model.name].fpr, drawn[model.name].tpr)) for model in models]
    label_ends(roc, list(zip(heights, names, (frame.look(model.name)["color"] for model in models), strict=True)))

    points = subject.sweep
    assert points is not None
    lines = {
        "F1": (points.f1, frame.look(subject.name)["color"]),
        "precision": (points.precision, INK),
        "recall": (points.recall, GREY),
    }
    for name, (values, colour) in lines.items():
        sweep.plot(
            points.threshold, values, drawstyle="steps-pre", color=colour, linewidth=1.5 if name == "F1" else 0.9
        )
    lowest = min(values[points.start] for values, _ in lines.values())
    floor = max(1 - 3 * (1 - lowest) - 0.05, 0)
    sweep.set_ylim(floor, 1 + 0.015 * (1 - floor))
    if subject.threshold is not None:
        sweep.axvline(subject.threshold, **CHANCE)
    sweep.set_title(f"{frame.fit(subject.name, 0.9)} at each threshold")
    label_axes(sweep, "Threshold")
    label_ends(sweep, [(values[-1], name, colour) for name, (values, colour) in lines.items()])
    return figure


CHARTS = {"leaderboard": leaderboard, "at_a_glance": at_a_glance}
