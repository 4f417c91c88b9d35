"""Precision, recall, F1 and the false positive rate against the threshold: by model, or by class of one model."""

from typing import Any

from matplotlib.figure import Figure

from reportgen.render.charts.frame import GREY, INK, Frame

_LINES: dict[str, tuple[str, dict[str, Any]]] = {
    "precision": ("precision", {"color": INK, "linewidth": 0.7, "linestyle": (0, (4, 2))}),
    "recall": ("recall (TPR)", {"color": INK, "linewidth": 0.7}),
    "fpr": ("FPR", {"color": GREY, "linewidth": 0.9, "linestyle": (0, (1, 1.3))}),
}
_IN_USE: dict[str, Any] = {"color": "#aab1ba", "linewidth": 2.5, "zorder": 1.8}


def draw(frame: Frame) -> Figure:
    view = frame.view
    if view.record.task == "binary":
        panels = [(model.name, model, model.sweep, model.threshold) for model in view.featured if model.sweep]
    else:
        model = view.scored_focus
        panels = [
            (label, model, result.sweep, result.threshold)
            for label, result in view.listed_classes(model, 10)
            if result.sweep
        ]
    keys = [("F1", {"color": frame.look(panels[0][1].name)["color"], "linewidth": 1.8}), *_LINES.values()]
    keys += [("threshold in use", _IN_USE)] * any(panel[3] is not None for panel in panels)
    figure, axes = frame.panels([panel[0] for panel in panels], 1.1, "Threshold", keys)
    for ax, (_, model, sweep, in_use) in zip(axes, panels, strict=True):
        # Every threshold above the previous score and up to this one gives this point.
        start = [0.0] if model.output == "probabilities" else sweep.threshold[:1]
        for name, (_, look) in (
            _LINES | {"f1": ("", {"color": frame.look(model.name)["color"], "linewidth": 1.6})}
        ).items():
            values = getattr(sweep, name)
            ax.plot(start + sweep.threshold, values[:1] + values, drawstyle="steps-pre", **look)
        if in_use is not None:
            ax.axvline(in_use, **_IN_USE)
        ax.set_ylim(-0.02, 1.02)
        if model.output == "probabilities":
            ax.set_xlim(-0.02, 1.02)
    return figure
