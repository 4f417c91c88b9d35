"""The first rows of a text file or a sheet show which of them is the header, if any is."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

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
    names: Sequence[str]
    above: int  # how many of the rows hold no data
    notices: tuple[str, ...] = ()
    is_made_up: bool = False


def header_merit(rows: Sequence[Sequence[str]], known: Collection[str]) -> tuple[int, tuple[int, bool, int]]:
    """Return which of the first rows is the header, below any title rows, and how convincingly."""
    widths = Counter(map(len, rows))
    usual = max(widths, key=lambda width: (widths[width], width))
    merits = []
    for row in rows:
        cells = {normalised(cell) for cell in row if cell.strip()}
        recognised = sum(cell in known or cell.startswith(("proba_", "y_true_", "y_pred_")) for cell in cells)
        # A header may leave the cell above a saved index empty, and one more after a trailing delimiter.
        filled = 1 + sum(bool(cell.strip()) for cell in row[1:])
        merits.append((recognised, len(row) == usual, filled if recognised else min(filled, max(usual - 1, 2))))
    best = max(range(len(rows)), key=merits.__getitem__)
    return best, merits[best]


def find_header(origin: str, rows: Rows, hints: Hints) -> Header:
    at, (recognised, _, _) = header_merit(rows, hints.known)
    width = len(rows[-1])
    if len(hints.names) == width:
        is_header = recognised or list(rows[0]) == list(hints.names)
        return Header(hints.names, at + 1 if is_header else int(_is_foreign(rows[0], rows[1:], surely=True)))
    if not recognised and width > 1 and _is_a_row(rows[0], rows[1:]):
        if hints.names:
            raise InputError(
                f"{origin}: it has {width} columns and no header, but --names gives {len(hints.names)}. Give one name"
                " for each."
            )
        notice = f"{origin}: it has no header, so its columns are known by their values."
        return Header([f"column_{each + 1}" for each in range(width)], 0, (notice,), True)
    types = 0
    while types < 3 and len(rows) > at + types + 6 and _describes_types(rows[at + 1 + types], rows[at], rows[at + 4 :]):
        types += 1
    skipped = {"above the header": at, "of types under the header": types}
    notices = (f"{origin}: skipped {counted(count, 'line')} {where}." for where, count in skipped.items() if count)
    return Header(rows[at], at + 1 + types, tuple(notices))


def _kinds(rows: Rows, width: int) -> list[tuple[bool, set[str]]]:
    # For each column, this says whether it holds numbers, and which cells.
    columns = [{row[at].strip() for row in rows if len(row) == width} for at in range(width)]
    filled = [{cell for cell in column if cell.lower() not in MISSING} for column in columns]
    return [
        (bool(cells) and all(NUMBER.fullmatch(cell.replace(",", ".").rstrip("%")) for cell in cells), cells)
        for cells in filled
    ]


def _is_a_row(first: Sequence[str], rest: Rows) -> bool:
    # Its cells are like those below them. A count from 0 is how pandas names columns, and models may have numbers.
    if (
        not rest
        or any(len(row) != len(first) for row in rest)
        or [each for each in first if each] == list(map(str, range(sum(map(bool, first)))))
    ):
        return False
    pairs = list(zip(map(str.strip, first), _kinds(rest, len(first)), strict=True))
    numbers = [cell for cell, (numeric, _) in pairs if numeric]
    if not all(NUMBER.fullmatch(cell.replace(",", ".").rstrip("%")) for cell in numbers):
        return False
    classes = [cell in cells for cell, (_, cells) in pairs if 2 * len(cells) <= len(rest)]
    fractions = any(re.search(r"[.,]0*[1-9]", cell) for cell in numbers)
    return (
        all(classes)
        and (bool(classes) or fractions)
        and (
            fractions
            or not any(re.search(r"\.0*[1-9]", cell) for _, (numeric, cells) in pairs if numeric for cell in cells)
        )
    )


def _is_foreign(row: Sequence[str], rest: Rows, surely: bool) -> bool:
    # No cell is like those below it. That is sure only where some column holds numbers.
    pairs = list(zip(map(str.strip, row), _kinds(rest, len(row)), strict=True))
    words = [cell for cell, (numeric, _) in pairs if numeric and cell.lower() not in MISSING]
    alike = any(NUMBER.fullmatch(cell) if numeric else cell in cells for cell, (numeric, cells) in pairs)
    return not alike and (bool(words) or not surely)


def _describes_types(row: Sequence[str], header: Sequence[str], rest: Rows) -> bool:
    # Tools write the columns' types or roles there, or the classes that a column can hold.
    if len(row) != len(header) or list(row) == list(header):
        return False
    pairs = zip(map(str.strip, row), _kinds(rest, len(row)), strict=True)
    said = [
        bool(_TYPE.fullmatch(cell)) or (len(cells) > 1 and cells <= set(cell.split()))
        for cell, (_, cells) in pairs
        if cell
    ]
    return len(row) > 1 and _is_foreign(row, rest, surely=not all(said)) and (len(said) > 1 or all(said))
