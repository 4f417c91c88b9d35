"""Makes table cells of numbers. A cell prints its number rounded, and exports it whole."""

from dataclasses import replace
from typing import Protocol

from reportgen._util.wording import amount, number, percent, short
from reportgen.document.blocks import Cell


class Bounded(Protocol):
    @property
    def low(self) -> float | None: ...

    @property
    def high(self) -> float | None: ...


class Estimated(Bounded, Protocol):
    @property
    def value(self) -> float | None: ...


def interval(ends: Bounded, digits: int = 3, signed: bool = False) -> str:
    if ends.low is None or ends.high is None:
        return ""
    joint = " to " if signed or ends.low < 0 else "–"
    return f"{number(ends.low, digits, signed)}{joint}{number(ends.high, digits, signed)}"


def decimal(value: float | None, digits: int = 3, signed: bool = False) -> Cell:
    return Cell(number(value, digits, signed), value)


def count(value: float) -> Cell:
    return Cell(amount(value), value)


def share(value: float | None, digits: int = 1) -> Cell:
    return Cell(percent(value, digits), value)


def threshold(value: float | None) -> Cell:
    return Cell(short(value), value)


def noted(cell: Cell, note: str, shown: str | None = None) -> Cell:
    """Add a note to a cell. The document prints `shown` in its place, if that is given.

    The export has a column for the note even where it is empty, so that a script can count on it.
    """
    printed = shown if note and shown is not None else note
    small = " ".join(filter(None, [cell.small, printed]))
    notes = "; ".join(str(text) for text in (cell.parts.get("note"), note) if text)
    return replace(cell, small=small, parts={**cell.parts, "note": notes or None})


def with_part(cell: Cell, part: str, value: float | None, shown: str) -> Cell:
    return replace(cell, small=f"{cell.small} {shown}".strip(), parts={**cell.parts, part: value})


def bounded(value: float | None, ends: Bounded, digits: int = 3, signed: bool = False) -> Cell:
    cell = replace(
        decimal(value, digits, signed), small=interval(ends, digits, signed), parts={"low": ends.low, "high": ends.high}
    )
    return noted(cell, "no interval") if value is not None and ends.low is None else cell


def estimate(estimated: Estimated, digits: int = 3, signed: bool = False) -> Cell:
    return bounded(estimated.value, estimated, digits, signed)


def share_between(value: float | None, ends: tuple[float | None, float | None] | None, digits: int = 1) -> Cell:
    if ends is None or ends[0] is None:
        return share(value, digits)
    low, high = ends[0], ends[1]
    joint = " to " if low < 0 else "–"
    small = f"{percent(low, digits)}{joint}{percent(high, digits)}"
    return replace(share(value, digits), small=small, parts={"low": low, "high": high})


def estimated_share(estimated: Estimated, digits: int = 1) -> Cell:
    return share_between(estimated.value, (estimated.low, estimated.high), digits)


def strong(cell: Cell, when: bool = True) -> Cell:
    return replace(cell, tone="strong") if when else cell
