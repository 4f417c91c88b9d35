"""A frame is the canvas for one record's charts."""

from collections.abc import Sequence
from dataclasses import dataclass

from reportgen._util.wording import capital
from reportgen.document import canvas
from reportgen.document.canvas import Canvas, Look
from reportgen.document.colours import GREY, ROLES
from reportgen.sections.page import Page


@dataclass(frozen=True)
class Frame(Canvas):
    page: Page
    stands_alone: bool = False  # it is saved apart from the report, and so has no caption

    def captioned(self, *keys: tuple[str, Look]) -> list[tuple[str, Look]]:
        """Return the legend's entries for what a caption explains in the report."""
        return list(keys) if self.stands_alone else []

    @property
    def band_key(self) -> tuple[str, Look]:
        return f"{self.page.level} interval", canvas.BAND

    @property
    def whisker_key(self) -> tuple[str, Look]:
        return f"{self.page.level} interval", {"color": GREY, "linewidth": 1.4}

    def line(self, model: str) -> Look:
        return canvas.line(self.page.role(model))

    def dot(self, model: str, size: float = 4.5) -> Look:
        return canvas.dot(self.page.role(model), size)

    def colour(self, model: str) -> str:
        return ROLES[self.page.role(model)]

    def ink(self, model: str) -> str:
        """Return the colour of a model's label, which for a grey line is darker than the line."""
        return GREY if self.page.role(model) == "other" else self.colour(model)

    def title(self, metric: str) -> str:
        return self.say(capital(self.page.title(metric)))

    def keys(self, models: Sequence[str]) -> list[tuple[str, Look]]:
        return [(label, self.dot(name)) for name, label in zip(models, self.labels(models, 1.3), strict=True)]
