"""Recognises cells that each hold a set of labels, and spreads them over a column for each label."""

from collections.abc import Callable, Collection, Hashable, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
import pyarrow as pa

from reportgen._util.wording import natural_key
from reportgen.inputs import cells, limits
from reportgen.inputs.table import Column, Made, Recipe, Table
from reportgen.stats.arrays import Array

Cell = Any  # as Arrow gives it: text, a list, or None
LIST = "[]"  # stands for the separator of cells that are lists, or are written as lists
_SEPARATORS = ("|", ";", ",", "+", " ")
_CLOSING = {"[": "]", "{": "}", "(": ")", "c": ")"}


def _distinct(column: Column) -> tuple[list[Cell], Array]:
    """Return the different cells, and which of them each row has."""
    column = cells.flat(column)
    if pa.types.is_nested(column.type):
        distinct: list[Cell] = []
        code_of: dict[str, int] = {}  # by repr, since a list cannot be hashed
        codes = []
        for cell in column.to_pylist():
            code = code_of.setdefault(repr(cell), len(distinct))
            if code == len(distinct):
                distinct.append(cell)
            codes.append(code)
        return distinct, np.array(codes)
    encoded = column.cast(pa.string()).fill_null("").dictionary_encode()
    return encoded.dictionary.to_pylist(), encoded.indices.to_numpy()


def _items(cell: Cell, separator: str) -> list[str]:
    """Return the labels in a cell."""
    if separator == LIST:
        parts = cells.as_list(cell)
        if parts is None:
            parts = [cell] if cell else []
    elif separator == " ":
        parts = cell.split()
    else:
        parts = cell.split(separator)
    return [part.strip() for part in parts if part.strip() and part != "set()"]


def _is_list(cell: object) -> bool:
    """Return whether a cell is empty, a list, or written as one. A range such as (0, 10] is none."""
    if not isinstance(cell, str):
        return cell is None or isinstance(cell, list)
    text = cell.strip()
    return text in ("", "set()") or (cells.as_list(text) is not None and _CLOSING.get(text[0]) == text[-1])


def separator_in(column: Column, is_named: Callable[[str], bool]) -> str | None:
    """Return what separates the labels in a cell.

    The answer is None for classes. `is_named` says whether a model or the user has a class or label of some name.
    """
    if not cells.is_text(column) and not pa.types.is_nested(column.type):
        return None
    distinct = _distinct(column)[0]
    if all(map(_is_list, distinct)) and any(distinct):
        several = not cells.is_text(column) or any(len(_items(cell, LIST)) > 1 for cell in distinct)
        return LIST if several and not any(isinstance(cell, str) and is_named(cell) for cell in distinct) else None
    if not cells.is_text(column):
        return None
    for separator in _SEPARATORS:
        sets = {cell: frozenset(map(cells.label_key, _items(cell, separator))) for cell in distinct}
        mixed = [cell for cell, labels in sets.items() if len(labels) > 1]
        if mixed and not any(map(is_named, mixed)) and _are_sets(set(sets.values()), separator, is_named):
            return separator
    return None


def _are_sets(sets: Collection[frozenset[str]], separator: str, is_named: Callable[[str], bool]) -> bool:
    """Return whether the items are labels, which occur in changing company.

    The words of a class, and the steps of a hierarchy, do not.
    """
    mixed = [labels for labels in sets if len(labels) > 1]
    items = frozenset[str]().union(*mixed)
    if all(map(is_named, items)):
        return True
    alone = sum(frozenset([item]) in sets for item in items)
    if separator == " " or len({len(labels) for labels in sets}) == 1:
        return len(mixed) > 2 and alone >= 0.8 * len(items)
    independent = 0  # items that no other item always comes with
    for item in items:
        constant_company = frozenset.intersection(*(labels for labels in sets if item in labels))
        if constant_company == {item}:
            independent += 1
    return len(mixed) > 1 and independent > 0.6 * len(items)


def separator_for(column: Column, labels: Collection[str]) -> str | None:
    """Return what separates the labels in a model's answers, or None where the cells name few of them."""
    distinct, keys = _distinct(column)[0], set(map(cells.label_key, labels))
    if all(map(_is_list, distinct)) and any(distinct):
        items = pa.array([item for cell in distinct for item in _items(cell, LIST)], pa.string())
        return None if cells.has_fractions(cells.parse_numbers(items).values) else LIST
    if pa.types.is_nested(column.type):
        return None

    def share_known(separator: str) -> float:
        items = [cells.label_key(item) in keys for cell in distinct for item in _items(cell, separator)]
        return sum(items) / max(len(items), 1)

    best = max(_SEPARATORS, key=share_known)
    return best if share_known(best) > 0.5 else None


class SetReading(NamedTuple):
    """How a column writes its sets of labels."""

    separator: str
    way: Literal["marks", "positions", "names"]  # a list of 0 and 1, the numbers of the labels, or the labels
    labels: list[str]

    def of(self, cell: Cell) -> list[str] | None:
        """Return a cell's labels, or None for a gap. Raise ValueError where it is written in another way."""
        if cell is None:
            return None
        items = _items(cell, self.separator)
        if self.way == "names":
            return items
        keys = list(map(cells.label_key, items))
        if self.way == "positions":
            positions = [int(key) for key in keys]
            if not all(0 <= position < len(self.labels) for position in positions):
                raise ValueError("no label has that number")
            return [self.labels[position] for position in positions]
        if not keys:
            return None
        if not set(keys) <= {"0", "1"}:
            raise ValueError("a mark is neither 0 nor 1")
        return [label for label, key in zip(self.labels, keys, strict=True) if key == "1"]


def read_sets(column: Column, separator: str, by_position: Sequence[str]) -> SetReading:
    """Read each cell as a set of labels.

    A list of 0 and 1 has a place for each label. `by_position` names those places, and labels that are numbers.
    """
    lists = [_items(cell, separator) for cell in _distinct(column)[0] if cell is not None]
    written = {item for items in lists for item in items}
    keys = set(map(cells.label_key, written))
    widths = {len(items) for items in lists if items}
    if separator == LIST and keys <= {"0", "1"} and len(widths) == 1 and widths != {1}:
        (width,) = widths
        labels = by_position if len(by_position) == width else map(str, range(width))
        return SetReading(separator, "marks", list(labels))
    if keys and keys <= set(map(str, range(len(by_position)))):
        return SetReading(separator, "positions", list(by_position))
    return SetReading(separator, "names", sorted(written, key=natural_key))


def spread(table: Table, name: str, reading: SetReading, labels: Sequence[str]) -> tuple[Table, dict[str, str]]:
    """Return the table with a column of 0 and 1 for each label, and the header of each."""
    by_key = {cells.label_key(label): label for label in reversed(labels)}
    limits.check_labels(table.origin, len(by_key))
    limits.check_memory(table.origin, limits.analysis_bytes(table.rows, len(by_key)))
    headers = {label: f"{name}: {label}" for label in reversed(by_key.values())}
    places = {key: at for at, key in enumerate(by_key)}

    def make(batch: Table) -> Made:
        distinct, codes = _distinct(batch.column(name))
        marks = np.zeros((len(places), len(distinct)), np.int8)
        surprises: dict[Hashable, int] = {}  # a cell's code for each new label, and under None for another way
        unknown = np.zeros(len(distinct), bool)
        for code, cell in enumerate(distinct):
            try:
                items = reading.of(cell)
            except ValueError:
                surprises[None] = code
                continue
            if items is None:
                unknown[code] = True
                continue
            for key in map(cells.label_key, items):
                if key in places:
                    marks[places[key], code] = 1
                else:
                    surprises[key] = code
        columns = {
            headers[label]: pa.array(row[codes], mask=unknown[codes])
            for label, row in zip(by_key.values(), marks, strict=True)
        }
        return Made(columns, {key: cells.first(codes == code) for key, code in surprises.items()})

    return table.with_made(Recipe(list(headers.values()), [name], make)), headers
