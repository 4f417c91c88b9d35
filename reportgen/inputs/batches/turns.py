"""In a long table without ids, each model's first row is the same row, and so on. These turns stand in for ids."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pyarrow as pa

from reportgen.execution.runner import Parts
from reportgen.inputs import cells
from reportgen.inputs.batches import batch
from reportgen.inputs.batches.batch import POSITION, Batch, Rows, selected
from reportgen.inputs.predictions import Levels
from reportgen.inputs.table import Table
from reportgen.options.values import Options
from reportgen.stats.arrays import Array

TURN = "\0turn"
_Part = tuple[str, ...]  # the values that name one model, or one run of it


@dataclass(frozen=True)
class _Counter:
    """Counts and numbers the rows of each part of one long table."""

    head: Table
    columns: Sequence[str]
    options: Options

    def parts(self, rows: Batch) -> Iterator[tuple[_Part, Array]]:
        """Yield each part that the batch has, with its rows."""
        (table,) = rows.tables([self.head])
        parts: list[_Part] = [()]
        codes = np.zeros(rows.rows, np.intp)
        if rows.rows:
            for column in self.columns:
                levels = cells.categories(table, column)
                words = [*(name.strip() for name in levels.names), ""]
                word_codes = np.array([words.index(word) for word in words])[levels.codes]
                present, codes = np.unique(codes * len(words) + word_codes, return_inverse=True)
                parts = [(*parts[pair // len(words)], words[pair % len(words)]) for pair in present]
        return zip(parts, Levels(("",) * len(parts), codes).rows_by_level(), strict=True)

    def sizes(self, whole: Batch) -> list[tuple[int, Counter[_Part]]]:
        parts = self.parts(selected([self.head], self.options, whole))
        return [(whole.last_row, Counter({name: len(rows) for name, rows in parts}))]

    def numbered(self, before: Mapping[int, Counter[_Part]], names: Collection[str], whole: Batch) -> Batch:
        kept = selected([self.head], self.options, whole)
        (table,) = kept.cells
        turns = np.empty(kept.rows, np.int64)
        for name, rows in self.parts(kept):
            turns[rows] = before[whole.last_row][name] + np.arange(len(rows))
        wanted = [name for name in table.column_names if name in names or name == POSITION]
        return Batch((table.select(wanted).append_column(TURN, pa.array(turns)),))


@dataclass(frozen=True)
class _Numbered:
    """Rows whose batches have the column TURN."""

    rows: Rows
    counters: Sequence[_Counter]
    before: Sequence[Mapping[int, Counter[_Part]]]  # by the last row of a batch, each part's rows in earlier ones
    ordered: bool = False

    @property
    def heads(self) -> Sequence[Table]:
        return self.rows.heads

    def only(self, at: int) -> "_Numbered":
        return replace(self, rows=self.rows.only(at), counters=[self.counters[at]], before=[self.before[at]])

    def batches(self, names: Sequence[Collection[str]], size: int) -> Parts:
        return _the_same_batches(self.rows).map(partial(self.counters[0].numbered, self.before[0], names[0]))

    def some_batches(self) -> Parts:
        return self.rows.some_batches()


def _the_same_batches(rows: Rows) -> Parts:
    # With other columns, the batches might end elsewhere.
    return rows.batches([rows.heads[0].names], batch.batch_size(len(rows.heads[0].names)))


def in_turns(rows: Rows, heads: Sequence[Table], columns: Sequence[Sequence[str]], options: Options) -> Rows:
    """Return the rows with their turns, counted within the values of each input's `columns`."""
    counters = [_Counter(head, names, options) for head, names in zip(heads, columns, strict=True)]
    by_input = []
    for at, counter in enumerate(counters):
        before, so_far = {}, Counter[_Part]()
        for last_row, sizes in sorted(_the_same_batches(rows.only(at)).map(counter.sizes).total()):
            before[last_row] = so_far
            so_far = so_far + sizes  # a new Counter, since `before` keeps the old one
        by_input.append(before)
    return _Numbered(rows, counters, by_input)
