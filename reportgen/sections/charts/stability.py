"""The chart that sets the scores beside those of the reference."""

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from reportgen.sections.frame import Frame
from reportgen.sections.stability import with_shift

_REFERENCE = "#c3c9d1"


def stability(frame: Frame) -> Figure:
    models = with_shift(frame.page)
    keys = [(frame.say("these rows"), frame.dot(models[0].name)), ("reference", {"color": _REFERENCE, "linewidth": 5})]
    figure, axes = frame.panels([model.name for model in models], 0.8, "Bin of the reference", keys, "Share")
    shifts = [model.shift for model in models if model.shift]
    for ax, model, shift in zip(axes, models, shifts, strict=True):
        bins = range(1, len(shift.now) + 1)
        ax.bar(bins, shift.reference, color=_REFERENCE, linewidth=0)
        ax.plot(bins, shift.now, **frame.dot(model.name, 3))
        ax.set_xticks(sorted({1, (len(bins) + 1) // 2, len(bins)}))
        ax.set_ylim(0, 1.1 * max(share for other in shifts for share in (*other.now, *other.reference)))
        ax.yaxis.set_major_formatter(PercentFormatter(1, 0))
    return figure


CHARTS = {"stability": stability}
