"""The section's charts."""

from matplotlib.figure import Figure

from reportgen.layout.frame import GREY, Frame, as_rows, dot_with_interval, grid, text_width
from reportgen.layout.tables import capital


def leaderboard(frame: Frame) -> Figure:
    page = frame.page
    models, metrics = page.on_page_one, page.ranked_headline
    labels = frame.labels([model.name for model in models], 1.9)
    height = len(models) * (0.26 if len(models) < 6 else 0.15) + 0.1
    figure, axes = grid(
        len(metrics), len(metrics), height, [], left=max(map(text_width, labels)) + 0.15, gap=0.4, bottom=0.2
    )
    for ax, metric in zip(axes, metrics, strict=True):
        as_rows(ax, labels, shown=ax is axes[0])
        ax.set_title(capital(page.title(metric)))
        for row, model in enumerate(models):
            hollow = len(page.record.rankings[metric].order) > 1 and not page.is_contender(model, metric)
            dot_with_interval(
                ax,
                model.metrics[metric],
                row,
                frame.dot(model.name, 5) | ({"markerfacecolor": "white"} if hollow else {}),
            )
            if model.metrics[metric].value is None:
                ax.text(0.01, row, "n/a", color=GREY, va="center", transform=ax.get_yaxis_transform())
    return figure


CHARTS = {"leaderboard": leaderboard}
