"""A table from any source: named Arrow columns, and the way to point at a cell in a message."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from reportgen.errors import InputError, nearest
from reportgen.inputs import limits
from reportgen.wording import quoted

Column = Any  # an Arrow array, chunked or not
Place = Callable[[int], str]
HEADER_SEARCH = 40  # non-empty rows


@dataclass(frozen=True)
class Table:
    origin: str
    names: tuple[str, ...]
    rows: int
    column: Callable[[str], Column]  # reads on demand, where the format allows
    place: Place
    notices: tuple[str, ...] = ()
    decimal_comma: bool = False
    ends_mid_line: bool = False
    index: Any = None  # of a pandas object
    in_memory: bool = False

    def refusal(self, name: str, row: int | None, problem: str) -> InputError:
        place = "" if row is None else f", {self.place(row)}"
        return InputError(f"{self.origin}{place}, column {quoted(name)}: {problem}")

    def find(self, wanted: str) -> str | None:
        if wanted.strip() in self.names:
            return wanted.strip()
        alike = [name for name in self.names if normalised(name) == normalised(wanted)]
        if len(alike) > 1:
            raise InputError(
                f"{self.origin}: {quoted(alike[0])} and {quoted(alike[1])} both match {quoted(wanted)}. Give the exact"
                " name."
            )
        return alike[0] if alike else None

    def require(self, wanted: str, flag: str) -> str:
        if (name := self.find(wanted)) is None:
            raise InputError(
                f"{self.origin}: there is no column {quoted(wanted)} ({flag}). {nearest(wanted, self.names, 'columns')}"
            )
        return name


def normalised(header: str) -> str:
    return re.sub(r"[\s-]+", "_", header.strip().lower())


def numbered_row(row: int) -> str:
    return f"row {row + 1}"


def clean_names(origin: str, headers: Sequence[str], place: str = "") -> tuple[str, ...]:
    limits.check_count(origin, len(headers), limits.COLUMNS, "columns", "Keep only the labels and predictions.")
    names = tuple(header.strip() or f"Unnamed: {at}" for at, header in enumerate(headers))
    limits.check_count(
        origin,
        max(map(len, names), default=0),
        limits.NAME_LENGTH,
        "characters in a header",
        "Check that this is a table.",
    )
    for name, count in Counter(names).items():
        if count > 1:
            raise InputError(
                f"{origin}{place and ', '}{place}: the header {quoted(name)} appears {count} times. Give each column"
                " its own name."
            )
    return names


def from_arrow(origin: str, data: Any, place: Place = numbered_row) -> Table:
    names = clean_names(origin, data.column_names)
    return Table(origin, names, data.num_rows, dict(zip(names, data.columns, strict=True)).__getitem__, place)


def from_text(origin: str, names: Sequence[str], columns: Sequence[Sequence[str | None]], place: Place) -> Table:
    return from_arrow(origin, pa.table([pa.array(cells, pa.string()) for cells in columns], names=list(names)), place)


def header_merit(rows: Sequence[Sequence[str]], known: Collection[str]) -> tuple[int, tuple[int, bool, int]]:
    """Which of the first non-empty rows is the header, below any title rows, and how convincingly."""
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


def title_notice(origin: str, skipped: int) -> tuple[str, ...]:
    return (f"{origin}: skipped {skipped} {'line' if skipped == 1 else 'lines'} above the header.",) if skipped else ()
