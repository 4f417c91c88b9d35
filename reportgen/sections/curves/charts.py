"""The section's charts."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.transforms import Bbox

from reportgen._util.wording import number
from reportgen.document.frame import CHANCE, GREY, Frame, grid, label_axes
from reportgen.sections.curves.present import Helpers
from reportgen.sections.record import ModelResult

_SPANS = (0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.6, 1)


def _span(needed: float) -> float:
    return next((span for span in _SPANS if span >= needed), 1)


def _in_use(frame: Frame, model: ModelResult) -> tuple[float, float, float | None] | None:
    """The false alarm rate, recall and precision."""
    recall, precision, specificity = (model.metrics[name].value for name in ("recall", "precision", "specificity"))
    if recall is None or specificity is None or frame.page.record.average == "samples":
        return None
    return 1 - specificity, recall, precision


def corner(frame: Frame, models: Sequence[ModelResult]) -> tuple[float, float]:
    """The highest false alarm rate and the lowest recall to show: around each curve's bend, and where each operates."""
    across, down = [0.0], [0.0]
    for model in models:
        drawn = Helpers(frame.page).curves[model.name]
        fpr, tpr = max(zip(drawn.fpr, drawn.tpr, strict=True), key=lambda point: point[1] - point[0])
        across.append(2.2 * fpr if tpr > fpr else 1)
        down.append(2.8 * (1 - tpr))
        if point := _in_use(frame, model):
            across.append(1.15 * point[0])
            down.append(1.15 * (1 - point[1]))
    return _span(max(across)), 1 - _span(max(down))


def _mark(frame: Frame, ax: Axes, name: str, x: float, y: float) -> None:
    look: dict[str, Any] = frame.dot(name, 5.5) | {"markeredgecolor": "white", "markeredgewidth": 0.6, "clip_on": True}
    ax.plot([x], [y], **look)


def draw_roc(frame: Frame, ax: Axes, models: Sequence[ModelResult], small: bool = False) -> None:
    ax.plot([0, 1], [0, 1], **CHANCE)
    for model in reversed(models):  # the leader on top
        drawn = Helpers(frame.page).curves[model.name]
        ax.plot(drawn.fpr, drawn.tpr, **frame.line(model.name), linewidth=0.6 if small else 1.1)
        if not small and (point := _in_use(frame, model)):
            _mark(frame, ax, model.name, *point[:2])


def _draw_precision(frame: Frame, ax: Axes, models: Sequence[ModelResult], small: bool = False) -> None:
    ax.axhline(frame.page.record.baseline.prevalence, **CHANCE)
    for model in reversed(models):
        drawn = Helpers(frame.page).curves[model.name]
        x, y = [0, *drawn.recall], [*drawn.precision[:1], *drawn.precision]
        ax.plot(x, y, drawstyle="steps-pre", **frame.line(model.name), linewidth=0.6 if small else 1.1)
        if not small and (point := _in_use(frame, model)) and point[2] is not None:
            _mark(frame, ax, model.name, point[1], point[2])


def zoom(ax: Axes, x: tuple[float, float], y: tuple[float, float]) -> None:
    for limit, (low, high) in ((ax.set_xlim, x), (ax.set_ylim, y)):
        limit(low - 0.015 * (high - low), high + 0.015 * (high - low))


def _lowest_precision(frame: Frame, models: Sequence[ModelResult], least_recall: float) -> float:
    """Short of the last stretch of recall, where every curve dives."""
    values = [point[2] for model in models if (point := _in_use(frame, model)) and point[2] is not None]
    for drawn in (Helpers(frame.page).curves[model.name] for model in models):
        points = zip(drawn.recall, drawn.precision, strict=True)
        values += [precision for recall, precision in points if least_recall <= recall <= 1 - (1 - least_recall) / 8]
    return 1 - _span(1.1 * (1 - min(values, default=0)))


def _emptiest_corner(ax: Axes) -> Bbox:
    points = np.concatenate([ax.transLimits.transform(line.get_xydata()) for line in ax.lines[1:]])
    corners = (Bbox.from_bounds(x, y, 0.27, 0.36) for y in (0.04, 0.6) for x in (0.7, 0.03))
    return min(corners, key=lambda box: int(box.count_contains(points)))


def curves(frame: Frame) -> Figure:
    shown = Helpers(frame.page)
    models = [frame.page.by_name[name] for name in shown.curves]
    keys = [
        (f"{label}, AUC {number(model.metrics['roc_auc'].value)}", look)
        for model, (label, look) in zip(models, frame.model_keys(list(shown.curves)), strict=True)
    ]
    figure, axes = grid(frame, 2, 2, 1.85, [*keys, ("chance", CHANCE)], left=0.55, gap=0.7)
    most_fpr, least_recall = corner(frame, shown.close_on_auc)
    least_precision = _lowest_precision(frame, shown.close_on_auc, least_recall)
    panels = (
        (draw_roc, "ROC", "False alarm rate", "Recall", (0.0, most_fpr), (least_recall, 1.0)),
        (_draw_precision, "Precision–recall", "Recall", "Precision", (least_recall, 1.0), (least_precision, 1.0)),
    )
    for ax, (draw, title, x_label, y_label, x, y) in zip(axes, panels, strict=True):
        draw(frame, ax, models)
        worthwhile = (x[1] - x[0]) * (y[1] - y[0]) < 0.4
        zoom(ax, *((x, y) if worthwhile else ((0, 1), (0, 1))))
        ax.set_title(title)
        label_axes(ax, x_label, y_label)
        if worthwhile:
            whole = ax.inset_axes(_emptiest_corner(ax).bounds, xticks=[], yticks=[])
            whole.add_patch(Rectangle((x[0], y[0]), x[1] - x[0], y[1] - y[0], color="#e3e9f0", linewidth=0))
            draw(frame, whole, models, small=True)
            zoom(whole, (0, 1), (0, 1))
            whole.spines[:].set(visible=True, color=GREY)
    return figure


CHARTS = {"curves": curves}
