"""The chart of F1 and AUC over builds, which a report and the page of `reportgen history` share."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from matplotlib.figure import Figure

from reportgen.document.frame import GREY, INK, Labels, as_series, grid, is_leftmost, line_with_band
from reportgen.document.tables import capital
from reportgen.metrics.registry import BUILT_IN
from reportgen.record.core import Metrics


class Step(NamedTuple):
    label: str
    models: Mapping[str, Metrics]
    changed: Sequence[str]


def over_builds(
    labels: Labels, steps: Sequence[Step], looks: Mapping[str, dict[str, Any]], average: str | None
) -> Figure:
    kinds = list(dict.fromkeys(what for step in steps for what in step.changed))
    keys = list(zip(labels.labels(list(looks), 2.6), looks.values(), strict=True))
    strip = 0.12 * len(kinds)
    figure, axes = grid(labels, 2, 2, 1.3, keys, left=0.9 if kinds else 0.42, gap=0.45, bottom=0.26 + strip)
    for ax, metric in zip(axes, ("f1", "roc_auc"), strict=True):
        ax.set_title(capital(BUILT_IN.title(metric, average)))
        for name, look in reversed(list(looks.items())):
            line_with_band(ax, [step.models.get(name, {}).get(metric) for step in steps], look)
        as_series(ax, [step.label for step in steps])
        for row, what in enumerate(kinds):
            height, marked = -(0.23 + 0.12 * row) / 1.3, [at for at, step in enumerate(steps) if what in step.changed]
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
            if is_leftmost(ax):
                ax.text(-0.02, height, what, ha="right", va="center", color=GREY, transform=ax.transAxes)
    return figure
