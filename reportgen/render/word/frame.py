"""The empty document that a report is written into: a company's template, or ours."""

import io
import zipfile
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

import docx
from docx.enum.style import WD_STYLE_TYPE
from docx.opc.constants import CONTENT_TYPE, RELATIONSHIP_TYPE
from docx.opc.packuri import PackURI
from docx.oxml.ns import qn
from docx.package import Package
from docx.parts.numbering import NumberingPart
from docx.shared import Mm, Pt, RGBColor

from reportgen._util.errors import InputError
from reportgen.document.colours import GREY, INK
from reportgen.render.word import markup
from reportgen.render.word.markup import Element, anchor, run, w

_PAGES = {"A4": (210.0, 297.0), "letter": (215.9, 279.4)}
_TEMPLATE = b"wordprocessingml.template.main+xml"
# These belong to the template's own text, which is left out.
_OF_THE_BODY = ("image", "hyperlink", "chart", "oleObject", "package", "comments", "diagram", "people", "aFChunk")


class _Style(NamedTuple):
    points: float
    before: float
    after: float
    colour: str = INK
    bold: bool = False
    outline: int | None = None


_STYLES = {
    "Normal": _Style(10.5, 0, 5),
    "Title": _Style(12, 0, 1, bold=True),
    "Subtitle": _Style(10, 0, 4, GREY),
    "Heading 1": _Style(15, 14, 3, bold=True, outline=0),
    "Heading 2": _Style(11, 12, 3, bold=True, outline=1),
    "Caption": _Style(9, 4, 8, GREY),
    "List Paragraph": _Style(10.5, 0, 3),
    "Footer": _Style(8, 0, 0, GREY),
    "Report Headline": _Style(22, 12, 6, bold=True),
    "Report Lead": _Style(12, 0, 8),
    "Report Note": _Style(9, 0, 4, GREY),
    "Report Table": _Style(9.5, 0, 0),
}


@dataclass(frozen=True)
class Frame:
    """A python-docx document, and what is needed to add to it."""

    document: Any
    styles: dict[str, str]  # their ids, which differ with the language of a template
    numbers: "count[int]" = field(default_factory=lambda: count(10_000))  # above those in a template's header

    @property
    def width(self) -> float:
        """The width of the text, in points."""
        page = self.document.sections[-1]
        return float((page.page_width - page.left_margin - page.right_margin - (page.gutter or 0)) / Pt(1))

    def paragraph(self, style: str, content: Iterable[Element], *properties: Element | None) -> Element:
        return w("p", w("pPr", w("pStyle", val=self.styles[style]), *properties), *content)

    def bookmarked(self, target: str, content: list[Element]) -> list[Element]:
        number = next(self.numbers)
        return [w("bookmarkStart", id=number, name=anchor(target)), *content, w("bookmarkEnd", id=number)]

    def new_list(self, numbered: bool) -> int:
        """Begin a list with a numbering of its own, so that it starts at 1."""
        numbering = self.document.part.numbering_part.element
        number = 1 + max(map(int, numbering.xpath("*/@w:abstractNumId | */@w:numId")), default=0)
        level = w(
            "lvl",
            w("start", val=1),
            w("numFmt", val="decimal" if numbered else "bullet"),
            w("lvlText", val="%1." if numbered else "•"),
            w("pPr", w("ind", left=300, hanging=300)),
            ilvl=0,
        )
        numbering.insert_element_before(w("abstractNum", level, abstractNumId=number), "w:num", "w:numIdMacAtCleanup")
        numbering.insert_element_before(w("num", w("abstractNumId", val=number), numId=number), "w:numIdMacAtCleanup")
        return number


def ours(page_size: str, footer: str) -> Frame:
    """Return an empty document in our own styles."""
    document = docx.Document()
    for style in list(document.styles):
        if style.element.get(qn("w:default")) != "1":
            style.delete()
    document.styles["Normal"].font.name = "Calibri"
    _apply(document.styles["Normal"], _STYLES["Normal"])
    for mode in document.settings.element.xpath("//w:compatSetting[@w:name='compatibilityMode']"):
        mode.set(qn("w:val"), "15")  # or Word opens it in the mode for old files
    for zoom in document.settings.element.xpath("//w:zoom"):
        zoom.set(qn("w:percent"), "100")  # the schema requires it, and python-docx leaves it out
    page = document.sections[0]
    page.page_width, page.page_height = map(Mm, _PAGES[page_size])
    page.left_margin = page.right_margin = page.top_margin = Mm(16)
    page.bottom_margin, page.footer_distance = Mm(18), Mm(9)
    frame = _emptied(document)
    line = [run(footer), w("r", w("tab")), markup.field("PAGE", "1"), run(" of "), markup.field("NUMPAGES", "1")]
    tab = w("tabs", w("tab", val="right", pos=round(20 * frame.width)))
    page.footer._element[:] = [frame.paragraph("Footer", line, tab)]
    return frame


def from_template(path: Path) -> Frame:
    try:
        frame = _emptied(docx.Document(_as_docx(path)))
        if frame.width < 200:
            raise InputError(f"{path}: its margins leave too little room for tables. Make them narrower.")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Check the path given to --word-template.") from None
    except InputError:
        raise
    except Exception:  # zipfile, lxml and python-docx each have errors of their own
        raise InputError(
            f"{path}: this is not a Word file that --word-template can use. Save it from Word as .docx or .dotx,"
            " without macros or a password."
        ) from None
    return frame


def _as_docx(path: Path) -> io.BytesIO:
    """Copy a .docx or a .dotx as a .docx. They differ in one word of their content types."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(path) as original, zipfile.ZipFile(buffer, "w") as copy:
        for name in original.namelist():
            data = original.read(name)
            if name == "[Content_Types].xml":
                data = data.replace(_TEMPLATE, _TEMPLATE.replace(b"template", b"document"))
            copy.writestr(name, data)
    return buffer


def _emptied(document: Any) -> Frame:
    """Remove a document's text, and add the numbering and the styles that it lacks."""
    # The last section stays, with the headers and footers that it takes over from earlier ones.
    part, body = document.part, document.element.body
    last = body.get_or_add_sectPr()
    for reference in reversed(body.xpath(".//w:headerReference | .//w:footerReference")):
        if not any(child.tag == reference.tag and child.type_ == reference.type_ for child in last):
            last.insert(0, reference)
    body[:] = [last]
    page = document.sections[0]
    page.page_width, page.page_height = page.page_width or Mm(210), page.page_height or Mm(297)
    if page.left_margin is None:
        page.left_margin = Mm(25)
    if page.right_margin is None:
        page.right_margin = Mm(25)
    for owner, kinds in ((part, _OF_THE_BODY), (part.package, ("thumbnail",))):
        for name, related in list(owner.rels.items()):
            if related.reltype.rpartition("/")[2].startswith(kinds):
                del owner.rels[name]
    if not any(related.reltype == RELATIONSHIP_TYPE.NUMBERING for related in part.rels.values()):
        package: Package = part.package
        numbering = NumberingPart(PackURI("/word/numbering.xml"), CONTENT_TYPE.WML_NUMBERING, w("numbering"), package)
        part.relate_to(numbering, RELATIONSHIP_TYPE.NUMBERING)
    return Frame(document, _style_ids(document))


def _style_ids(document: Any) -> dict[str, str]:
    """Return the id of each style that a report uses, after adding those that the document lacks."""
    by_name = {
        word_style.name.lower(): word_style
        for word_style in document.styles
        if word_style.name and word_style.type == WD_STYLE_TYPE.PARAGRAPH
    }
    for name, style in _STYLES.items():
        if name.lower() not in by_name:
            added = document.styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH, builtin=not name.startswith("Report"))
            added.base_style = by_name.get("normal")
            _apply(added, style)
            by_name[name.lower()] = added
    return {name: by_name[name.lower()].style_id for name in _STYLES}


def _apply(word_style: Any, style: _Style) -> None:
    word_style.font.size, word_style.font.bold = Pt(style.points), style.bold
    word_style.font.color.rgb = RGBColor.from_string(style.colour[1:])
    spacing = word_style.paragraph_format
    spacing.space_before, spacing.space_after, spacing.line_spacing = Pt(style.before), Pt(style.after), 1.0
    spacing.first_line_indent = 0
    word_style.quick_style = True
    if style.outline is not None:
        spacing.keep_with_next = True
        word_style.element.pPr.append(w("outlineLvl", val=style.outline))
