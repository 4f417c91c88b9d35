"""What all charts share: colours by role, fixed margins, and labels that fit.

A chart is one or two halves, each whole in itself, so that a phone can stack them without another drawing.
"""

import math
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, MaxNLocator

from reportgen._util.wording import shortened
from reportgen.document.cells import Estimated
from reportgen.document.colours import GREY, INK, ROLES, RULE, WIDTH
from reportgen.document.layout import Wording

Look = dict[str, Any]
CHANCE: Look = {"color": GREY, "linewidth": 0.6, "linestyle": (0, (1.5, 2))}
BAND: Look = {"color": GREY, "alpha": 0.2, "linewidth": 6}
CLEARED: Look = {"facecolor": "white", "alpha": 0.8, "linewidth": 0, "pad": 1}  # behind a label among lines
STYLE: dict[str, Any] = {
    "font.size": 8.5,
    "text.parse_math": False,
    "text.color": INK,
    "svg.hashsalt": "reportgen",
    "axes.titlesize": 8.5,
    "axes.titlelocation": "left",
    "axes.titlepad": 4,
    "axes.titley": 1.0,  # a fixed place spares Matplotlib from measuring every label
    "axes.labelcolor": GREY,
    "axes.edgecolor": ROLES["other"],
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": RULE,
    "grid.linewidth": 0.5,
    "lines.linewidth": 1.1,
    "xtick.bottom": False,
    "ytick.left": False,
    "xtick.major.pad": 0,
    "ytick.major.pad": 0,
    "xtick.labelcolor": GREY,
    "ytick.labelcolor": GREY,
    "legend.frameon": False,
    "legend.handlelength": 2,
}
_DASHES = {
    "champion": (0, (6, 1)),
    "second": (0, (4, 1.5)),
    "third": (0, (5, 1.2, 1, 1.2)),
    "fourth": (0, (1.2, 1.2)),
    "fifth": (0, (2.5, 2.5)),
}
_ALONE = 4.6  # inches; a single panel is a little wider than a half


def text_width(text: str) -> float:
    """Return a text's width in inches, on the safe side."""
    return sum(map(_character_width, text))


def _character_width(character: str) -> float:
    if unicodedata.east_asian_width(character) in "WF" or character in "MWmw@%":
        return 0.12
    if character.isupper() or not character.isascii():
        return 0.074
    return 0.06


@dataclass(frozen=True)
class Canvas:
    wording: Wording
    escapes: Mapping[int, str]  # for the characters that no font has

    def say(self, text: str) -> str:
        return self.wording.prose(text).translate(self.escapes)

    def fit(self, text: str, inches: float) -> str:
        text = self.wording.names(text).translate(self.escapes)
        cuts = (shortened(text, length) for length in range(min(len(text), 80), 3, -1))
        return next((cut for cut in cuts if text_width(cut) <= inches), text[:4])

    def labels(self, texts: Sequence[str], inches: float) -> list[str]:
        """Cut texts to fit, and number them if that makes two alike."""
        fitted = [self.fit(text, inches) for text in texts]
        if len(set(fitted)) < len(set(texts)):
            return [f"{at}. {self.fit(text, inches - 0.2)}" for at, text in enumerate(texts, 1)]
        return fitted

    def panels(
        self,
        titles: Sequence[str],
        height: float,
        x_label: str,
        keys: Sequence[tuple[str, Look]] = (),
        y_label: str = "",
    ) -> tuple[Figure, list[Axes]]:
        """Return a figure of small multiples, four in a row, or two if there are no more."""
        across = 4 if len(titles) > 2 else 2
        figure, axes = grid(
            len(titles), height * (1 if across == 4 else 1.25), across, keys, left=0.52 if y_label else 0.42, right=0.1
        )
        for at, (ax, title) in enumerate(zip(axes, self.labels(titles, WIDTH / across - 0.55), strict=True)):
            ax.set_title(title)
            is_at_bottom, is_at_left = at >= len(axes) - across, at % across == 0
            label_axes(ax, self.say(x_label) if is_at_bottom else "", y_label if is_at_left else "")
        return figure, axes

    def lists(
        self, names: Sequence[str], x_labels: Sequence[str], row: float = 0.19, keys: Sequence[tuple[str, Look]] = ()
    ) -> tuple[Figure, list[Axes]]:
        """Return panels that each list the same names from top to bottom."""
        labels = self.labels(names, 1.3)
        figure, axes = grid(
            len(x_labels), len(names) * row + 0.06, keys=keys, left=max(map(text_width, labels)) + 0.12, top=0.06
        )
        for ax, x_label in zip(axes, x_labels, strict=True):
            as_rows(ax, labels)
            label_axes(ax, x_label)
        return figure, axes


def line(role: str) -> Look:
    """Return a model's line. Its dashes tell it apart in grey print too."""
    return {
        "color": ROLES[role],
        "linewidth": {"choice": 1.5, "champion": 1.5, "other": 0.7}.get(role, 1.0),
        "linestyle": _DASHES.get(role, "solid"),
        "zorder": {"choice": 4, "champion": 3}.get(role, 2),
    }


def dot(role: str, size: float = 4.5) -> Look:
    return {"color": ROLES[role], "marker": "o", "linestyle": "none", "markersize": size, "clip_on": False, "zorder": 5}


def grid(
    count: int,
    height: float,
    across: int = 2,
    keys: Sequence[tuple[str, Look]] = (),
    left: float = 0.52,
    right: float = 0.2,
    top: float = 0.22,
    bottom: float = 0.4,
) -> tuple[Figure, list[Axes]]:
    """Return a figure with a grid of panels.

    Each panel has the same fixed margins, which takes half the time of a layout engine. Any legend is below.
    """
    figure_width, across = (_ALONE, 1) if count == 1 else (WIDTH, across)
    key_width = max((text_width(label) for label, _ in keys), default=0) + 0.35
    key_columns = max(int(min(figure_width, WIDTH / 2) / key_width), 1)
    row_height, column_width = top + height + bottom, figure_width / across
    figure_height = math.ceil(count / across) * row_height + math.ceil(len(keys) / key_columns) * 0.18
    figure = Figure(figsize=(figure_width, figure_height))
    axes = []
    for panel in range(count):
        row, column = divmod(panel, across)
        box = (
            (column * column_width + left) / figure_width,
            1 - (row * row_height + top + height) / figure_height,
            (column_width - left - right) / figure_width,
            height / figure_height,
        )
        ax = figure.add_axes(box)
        axes.append(ax)
        for axis, inches in ((ax.xaxis, column_width - left - right), (ax.yaxis, height * 1.5)):
            most_intervals = min(max(int(inches / 0.5), 2), 5)
            axis.set_major_locator(MaxNLocator(most_intervals, steps=[1, 2, 5, 10], min_n_ticks=3))
            axis.set_major_formatter(FuncFormatter(_tick))
        label_axes(ax, "")
    if keys:
        lines = [Line2D([], [], **look) for _, look in keys]
        labels = [label for label, _ in keys]
        figure.legend(
            lines, labels, loc="lower left", ncols=key_columns, borderaxespad=0, columnspacing=1.2, labelspacing=0.3
        )
    return figure, axes


def _tick(value: float, _: object) -> str:
    for size, unit in ((1e15, ""), (1e9, "G"), (1e6, "M"), (1e3, "k")):
        if abs(value) >= size:
            return f"{value / size:.6g}{unit}".replace("-", "−") if unit else f"{value:.2g}"
    return f"{0 if abs(value) < 1e-15 else value:.5g}".replace("-", "−")


def label_axes(ax: Axes, x_label: str, y_label: str = "", y_distance: float = 0.37) -> None:
    """Label the axes, at fixed distances, which spares Matplotlib from measuring the ticks."""
    box = ax.get_position()
    width, height = ax.figure.get_size_inches() * (box.width, box.height)  # type: ignore[union-attr]
    ax.set_xlabel(x_label)
    ax.set_ylabel(y_label)
    ax.xaxis.set_label_coords(0.5, -0.22 / height)
    ax.yaxis.set_label_coords(-y_distance / width, 0.5)


def as_rows(ax: Axes, labels: Sequence[str]) -> None:
    """Make the vertical axis a list, with its first entry on top."""
    ax.set_ylim(len(labels) - 0.5, -0.5)
    ax.set_yticks(range(len(labels)), labels)
    ax.tick_params("y", labelcolor=INK, pad=3)
    ax.spines["left"].set_visible(False)


def cover(ax: Axes, x: tuple[float, float], y: tuple[float, float]) -> None:
    """Set the limits of the axes to these ranges, with a little room around them."""
    for limit, (low, high) in ((ax.set_xlim, x), (ax.set_ylim, y)):
        room = 0.02 * (high - low) or 0.02
        limit(low - room, high + room)


def dot_with_interval(ax: Axes, estimate: Estimated, row: float, look: Look, width: float = 1.4) -> None:
    if estimate.low is not None and estimate.high is not None:
        ax.plot([estimate.low, estimate.high], [row, row], color=look["color"], linewidth=width, solid_capstyle="butt")
    if estimate.value is not None:
        ax.plot([estimate.value], [row], **look)


def line_with_band(ax: Axes, estimates: Sequence[Estimated | None], look: Look, band: bool = True) -> None:
    """Draw a series.

    Each step of a series has a point, and a band as wide as the step. A missing value leaves a gap.
    """
    values, low, high = (_with_gaps(estimates, part) for part in ("value", "low", "high"))
    if band:
        places = [at + side for at in range(len(values)) for side in (-0.5, 0.5)]
        lows, highs = ([end for end in ends for _ in range(2)] for ends in (low, high))
        ax.fill_between(places, lows, highs, color=look["color"], alpha=0.12, linewidth=0)
    ax.plot(values, marker="o", markersize=2.5 if len(values) <= 40 else 0, **look)


def _with_gaps(estimates: Sequence[Estimated | None], part: str) -> list[float]:
    """Return one part of each estimate, with NaN for what is missing."""
    numbers = (None if estimate is None else getattr(estimate, part) for estimate in estimates)
    return [math.nan if number is None else number for number in numbers]


def as_series(ax: Axes, labels: Sequence[str]) -> None:
    """Name as many steps as there is room for, and the latest always."""
    inches = ax.bbox.width / ax.figure.dpi
    step = math.ceil(len(labels) * (max(map(text_width, labels)) + 0.12) / inches)
    shown = range(len(labels) - 1, -1, -step)
    ax.set_xticks(shown, [labels[at] for at in shown])
    ax.set_xlim(-0.5, len(labels) - 0.5)


def label_ends(ax: Axes, ends: Sequence[tuple[float, str, str]]) -> None:
    """Name lines at the right edge, from each one's height, name and colour. Names that would touch move apart."""
    low, high = ax.get_ylim()
    line_height = 0.13 * ax.figure.dpi / ax.bbox.height  # like the places below, as a share of the panel's height
    place = math.inf
    for rank, (height, name, colour) in enumerate(sorted(ends, reverse=True)):
        wanted = (height - low) / (high - low)
        room_for_the_rest = (len(ends) - 1 - rank) * line_height
        place = min(max(wanted, room_for_the_rest), place - line_height, 1)
        text_colour = GREY if colour == ROLES["other"] else colour
        ax.text(1.02, place, name, color=text_colour, va="center", transform=ax.transAxes)
