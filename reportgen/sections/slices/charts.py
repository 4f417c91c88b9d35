"""The section's charts."""

from matplotlib.figure import Figure

from reportgen.document.frame import CHANCE, Frame, as_rows, dot_with_interval, grid, text_width
from reportgen.document.tables import capital
from reportgen.sections.page import Page
from reportgen.sections.slices.present import Helpers


def slices(frame: Frame, column: str) -> Figure:
    page = frame.page
    levels, metrics = Helpers(page).slice_columns[column], page.ranked_headline
    models = page.leaders(5 if len(levels) <= 8 else 3)
    labels = frame.labels([f"{level.level}{' (weak)' if level.weak_models else ''}" for level in levels], 1.7)
    keys = [
        *frame.model_keys([model.name for model in models], lines=False),
        (f"{frame.fit(models[0].name, 1.8)} on all rows", CHANCE),
    ]
    height = len(levels) * (0.1 + (0.075 if len(levels) <= 5 else 0.055) * len(models))
    figure, axes = grid(
        frame, len(metrics), len(metrics), height, keys, left=max(map(text_width, labels)) + 0.15, gap=0.35, bottom=0.2
    )
    for ax, metric in zip(axes, metrics, strict=True):
        as_rows(ax, labels)
        ax.set_title(capital(page.title(metric)))
        if (overall := models[0].metrics[metric].value) is not None:
            ax.axvline(overall, **CHANCE)
        for row, level in enumerate(levels):
            if level.weak_models or row % 2:
                ax.axhspan(
                    row - 0.5, row + 0.5, color="#fbe4d0" if level.weak_models else "#f6f7f9", linewidth=0, zorder=0
                )
            for at, model in enumerate(models):
                offset = (at - (len(models) - 1) / 2) * 0.78 / len(models)
                dot_with_interval(
                    ax, level.models[model.name][metric], row + offset, frame.dot(model.name, 3), width=0.9
                )
    return figure


def texts(page: Page) -> list[str]:
    return [
        text
        for column, levels in Helpers(page).slice_columns.items()
        for text in (column, *(each.level for each in levels))
    ]


CHARTS = {"slices": slices}
