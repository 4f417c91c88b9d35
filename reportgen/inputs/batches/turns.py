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
_Part = tuple[str, ...]


@dataclass(frozen=True)
class _Counter:
    head: Table
    columns: Sequence[str]
    options: Options

    def parts(self, rows: Batch) -> Iterator[tuple[_Part, Array]]:
        table, names, codes = rows.tables([self.head])[0], [tuple[str, ...]()], np.zeros(rows.rows, np.intp)
        for levels in (cells.categories(table, name) for name in self.columns if rows.rows):
            words = [*(name.strip() for name in levels.names), ""]
            own = np.array(list(map(words.index, words)))[levels.codes]
            present, codes = np.unique(codes * len(words) + own, return_inverse=True)
            names = [(*names[at // len(words)], words[at % len(words)]) for at in present]
        return zip(names, Levels(("",) * len(names), codes).rows_by_level(), strict=True)

    def sizes(self, whole: Batch) -> list[tuple[int, Counter[_Part]]]:
        parts = self.parts(selected([self.head], self.options, whole))
        return [(whole.last_row, Counter({name: len(rows) for name, rows in parts}))]

    def numbered(self, before: Mapping[int, Counter[_Part]], names: Collection[str], whole: Batch) -> Batch:
        kept = selected([self.head], self.options, whole)
        turns, (table,) = np.empty(kept.rows, np.int64), kept.cells
        for name, rows in self.parts(kept):
            turns[rows] = before[whole.last_row][name] + np.arange(len(rows))
        wanted = [name for name in table.column_names if name in names or name == POSITION]
        return Batch((table.select(wanted).append_column(TURN, pa.array(turns)),))


@dataclass(frozen=True)
class _Numbered:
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
    counters = [_Counter(head, own, options) for head, own in zip(heads, columns, strict=True)]
    found = []
    for at, counter in enumerate(counters):
        before, so_far = {}, Counter[_Part]()
        for last, sizes in sorted(_the_same_batches(rows.only(at)).map(counter.sizes).total()):
            before[last], so_far = so_far, so_far + sizes
        found.append(before)
    return _Numbered(rows, counters, found)
