"""A table as data, read from the one description that it has: its markup in a template.

The filters that print a number leave the number behind in a <data> element. An element's `title` stands for its text.
In a cell, a <small> with two numbers is an interval, one with a `data-column` is that column, and the rest is a note.
"""

import csv
import io
from collections.abc import Sequence
from dataclasses import dataclass, field
from html.parser import HTMLParser
from typing import Any

from reportgen.render.error_file import as_text

Value = float | str | None
_SAYS_NOTHING = ("", "n/a", "–", "to", "±")


@dataclass(frozen=True)
class Sheet:
    label: str  # such as "Table 3"
    caption: str
    columns: list[str]
    rows: list[list[Value]]

    @property
    def all_rows(self) -> list[Sequence[Value]]:
        return [self.columns, *self.rows]

    @property
    def inert_rows(self) -> list[list[Value]]:
        """With the heading, and with no text that a spreadsheet would run as a formula."""
        return [[as_text(cell) for cell in row] for row in self.all_rows]

    def csv(self) -> bytes:
        csv.writer(text := io.StringIO()).writerows(self.inert_rows)
        return text.getvalue().encode("utf-8-sig")  # without the mark, Excel guesses the encoding

    def frame(self) -> Any:
        import pandas as pd

        table = pd.DataFrame(self.rows, columns=self.columns)
        table.attrs["caption"] = self.caption
        return table


@dataclass
class _Piece:
    """A cell's own content, or one <small> in it."""

    column: str | None = None
    numbers: list[Value] = field(default_factory=list)
    words: str = ""  # without the numbers
    text: str = ""


class _Reader(HTMLParser):
    def __init__(self, printed: Sequence[tuple[Value, ...]]) -> None:
        super().__init__()
        self.printed = printed
        self.rows: list[list[list[_Piece]]] = []
        self.piece: _Piece | None = None
        self.span = 1
        self.replaced: str | None = None  # the tag whose text has a stand-in
        self.in_number = False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given = {name: value or "" for name, value in attrs}
        if tag == "tr":
            self.rows.append([])
        elif tag in ("td", "th") and self.rows:
            self.piece, self.span = _Piece(), int(given.get("colspan", 1))
            self.rows[-1].append([self.piece])
        if self.piece is None or self.replaced:
            return
        if tag == "small":
            self.piece = _Piece(given.get("data-column"))
            self.rows[-1][-1].append(self.piece)
        values = self.printed[int(given["data-at"])] if "data-at" in given else ()
        if whole := given.get("title") or next((each for each in values if isinstance(each, str)), ""):
            self.handle_data(whole)
            self.replaced = tag
        elif values:
            self.piece.numbers += values
            self.in_number = True

    def handle_endtag(self, tag: str) -> None:
        self.replaced = None if tag == self.replaced else self.replaced
        self.in_number &= tag != "data"
        if tag == "small" and self.piece:
            self.piece = self.rows[-1][-1][0]
        elif tag in ("td", "th") and self.piece:
            self.rows[-1] += [[_Piece()] for _ in range(self.span - 1)]
            self.piece = None

    def handle_data(self, data: str) -> None:
        if self.piece and not self.replaced:
            self.piece.text += data
            self.piece.words += "" if self.in_number else data


def read_table(markup: str, printed: Sequence[tuple[Value, ...]]) -> tuple[list[str], list[list[Value]]]:
    reader = _Reader(printed)
    reader.feed(markup)
    head, *body = reader.rows or [[]]
    columns: dict[str, list[Value]] = {}
    for at, heading in enumerate(head):
        cells = [row[at] if at < len(row) else [_Piece()] for row in body]
        numeric = any(len(cell[0].numbers) == 1 for cell in cells)
        found = [_parts(cell, numeric) for cell in cells]
        for part in sorted(dict.fromkeys(part for each in found for part in each), key=lambda part: part == "note"):
            name = f"{heading[0].text.strip()} {part}".strip()
            while name in columns:
                name += "*"
            columns[name] = [each.get(part) for each in found]
    return list(columns), [list(row) for row in zip(*columns.values(), strict=True)]


def _parts(cell: list[_Piece], numeric: bool) -> dict[str, Value]:
    main, *small = cell
    parts: dict[str, Value] = {"": main.text.strip() or None}
    notes = []
    if numeric:  # a column of numbers holds nothing else
        single = len(main.numbers) == 1
        parts[""] = main.numbers[0] if single else None
        notes.append(main.words if single else main.text)
    for piece in small:
        if len(piece.numbers) == 2 and piece.words.strip() in _SAYS_NOTHING:
            parts |= {
                f"{piece.column or ''} {end}".strip(): value
                for end, value in zip(("low", "high"), piece.numbers, strict=True)
            }
        elif piece.column and piece.numbers:
            parts[piece.column] = piece.numbers[0]
        else:
            notes.append(piece.text)
    if said := [note.strip() for note in notes if note.strip() not in _SAYS_NOTHING]:
        parts["note"] = "; ".join(said)
    return parts
