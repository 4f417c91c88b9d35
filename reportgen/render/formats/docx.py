"""A Word file walks the same blocks as the HTML. It is made to be edited, so it carries no record."""

import io
import zipfile
from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Any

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
        calls = {
            block.name: block.call for own in documents.sections for block in own.blocks if isinstance(block, Figure)
        }
        with charts.figures(calls, documents.page) as figures:
            body = [
                *_top(frame, documents),
                *(made for block in first.blocks for made in _block(frame, block, figures)),
            ]
            for at, section in enumerate(sorted(others, key=lambda each: (each.in_appendix, not each.number))):
                body.append(_section_heading(frame, section, starts_page=not at))
                body += [made for block in section.blocks for made in _block(frame, block, figures)]
        frame.document.element.body[:0] = body
        return _saved(frame.document, title, record.id, datetime.fromisoformat(record.provenance.time))


def _top(frame: Frame, documents: Documents) -> Iterator[Element]:
    if logo := documents.record.document.logo:
        yield frame.paragraph("Report Note", [pictures.logo(frame, logo)], w("jc", val="right"))
    yield frame.paragraph("Title", frame.bookmarked("summary", [run(documents.variables["title"])]))
    # A company's footer takes the place of ours, which is what names the report.
    context = documents.variables["context"] + (f" · report {documents.record.id}" if documents.word_template else "")
    yield frame.paragraph("Subtitle", [run(printable(context))], w("pBdr", border("bottom", INK, 4, 5)))


def _unnumbered() -> Element:
    # The text refers to sections by our numbers, so a template must not add its own.
    return w("numPr", w("ilvl", val=0), w("numId", val=0))


def _section_heading(frame: Frame, section: Section, starts_page: bool) -> Element:
    text = (
        f"{'Appendix ' if section.in_appendix else ''}{section.number}\u2002" if section.number else ""
    ) + section.title
    content = frame.bookmarked(section.name, [run(text)])
    return frame.paragraph("Heading 1", content, w("pageBreakBefore") if starts_page else None, _unnumbered())


def _block(frame: Frame, block: Block, figures: Mapping[str, Any]) -> Iterator[Element]:
    match block:
        case Paragraph(role="doubt"):
            yield frame.paragraph("Normal", runs(block.text), w("pBdr", border("left", RED, 18, 6)), shading("#fdf1ef"))
        case Paragraph(role="headline") if len(plain(block.text)) > 84:
            yield (made := frame.paragraph("Report Headline", runs(block.text)))
            for each in made.r_lst:
                each.get_or_add_rPr().get_or_add_sz().val = 16 * 12700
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
    """Word would join two tables that have no paragraph between them."""
    return frame.paragraph("Report Table", [], w("spacing", line=100, lineRule="exact"))


def _caption(frame: Frame, block: Table | Figure) -> Element:
    # The number is a field, so Word can list the tables and figures, and refer to them.
    kind, number = block.label.split()
    label = frame.bookmarked(
        f"{block.kind}-{block.name}", [run(f"{kind}\u00a0"), field(f"SEQ {kind} \\* ARABIC", number)]
    )
    return frame.paragraph("Caption", [*label, run(". "), *runs(block.caption)], w("keepLines"))


def _saved(document: Any, title: str, identifier: str, time: datetime) -> bytes:
    """Neither the clock nor the author of a template gets into the file."""
    about = document.core_properties
    about._element.clear()
    about.title, about.identifier, about.author, about.created, about.modified = (
        title[:255],
        identifier,
        "reportgen",
        time,
        time,
    )
    document.save(draft := io.BytesIO())
    with zipfile.ZipFile(draft) as given, zipfile.ZipFile(saved := io.BytesIO(), "w") as dated:
        for name in given.namelist():
            dated.writestr(zipfile.ZipInfo(name), given.read(name), zipfile.ZIP_DEFLATED)
    return saved.getvalue()
