"""One module for each chart, and one wrapper that turns any of them into an SVG image."""

import base64
import io
import re
import threading
import warnings
from collections.abc import Callable

import matplotlib.style
from matplotlib.figure import Figure

from reportgen.render import fonts
from reportgen.render.charts import calibration, curves, distributions, leaderboard, learning, slices, sweep
from reportgen.render.charts.frame import COLOURS, STYLE, Frame
from reportgen.render.view import View

CHARTS: dict[str, Callable[..., Figure]] = {
    "leaderboard": leaderboard.draw,
    "curves": curves.draw,
    "sweep": sweep.draw,
    "distributions": distributions.draw,
    "reliability": calibration.reliability,
    "decision": calibration.decision,
    "slices": slices.draw,
    "learning": learning.draw,
}
_ONE_AT_A_TIME = threading.Lock()  # Matplotlib's settings are global


def draw(name: str, view: View, escapes: dict[int, str], *arguments: str) -> str:
    """The chart as a data URL."""
    record = view.record
    levels = [text for level in record.slices for text in (level.column, level.level)]
    names = "".join([*(model.name for model in view.leaders(10)), *record.classes, *levels]).translate(escapes)
    outlined = fonts.needs_shaping(names)
    settings = STYLE | {"font.family": [fonts.FAMILY], "svg.fonttype": "none"}
    if outlined:  # a fallback font may have no bold face
        settings |= {"font.family": fonts.families_for(names), "svg.fonttype": "path", "axes.titleweight": "normal"}
    buffer = io.StringIO()
    with _ONE_AT_A_TIME, matplotlib.style.context(["default", settings]), warnings.catch_warnings():
        warnings.filterwarnings(
            "ignore", "Glyph .* missing|Matplotlib currently does not support"
        )  # the viewer's fonts draw the text
        CHARTS[name](Frame(view, escapes), *arguments).savefig(
            buffer, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type"))
        )
    return "data:image/svg+xml;base64," + base64.b64encode(_compact(buffer.getvalue()).encode()).decode()


def _compact(svg: str) -> str:
    """Two decimals of a point are plenty. Only the markup changes, never the text between the tags."""

    def tag(found: re.Match[str]) -> str:
        markup = re.sub(r' d="[^"]*"', lambda path: re.sub(r"(\.\d\d)\d+", r"\1", path[0]), found[0])
        return re.sub(r"\s+", " ", markup).replace(f"'{fonts.FAMILY}'", f"'{fonts.FAMILY}', Verdana, sans-serif")

    return re.sub(r">\s*\n\s*<", "><", re.sub(r"<[^>]+>", tag, svg[svg.index("<svg") :]))


def swatch_css() -> str:
    return "".join(f".model-{at}::before {{ background: {colour} }}" for at, colour in enumerate(COLOURS))
