"""The charts of calibration and net benefit."""

from collections.abc import Callable
from functools import partial
from operator import itemgetter

from matplotlib.figure import Figure

from reportgen.document.canvas import CHANCE, cover, grid, label_axes, line
from reportgen.document.colours import GREY
from reportgen.sections.calibration import calibrated_focus
from reportgen.sections.frame import Frame
from reportgen.sections.tables import listed_classes


def reliability(frame: Frame, by: str) -> Figure:
    page, focus = frame.page, calibrated_focus(frame.page)
    panels = [(model.name, model.name, fit) for model in page.featured if (fit := model.calibration)]
    if by == "choice":
        panels = page.digest(panels, itemgetter(0))
    elif by == "class" and focus:
        panels = [
            (label, focus.name, fit) for label, result in listed_classes(focus, 10) if (fit := result.calibration)
        ]
    keys = frame.captioned(("observed rate", {"color": GREY}), frame.band_key, ("calibrated", CHANCE))
    figure, axes = frame.panels([panel[0] for panel in panels], 0.95, "Predicted", keys, "Observed")
    for ax, (_, name, fit) in zip(axes, panels, strict=True):
        x = [end for step in fit.steps for end in (step.start, step.end)]
        observed, low, high = (
            [getattr(step, part) for step in fit.steps for _ in range(2)] for part in ("observed", "low", "high")
        )
        ax.plot([0, 1], [0, 1], **CHANCE)
        ax.fill_between(x, low, high, color=frame.colour(name), alpha=0.2, linewidth=0)
        ax.plot(x, observed, color=frame.ink(name), marker="o" if len(set(x)) < 6 else None, markersize=3)
        top = max([*x, *observed], default=1)
        cover(ax, (0, top), (0, top))
    return figure


def decision(frame: Frame) -> Figure:
    curves = {model.name: model.net_benefit for model in frame.page.featured if model.net_benefit}
    named = [name for name in curves if frame.page.role(name) != "other"]
    keys = list(zip(frame.labels(named, 1.3), map(frame.line, named), strict=True))
    if len(named) < len(curves):
        keys.append(("other models", line("other")))
    figure, (ax,) = grid(1, 1.3, keys=[*keys, ("flag all", CHANCE)], top=0.06)
    plotted = [(frame.page.record.baseline.net_benefit, CHANCE)]
    plotted += [(benefits, frame.line(name)) for name, benefits in curves.items()]
    for benefits, look in plotted:
        ax.plot([float(risk) for risk in benefits], list(benefits.values()), **look)
    # The axes cover the risks at which some model is of use.
    best = {float(risk): max(curve[risk] for curve in curves.values()) for risk in next(iter(curves.values()))}
    top = max(1e-6, *best.values())
    cover(ax, (0, max((risk for risk, benefit in best.items() if benefit > 0.02 * top), default=1)), (0, top))
    label_axes(ax, "Risk at which one would act", "Net benefit")
    return figure


CHARTS: dict[str, Callable[..., Figure]] = {
    "reliability": reliability,
    "reliability_of_choice": partial(reliability, by="choice"),
    "decision": decision,
}
