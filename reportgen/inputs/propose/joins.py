"""This module holds recognisers of the key that joins the tables, whatever it is called."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from reportgen._util.errors import InputError
from reportgen.inputs import cells, keys
from reportgen.inputs.keys import Relation
from reportgen.inputs.profile import evidence
from reportgen.inputs.propose import names
from reportgen.inputs.propose.proposal import Clues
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


@dataclass(frozen=True)
class Pairings:
    """These are the ways to pair the rows of some tables. The first holds the truth."""

    tables: Sequence[Clues]
    ids: Sequence[str | None]  # each table's column that is known by name to be an id
    truth: str

    @cached_property
    def keys(self) -> list[Key]:
        return list(shared_keys(self.tables, self.ids)) if len(self.tables) > 1 else []

    @property
    def named(self) -> Key | None:
        return next((key for key in self.keys if key.columns == tuple(self.ids)), None)

    @property
    def same_length(self) -> bool:
        return len({clues.columns.table.rows for clues in self.tables}) == 1

    def best_rival(self, chosen: Key | None) -> Key | None:
        others = (key for key in self.keys if key is not chosen)
        return max(
            (key for key in others if key.relation in (Relation.REORDERED, Relation.OVERLAPPING)),
            key=self.support,
            default=None,
        )

    def support(self, key: Key | None) -> float:
        """Return how much the other tables say about the truth when they are paired with it by this key, or by
        position.
        """
        signals = []
        for at, clues in enumerate(self.tables[1:9] if key or self.same_length else (), 1):
            ids = (key.values[0], key.values[at]) if key else (None, None)
            labels = evidence.labels_at(self.tables[0].columns.table, self.truth, clues.columns.rows, *ids)
            given = filter(None, map(clues.columns.table.find, clues.options.score + clues.options.prediction))
            columns = [*given, *(name for name in clues.free if all(each.columns[at] != name for each in self.keys))]
            signals.append(max((evidence.signal(clues.columns[name], labels) for name in columns[:30]), default=0))
        return sum(signals) / max(len(signals), 1)


def key_columns(clues: Clues, named: str | None = None) -> dict[str, Column]:
    """Return the columns with a different value in most rows, such as ids and file names.

    Scores are not among them.
    """
    named_outputs = sorted((*clues.named("score"), *clues.named("prediction")), key=lambda each: -each.basis)
    outputs = [each.reading for each in named_outputs[:1]] + matching(clues.free, "(.*_)?(rank|percentile)(_.*)?")
    outputs += matching(clues.free, names.OUTPUT, r"p?-?\d+") if len(clues.free) > 50 else []  # spares their profiles
    likely = [
        name
        for name in clues.free
        if name not in outputs
        and not clues.columns[name].probability
        and clues.columns[name].distinct > max(len(clues.columns.rows) // 12, 2)
    ]
    likely.sort(key=lambda name: (clues.columns[name].fractions, -clues.columns[name].distinct))
    found = {}
    for name in [named] * bool(named) + likely[:_MOST_KEYS]:
        try:
            found[name or ""] = cells.keys(clues.columns.table, name or "", may_be_empty=True)
        except InputError:  # long prose, or numbers that have lost digits
            continue
    return found


def shared_keys(tables: Sequence[Clues], named: Sequence[str | None]) -> Iterator[Key]:
    """`named` holds each table's column that is known to be an id."""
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
    return "index" if matching([name], names.SAVED_INDEX) else re.sub(r"[\W_]", "", name.lower())
