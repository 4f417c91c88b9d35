"""The section's charts."""

from typing import Any

from matplotlib.figure import Figure

from reportgen.document.frame import Frame, grid, label_axes
from reportgen.document.tables import capital
from reportgen.sections.tradeoffs.present import Helpers


def tradeoff(frame: Frame) -> Figure:
    page, shown = frame.page, Helpers(frame.page)
    keys = frame.model_keys([name for name in page.featured_names if name in shown.numbers], lines=False)
    figure, (ax,) = grid(frame, 1, 1, 1.6, keys, left=0.55, gap=0)
    for name, value in shown.numbers.items():
        model = page.by_name[name]
        found, hollow = model.metrics[page.deciding], not page.is_contender(model, page.deciding)
        look: dict[str, Any] = frame.dot(name, 5) | ({"markerfacecolor": "white"} if hollow else {})
        if found.low is not None and found.high is not None:
            ax.plot([value, value], [found.low, found.high], color=look["color"], linewidth=1.2)
        ax.plot([value], [found.value or 0], **look)
    label_axes(ax, frame.fit(shown.number_key, 4), capital(page.title(page.deciding)))
    return figure


CHARTS = {"tradeoff": tradeoff}
