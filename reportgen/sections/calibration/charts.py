"""The section's charts."""

from typing import Any

from matplotlib.figure import Figure

from reportgen.document.frame import CHANCE, INK, Frame, grid, label_axes
from reportgen.document.tables import Tables
from reportgen.sections.calibration.present import Helpers


def reliability(frame: Frame, by: str) -> Figure:
    page = frame.page
    if by == "model":
        panels = [(model.name, model.name, fit) for model in page.featured if (fit := model.calibration)]
    else:
        model = Helpers(page).calibrated_focus
        panels = [
            (label, model.name, fit)
            for label, result in Tables(page).listed_classes(model, 10)
            if (fit := result.calibration)
        ]
    figure, axes = frame.panels([panel[0] for panel in panels], 1.05, "Predicted")
    for ax, (_, name, fit) in zip(axes, panels, strict=True):
        colour = frame.look(name)["color"]
        x = [end for step in fit.steps for end in (step.start, step.end)]
        observed, low, high = (
            [getattr(step, part) for step in fit.steps for _ in range(2)] for part in ("observed", "low", "high")
        )
        ax.plot([0, 1], [0, 1], **CHANCE)
        ax.fill_between(x, low, high, color=colour, alpha=0.2, linewidth=0)
        ax.plot(x, observed, color=colour, marker="o" if len(set(x)) < 6 else None, markersize=3)
        ax.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    return figure


def decision(frame: Frame) -> Figure:
    baseline = frame.page.record.baseline
    models = [model for model in frame.page.featured if model.net_benefit]
    nobody: dict[str, Any] = {"color": INK, "linewidth": 0.6}
    keys = [*frame.model_keys([model.name for model in models]), ("flag all", CHANCE), ("flag none", nobody)]
    figure, (ax,) = grid(frame, 1, 1, 1.2, [(label, look | {"marker": None}) for label, look in keys], left=0.55, gap=0)
    curves = [(baseline.net_benefit, CHANCE)] + [
        (model.net_benefit, frame.line(model.name)) for model in reversed(models)
    ]
    for benefits, look in curves:
        ax.plot([float(threshold) for threshold in benefits], list(benefits.values()), **look)
    ax.axhline(0, **nobody)
    # The risks at which some model is of use, and the benefits of the two best at each.
    by_risk = {risk: sorted(each[risk] for each, _ in curves[1:])[-2:] for risk in curves[1][0]}
    top = max(1e-6, *(best[-1] for best in by_risk.values()))
    useful = {float(risk): best for risk, best in by_risk.items() if best[-1] > 0.02 * top} or {1.0: [0.0]}
    low = max(min(best[0] for best in useful.values()), 0)
    margin = 0.15 * (top - low) or 0.15 * top
    ax.set(xlim=(0, min(max(useful) + 0.05, 1)), ylim=(low - margin, top + margin / 3))
    if low - margin > 0:
        figure.legends[0].get_texts()[-1].set_text("flag none: 0")
    ax.set_title("Decision curve")
    label_axes(ax, "Risk at which one would act", "Net benefit")
    return figure


CHARTS = {"reliability": reliability, "decision": decision}
