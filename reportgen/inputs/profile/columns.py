"""One frozen profile for each column, from a sample of its rows."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.execution.threads import lazily
from reportgen.inputs import cells
from reportgen.inputs.table import Column, Table
from reportgen.stats.arrays import Array

_RUNS, _RUN_LENGTH = 4, 500  # runs from the first row to the last, so that a sorted file shows all its kinds of row


@dataclass(frozen=True)
class Profile:
    """What the cells of one column are like."""

    column: Column
    values: Array  # NaN where a cell is not a number
    words: int  # cells that hold other text
    lists: bool

    @cached_property
    def finite(self) -> Array:
        return np.asarray(self.values[np.isfinite(self.values)])

    @property
    def numeric(self) -> bool:
        return len(self.finite) > self.words

    @property
    def empty(self) -> bool:
        return not len(self.finite) and not self.words

    @cached_property
    def fractions(self) -> bool:
        return cells.has_fractions(self.finite)

    @cached_property
    def outside(self) -> int:
        """How many numbers lie below 0 or above 1."""
        return int(np.count_nonzero((self.finite < 0) | (self.finite > 1)))

    @property
    def share(self) -> bool:
        """Whether it holds numbers, all between 0 and 1."""
        return self.numeric and not self.outside

    @property
    def probability(self) -> bool:
        return self.share and self.fractions

    @cached_property
    def labels(self) -> Array:
        """Each cell as the key of a label; empty for a gap."""
        if self.lists or pa.types.is_null(self.column.type):
            return np.full(len(self.column), "", object)
        column = self.column.cast(pa.float32()) if self.column.type == pa.float16() else self.column
        encoded = column.dictionary_encode()
        keys = [cells.label_key(text) for text in cells.distinct_texts(encoded)]
        return np.asarray(np.array([*keys, ""], object)[encoded.indices.fill_null(-1).to_numpy()])

    @cached_property
    def distinct(self) -> int:
        if self.lists:
            return 0
        if self.fractions:
            return len(np.unique(self.finite))
        return len(self.column.drop_null().unique())

    @property
    def is_free_text(self) -> bool:
        """Whether it holds sentences or names, nearly each of them once, which can be no model's output."""
        return not self.numeric and self.distinct > max(20, 0.8 * len(self.column))


def profile(column: Column, table: Table) -> Profile:
    column = cells.flat(cells.without_codes(column, table.missing))
    parsed = cells.parse_numbers(column, table.decimal_comma)
    words = 0 if parsed.not_numbers is None else int(np.count_nonzero(parsed.not_numbers))
    lists = cells.holds_lists(column)
    if lists and cells.is_text(column):  # an id or a label may be printed as an array, such as [17]
        lists = not cells.mask(pc.match_substring_regex(column, rf"^{cells.WRAPPED}$")).all()
    return Profile(column, parsed.values, words, lists)


@dataclass(frozen=True)
class Profiles:
    """The profiles of a table's columns. Each is made on first use, since a table may have thousands."""

    table: Table
    _known: dict[str, Profile] = field(default_factory=dict)

    @cached_property
    def rows(self) -> Array:
        """The sampled rows."""
        if self.table.rows <= _RUNS * _RUN_LENGTH:
            return np.arange(self.table.rows)
        starts = np.arange(_RUNS) * (self.table.rows - _RUN_LENGTH) // (_RUNS - 1)
        return (starts[:, None] + np.arange(_RUN_LENGTH)).ravel()

    def __getitem__(self, name: str) -> Profile:
        if name not in self._known:
            self._known[name] = profile(self.table.pick(name, self.rows), self.table)
        return self._known[name]

    def prepare(self, names: Sequence[str]) -> None:
        """Profile these columns on threads, ahead of their use."""
        for _ in lazily(self.__getitem__, names, self.table.rows, ahead=8):
            pass

    def whole(self, name: str) -> Profile:
        """Profile every row, for what a sample cannot show."""
        return self[name] if len(self.rows) == self.table.rows else profile(self.table.column(name), self.table)
