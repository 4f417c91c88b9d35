"""Finds the header, if there is one, among the first rows of a text file or a sheet."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from reportgen._util.errors import InputError
from reportgen._util.wording import counted
from reportgen.inputs.cells import MISSING
from reportgen.inputs.table import normalised

HEADER_SEARCH = 40  # non-empty rows
NUMBER = re.compile(r"\s*[-+]?[0-9.]+([eE][-+]?[0-9]+)?\s*")
_TYPE = re.compile(
    r"(?i)<?(u?int|float|num|dbl|double|str|chr|char|text|bool|cat|fct|factor|nominal|discrete|object|class|meta)\w*>?"
)
Rows = Sequence[Sequence[str]]


@dataclass(frozen=True)
class Hints:
    """What the user and the known layouts say about the text to be read."""

    known: Collection[str]  # the names by which a header is told from a title
    names: Sequence[str] = ()  # of --names
    records: str | None = None


@dataclass(frozen=True)
class Header:
    """The names of a table's columns, and where its data starts."""

    names: Sequence[str]
    above: int  # how many of the rows hold no data
    notices: tuple[str, ...] = ()
    is_made_up: bool = False


class Merit(NamedTuple):
    """How much a row looks like a header. Merits compare field by field."""

    recognised: int  # cells with a known name
    has_usual_width: bool
    filled: int  # cells that are not empty


class _ColumnSample(NamedTuple):
    numeric: bool
    cells: set[str]  # the distinct ones, without gaps


def header_merit(rows: Rows, known: Collection[str]) -> tuple[int, Merit]:
    """Return which of the first rows is the header, below any title rows, and how convincingly."""
    widths = Counter(map(len, rows))
    usual_width = max(widths, key=lambda width: (widths[width], width))
    merits = []
    for row in rows:
        cells = {normalised(cell) for cell in row if cell.strip()}
        recognised = sum(cell in known or cell.startswith(("proba_", "y_true_", "y_pred_")) for cell in cells)
        # A header may leave the cell above a saved index empty, and one more after a trailing delimiter.
        filled = 1 + sum(bool(cell.strip()) for cell in row[1:])
        if not recognised:
            filled = min(filled, max(usual_width - 1, 2))
        merits.append(Merit(recognised, len(row) == usual_width, filled))
    best = max(range(len(rows)), key=merits.__getitem__)
    return best, merits[best]


def find_header(origin: str, rows: Rows, hints: Hints) -> Header:
    """Return the header that --names gives, or the one among these first rows, or else a made-up one."""
    header_row, merit = header_merit(rows, hints.known)
    width = len(rows[-1])
    if len(hints.names) == width:
        if merit.recognised or list(rows[0]) == list(hints.names):
            return Header(hints.names, above=header_row + 1)
        return Header(hints.names, above=1 if _is_foreign(rows[0], rows[1:], needs_numbers=True) else 0)
    if not merit.recognised and width > 1 and _is_data(rows[0], rows[1:]):
        if hints.names:
            raise InputError(
                f"{origin}: it has {width} columns and no header, but --names gives {len(hints.names)}. Give one name"
                " for each."
            )
        notice = f"{origin}: it has no header, so its columns are known by their values."
        names = [f"column_{number}" for number in range(1, width + 1)]
        return Header(names, above=0, notices=(notice,), is_made_up=True)
    type_rows = _count_type_rows(rows[header_row], rows[header_row + 1 :])
    skipped = {"above the header": header_row, "of types under the header": type_rows}
    notices = (f"{origin}: skipped {counted(count, 'line')} {where}." for where, count in skipped.items() if count)
    return Header(rows[header_row], header_row + 1 + type_rows, tuple(notices))


def _count_type_rows(header: Sequence[str], below: Rows) -> int:
    """Return how many of the three rows under the header describe types. Five more rows must follow each."""
    count = 0
    while count < 3 and len(below) > count + 5 and _describes_types(below[count], header, below[3:]):
        count += 1
    return count


def _is_number(cell: str) -> bool:
    return bool(NUMBER.fullmatch(cell.replace(",", ".").rstrip("%")))


def _with_columns(row: Sequence[str], rest: Rows) -> list[tuple[str, _ColumnSample]]:
    """Pair each cell of a row with the column below it."""
    pairs = []
    for at, top_cell in enumerate(row):
        below = {other[at].strip() for other in rest if len(other) == len(row)}
        cells = {cell for cell in below if cell.lower() not in MISSING}
        numeric = bool(cells) and all(map(_is_number, cells))
        pairs.append((top_cell.strip(), _ColumnSample(numeric, cells)))
    return pairs


def _is_data(first: Sequence[str], rest: Rows) -> bool:
    """Return whether the cells of the first row are like those below them."""
    if not rest or any(len(row) != len(first) for row in rest):
        return False
    filled = [cell for cell in first if cell]
    if filled == [str(at) for at in range(len(filled))]:  # as pandas names columns
        return False
    pairs = _with_columns(first, rest)
    numbers = [cell for cell, column in pairs if column.numeric]
    if not all(map(_is_number, numbers)):
        return False
    of_classes = [(cell, column) for cell, column in pairs if 2 * len(column.cells) <= len(rest)]
    if any(cell not in column.cells for cell, column in of_classes):
        return False
    if any(re.search(r"[.,]0*[1-9]", cell) for cell in numbers):
        return True
    # Whole numbers above fractions may be the names of models.
    numbers_below = [cell for _, column in pairs if column.numeric for cell in column.cells]
    return bool(of_classes) and not any(re.search(r"\.0*[1-9]", cell) for cell in numbers_below)


def _is_foreign(row: Sequence[str], rest: Rows, needs_numbers: bool) -> bool:
    """Return whether no cell is like those below it. That is sure only where a word stands above numbers."""
    pairs = _with_columns(row, rest)
    if any(NUMBER.fullmatch(cell) if column.numeric else cell in column.cells for cell, column in pairs):
        return False
    return not needs_numbers or any(column.numeric and cell.lower() not in MISSING for cell, column in pairs)


def _describes_types(row: Sequence[str], header: Sequence[str], rest: Rows) -> bool:
    """Return whether a row gives the columns' types or roles, or the classes that a column can hold."""
    if len(row) < 2 or len(row) != len(header) or list(row) == list(header):
        return False
    is_type = []  # for each cell that is not empty
    for cell, column in _with_columns(row, rest):
        if cell:
            lists_classes = len(column.cells) > 1 and column.cells <= set(cell.split())
            is_type.append(lists_classes or bool(_TYPE.fullmatch(cell)))
    if all(is_type):
        return _is_foreign(row, rest, needs_numbers=False)
    return len(is_type) > 1 and _is_foreign(row, rest, needs_numbers=True)
