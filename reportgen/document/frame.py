"""What all charts share: each model's look, fixed margins, and labels that fit."""

import math
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, MaxNLocator

from reportgen._util.wording import printable, shortened
from reportgen.record.core import Estimate
from reportgen.sections.page import COLOURS, WIDTH, Page

INK, GREY, RULE = "#1c2430", "#6b7480", "#dfe3e8"
# Dashes and markers tell the models apart in grey.
_DASHES = (
    "-",
    (0, (5, 1.5)),
    (0, (1, 1)),
    (0, (5, 1.2, 1, 1.2)),
    (0, (2.5, 2.5)),
    (0, (9, 2)),
    (0, (4, 1, 1, 1, 1, 1)),
    (0, (1, 2.5)),
)
_MARKERS = "osD^vPX*"
CHANCE: dict[str, Any] = {"color": GREY, "linewidth": 0.6, "linestyle": (0, (3, 3))}
STYLE: dict[str, Any] = {
    "font.size": 7,
    "text.parse_math": False,
    "text.color": INK,
    "svg.hashsalt": "reportgen",
    "axes.titlesize": 7,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "axes.titlepad": 4,
    "axes.titley": 1.0,  # a fixed place spares Matplotlib from measuring every label
    "axes.labelcolor": INK,
    "axes.edgecolor": GREY,
    "axes.linewidth": 0.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": RULE,
    "grid.linewidth": 0.4,
    "lines.linewidth": 1.1,
    "xtick.bottom": False,
    "ytick.left": False,
    "xtick.major.pad": 0,
    "ytick.major.pad": 0,
    "xtick.labelcolor": "#4a5360",
    "ytick.labelcolor": "#4a5360",
    "legend.frameon": False,
    "legend.handlelength": 3,
}


def text_width(text: str) -> float:
    """In inches, on the safe side."""
    return sum(
        0.1 if unicodedata.east_asian_width(each) in "WF" or each in "MWmw@%" else 0.072 if each.isupper() else 0.06
        for each in text
    )


@dataclass(frozen=True)
class Labels:
    escapes: dict[int, str]
    width: float

    @property
    def narrow(self) -> bool:
        return self.width < WIDTH

    def fit(self, text: str, inches: float) -> str:
        inches = min(inches, 0.4 * self.width) if self.narrow else inches
        text = printable(text).translate(self.escapes)
        return next(
            (
                cut
                for length in range(min(len(text), 80), 3, -1)
                if text_width(cut := shortened(text, length)) <= inches
            ),
            text[:4],
        )

    def labels(self, texts: Sequence[str], inches: float) -> list[str]:
        """Fitted labels, numbered if cutting them would make two alike."""
        fitted = [self.fit(text, inches) for text in texts]
        if len(set(fitted)) < len(set(texts)):
            return [f"{at}. {self.fit(text, inches - 0.2)}" for at, text in enumerate(texts, 1)]
        return fitted


def look_at(place: int) -> dict[str, Any]:
    return {"color": COLOURS[place], "linestyle": _DASHES[place], "marker": _MARKERS[place]}


@dataclass(frozen=True)
class Frame(Labels):
    page: Page

    def look(self, name: str) -> dict[str, Any]:
        featured = self.page.featured_names
        if name not in featured:
            return {"color": GREY, "linestyle": "-", "marker": "o"}
        return look_at(featured.index(name))

    def line(self, name: str) -> dict[str, Any]:
        return self.look(name) | {"marker": None}

    def dot(self, name: str, size: float = 4.5) -> dict[str, Any]:
        return self.look(name) | {"linestyle": "none", "markersize": size, "clip_on": False, "zorder": 4}

    def model_keys(self, names: Sequence[str], lines: bool = True) -> list[tuple[str, dict[str, Any]]]:
        looks = [self.look(name) | {"markersize": 4} if lines else self.dot(name) for name in names]
        return list(zip(self.labels(names, 2.6), looks, strict=True))

    def panels(
        self,
        titles: Sequence[str],
        height: float,
        x_label: str,
        keys: Sequence[tuple[str, dict[str, Any]]] = (),
    ) -> tuple[Figure, list[Axes]]:
        """Small multiples, as evenly spread over their rows as they can be."""
        down = math.ceil(len(titles) / (2 if self.narrow else 5))
        across = math.ceil(len(titles) / down)
        tall = 1.3 if self.width / across > 3 else 0.9 if across == 5 else 1
        figure, axes = grid(
            self, len(titles), across, height * tall, keys, left=0.42, gap=0.42 if across < 5 else 0.34, stack=False
        )
        room = ((self.width - 0.3) / across - 0.25) / 1.1
        for at, (ax, title) in enumerate(zip(axes, self.labels(titles, room), strict=True)):
            ax.set_title(title)
            if at >= len(axes) - across:
                label_axes(ax, x_label)
        return figure, axes


def grid(
    labels: Labels,
    count: int,
    across: int,
    height: float,
    keys: Sequence[tuple[str, dict[str, Any]]],
    left: float,
    gap: float,
    bottom: float = 0.36,
    right: float = 0.15,
    stack: bool = True,
) -> tuple[Figure, list[Axes]]:
    """Panels of a fixed height with the legend below. Fixed margins take half the time of a layout engine."""
    whole, stacked = labels.width, stack and labels.narrow
    across = 1 if stacked else across
    down, top, between = math.ceil(count / across), 0.2, bottom + 0.28 if stacked else 0.44
    key_columns = max(int(whole / (max((text_width(label) for label, _ in keys), default=0) + 0.55)), 1)
    key_rows = math.ceil(len(keys) / key_columns)
    total = top + down * height + (down - 1) * between + bottom + key_rows * 0.15 + 0.06 * bool(keys)
    width = min((whole - left - right - (across - 1) * gap) / across, 4.6)
    left += (whole - left - right - across * width - (across - 1) * gap) / 2
    figure = Figure(figsize=(whole, total))
    axes = [
        figure.add_axes(
            (
                (left + at % across * (width + gap)) / whole,
                1 - (top + height + at // across * (height + between)) / total,
                width / whole,
                height / total,
            )
        )
        for at in range(count)
    ]
    for ax in axes:
        for axis, inches in ((ax.xaxis, width), (ax.yaxis, height * 1.5)):
            axis.set_major_locator(MaxNLocator(min(max(int(inches / 0.42), 2), 6), steps=[1, 2, 2.5, 5, 10]))
            axis.set_major_formatter(FuncFormatter(_tick))
        label_axes(ax, "")
    if keys:
        figure.legend(
            [Line2D([], [], **look) for _, look in keys],
            [label for label, _ in keys],
            loc="lower center",
            ncols=math.ceil(len(keys) / key_rows),
            borderaxespad=0,
            columnspacing=1.5,
        )
    return figure, axes


def _tick(value: float, _: object) -> str:
    for size, unit in ((1e15, ""), (1e9, "G"), (1e6, "M"), (1e3, "k")):
        if abs(value) >= size:
            return f"{value / size:.6g}{unit}".replace("-", "−") if unit else f"{value:.2g}"
    return f"{0 if abs(value) < 1e-15 else value:.7g}".replace("-", "−")


def label_axes(ax: Axes, x_label: str, y_label: str = "") -> None:
    """At fixed distances, which also spares Matplotlib from measuring the ticks."""
    box = ax.get_position()
    width, height = ax.figure.get_size_inches() * (box.width, box.height)  # type: ignore[union-attr]
    ax.set_xlabel(x_label)
    ax.set_ylabel(y_label)
    ax.xaxis.set_label_coords(0.5, -0.2 / height)
    ax.yaxis.set_label_coords(-0.36 / width, 0.5)


def is_leftmost(ax: Axes) -> bool:
    return bool(ax.get_position().x0 == ax.figure.axes[0].get_position().x0)


def as_rows(ax: Axes, labels: Sequence[str]) -> None:
    """Make the vertical axis a list, first entry on top."""
    shown = is_leftmost(ax)
    ax.set_ylim(len(labels) - 0.5, -0.5)
    ax.set_yticks(range(len(labels)) if shown else [], labels if shown else [])
    ax.tick_params("y", labelcolor=INK, pad=3)
    ax.grid(False, axis="y")
    ax.spines["left"].set_visible(False)


def dot_with_interval(ax: Axes, estimate: Estimate, row: float, look: dict[str, Any], width: float = 1.4) -> None:
    if estimate.low is not None and estimate.high is not None:
        ax.plot([estimate.low, estimate.high], [row, row], color=look["color"], linewidth=width, solid_capstyle="butt")
    if estimate.value is not None:
        ax.plot([estimate.value], [row], **look)


def line_with_band(ax: Axes, estimates: Sequence[Estimate | None], look: dict[str, Any]) -> None:
    """One point for each step of a series. A missing value leaves a gap."""
    values, low, high = (
        [math.nan if each is None or getattr(each, part) is None else getattr(each, part) for each in estimates]
        for part in ("value", "low", "high")
    )
    ax.fill_between(range(len(values)), low, high, color=look["color"], alpha=0.12, linewidth=0)
    ax.plot(values, markersize=2.5 if len(values) <= 40 else 0, **look)


def as_series(ax: Axes, labels: Sequence[str]) -> None:
    """Names as many steps as there is room for, the latest always."""
    inches = ax.bbox.width / ax.figure.dpi
    step = math.ceil(len(labels) * (max(map(text_width, labels)) + 0.12) / inches)
    shown = range(len(labels) - 1, -1, -step)
    ax.set_xticks(shown, [labels[at] for at in shown])
    ax.set_xlim(-0.5 - 0.2 * step, len(labels) - 0.5 + 0.2 * step)


def label_ends(ax: Axes, ends: Sequence[tuple[float, str, str]]) -> None:
    """Names lines at the right edge, from each one's height, name and colour. Names that would touch move apart."""
    low, high = ax.get_ylim()
    line, above = 0.12 * ax.figure.dpi / ax.bbox.height, math.inf
    for at, (height, name, colour) in enumerate(sorted(ends, reverse=True)):
        above = min(max((height - low) / (high - low), (len(ends) - 1 - at) * line), above - line, 1)
        ax.text(1.02, above, name, color=colour, va="center", transform=ax.transAxes)
