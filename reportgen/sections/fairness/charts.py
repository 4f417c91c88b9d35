"""The section's charts."""

from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator, FuncFormatter, NullLocator
from msgspec.structs import replace

from reportgen.document.frame import CHANCE, GREY, Frame, as_rows, dot_with_interval, grid, text_width
from reportgen.sections.fairness.present import Helpers
from reportgen.sections.fairness.record import FOUR_FIFTHS
from reportgen.sections.page import Page

_TITLES = {"selection_rate": "Selection rate", "recall": "Recall", "fpr": "False alarm rate"}
_LINE: dict[str, Any] = {"color": "#b3261e", "linewidth": 0.7, "linestyle": (0, (1.5, 1.5))}


def fairness(frame: Frame, column: str) -> Figure:
    view = Helpers(frame.page)
    levels = [each.level for each in view.protected_columns[column] if not each.is_reference]
    models, labels = [model.name for model in view.judged_for_fairness], frame.labels(levels, 1.5)
    keys = [*frame.model_keys(models, lines=False), ("four fifths, either way", _LINE)]
    figure, axes = grid(
        frame, 3, 3, len(levels) * (0.1 + 0.07 * len(models)) + 0.1, keys, max(map(text_width, labels)) + 0.2, 0.35, 0.2
    )
    for ax, (metric, title) in zip(axes, _TITLES.items(), strict=True):
        as_rows(ax, labels)
        ax.set_title(title)
        found = [[view.disparities[column, level, name, metric].ratio for name in models] for level in levels]
        values = [ratio.value for row in found for ratio in row if ratio.value]
        low, high = max(min([*values, 0.7]) / 1.6, 0.005), min(max([*values, 1.4]) * 1.6, 200)
        ax.set_xscale("log")
        ax.set_xlim(low, high)
        ticks = (0.01, 0.1, 1, 10, 100) if high / low > 60 else (0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 20)
        ax.xaxis.set(
            major_locator=FixedLocator(ticks),
            minor_locator=NullLocator(),
            major_formatter=FuncFormatter(lambda value, _: f"{value:g}"),
        )
        ax.axvline(1, **CHANCE)
        for line in (FOUR_FIFTHS, 1 / FOUR_FIFTHS) if metric == "selection_rate" else ():
            ax.axvline(line, **_LINE)
        for row, ratios in enumerate(found):
            if all(ratio.value is None for ratio in ratios):
                ax.text(
                    0.02,
                    row,
                    ratios[0].reason or "",
                    transform=ax.get_yaxis_transform(),
                    color=GREY,
                    va="center",
                    size=6,
                )
            for at, (name, ratio) in enumerate(zip(models, ratios, strict=True)):
                shown = replace(
                    ratio,
                    **{
                        part: max(end, low)
                        for part in ("value", "low", "high")
                        if (end := getattr(ratio, part)) is not None
                    },
                )
                dot_with_interval(ax, shown, row + (at - (len(models) - 1) / 2) * 0.34, frame.dot(name, 3), width=0.9)
    return figure


def texts(page: Page) -> list[str]:
    return [each.level for levels in Helpers(page).protected_columns.values() for each in levels]


CHARTS = {"fairness": fairness}
