"""Native Word tables, with the column widths that their text needs, and a header row on every page."""

from collections.abc import Iterator, Sequence
from functools import cache

from PIL import ImageFont

from reportgen.document.blocks import Cell, Column, KeyFigures, Table
from reportgen.document.colours import GREY, INK, ROLES, RULE
from reportgen.render import fonts
from reportgen.render.word import pictures
from reportgen.render.word.frame import Frame
from reportgen.render.word.markup import GREEN, RED, Element, border, look, run, runs, shading, w

_POINTS = 9.5  # the size of the text
_SMALL = 0.86  # the size of small text, as a share of that
_PADDING = 3.5  # points, on each side of a cell
_SCALE = 6.5  # the width of a drawn scale, in ems
_FILLS = {"champion": "#f8ebe1", "choice": "#e1ebf5", "right": "#eef0f3", "seldom": "#fdf3ea", "often": "#f7d5b8"}
_COLOURS = {"critical": RED, "passed": GREEN, "aside": GREY, "none": GREY}
_STACKED = {"stacked", "inputs", "two-by-two"}


@cache
def _face() -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(fonts.bundled()[fonts.FAMILIES[0], "bold"], 100)


def _ems(text: str) -> float:
    """Return a text's width in our bold face, which is about the widest that a template is likely to have."""
    return 0.0105 * _face().getlength(text) + 0.5 * sum(character >= "\u2e80" for character in text)


def _needs(column: Column, stacked: bool) -> tuple[float, float]:
    """Return, in ems, the least width that breaks no word or number, and the width that breaks no line."""
    least = [min(_ems(word), 9) for word in column.title.split()]
    whole = [0.6 * _ems(column.title)]
    for cell in column.cells:
        text = _ems(f"● {cell.text}" if cell.dot else cell.text)
        small = _SMALL * _ems(f" {cell.small}") if cell.small else 0.0
        if cell.drawn:
            is_bar = cell.drawn.point is None  # only a bar has its text beside it
            least.append(_SCALE + (text + 0.4) if is_bar else _SCALE)
            continue
        if column.is_text or cell.tone == "aside":  # it may wrap
            dot = 1 if cell.dot else 0
            least += [min(_ems(word) + dot, 9) for word in cell.text.split()]
        else:
            least.append(text)
        least += [min(_SMALL * _ems(word), 9) for word in cell.small.split()]
        whole.append(max(text, small) if stacked else text + small)
    return max(least, default=1), max(*least, *whole)


def _fit(table: Table, room: float) -> tuple[list[float], float]:
    """Return the widths of the columns and the size of the text, in points."""
    styles = set(table.style.split())
    least, whole = zip(*(_needs(column, bool(styles & _STACKED)) for column in table.columns), strict=True)
    free = max(room - 2 * _PADDING * len(least), 1)
    # The text gets smaller only where the columns could not hold their words otherwise.
    usual_points = _POINTS - 1 if "dense" in styles else _POINTS
    points = max(5.0, min(usual_points, int(2 * free / sum(least)) / 2))
    # Short columns get all that they want first, so that only the long texts wrap.
    widths = [points * width for width in least]
    spare = free - points * sum(least)
    order = sorted(range(len(least)), key=lambda at: whole[at] - least[at])
    for turn, at in enumerate(order):
        extra = max(0, min(points * (whole[at] - least[at]), spare / (len(order) - turn)))
        widths[at] += extra
        spare -= extra
    if styles & {"two-by-two", "signoff"}:
        widths[1:] = [sum(widths[1:]) / len(widths[1:]) + spare / len(widths)] * len(widths[1:])
    share = 0.62 if table.is_slim or "matrix" in styles else 1.0
    stretch = min(max(share * free / sum(widths), 1), free / sum(widths))
    return [stretch * width + 2 * _PADDING for width in widths], points


def _grid(widths: Sequence[float], rows: Sequence[Element], padding: float) -> Element:
    margins = zip(("top", "left", "bottom", "right"), (2, padding, 2, padding), strict=True)
    properties = w(
        "tblPr",
        w("tblW", w=sum(round(20 * width) for width in widths), type="dxa"),
        w("tblInd", w=0, type="dxa"),
        w("tblLayout", type="fixed"),
        w("tblCellMar", *(w(side, w=round(20 * size), type="dxa") for side, size in margins)),
    )
    return w("tbl", properties, w("tblGrid", *(w("gridCol", w=round(20 * width)) for width in widths)), *rows)


def _cell(width: float, borders: list[Element], fill: str | None, place: str, *paragraphs: Element) -> Element:
    size = w("tcW", w=round(20 * width), type="dxa")
    return w("tc", w("tcPr", size, w("tcBorders", *borders), shading(fill), w("vAlign", val=place)), *paragraphs)


def _content(frame: Frame, cell: Cell, points: float, stacked: bool, bold: bool, grey: bool) -> Iterator[Element]:
    if cell.drawn:
        yield pictures.drawn(frame, cell.drawn, points * _SCALE, cell.text)
        if cell.drawn.point is None:
            yield run(f" {cell.text}", look(points=points))
        return
    if cell.dot:
        yield run("●\u00a0", look(colour=ROLES[cell.dot], points=_SMALL * points))
    bold = bold or cell.tone in ("strong", "critical", "often")
    size = points * (_SMALL if cell.tone == "aside" else 1)
    colour = _COLOURS.get(cell.tone, GREY if grey else None)
    yield run(cell.text, look(bold, colour, size))
    if cell.small:
        yield w("r", w("br")) if stacked and cell.text else run(" ", look(points=points))
        yield run(cell.small, look(colour=GREY, points=_SMALL * points))


def table(frame: Frame, block: Table) -> Element:
    widths, points = _fit(block, frame.width)
    header = [Cell(column.title) for column in block.columns]
    rows = [_row(frame, block, cells, at, widths, points) for at, cells in enumerate([header, *block.rows], -1)]
    return _grid(widths, rows, _PADDING)


def _row(frame: Frame, block: Table, cells: Sequence[Cell], at: int, widths: Sequence[float], points: float) -> Element:
    """Return row `at` of a table. The header is row -1."""
    styles, row_count = set(block.style.split()), len(block.columns[0].cells)
    is_header = at < 0
    is_marked = not is_header and bool(block.marked) and block.marked[at]
    grey = is_header or at >= row_count - block.footers
    size = points * 0.9 if is_header else points
    # A short table stays whole and with its caption. A long one leaves three rows on each side of a break.
    stays_with_next = row_count <= 14 or at < 2 or at >= row_count - 3
    elements: list[Element] = []
    for cell, column, width in zip(cells, block.columns, widths, strict=True):
        is_count = "two-by-two" in styles and not column.is_text
        stacked = bool(styles & _STACKED) and (not column.is_text or "stacked" not in styles)
        content = _content(frame, cell, size, stacked, bold=is_count and not grey, grey=grey)
        borders = []
        if is_count or ("signoff" in styles and elements):
            borders.append(border("left", RULE))
        if is_header or "bars" not in styles:
            borders.append(border("bottom", INK if is_header else RULE))
        side, place = _alignment(column, is_count, is_header)
        text = frame.paragraph("Report Table", content, w("keepNext") if stays_with_next else None, w("jc", val=side))
        elements.append(_cell(width, borders, _fill(cell, is_marked), place, text))
    tall = w("trHeight", val=480) if "signoff" in styles and not is_header else None
    return w("tr", w("trPr", w("cantSplit"), tall, w("tblHeader") if is_header else None), *elements)


def _alignment(column: Column, is_count: bool, is_header: bool) -> tuple[str, str]:
    """Return a cell's horizontal and vertical alignment."""
    if is_count:
        return "center", "bottom" if is_header else "center"
    side = "left" if column.is_text or column.cells[0].drawn else "right"
    return side, "bottom" if is_header else "top"


def _fill(cell: Cell, is_marked: bool) -> str | None:
    for tone, colour in _FILLS.items():
        if tone in cell.tone.split():
            return colour
    return "#eaf1f8" if is_marked else None


def key_figures(frame: Frame, block: KeyFigures) -> Element:
    width = frame.width / len(block.figures)
    cells = []
    for figure in block.figures:
        large = look(bold=True, colour=RED if figure.failed else None, points=19)
        number = frame.paragraph("Report Table", [run(figure.figure, large)])
        label = frame.paragraph("Report Table", runs(figure.label))
        note = frame.paragraph("Report Note", runs(figure.note))
        edge = border("left", RED if figure.failed else ROLES["choice"], 12)
        cells.append(_cell(width, [edge], None, "top", number, label, note))
    return _grid([width] * len(cells), [w("tr", w("trPr", w("cantSplit")), *cells)], 8)
