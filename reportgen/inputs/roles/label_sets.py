"""Recognises cells that each hold a set of labels, and spreads them over a column for each label."""

from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
import pyarrow as pa

from reportgen._util.wording import natural_key
from reportgen.inputs import cells, limits
from reportgen.inputs.table import Column, Made, Recipe, Table
from reportgen.stats.arrays import Array

LIST = "[]"  # stands for the separator of cells that are lists, or are written as lists
_SEPARATORS = ("|", ";", ",", "+", " ")
_CLOSING = {"[": "]", "{": "}", "(": ")", "c": ")"}


def _distinct(column: Column) -> tuple[list[Any], Array]:
    """Return the different cells, and which of them each row has."""
    column = cells.flat(column)
    if pa.types.is_nested(column.type):
        seen: dict[str, tuple[int, Any]] = {}
        codes = [seen.setdefault(repr(cell), (len(seen), cell))[0] for cell in column.to_pylist()]
        return [cell for _, cell in seen.values()], np.array(codes)
    encoded = column.cast(pa.string()).fill_null("").dictionary_encode()
    return encoded.dictionary.to_pylist(), encoded.indices.to_numpy()


def _items(cell: Any, separator: str) -> list[str]:
    listed = cells.as_list(cell) if separator == LIST else None
    parts = (
        listed if listed is not None else [cell or ""] if separator == LIST else cell.split(separator.strip() or None)
    )
    return [part.strip() for part in parts if part.strip() and part != "set()"]


def _is_list(cell: Any) -> bool:
    # A range such as (0, 10] is none.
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
    found = _distinct(column)[0]
    if all(map(_is_list, found)) and any(found):
        several = not cells.is_text(column) or any(len(_items(cell, LIST)) > 1 for cell in found)
        return LIST if several and not any(isinstance(cell, str) and is_named(cell) for cell in found) else None
    for separator in _SEPARATORS if cells.is_text(column) else ():
        sets = {cell: frozenset(map(cells.label_key, _items(cell, separator))) for cell in found}
        mixed = [cell for cell, own in sets.items() if len(own) > 1]
        if mixed and not any(map(is_named, mixed)) and _are_sets(set(sets.values()), separator, is_named):
            return separator
    return None


def _are_sets(sets: Collection[frozenset[str]], separator: str, is_named: Callable[[str], bool]) -> bool:
    # Labels occur in changing company. The words of a class, and the steps of a hierarchy, do not.
    mixed = [own for own in sets if len(own) > 1]
    items = frozenset[str]().union(*mixed)
    if all(map(is_named, items)):
        return True
    alone = sum(frozenset([item]) in sets for item in items)
    if separator == " " or len({len(own) for own in sets}) == 1:
        return len(mixed) > 2 and alone >= 0.8 * len(items)
    free = sum(len(frozenset.intersection(*(own for own in sets if item in own))) == 1 for item in items)
    return len(mixed) > 1 and free > 0.6 * len(items)


def separator_for(column: Column, labels: Collection[str]) -> str | None:
    """Return what separates the labels in a model's answers, or None where the cells name few of them."""
    found, keys = _distinct(column)[0], set(map(cells.label_key, labels))
    if all(map(_is_list, found)) and any(found):
        items = pa.array([item for cell in found for item in _items(cell, LIST)], pa.string())
        return None if cells.has_fractions(cells.parse_numbers(items).values) else LIST
    if pa.types.is_nested(column.type):
        return None

    def share_known(separator: str) -> float:
        items = [cells.label_key(item) in keys for cell in found for item in _items(cell, separator)]
        return sum(items) / max(len(items), 1)

    best = max(_SEPARATORS, key=share_known)
    return best if share_known(best) > 0.5 else None


class SetReading(NamedTuple):
    separator: str
    way: Literal["marks", "positions", "names"]  # a list of 0 and 1, the numbers of the labels, or the labels
    labels: list[str]

    def of(self, cell: Any) -> list[str] | None:
        """Raise ValueError where the cell is written in another way."""
        items = None if cell is None else _items(cell, self.separator)
        if not items or self.way == "names":
            return None if self.way == "marks" else items
        keys = list(map(cells.label_key, items))
        if self.way == "marks":
            return [name for name, key in zip(self.labels, keys, strict=True) if ("0", "1").index(key)]
        return [self.labels[range(len(self.labels)).index(int(key))] for key in keys]


def read_sets(column: Column, separator: str, by_position: Sequence[str]) -> SetReading:
    """Read each cell as a set of labels.

    A list of 0 and 1 has a place for each label. `by_position` names those places, and labels that are numbers.
    """
    lists = [_items(cell, separator) for cell in _distinct(column)[0] if cell is not None]
    keys = [list(map(cells.label_key, each)) for each in lists if each]
    width, every = len(keys[0]) if keys else 0, {key for each in keys for key in each}
    if separator == LIST and width > 1 and every <= {"0", "1"} and all(len(key) == width for key in keys):
        return SetReading(
            separator, "marks", list(by_position if len(by_position) == width else map(str, range(width)))
        )
    if every and every <= set(map(str, range(len(by_position)))):
        return SetReading(separator, "positions", list(by_position))
    return SetReading(separator, "names", sorted({item for each in lists for item in each}, key=natural_key))


def spread(table: Table, name: str, reading: SetReading, labels: Sequence[str]) -> tuple[Table, Mapping[str, str]]:
    """Return the table with a column of 0 and 1 for each label, and the header of each."""
    by_key = {cells.label_key(label): label for label in reversed(labels)}
    limits.check_labels(table.origin, len(by_key))
    limits.check_memory(table.origin, limits.analysis_bytes(table.rows, len(by_key)))
    headers = {label: f"{name}: {label}" for label in reversed(by_key.values())}
    places = {key: at for at, key in enumerate(by_key)}

    def make(own: Table) -> Made:
        found, codes = _distinct(own.column(name))
        marks, odd = np.zeros((len(places), len(found)), np.int8), dict[Hashable, int]()
        unknown = np.zeros(len(found), bool)
        for at, cell in enumerate(found):
            try:
                unknown[at] = (items := reading.of(cell)) is None
            except ValueError:
                items, odd[None] = None, at
            for key in map(cells.label_key, items or ()):
                if key in places:
                    marks[places[key], at] = 1
                else:
                    odd[key] = at
        made = {
            headers[label]: pa.array(row[codes], mask=unknown[codes])
            for label, row in zip(by_key.values(), marks, strict=True)
        }
        return Made(made, {key: cells.first(codes == at) for key, at in odd.items()})

    return table.with_made(Recipe(list(headers.values()), [name], make)), headers
