"""The key that joins several tables, which a name must mark. Other shared columns only check the pairing."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from reportgen._util.errors import InputError
from reportgen.inputs import cells, keys
from reportgen.inputs.keys import Relation
from reportgen.inputs.roles import layouts, words
from reportgen.inputs.roles.clues import Clues
from reportgen.inputs.table import Column, matching

_MOST_KEYS = 8  # each is read whole


@dataclass(frozen=True)
class Key:
    """A column that several tables share, and that could name their rows."""

    columns: tuple[str | None, ...]  # in each table
    values: tuple[Column | None, ...]
    relation: Relation  # the worst, between the first table that has it and another

    @property
    def name(self) -> str:
        return next(filter(None, self.columns))

    @property
    def present(self) -> list[Column]:
        return [values for values in self.values if values is not None]


def joining_key(shared: Sequence[Key], named: Sequence[str | None]) -> Key | None:
    """Return the key that every table has under the name of an id. `named` holds each table's own id."""
    if all(named):
        return next((key for key in shared if key.columns == tuple(named)), None)
    marked = [key for key in shared if key.relation <= Relation.SHIFTED and all(map(_names_a_key, key.columns))]
    marked = [key for key in marked if not is_restarted(key)]
    # A saved index is the last resort, since an empty list of matches sorts first.
    return min(marked, key=lambda key: matching([key.name], layouts.SAVED_INDEX), default=None)


def _names_a_key(name: str | None) -> bool:
    return name is not None and (words.is_key(name) or bool(matching([name], layouts.SAVED_INDEX)))


def is_restarted(key: Key) -> bool:
    """Return whether it is a saved index that merely numbers one table's rows, and so says nothing about another's."""
    return bool(matching([key.name], layouts.SAVED_INDEX)) and any(map(keys.is_counter, key.present))


def key_columns(clues: Clues, named: str | None = None) -> dict[str, Column]:
    """Return the columns with a different value in most rows, such as ids and file names. Scores are none of them."""
    outputs = {
        *matching(clues.free, "(.*_)?(rank|percentile)(_.*)?"),
        *(name for name in clues.free if words.is_output(name) and _holds_numbers(clues, name)),
    }
    if len(clues.free) > 50:  # spares their profiles
        outputs.update(matching(clues.free, r"p?-?\d+"))
    candidates = [
        name
        for name in clues.free
        if name not in outputs
        and not clues.columns[name].probability
        and clues.columns[name].distinct > max(len(clues.columns.rows) // 12, 2)
    ]
    candidates.sort(
        key=lambda name: (not _names_a_key(name), clues.columns[name].fractions, -clues.columns[name].distinct)
    )
    columns = {}
    for name in filter(None, [named, *candidates[:_MOST_KEYS]]):
        try:
            columns[name] = cells.keys(clues.columns.table, name, may_be_empty=True)
        except InputError:  # long prose, or numbers that have lost digits
            continue
    return columns


def _holds_numbers(clues: Clues, name: str) -> bool:
    return clues.columns.table.holds_floats(name) or clues.columns[name].numeric


def shared_keys(tables: Sequence[Clues], named: Sequence[str | None]) -> Iterator[Key]:
    """Yield the keys that several tables share. `named` holds each table's column that is known to be an id."""
    candidates = [key_columns(clues, name) for clues, name in zip(tables, named, strict=True)]
    seen: set[tuple[int, str | None]] = set()  # a table's position, and one of its columns
    for source in (0, 1):
        for name, source_values in candidates[source].items():
            if (source, name) in seen:
                continue
            columns: list[str | None] = []
            for offered, id_column in zip(candidates, named, strict=True):
                if name == named[source] and id_column in offered:
                    columns.append(id_column)
                else:
                    columns.append(_counterpart(name, source_values, offered))
            seen.update(enumerate(columns))
            values = [offered[column] if column else None for offered, column in zip(candidates, columns, strict=True)]
            relation = _worst_relation(tables, values)
            if relation is None:
                continue
            if relation <= Relation.REORDERED or not tables[source].columns[name].fractions:
                yield Key(tuple(columns), tuple(values), relation)


def _counterpart(name: str, values: Column, candidates: dict[str, Column]) -> str | None:
    """Return a table's column with much the same name as another table's key, or else with the same values."""
    for candidate in candidates:
        if _squashed(candidate) == _squashed(name):
            return candidate
    for candidate, candidate_values in candidates.items():
        if keys.relation(values, candidate_values) <= Relation.REORDERED:
            return candidate
    return None


def _worst_relation(tables: Sequence[Clues], values: Sequence[Column | None]) -> Relation | None:
    """Compare the first table that has a key with each other one. Return None if fewer than two have it."""
    present = [(clues.columns.table, ids) for clues, ids in zip(tables, values, strict=True) if ids is not None]
    if len(present) < 2:
        return None
    first, *others = (keys.without_copies(table, ids) for table, ids in present)
    return max(keys.relation(first, other) for other in others)


def _squashed(name: str) -> str:
    return "index" if matching([name], layouts.SAVED_INDEX) else re.sub(r"[\W_]", "", name.lower())
