"""Draws any section's chart, as an SVG image or as a Matplotlib figure."""

import io
import itertools
import re
import threading
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

import matplotlib.style
from matplotlib.figure import Figure

from reportgen.document.canvas import STYLE
from reportgen.document.colours import WIDTH
from reportgen.render import fonts
from reportgen.render.drawings import Image
from reportgen.sections.charts import CHARTS
from reportgen.sections.frame import Frame
from reportgen.sections.page import Page

_ONE_AT_A_TIME = threading.Lock()  # Matplotlib's settings are global


def draw(call: Sequence[str], page: Page, escapes: dict[int, str]) -> Image:
    with styled(_texts_of(page).translate(escapes)):
        return as_image(_figure(call, Frame(page.wording, escapes, page)))


@contextmanager
def figures(calls: Mapping[str, Sequence[str]], page: Page) -> Iterator[dict[str, Figure]]:
    """Draw the charts for use apart from the report, with any font that the names need."""
    texts = _texts_of(page)
    with styled(texts), matplotlib.rc_context({"font.family": fonts.families_for(texts)}):
        yield {name: _figure(call, Frame(page.wording, {}, page, stands_alone=True)) for name, call in calls.items()}


def _figure(call: Sequence[str], frame: Frame) -> Figure:
    name, *arguments = call
    chart = CHARTS[name]
    figure: Figure = chart(frame, *arguments)
    return figure


def _texts_of(page: Page) -> str:
    """Return all the user's words that a chart may show, which decide the fonts that it needs."""
    record = page.record
    levels = [
        *(level.level for level in record.slices),
        *(level.level for level in record.protected_levels),
        *(period.period for period in record.periods),
    ]
    numbers = [key for note in page.options.models.values() for key in note.numbers]
    return "".join(
        [*(model.name for model in page.featured), *record.classes, *levels, *numbers, page.rows, page.positives]
    )


@contextmanager
def styled(texts: str) -> Iterator[None]:
    fonts.register()
    settings = STYLE | {"font.family": list(fonts.FAMILIES), "svg.fonttype": "none"}
    if fonts.needs_shaping(texts):
        settings |= {"font.family": fonts.families_for(texts), "svg.fonttype": "path"}
    with _ONE_AT_A_TIME, matplotlib.style.context(["default", settings]), warnings.catch_warnings():
        # The viewer's fonts draw the text.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


def as_svg(figure: Figure) -> str:
    buffer = io.StringIO()
    figure.savefig(buffer, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    return _compact(buffer.getvalue())


def as_image(figure: Figure) -> Image:
    return Image(as_svg(figure), figure.get_figwidth() == WIDTH)


def _compact(svg: str) -> str:
    """Make an SVG smaller. Only the markup changes, never the text between the tags."""
    without_prologue = svg[svg.index("<svg") :]
    compacted = re.sub(r"<[^>]+>", _compact_tag, without_prologue)
    return re.sub(r">\s*\n\s*<", "><", compacted)


def _compact_tag(tag: re.Match[str]) -> str:
    markup = re.sub(r'(?<= d=")M[-\d.\sL]{200,}(?=z?\s*")', _in_steps, tag[0])
    markup = re.sub(r' (d|x|y)="[^"]*"', _with_two_decimals, markup)
    markup = re.sub(r'(?<=<g) id="[^"]*"| transform="rotate\(-0 [^"]*"', "", markup)
    return re.sub(r"\s+", " ", markup).replace("'DejaVu Sans'", "'DejaVu Sans', sans-serif")


def _with_two_decimals(attribute: re.Match[str]) -> str:
    return re.sub(r"(\.\d\d)\d+", r"\1", attribute[0])


def _in_steps(line: re.Match[str]) -> str:
    """Return a long line as moves from point to point, in tenths of a point. That takes a third of the room."""
    tenths = [round(10 * float(coordinate)) for coordinate in re.findall(r"[-\d.]+", line[0])]
    points = list(zip(tenths[::2], tenths[1::2], strict=True))
    start_x, start_y = points[0]
    steps = [f"M{start_x / 10:g} {start_y / 10:g}"]
    for (from_x, from_y), (to_x, to_y) in itertools.pairwise(points):
        dx, dy = (to_x - from_x) / 10, (to_y - from_y) / 10
        if dx and dy:
            steps.append(f"l{dx:g} {dy:g}")
        elif dx:
            steps.append(f"h{dx:g}")
        elif dy:
            steps.append(f"v{dy:g}")
    return "".join(steps)
