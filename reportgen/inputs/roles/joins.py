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
    likely = [
        name
        for name in clues.free
        if name not in outputs
        and not clues.columns[name].probability
        and clues.columns[name].distinct > max(len(clues.columns.rows) // 12, 2)
    ]
    likely.sort(key=lambda name: (not _names_a_key(name), clues.columns[name].fractions, -clues.columns[name].distinct))
    found = {}
    for name in filter(None, [named, *likely[:_MOST_KEYS]]):
        try:
            found[name] = cells.keys(clues.columns.table, name, may_be_empty=True)
        except InputError:  # long prose, or numbers that have lost digits
            continue
    return found


def _holds_numbers(clues: Clues, name: str) -> bool:
    return clues.columns.table.holds_floats(name) or clues.columns[name].numeric


def shared_keys(tables: Sequence[Clues], named: Sequence[str | None]) -> Iterator[Key]:
    """Yield the keys that several tables share. `named` holds each table's column that is known to be an id."""
    found = [key_columns(clues, name) for clues, name in zip(tables, named, strict=True)]
    seen: set[tuple[int, str | None]] = set()
    for first, name in ((at, name) for at in range(2) for name in found[at] if (at, name) not in seen):
        columns = []
        for at, candidates in enumerate(found):
            alike = [other for other in candidates if _squashed(other) == _squashed(name)]
            alike = [named[at] or ""] if name == named[first] and named[at] in candidates else alike
            same = (
                other
                for other in candidates
                if keys.relation(found[first][name], candidates[other]) <= Relation.REORDERED
            )
            columns.append(alike[0] if alike else next(same, None))
        seen |= set(enumerate(columns))
        values = tuple(found[at].get(column or "") for at, column in enumerate(columns))
        present = [(tables[at].columns.table, each) for at, each in enumerate(values) if each is not None]
        if len(present) > 1:
            distinct = [keys.without_copies(table, each) for table, each in present]
            relation = max(keys.relation(distinct[0], other) for other in distinct[1:])
            if relation <= Relation.REORDERED or not tables[first].columns[name].fractions:
                yield Key(tuple(columns), values, relation)


def _squashed(name: str) -> str:
    return "index" if matching([name], layouts.SAVED_INDEX) else re.sub(r"[\W_]", "", name.lower())
