"""The chart of the learning curves."""

from collections.abc import Callable
from functools import partial

from matplotlib.figure import Figure

from reportgen.document.canvas import BAND, CHANCE, Look
from reportgen.document.colours import GREY
from reportgen.sections.frame import Frame
from reportgen.sections.learning import shown_curves

_TRAINING: Look = {"color": GREY, "linestyle": (0, (4, 2)), "linewidth": 0.9}


def learning(frame: Frame, of_choice: bool = False) -> Figure:
    curves = shown_curves(frame.page)
    if of_choice:
        curves = frame.page.digest(curves, lambda curve: curve.model)
    keys = [(f"validation {curves[0].measure}", {"color": frame.ink(curves[0].model), "linewidth": 1.4})]
    if any(curve.gap is not None for curve in curves):
        keys.append((f"training {curves[0].measure}", _TRAINING))
    keys += frame.captioned(("one standard deviation", BAND))
    if any(curve.best_epoch is not None for curve in curves):
        keys.append(("the best epoch", CHANCE))
    x_label = "Epoch" if curves[0].axis == "epoch" else "Training rows"
    y_label = curves[0].measure.capitalize()
    figure, axes = frame.panels([curve.model for curve in curves], 0.85, x_label, keys, y_label)
    for ax, curve in zip(axes, curves, strict=True):
        steps = [point.step for point in curve.points]
        validation = {
            "color": frame.ink(curve.model),
            "linewidth": 1.3,
            "marker": "o" if len(steps) < 15 else None,
            "markersize": 2,
        }
        for part, look in (("train", _TRAINING), ("validation", validation)):
            values = [getattr(point, part) for point in curve.points]
            if None not in values:
                spreads = [getattr(point, f"{part}_sd") or 0 for point in curve.points]
                low = [value - spread for value, spread in zip(values, spreads, strict=True)]
                high = [value + spread for value, spread in zip(values, spreads, strict=True)]
                ax.fill_between(steps, low, high, color=look["color"], alpha=0.18, linewidth=0)
                ax.plot(steps, values, **look)
        if curve.best_epoch is not None:
            ax.axvline(curve.best_epoch, **CHANCE)
    limits = [ax.get_ylim() for ax in axes]
    for ax in axes:
        ax.set_ylim(min(low for low, _ in limits), max(high for _, high in limits))
    return figure


CHARTS: dict[str, Callable[..., Figure]] = {
    "learning": learning,
    "learning_of_choice": partial(learning, of_choice=True),
}
