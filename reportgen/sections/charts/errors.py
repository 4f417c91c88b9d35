"""The heat maps of the errors of many classes."""

import math

from matplotlib import colormaps
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.transforms import Affine2D
from matplotlib.typing import ColorType

from reportgen._util.wording import amount, number
from reportgen.document.canvas import text_width
from reportgen.document.colours import GREY, RULE, WIDTH
from reportgen.sections.errors.present import labelled_focus
from reportgen.sections.frame import Frame
from reportgen.sections.page import has_labels
from reportgen.sections.tables import weakest_classes

_MOST_ROWS = 60
_ROW, _NOTE = 0.125, 0.24  # inches


def _squares(cells: list[tuple[float, float]], colours: list[ColorType]) -> PolyCollection:
    corners = [[(x + dx, y + dy) for dx, dy in ((-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5))] for x, y in cells]
    return PolyCollection(corners, facecolors=colours, edgecolors="white", linewidths=0.3)


def classes(frame: Frame) -> Figure:
    """Draw each class's F1 for each model, in one block or in two side by side."""
    rows = weakest_classes(labelled_focus(frame.page))[:_MOST_ROWS]
    models = list(filter(has_labels, frame.page.featured))
    blocks = 2 if len(rows) > 14 and len(models) <= 4 else 1
    down, room = math.ceil(len(rows) / blocks), WIDTH / 2 if blocks == 2 else 4.6
    labels = frame.labels([label for label, _ in rows], 1.1)
    left = max(map(text_width, labels)) + 0.45
    cell = min((room - left - 0.1) / len(models), 0.95)
    width, height = blocks * room, down * _ROW + 0.22
    figure = Figure(figsize=(width, height))
    for block in range(blocks):
        block_rows = range(block * down, min((block + 1) * down, len(rows)))
        ax = figure.add_axes(
            ((block * room + left) / width, 0.02 / height, cell * len(models) / width, down * _ROW / height)
        )
        values = {
            (x, y): model.per_class[rows[row][0]].metrics["f1"].value or 0
            for y, row in enumerate(block_rows)
            for x, model in enumerate(models)
        }
        ax.add_collection(
            _squares(list(values), [colormaps["Oranges"](0.7 * (1 - value)) for value in values.values()])
        )
        for (x, y), value in values.items():
            ax.text(x, y, number(value, 2), ha="center", va="center_baseline", size=7)
        for y, row in enumerate(block_rows):
            ax.text(-0.5 - (left - 0.02) / cell, y, labels[row], va="center_baseline", size=7.5)
            ax.text(
                -0.5 - 0.06 / cell,
                y,
                amount(rows[row][1].support),
                ha="right",
                va="center_baseline",
                color=GREY,
                size=7,
            )
        for x, name in enumerate(frame.labels([model.name for model in models], cell * 1.2)):
            ax.text(x, -0.9, name, ha="center", size=7)
        ax.text(
            -0.5 - 0.06 / cell, -0.9, "weight" if frame.page.options.weight else "size", ha="right", size=7, color=GREY
        )
        ax.set(xlim=(-0.5, len(models) - 0.5), ylim=(down - 0.5, -0.5))
        ax.set_axis_off()
    return _with_note(frame, figure, "The F1 of each model in each class. Darker is worse.")


def confusion(frame: Frame) -> Figure:
    model = labelled_focus(frame.page)
    matrix, order, names = model.confusion or [], model.confusion_order, frame.page.record.classes
    columns = [*order, *range(len(order), len(matrix[0]))]
    labels = frame.labels([names[at] for at in order], 1.1)
    cell = min(5.4 / len(columns), 0.125)
    size = min(cell * 72 * 0.95, 7.5)
    margin = max(map(text_width, [*labels, "no class"])) * size / 8 + 0.1
    width, height = cell * len(columns) + margin + 0.03, cell * len(order) + margin + 0.03
    figure = Figure(figsize=(width, height))
    ax = figure.add_axes((margin / width, margin / height, cell * len(columns) / width, cell * len(order) / height))
    shares = {
        (x, y): matrix[actual][predicted] / sum(matrix[actual])
        for y, actual in enumerate(order)
        for x, predicted in enumerate(columns)
        if matrix[actual][predicted]
    }
    colours: list[ColorType] = [
        colormaps["Blues"](0.15 + 0.7 * share) if x == y else colormaps["Oranges"](0.12 + 0.8 * min(share / 0.3, 1))
        for (x, y), share in shares.items()
    ]
    ax.add_collection(_squares(list(shares), colours))
    ax.set(xlim=(-0.5, len(columns) - 0.5), ylim=(len(order) - 0.5, -0.5), xticks=[], yticks=[])
    for at, label in enumerate(labels):
        ax.text(-0.9, at, label, ha="right", va="center_baseline", size=size)
    for at, label in enumerate([*labels, "no class"][: len(columns)]):
        ax.text(
            at,
            len(order) - 0.1,
            label,
            ha="right",
            va="center_baseline",
            rotation=90,
            rotation_mode="anchor",
            size=size,
        )
    for at in range(5, len(order), 5):
        ax.axhline(at - 0.5, color=RULE, linewidth=0.3, zorder=0)
        ax.axvline(at - 0.5, color=RULE, linewidth=0.3, zorder=0)
    for side in ax.spines.values():
        side.set(visible=True, color=RULE)
    return _with_note(frame, figure, "Actual classes down, answers across. Darker is a larger share.")


def _with_note(frame: Frame, figure: Figure, note: str) -> Figure:
    """Make room above a heat map that stands alone, for what its caption would say."""
    if frame.stands_alone:
        width, height = figure.get_size_inches()
        wider, taller = max(width, text_width(note)), height + _NOTE
        figure.set_size_inches(wider, taller)
        for ax in figure.axes:
            ax.set_position(ax.get_position().transformed(Affine2D().scale(width / wider, height / taller)))
        figure.suptitle(note, x=0.01, y=1 - 0.04 / taller, ha="left", size=8)
    return figure


CHARTS = {"classes": classes, "confusion": confusion}
