"""The blocks that a section presents itself with. Each is shown from some level of detail on."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Generic, Literal, TypeAlias, TypeVar

Detail = Literal["brief", "standard", "full"]
Value = float | str | None
Item = TypeVar("Item")


@dataclass(frozen=True)
class Span:
    """A stretch of text with a look of its own. Users' own words are `verbatim`, and so is code."""

    text: str
    style: Literal["strong", "code", "verbatim", "choice", "clause", "link"]
    target: str = ""  # of a link: a section, a table as table-NAME, or a figure as figure-NAME


Text: TypeAlias = str | Sequence[str | Span]


def spans(text: Text) -> list[str | Span]:
    return [text] if isinstance(text, str) else list(text)


def plain(text: Text) -> str:
    return "".join(part if isinstance(part, str) else part.text for part in spans(text)).strip()


def link(target: str) -> Span:
    """Return a link to a section, table or figure.

    The layout words it, as in Section 2, or drops it where its target is not shown.
    """
    return Span("", "link", target)


@dataclass(frozen=True, kw_only=True)
class Block:
    detail: Detail = "standard"
    is_digest: bool = False  # the full report has the whole in its place

    @property
    def kind(self) -> str:
        return type(self).__name__.lower()


@dataclass(frozen=True)
class Heading(Block):
    text: Text


@dataclass(frozen=True)
class Paragraph(Block):
    text: Text
    role: Literal["", "headline", "doubt", "lead", "opener", "note"] = ""


@dataclass(frozen=True)
class Items(Block):
    items: Sequence[Text]
    numbered: bool = False


@dataclass(frozen=True)
class Facts(Block):
    entries: Sequence[tuple[str, Text]]
    only_if_used: bool = False  # a term is explained only where the document has it


@dataclass(frozen=True)
class KeyFigure:
    figure: str
    label: Text
    note: Text = ""
    failed: bool = False


@dataclass(frozen=True)
class KeyFigures(Block):
    figures: Sequence[KeyFigure]


@dataclass(frozen=True)
class Figure(Block):
    call: tuple[str, ...]  # the chart's name, and its arguments
    caption: Text
    alt: str
    name: str = ""  # the layout fills in these two
    label: str = ""
    shown: bool = True  # otherwise it is only exported


@dataclass(frozen=True)
class Explorer(Block):
    """The data of an interactive block, which only a browser shows."""

    data: Mapping[str, object]


@dataclass(frozen=True)
class Drawn:
    """A bar or an interval that is drawn in a cell. Each place runs from 0 to 1."""

    role: str
    start: float
    end: float
    point: float | None = None  # of an interval


@dataclass(frozen=True)
class Cell:
    text: str = ""
    value: Value = None  # as it is exported; without one, the text is
    small: str = ""  # shown beside the text
    parts: Mapping[str, Value] = field(default_factory=dict)  # further columns of the export: low, high, note, ...
    tone: str = ""
    dot: str = ""  # the role of the model that it names
    drawn: Drawn | None = None
    links: Mapping[str, str] = field(default_factory=dict)  # to files, by their text


@dataclass(frozen=True)
class Column:
    title: str
    cells: Sequence[Cell]
    name: str | None = None  # in the exports, if not its title
    is_text: bool = False
    detail: Detail | None = "brief"  # None where it is only exported
    exported: bool = True
    minor: bool = False  # a narrow terminal leaves it out

    @property
    def has_long_words(self) -> bool:
        """Whether it has words so long that they may be broken to make the table fit."""
        texts = [self.title, *(f"{cell.text} {cell.small}" for cell in self.cells)]
        return any(len(word) > 24 for text in texts for word in text.split())


@dataclass(frozen=True)
class Table(Block):
    name: str
    caption: Text
    columns: Sequence[Column]
    marked: Sequence[bool] = ()
    about: Mapping[str, str] = field(default_factory=dict)  # what only the caption says, as columns of the export
    style: str = ""
    label: str = ""
    shown: bool = True
    summary: str = ""  # stands for the caption in the exports, where a heading does in the document
    footers: int = 0  # how many of the last rows stand apart

    @property
    def is_slim(self) -> bool:
        """Whether it has only a few short columns, which would be lost across a whole page."""
        return len(self.columns) < 4 and all(
            len(f"{cell.text}{cell.small}") < 24 for column in self.columns for cell in column.cells
        )

    @property
    def rows(self) -> list[tuple[Cell, ...]]:
        return list(zip(*(column.cells for column in self.columns), strict=True))


@dataclass(frozen=True)
class Section:
    name: str
    title: str
    blocks: Sequence[Block]
    detail: Detail = "standard"
    in_appendix: bool = False
    number: str = ""

    @property
    def openers(self) -> int:
        """The number of opening paragraphs, 0 or 1. A user's template replaces the blocks after them."""
        first = self.blocks[0] if self.blocks else None
        return 1 if isinstance(first, Paragraph) and first.role == "opener" else 0


@dataclass(frozen=True)
class Lines(Generic[Item]):
    """The items of a table, one for each line, from which its columns are made."""

    items: Sequence[Item]

    def column(
        self,
        title: str,
        cell: Callable[[Item], Cell],
        name: str | None = None,
        detail: Detail | None = "brief",
        minor: bool = False,
        exported: bool = True,
    ) -> Column:
        return Column(title, list(map(cell, self.items)), name, detail=detail, exported=exported, minor=minor)

    def text(
        self,
        title: str,
        cell: Callable[[Item], Cell | str],
        name: str | None = None,
        detail: Detail | None = "brief",
        minor: bool = False,
    ) -> Column:
        cells = [Cell(content) if isinstance(content, str) else content for content in map(cell, self.items)]
        return Column(title, cells, name, is_text=True, detail=detail, minor=minor)
