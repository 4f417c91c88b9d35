"""A sheet is a table as data: unrounded, with a column for each end of an interval."""

import csv
import io
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from reportgen._util.wording import printable
from reportgen.document.blocks import Cell, Table, Value, plain
from reportgen.document.layout import Wording
from reportgen.options.goals import NUMBER

_SAYS_NOTHING = ("", "n/a", "–")
_FORMULA = re.compile(rf"(?!{NUMBER}\Z)(\s*[=+@＝＋＠－-]|[\t\r])")


@dataclass(frozen=True)
class Sheet:
    label: str  # such as "Table 3"; empty where the document leaves it out
    caption: str
    columns: list[str]
    rows: list[list[Value]]
    headings: list[str]  # the columns for a reader: with their units, and in the user's nouns

    @property
    def title(self) -> str:
        return ". ".join(filter(None, [self.label, self.caption]))

    @property
    def all_rows(self) -> list[Sequence[Value]]:
        return [self.columns, *self.rows]

    @property
    def inert_rows(self) -> list[list[Value]]:
        """All rows, the heading first, with no text left that a spreadsheet would run as a formula."""
        return [[as_text(cell) for cell in row] for row in self.all_rows]

    @property
    def for_readers(self) -> list[list[Value]]:
        """The inert rows under the reader's headings, and last the caption, so that a copy makes sense alone."""
        return [list(map(as_text, self.headings)), *self.inert_rows[1:], [as_text(self.title)]]

    def csv(self) -> bytes:
        text = io.StringIO()
        csv.writer(text).writerows(self.inert_rows)
        return text.getvalue().encode("utf-8-sig")  # without the mark, Excel guesses the encoding

    def frame(self) -> Any:
        import pandas as pd

        table = pd.DataFrame(self.rows, columns=self.columns)
        table.attrs["caption"] = self.caption
        return table


def sheet_of(table: Table, label: str, wording: Wording, level: str) -> Sheet:
    """Return a table as data. `level` is that of its intervals."""
    columns: dict[str, list[Value]] = {}
    headings, has_intervals = [], False
    for column in table.columns:
        if not column.exported:
            continue
        numeric = any(isinstance(cell.value, int | float) for cell in column.cells)
        cell_parts = [_parts(cell, numeric) for cell in column.cells]
        part_names = dict.fromkeys(part for parts in cell_parts for part in parts)
        longer_title = max(column.title, column.name, key=len) if column.name else column.title
        for part in sorted(part_names, key=lambda part: part == "note"):  # the note comes last
            name = printable(f"{column.name or column.title} {part}".strip())
            headings.append(wording.prose(f"{longer_title} {part}".strip()))
            has_intervals |= part == "low"
            while name in columns:
                name += "*"
            values = (parts.get(part) for parts in cell_parts)
            columns[name] = [printable(value) if isinstance(value, str) else value for value in values]
    rows = [[*row, *map(printable, table.about.values())] for row in zip(*columns.values(), strict=True)]
    caption = wording.prose(plain(table.caption) or table.summary)
    if has_intervals:
        caption += f" Low and high are the ends of a {level} interval."
    return Sheet(label.replace("\u00a0", " "), caption, [*columns, *table.about], rows, [*headings, *table.about])


def _parts(cell: Cell, numeric: bool) -> dict[str, Value]:
    """Return what a cell exports, by the suffix of each column. Its value has the empty suffix."""
    words = None if cell.text in _SAYS_NOTHING else cell.text
    value = cell.value if cell.value is not None else words
    if not numeric or not isinstance(value, str):
        return {"": value, **cell.parts}
    # A column of numbers holds nothing else, so there any words become a note.
    note = "; ".join(str(text) for text in (value, cell.parts.get("note")) if text)
    return {"": None, **cell.parts, "note": note}


def as_text(cell: Value) -> Value:
    """Put an apostrophe before a text that a spreadsheet would run as a formula."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell
