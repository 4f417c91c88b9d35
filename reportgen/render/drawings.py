"""Each chart of a record is drawn once for all its documents: by a helper process if there is one, or else here."""

import base64
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, cached_property, lru_cache, partial
from typing import TYPE_CHECKING, NamedTuple

from reportgen.record import codec
from reportgen.sections.page import Page
from reportgen.sections.record import Record

if TYPE_CHECKING:
    from reportgen.execution.processes import Helpers


class Image(NamedTuple):
    svg: str
    has_halves: bool  # a phone stacks them

    def url(self, font: str = "") -> str:
        """An image in a page cannot see the page's fonts, so there it needs a style that carries one."""
        svg = self.svg.replace("<defs>", f"<defs><style>{font}</style>", 1) if font else self.svg
        return "data:image/svg+xml;base64," + base64.b64encode(svg.encode()).decode()


class Drawing(NamedTuple):
    call: tuple[str, ...]
    escapes: tuple[tuple[int, str], ...] = ()


@dataclass(frozen=True)
class Drawings:
    page: Page
    content: codec.Content
    helpers: "Helpers | None"
    ordered: dict[Drawing, Callable[[], Image]] = field(default_factory=dict)

    @cached_property
    def _encoded(self) -> bytes:
        return codec.encode(self.content)

    def order(self, drawing: Drawing) -> None:
        if drawing not in self.ordered:
            self.ordered[drawing] = cache(
                self.helpers.begin(_draw_from, self._encoded, drawing)
                if self.helpers
                else partial(_draw, self.page, drawing)
            )

    def image(self, drawing: Drawing) -> Image:
        self.order(drawing)
        return self.ordered[drawing]()


def _draw(page: Page, drawing: Drawing) -> Image:
    from reportgen.render import charts

    return charts.draw(drawing.call, page, dict(drawing.escapes))


def _draw_from(encoded: bytes, drawing: Drawing) -> Image:
    return _draw(_page_of(encoded), drawing)


@lru_cache(1)
def _page_of(encoded: bytes) -> Page:
    return Page(codec.decode(codec.content_of(encoded, "the record"), "the record", Record))
