"""Writes a Word file from the same blocks as the HTML. It is made to be edited, so it carries no record."""

import io
import zipfile
from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Any

from docx.shared import Pt
from matplotlib.figure import Figure as Chart

from reportgen._util.wording import printable
from reportgen.document.blocks import (
    Block,
    Facts,
    Figure,
    Heading,
    Items,
    KeyFigures,
    Paragraph,
    Section,
    Table,
    plain,
)
from reportgen.document.colours import INK
from reportgen.render import charts
from reportgen.render.documents import Documents
from reportgen.render.word import frame as frames
from reportgen.render.word import pictures, tables
from reportgen.render.word.frame import Frame
from reportgen.render.word.markup import RED, Element, border, field, look, run, runs, shading, w

TITLE = "Word file"
_ROLES = {"headline": "Report Headline", "lead": "Report Lead", "note": "Report Note"}


def render(documents: Documents) -> bytes:
    with documents.guarded():
        record, title = documents.record, documents.variables["title"]
        if documents.word_template:
            frame = frames.from_template(documents.word_template)
        else:
            frame = frames.ours(documents.page.options.page_size, f"{title} · report {record.id}")
        first, *others = documents.sections
        blocks = [block for section in documents.sections for block in section.blocks]
        calls = {block.name: block.call for block in blocks if isinstance(block, Figure)}
        # In the body, and again in the appendix, the sections without a number come last.
        others.sort(key=lambda section: (section.in_appendix, not section.number))
        with charts.figures(calls, documents.page) as figures:
            body = list(_top(frame, documents))
            for block in first.blocks:
                body += _block(frame, block, figures)
            for at, section in enumerate(others):
                body.append(_section_heading(frame, section, starts_page=at == 0))
                for block in section.blocks:
                    body += _block(frame, block, figures)
        frame.document.element.body[:0] = body
        return _saved(frame.document, title, record.id, datetime.fromisoformat(record.provenance.time))


def _top(frame: Frame, documents: Documents) -> Iterator[Element]:
    if logo := documents.record.document.logo:
        yield frame.paragraph("Report Note", [pictures.logo(frame, logo)], w("jc", val="right"))
    yield frame.paragraph("Title", frame.bookmarked("summary", [run(documents.variables["title"])]))
    context = documents.variables["context"]
    if documents.word_template:  # its footer takes the place of ours, which is what names the report
        context += f" · report {documents.record.id}"
    yield frame.paragraph("Subtitle", [run(printable(context))], w("pBdr", border("bottom", INK, 4, 5)))


def _unnumbered() -> Element:
    # The text refers to sections by our numbers, so a template must not add its own.
    return w("numPr", w("ilvl", val=0), w("numId", val=0))


def _section_heading(frame: Frame, section: Section, starts_page: bool) -> Element:
    text = section.title
    if section.number:
        label = f"Appendix {section.number}" if section.in_appendix else section.number
        text = f"{label}\u2002{text}"
    content = frame.bookmarked(section.name, [run(text)])
    return frame.paragraph("Heading 1", content, w("pageBreakBefore") if starts_page else None, _unnumbered())


def _block(frame: Frame, block: Block, figures: Mapping[str, Chart]) -> Iterator[Element]:
    match block:
        case Paragraph(role="doubt"):
            yield frame.paragraph("Normal", runs(block.text), w("pBdr", border("left", RED, 18, 6)), shading("#fdf1ef"))
        case Paragraph(role="headline") if len(plain(block.text)) > 84:
            headline = frame.paragraph("Report Headline", runs(block.text))
            for text_run in headline.r_lst:
                text_run.get_or_add_rPr().get_or_add_sz().val = Pt(16)
            yield headline
        case Paragraph():
            leads_on = w("keepNext") if block.role == "opener" else None
            yield frame.paragraph(_ROLES.get(block.role, "Normal"), runs(block.text), leads_on)
        case Heading():
            yield frame.paragraph("Heading 2", runs(block.text), _unnumbered())
        case Items():
            number = frame.new_list(block.numbered)
            for item in block.items:
                yield frame.paragraph(
                    "List Paragraph", runs(item), w("numPr", w("ilvl", val=0), w("numId", val=number))
                )
        case Facts():
            for term, meaning in block.entries:
                content = [run(term, look(bold=True)), w("r", w("tab")), *runs(meaning)]
                yield frame.paragraph(
                    "Report Table", content, w("spacing", after=50), w("ind", left=1900, hanging=1900)
                )
        case KeyFigures():
            yield from (tables.key_figures(frame, block), _gap(frame))
        case Table():
            yield from (tables.table(frame, block), _caption(frame, block) if block.label else _gap(frame))
        case Figure():
            yield frame.paragraph(
                "Report Table", [pictures.chart(frame, figures[block.name], block.alt)], w("keepNext")
            )
            yield _caption(frame, block)


def _gap(frame: Frame) -> Element:
    """Return a thin, empty paragraph. Word would join two tables that have none between them."""
    return frame.paragraph("Report Table", [], w("spacing", line=100, lineRule="exact"))


def _caption(frame: Frame, block: Table | Figure) -> Element:
    # The number is a field, so Word can list the tables and figures, and refer to them.
    kind, number = block.label.split()
    label = frame.bookmarked(
        f"{block.kind}-{block.name}", [run(f"{kind}\u00a0"), field(f"SEQ {kind} \\* ARABIC", number)]
    )
    return frame.paragraph("Caption", [*label, run(". "), *runs(block.caption)], w("keepLines"))


def _saved(document: Any, title: str, identifier: str, time: datetime) -> bytes:
    """Return the file's bytes. Neither the clock nor the author of a template gets into them."""
    properties = document.core_properties
    properties._element.clear()
    properties.title = title[:255]
    properties.identifier = identifier
    properties.author = "reportgen"
    properties.created = time
    properties.modified = time
    draft, saved = io.BytesIO(), io.BytesIO()
    document.save(draft)
    with zipfile.ZipFile(draft) as dated, zipfile.ZipFile(saved, "w") as undated:
        for name in dated.namelist():
            undated.writestr(zipfile.ZipInfo(name), dated.read(name), zipfile.ZIP_DEFLATED)
    return saved.getvalue()
