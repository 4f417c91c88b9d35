"""The section's charts."""

from typing import Any

from matplotlib.figure import Figure

from reportgen.document.frame import GREY, INK, Frame
from reportgen.document.tables import Tables
from reportgen.sections.thresholds.present import Helpers

_LINES: dict[str, tuple[str, dict[str, Any]]] = {
    "precision": ("precision", {"color": INK, "linewidth": 0.7, "linestyle": (0, (4, 2))}),
    "recall": ("recall", {"color": INK, "linewidth": 0.7}),
    "fpr": ("false alarm rate", {"color": GREY, "linewidth": 0.9, "linestyle": (0, (1, 1.3))}),
}
_IN_USE: dict[str, Any] = {"color": "#aab1ba", "linewidth": 2.5, "zorder": 1.8}


def sweep(frame: Frame) -> Figure:
    page = frame.page
    if page.record.task == "binary":
        panels = [(model.name, model, points, model.threshold) for model in page.featured if (points := model.sweep)]
    else:
        model = Helpers(page).scored_focus
        panels = [
            (label, model, points, result.threshold)
            for label, result in Tables(page).listed_classes(model, 10)
            if (points := result.sweep)
        ]
    keys = [("F1", {"color": frame.look(panels[0][1].name)["color"], "linewidth": 1.8}), *_LINES.values()]
    keys += [("threshold in use", _IN_USE)] * any(panel[3] is not None for panel in panels)
    figure, axes = frame.panels([panel[0] for panel in panels], 1.1, "Threshold", keys)
    for ax, (_, model, points, in_use) in zip(axes, panels, strict=True):
        # Every threshold above the previous score and up to this one gives this point.
        start = [0.0] if model.output == "probabilities" else points.threshold[:1]
        for name, (_, look) in (
            _LINES | {"f1": ("", {"color": frame.look(model.name)["color"], "linewidth": 1.6})}
        ).items():
            values = getattr(points, name)
            ax.plot(start + points.threshold, values[:1] + values, drawstyle="steps-pre", **look)
        if in_use is not None:
            ax.axvline(in_use, **_IN_USE)
        ax.set_ylim(-0.02, 1.02)
        if model.output == "probabilities":
            ax.set_xlim(-0.02, 1.02)
    return figure


def distributions(frame: Frame) -> Figure:
    record = frame.page.record
    models = [model for model in frame.page.featured if model.histogram]
    positive, negative = record.positive or "", next(label for label in record.classes if label != record.positive)
    colour = frame.look(models[0].name)["color"]
    keys = [
        (f"actually {frame.fit(positive, 2)}", {"color": colour, "linewidth": 1.3}),
        (f"actually {frame.fit(negative, 2)}", {"color": "#c3c9d1", "linewidth": 5}),
    ]
    figure, axes = frame.panels([model.name for model in models], 0.75, "Score", keys)
    for ax, model in zip(axes, models, strict=True):
        shares = model.histogram
        assert shares is not None
        ax.stairs(shares.negative, shares.edges, fill=True, color="#c3c9d1", linewidth=0)
        ax.stairs(shares.positive, shares.edges, color=frame.look(model.name)["color"], linewidth=1.1)
        ax.grid(False, axis="x")
    return figure


CHARTS = {"sweep": sweep, "distributions": distributions}
