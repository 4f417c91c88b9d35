"""Each chart of a record, drawn once for all its documents."""

import base64
from dataclasses import dataclass, field
from typing import NamedTuple

from reportgen.sections.page import Page


class Image(NamedTuple):
    svg: str
    has_halves: bool  # a phone stacks them

    def url(self, font: str = "") -> str:
        """Return the drawing as a data URL.

        An image in a page cannot see the page's fonts, so there it needs a style that carries one.
        """
        svg = self.svg.replace("<defs>", f"<defs><style>{font}</style>", 1) if font else self.svg
        return "data:image/svg+xml;base64," + base64.b64encode(svg.encode()).decode()


class Drawing(NamedTuple):
    call: tuple[str, ...]
    escapes: tuple[tuple[int, str], ...] = ()


@dataclass(frozen=True)
class Drawings:
    page: Page
    drawn: dict[Drawing, Image] = field(default_factory=dict)

    def image(self, drawing: Drawing) -> Image:
        from reportgen.render import charts

        if drawing not in self.drawn:
            self.drawn[drawing] = charts.draw(drawing.call, self.page, dict(drawing.escapes))
        return self.drawn[drawing]
