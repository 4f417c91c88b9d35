"""Builds WordprocessingML as elements, never from strings, so that users' text stays text."""

import zlib
from collections.abc import Iterator
from typing import Any

from docx.oxml import OxmlElement
from docx.oxml.ns import qn

from reportgen.document.blocks import Span, Text, spans
from reportgen.document.colours import ROLES

Element = Any
RED, GREEN = "#a8201a", "#1b6b43"


def w(tag: str, *children: Element | None, **attributes: object) -> Element:
    """Return the element `w:tag`, without the children that are None.

    Word is strict about the order of children, so callers give them in the order of its schema.
    """
    values = {qn(f"w:{name}"): str(value).removeprefix("#") for name, value in attributes.items()}
    element = OxmlElement(f"w:{tag}", values)
    element.extend(child for child in children if child is not None)
    return element


def look(
    bold: bool = False, colour: str | None = None, points: float | None = None, fill: str | None = None
) -> Element | None:
    """Return the properties of a run of text, or None if it is plain."""
    properties = [
        w("b") if bold else None,
        w("color", val=colour) if colour else None,
        w("sz", val=round(2 * points)) if points else None,
        shading(fill),
    ]
    return w("rPr", *properties) if any(element is not None for element in properties) else None


def shading(fill: str | None) -> Element | None:
    return w("shd", val="clear", color="auto", fill=fill) if fill else None


def border(side: str, colour: str, eighths: int = 4, space: int = 0) -> Element:
    return w(side, val="single", sz=eighths, space=space, color=colour)


def run(text: str, properties: Element | None = None) -> Element:
    text_element = w("t")
    text_element.text = text
    text_element.set(qn("xml:space"), "preserve")
    return w("r", properties, text_element)


def field(instruction: str, shown: str) -> Element:
    return w("fldSimple", run(shown), instr=f" {instruction} ")


def anchor(target: str) -> str:
    """Return a bookmark's name, of at most 40 letters, digits and underscores."""
    name = target.replace("-", "_")
    return name if len(name) <= 40 else f"{name[:31]}_{zlib.crc32(name.encode()):08x}"


def runs(text: Text) -> Iterator[Element]:
    for part in spans(text):
        match part:
            case str():
                yield run(part)
            case Span(style="link"):
                yield w("hyperlink", run(part.text, look(colour=ROLES["choice"])), anchor=anchor(part.target))
            case Span(style="code"):
                yield run(part.text, look(fill="#f1f3f6"))
            case Span(style="verbatim"):
                yield run(part.text)
            case Span(style="choice"):
                yield run(part.text, look(bold=True, colour=ROLES["choice"]))
            case _:
                yield run(part.text, look(bold=True))
