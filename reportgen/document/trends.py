"""The chart of figures over builds, for a report and for the page of `reportgen history`."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from matplotlib.figure import Figure

from reportgen._util.wording import capital
from reportgen.document.canvas import Canvas, Look, as_series, grid, label_ends, line_with_band
from reportgen.document.cells import Estimated
from reportgen.document.colours import GREY, INK, by_name

_HEIGHT = 1.3


class Step(NamedTuple):
    label: str
    models: Mapping[str, Mapping[str, Estimated]]
    changed: Sequence[str]


def over_builds(
    canvas: Canvas,
    steps: Sequence[Step],
    names: Sequence[str],
    titles: Mapping[str, str],
    keys: Sequence[tuple[str, Look]] = (),
) -> Figure:
    """Draw some models over the builds.

    The first name gets a band. `titles` holds each panel's metric.
    """
    changes = list(dict.fromkeys(change for step in steps for change in step.changed))
    colours = by_name(list(dict.fromkeys(name for step in steps for name in sorted(step.models))))
    labels = canvas.labels(names, 0.8)
    figure, axes = grid(len(titles), _HEIGHT, keys=keys, left=0.45, right=0.95, bottom=0.26 + 0.14 * len(changes))
    for ax, (metric, title) in zip(axes, titles.items(), strict=True):
        ax.set_title(canvas.say(f"{capital(title)}, by build"))
        ends = []
        for name, label in zip(names, labels, strict=True):
            series = [step.models.get(name, {}).get(metric) for step in steps]
            line_with_band(ax, series, {"color": colours[name]}, band=name == names[0])
            values = [estimate.value for estimate in series if estimate and estimate.value is not None]
            if values:
                ends.append((values[-1], label, colours[name]))
        as_series(ax, [step.label for step in steps])
        label_ends(ax, ends)
        for row, change in enumerate(changes):
            height = -(0.26 + 0.14 * row) / _HEIGHT
            marked = [at for at, step in enumerate(steps) if change in step.changed]
            ax.plot(
                marked,
                [height] * len(marked),
                "|",
                color=INK,
                markersize=5,
                clip_on=False,
                transform=ax.get_xaxis_transform(),
                scaley=False,
            )
            ax.text(1.02, height, change, va="center", color=GREY, transform=ax.transAxes)
    return figure
