"""Native tables, with the column widths that their text needs, and a header row that repeats on every
page.
"""

from collections.abc import Iterator, Sequence
from functools import cache

from PIL import ImageFont

from reportgen.document.blocks import Cell, Column, KeyFigures, Table
from reportgen.document.colours import GREY, INK, ROLES, RULE
from reportgen.render import fonts
from reportgen.render.word import pictures
from reportgen.render.word.frame import Frame
from reportgen.render.word.markup import GREEN, RED, Element, border, look, run, runs, shading, w

_POINTS, _SMALL, _PADDING, _SCALE = 9.5, 0.86, 3.5, 6.5  # the last is the width of a drawn scale, in ems
_FILLS = {"champion": "#f8ebe1", "choice": "#e1ebf5", "right": "#eef0f3", "seldom": "#fdf3ea", "often": "#f7d5b8"}
_COLOURS = {"critical": RED, "passed": GREEN, "aside": GREY, "none": GREY}
_STACKED = {"stacked", "inputs", "two-by-two"}


@cache
def _face() -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(fonts.bundled()[fonts.FAMILIES[0], "bold"], 100)


def _ems(text: str) -> float:
    """Our bold face is about as wide as the widest that a template is likely to have."""
    return 0.0105 * _face().getlength(text) + 0.5 * sum(each >= "\u2e80" for each in text)


def _needs(column: Column, stacked: bool) -> tuple[float, float]:
    # In ems, this is the least width that breaks no word or number, and the width that breaks no line.
    least = [min(_ems(word), 9) for word in column.title.split()]
    whole = [0.6 * _ems(column.title)]
    for cell in column.cells:
        text, small = (
            _ems(("● " if cell.dot else "") + cell.text),
            _SMALL * _ems(f" {cell.small}") * bool(cell.small),
        )
        if cell.drawn:
            least.append(_SCALE + (text + 0.4) * (cell.drawn.point is None))
            continue
        wraps = column.is_text or cell.tone == "aside"
        least += [min(_ems(word) + bool(cell.dot), 9) for word in cell.text.split()] if wraps else [text]
        least += [min(_SMALL * _ems(word), 9) for word in cell.small.split()]
        whole.append(max(text, small) if stacked else text + small)
    return max(least, default=1), max(*least, *whole)


def _fit(table: Table, room: float) -> tuple[list[float], float]:
    # The text gets smaller only where the columns could not hold their words otherwise.
    styles = set(table.style.split())
    least, whole = zip(*(_needs(column, bool(styles & _STACKED)) for column in table.columns), strict=True)
    free = max(room - 2 * _PADDING * len(least), 1)
    points = max(5.0, min(_POINTS - ("dense" in styles), int(2 * free / sum(least)) / 2))
    # Short columns get all that they want first, so that only the long texts wrap.
    widths, spare = [points * each for each in least], free - points * sum(least)
    order = sorted(range(len(least)), key=lambda at: whole[at] - least[at])
    for turn, at in enumerate(order):
        given = max(0, min(points * (whole[at] - least[at]), spare / (len(order) - turn)))
        widths[at], spare = widths[at] + given, spare - given
    if styles & {"two-by-two", "signoff"}:
        widths[1:] = [sum(widths[1:]) / len(widths[1:]) + spare / len(widths)] * len(widths[1:])
    share = 0.62 if table.is_slim or "matrix" in styles else 1.0
    stretch = min(max(share * free / sum(widths), 1), free / sum(widths))
    return [stretch * each + 2 * _PADDING for each in widths], points


def _grid(widths: Sequence[float], rows: Sequence[Element], padding: float) -> Element:
    margins = zip(("top", "left", "bottom", "right"), (2, padding, 2, padding), strict=True)
    properties = w(
        "tblPr",
        w("tblW", w=sum(round(20 * each) for each in widths), type="dxa"),
        w("tblInd", w=0, type="dxa"),
        w("tblLayout", type="fixed"),
        w("tblCellMar", *(w(side, w=round(20 * size), type="dxa") for side, size in margins)),
    )
    return w("tbl", properties, w("tblGrid", *(w("gridCol", w=round(20 * each)) for each in widths)), *rows)


def _cell(width: float, borders: list[Element], fill: str, place: str, *paragraphs: Element) -> Element:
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
    yield run(cell.text, look(bold, _COLOURS.get(cell.tone, GREY * grey), size))
    if cell.small:
        yield w("r", w("br")) if stacked and cell.text else run(" ", look(points=points))
        yield run(cell.small, look(colour=GREY, points=_SMALL * points))


def table(frame: Frame, block: Table) -> Element:
    (widths, points), styles, body = _fit(block, frame.width), set(block.style.split()), block.rows
    rows = []
    for at, cells in enumerate([tuple(Cell(each.title) for each in block.columns), *body], -1):
        is_header, made = at < 0, list[Element]()
        # A short table stays whole and with its caption. A long one leaves three rows on each side of a break.
        stays = len(body) <= 14 or at < 2 or at >= len(body) - 3
        for cell, column, width in zip(cells, block.columns, widths, strict=True):
            is_count = "two-by-two" in styles and not column.is_text
            side = "center" if is_count else "left" if column.is_text or column.cells[0].drawn else "right"
            grey = is_header or at >= len(body) - block.footers
            stacked = bool(styles & _STACKED) and (not column.is_text or "stacked" not in styles)
            content = _content(frame, cell, points * (0.9 if is_header else 1), stacked, is_count and not grey, grey)
            lines = [border("left", RULE)] if (is_count or ("signoff" in styles and made)) else []
            if is_header or "bars" not in styles:
                lines.append(border("bottom", INK if is_header else RULE))
            fill = next((_FILLS[each] for each in _FILLS if each in cell.tone.split()), "")
            fill = fill or ("#eaf1f8" if (block.marked and not is_header and block.marked[at]) else "")
            text = frame.paragraph("Report Table", content, w("keepNext") if stays else None, w("jc", val=side))
            made.append(_cell(width, lines, fill, "bottom" if is_header else "center" if is_count else "top", text))
        tall = w("trHeight", val=480) if "signoff" in styles and not is_header else None
        rows.append(w("tr", w("trPr", w("cantSplit"), tall, w("tblHeader") if is_header else None), *made))
    return _grid(widths, rows, _PADDING)


def key_figures(frame: Frame, block: KeyFigures) -> Element:
    width, made = frame.width / len(block.figures), []
    for each in block.figures:
        figure = frame.paragraph("Report Table", [run(each.figure, look(True, RED * each.failed, 19))])
        texts = frame.paragraph("Report Table", runs(each.label)), frame.paragraph("Report Note", runs(each.note))
        made.append(
            _cell(width, [border("left", RED if each.failed else ROLES["choice"], 12)], "", "top", figure, *texts)
        )
    return _grid([width] * len(made), [w("tr", w("trPr", w("cantSplit")), *made)], 8)
