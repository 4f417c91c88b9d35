"""The charts of the models at each threshold."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from reportgen.document.canvas import Look, cover, grid, label_axes
from reportgen.document.colours import GREY, INK, ROLES
from reportgen.sections.frame import Frame
from reportgen.sections.page import as_given
from reportgen.sections.record import ClassResult, ModelResult
from reportgen.sections.tables import listed_classes
from reportgen.sections.thresholds.present import scored_focus
from reportgen.sections.thresholds.ways import plateau

_LINES: dict[str, tuple[str, Look]] = {
    "f1": ("F1", {"linewidth": 1.5}),
    "precision": ("precision", {"color": GREY, "linewidth": 0.7, "linestyle": (0, (4, 2))}),
    "recall": ("recall", {"color": GREY, "linewidth": 0.7}),
    "fpr": ("false alarm rate", {"color": GREY, "linewidth": 0.9, "linestyle": (0, (1, 1.3))}),
}
_UPRIGHT = (0, (3, 1.5))
_PALE = "#c3c9d1"


def choice(frame: Frame) -> Figure:
    """Draw the choice at the thresholds at which something is flagged and something is not."""
    page, blue, grey = frame.page, ROLES["choice"], ROLES["other"]
    assert page.choice and page.choice.sweep
    sweep, positives = page.choice.sweep, 1000 * page.record.baseline.prevalence
    thresholds = (page.choice.printed_threshold, as_given(page.subject).threshold)
    marked = [threshold for threshold in thresholds if threshold is not None]
    useful = [sweep.threshold[at] for at, caught in enumerate(sweep.caught) if 0.02 * positives <= caught]
    span = [*(useful or sweep.threshold), *marked]
    kept = [at for at, threshold in enumerate(sweep.threshold) if min(span) <= threshold <= max(span)]
    x, caught, alarms = ([series[at] for at in kept] for series in (sweep.threshold, sweep.caught, sweep.false_alarms))
    value, low, high = (np.array(series, float)[kept] for series in (sweep.value, sweep.low, sweep.high))
    flat = plateau(page, sweep)
    keys: list[tuple[str, Look]] = [(f"{page.level} interval", {"color": blue, "alpha": 0.15, "linewidth": 6})]
    if page.choice.printed_threshold is not None:
        keys.append(("the threshold", {"color": blue, "linewidth": 0.8, "linestyle": _UPRIGHT}))
    if flat:
        keys.append(("about as good", {"color": GREY, "alpha": 0.1, "linewidth": 6}))
    figure, (deciding, rates) = grid(2, 1.35, keys=keys, right=0.2)
    deciding.fill_between(x, low, high, color=blue, alpha=0.15, linewidth=0)
    deciding.plot(x, value, color=blue, linewidth=1.6)
    if page.metrics[sweep.metric].direction < 0 and (least := float(np.nanmin(value))) > 0:
        deciding.set_ylim(0, min(4 * least, 1.05 * float(np.nanmax(high))))
    recall = [tp / positives for tp in caught]
    precision = [tp / (tp + fp) if tp + fp else math.nan for tp, fp in zip(caught, alarms, strict=True)]
    rates.plot(x, recall, color=INK, linewidth=1, label="caught (recall)")
    rates.plot(x, precision, color=grey, linewidth=1.3, label="alarms right (precision)")
    rates.legend(
        loc="lower left",
        bbox_to_anchor=(0, 1),
        ncols=2,
        borderaxespad=0,
        borderpad=0,
        columnspacing=0.8,
        handlelength=1.1,
        handletextpad=0.4,
    )
    rates.set_ylim(top=1.02)
    for ax, y_label in ((deciding, frame.fit(frame.title(sweep.metric), 1.4)), (rates, "Share")):
        ax.set_xmargin(0.01)
        label_axes(ax, "Threshold", y_label)
        if flat:
            ax.axvspan(flat.low, flat.high, color=GREY, alpha=0.1, linewidth=0)
        if page.choice.printed_threshold is not None:
            ax.axvline(page.choice.printed_threshold, color=blue, linewidth=0.8, linestyle=_UPRIGHT)
    return figure


def sweep_keys(frame: Frame) -> list[tuple[str, Look]]:
    keys = [(label, {"color": ROLES["choice"]} | look) for label, look in _LINES.values()]
    return [*keys, ("the threshold", {"color": ROLES["choice"], "linewidth": 0.6, "linestyle": _UPRIGHT})]


def draw_sweep(frame: Frame, ax: Axes, model: ModelResult, result: ModelResult | ClassResult) -> None:
    points = result.sweep
    assert points is not None
    # Every threshold above the previous score and up to this one gives this point.
    start = [0.0] if model.output == "probabilities" else points.threshold[:1]
    for name, (_, look) in _LINES.items():
        values = getattr(points, name)
        coloured: Look = {"color": frame.colour(model.name), **look}
        ax.plot(start + points.threshold, values[:1] + values, drawstyle="steps-pre", **coloured)
    if result.threshold is not None:
        ax.axvline(result.threshold, color=frame.colour(model.name), linewidth=0.6, linestyle=_UPRIGHT)
    cover(ax, (min(start + points.threshold), max(points.threshold)), (0, 1))


def sweep(frame: Frame) -> Figure:
    page, focus = frame.page, scored_focus(frame.page)
    panels: list[tuple[str, ModelResult, ModelResult | ClassResult]] = [
        (model.name, model, model) for model in page.featured if model.sweep
    ]
    if page.record.task != "binary":
        panels = [(label, focus, result) for label, result in listed_classes(focus, 10) if result.sweep]
    figure, axes = frame.panels([panel[0] for panel in panels], 1.0, "Threshold", sweep_keys(frame), "Value")
    for ax, (_, model, result) in zip(axes, panels, strict=True):
        draw_sweep(frame, ax, model, result)
    return figure


def distributions(frame: Frame) -> Figure:
    record = frame.page.record
    histograms = {model.name: model.histogram for model in frame.page.featured if model.histogram}
    positive, negative = frame.page.positive, next(label for label in record.classes if label != record.positive)
    keys: list[tuple[str, Look]] = [
        (f"actually {frame.fit(positive, 1)}", {"color": INK}),
        (f"actually {frame.fit(negative, 1)}", {"color": _PALE, "linewidth": 5}),
    ]
    figure, axes = frame.panels(list(histograms), 0.75, "Score", keys, "Share")
    for ax, histogram in zip(axes, histograms.values(), strict=True):
        ax.stairs(histogram.negative, histogram.edges, fill=True, color=_PALE, linewidth=0)
        ax.stairs(histogram.positive, histogram.edges, color=INK, linewidth=1)
    return figure


CHARTS = {"choice": choice, "sweep": sweep, "distributions": distributions}
