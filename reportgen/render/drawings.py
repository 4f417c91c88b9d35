"""One record's charts, each drawn once for all its documents: by a helper process if there is one, or else here."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, cached_property, lru_cache, partial
from typing import TYPE_CHECKING, NamedTuple

from reportgen.record import codec
from reportgen.sections.page import Page
from reportgen.sections.record import Record

if TYPE_CHECKING:
    from reportgen.execution.processes import Helpers


class Drawing(NamedTuple):
    call: tuple[str, ...]
    width: float
    escapes: tuple[tuple[int, str], ...] = ()


@dataclass(frozen=True)
class Drawings:
    page: Page
    content: codec.Content
    helpers: "Helpers | None"
    ordered: dict[Drawing, Callable[[], str | None]] = field(default_factory=dict)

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

    def url(self, drawing: Drawing) -> str | None:
        """None where the chart cannot be made that narrow."""
        self.order(drawing)
        return self.ordered[drawing]()


def _draw(page: Page, drawing: Drawing) -> str | None:
    from reportgen.render import charts

    return charts.draw(drawing.call, page, dict(drawing.escapes), drawing.width)


def _draw_from(encoded: bytes, drawing: Drawing) -> str | None:
    return _draw(_page_of(encoded), drawing)


@lru_cache(1)
def _page_of(encoded: bytes) -> Page:
    return Page(codec.decode(encoded, "the record", Record)[0])
