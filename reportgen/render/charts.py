"""Turns any section's chart into an SVG image."""

import base64
import io
import re
import threading
import warnings

import matplotlib.style

from reportgen.layout.frame import COLOURS, STYLE, Frame
from reportgen.layout.page import Page
from reportgen.render import fonts
from reportgen.sections import catalog

_ONE_AT_A_TIME = threading.Lock()  # Matplotlib's settings are global


def draw(name: str, page: Page, escapes: dict[int, str], *arguments: str) -> str:
    """The chart as a data URL."""
    record = page.record
    levels = [text for texts in catalog.declared("charts", "texts").values() for text in texts(page)]
    names = "".join(
        [
            *(model.name for model in page.leaders(10)),
            *record.classes,
            *levels,
            *(key for note in page.options.models.values() for key in note.numbers),
        ]
    ).translate(escapes)
    outlined = fonts.needs_shaping(names)
    settings = STYLE | {"font.family": [fonts.FAMILY], "svg.fonttype": "none"}
    if outlined:  # a fallback font may have no bold face
        settings |= {"font.family": fonts.families_for(names), "svg.fonttype": "path", "axes.titleweight": "normal"}
    chart = next(own[name] for own in catalog.declared("charts", "CHARTS").values() if name in own)
    buffer = io.StringIO()
    with _ONE_AT_A_TIME, matplotlib.style.context(["default", settings]), warnings.catch_warnings():
        warnings.filterwarnings(
            "ignore", "Glyph .* missing|Matplotlib currently does not support"
        )  # the viewer's fonts draw the text
        chart(Frame(page, escapes), *arguments).savefig(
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
