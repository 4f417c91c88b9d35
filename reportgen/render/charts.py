"""Turns any section's chart into an SVG image."""

import base64
import io
import itertools
import re
import threading
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

import matplotlib.style
from matplotlib.figure import Figure

from reportgen.document.frame import STYLE, Frame, Labels, grid
from reportgen.render import fonts
from reportgen.sections import catalog
from reportgen.sections.page import WIDTH, Page

_ONE_AT_A_TIME = threading.Lock()  # Matplotlib's settings are global


def draw(call: Sequence[str], page: Page, escapes: dict[int, str], width: float) -> str | None:
    """The chart as a data URL, unless it cannot be made that narrow."""
    with styled(texts_of(page).translate(escapes)):
        figure = _figure(call, Frame(escapes, width, page))
        return as_url(figure) if figure.get_figwidth() <= width else None


def warm_up() -> None:
    """The first chart also loads the fonts, the SVG backend and the sections' modules."""
    catalog.modules("charts")
    with styled(""):
        as_svg(grid(Labels({}, WIDTH), 1, 1, 1, (), 0, 0)[0])


@contextmanager
def figures(calls: Mapping[str, Sequence[str]], page: Page) -> Iterator[dict[str, Figure]]:
    """For use apart from the report: with the leaderboard as a chart too, and with any font that the names need."""
    calls = ({"leaderboard": ("leaderboard",)} if page.ranked_headline else {}) | dict(calls)
    texts = texts_of(page)
    with styled(texts), matplotlib.rc_context({"font.family": fonts.families_for(texts)}):
        yield {name: _figure(call, Frame({}, WIDTH, page)) for name, call in calls.items() if call}


def _figure(call: Sequence[str], frame: Frame) -> Figure:
    name, *arguments = call
    chart = next(own[name] for own in catalog.declared("charts", "CHARTS").values() if name in own)
    figure: Figure = chart(frame, *arguments)
    return figure


def texts_of(page: Page) -> str:
    """The user's text that a chart may show."""
    levels = [text for texts in catalog.declared("charts", "texts").values() for text in texts(page)]
    numbers = [key for note in page.options.models.values() for key in note.numbers]
    return "".join([*(model.name for model in page.leaders(10)), *page.record.classes, *levels, *numbers])


@contextmanager
def styled(texts: str) -> Iterator[None]:
    settings = STYLE | {"font.family": [fonts.FAMILY], "svg.fonttype": "none"}
    if fonts.needs_shaping(texts):  # a fallback font may have no bold face
        settings |= {"font.family": fonts.families_for(texts), "svg.fonttype": "path", "axes.titleweight": "normal"}
    with _ONE_AT_A_TIME, matplotlib.style.context(["default", settings]), warnings.catch_warnings():
        # The viewer's fonts draw the text.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


def as_svg(figure: Figure) -> bytes:
    figure.savefig(buffer := io.StringIO(), format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    return _compact(buffer.getvalue()).encode()


def as_url(figure: Figure) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(as_svg(figure)).decode()


def _compact(svg: str) -> str:
    """Two decimals of a point are plenty. Only the markup changes, never the text between the tags."""

    def tag(found: re.Match[str]) -> str:
        markup = re.sub(r'(?<= d=")M[-\d.\sL]{200,}(?=z?\s*")', _in_steps, found[0])
        markup = re.sub(r' (d|x|y)="[^"]*"', lambda place: re.sub(r"(\.\d\d)\d+", r"\1", place[0]), markup)
        markup = re.sub(r'(?<=<g) id="[^"]*"| transform="rotate\(-0 [^"]*"', "", markup)
        return re.sub(r"\s+", " ", markup).replace(f"'{fonts.FAMILY}'", f"'{fonts.FAMILY}', Verdana, sans-serif")

    return re.sub(r">\s*\n\s*<", "><", re.sub(r"<[^>]+>", tag, svg[svg.index("<svg") :]))


def _in_steps(line: re.Match[str]) -> str:
    """A long line as moves from point to point, in tenths of a point. That takes a third of the room."""
    tenths = [round(10 * float(each)) for each in re.findall(r"[-\d.]+", line[0])]
    points = list(zip(tenths[::2], tenths[1::2], strict=True))
    moves = (((x - from_x) / 10, (y - from_y) / 10) for (from_x, from_y), (x, y) in itertools.pairwise(points))
    steps = (f"l{x:g} {y:g}" if x and y else f"h{x:g}" if x else f"v{y:g}" for x, y in moves if x or y)
    return f"M{points[0][0] / 10:g} {points[0][1] / 10:g}{''.join(steps)}"
