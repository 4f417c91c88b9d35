"""A batch holds the same rows of every input: those at some positions, or those with some ids."""

import itertools
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np
import pyarrow as pa

from reportgen.execution.runner import Parcel, Parts, Unsupported, unsupported
from reportgen.inputs import cells, keys, selection
from reportgen.inputs.batches.pieces import Pieces
from reportgen.inputs.load.canonical import key_hashes
from reportgen.inputs.table import Column, Table
from reportgen.options.values import Options, pairs
from reportgen.stats.arrays import Array, mix
from reportgen.stats.sums import ByKey, highest, lowest

POSITION = "\0position"  # a column that no input can have: where each row is in its own input
_BATCH_CELLS, _BATCH_ROWS = 1 << 21, 1 << 18
SAMPLE_ROWS, _MOST_SAMPLED = 8192, 5_000_000


@dataclass(frozen=True)
class Batch:
    cells: tuple[pa.Table, ...]  # of each input, with POSITION

    @property
    def rows(self) -> int:
        return len(self.cells[0])

    @property
    def last_row(self) -> int:
        return int(self.cells[0][POSITION][-1].as_py())

    def positions(self, at: int = 0) -> Array:
        return np.asarray(self.cells[at][POSITION].to_numpy())

    def take(self, *rows: Array) -> "Batch":
        """Return some rows of every input. Give one array of rows for each input, or one for all."""
        return Batch(tuple(table.take(wanted) for table, wanted in zip(self.cells, itertools.cycle(rows))))

    def tables(self, heads: Sequence[Table]) -> list[Table]:
        return [as_table(head, rows) for head, rows in zip(heads, self.cells, strict=True)]


class Rows(Protocol):
    """Some inputs, whose batches pair their rows by position."""

    @property
    def heads(self) -> Sequence[Table]: ...
    def batches(self, names: Sequence[Collection[str]], size: int) -> Parts: ...
    def some_batches(self) -> Parts:
        """Return a few thousand rows from all over, with every column."""

    def only(self, at: int) -> "Rows":
        """Return one of the inputs alone."""

    @property
    def ordered(self) -> bool:
        """Whether positions can pair several of them."""


def batch_size(columns: int) -> int:
    return int(np.clip(_BATCH_CELLS // columns, SAMPLE_ROWS // 4, _BATCH_ROWS))


def as_table(head: Table, rows: pa.Table) -> Table:
    """Return a batch as a table, whose messages point at places in the whole input."""
    positions = rows[POSITION]
    return replace(
        head,
        rows=len(rows),
        column=rows.column,
        picker=None,
        place=lambda row: head.place(positions[row].as_py()),
        ends_mid_line=head.ends_mid_line and len(rows) > 1 and positions[-1].as_py() == head.rows - 1,
        positions=positions.to_numpy(),
        partial=True,
    )


def concatenated(batches: Sequence[Batch]) -> Batch:
    """Put batches end to end. A column that some of them lack is empty in their rows."""
    return Batch(tuple(map(_stacked, zip(*(batch.cells for batch in batches), strict=True))))


def _stacked(tables: Sequence[pa.Table]) -> pa.Table:
    plain = [pa.table({name: cells.flat(table[name]) for name in table.column_names}) for table in tables]
    return pa.concat_tables(plain, promote_options="permissive").combine_chunks()


def side_by_side(
    inputs: Sequence[Pieces], names: Sequence[Collection[str]], size: int, start: int, stop: int
) -> Iterator[Batch]:
    """Pair the rows by position."""
    streams = [source.stretches(columns, start, size) for source, columns in zip(inputs, names, strict=True)]
    waiting = [pa.table({})] * len(inputs)
    while start < stop:
        waiting = [rows if len(rows) else pa.table(next(stream)) for rows, stream in zip(waiting, streams, strict=True)]
        count = min(stop - start, *map(len, waiting))
        positions = pa.array(np.arange(start, start + count))
        yield Batch(tuple(rows[:count].append_column(POSITION, positions) for rows in waiting))
        waiting, start = [rows[count:] for rows in waiting], start + count


def selected(heads: Sequence[Table], options: Options, batch: Batch, ids: Sequence[str] = ()) -> Batch:
    """Return the rows that --where keeps. Without `ids`, the inputs are paired by position."""
    if not options.where or not batch.rows:
        return batch
    tables = [replace(table, missing=options.missing) for table in batch.tables(heads)]
    kept = selection.kept_rows(tables, pairs(options, "where"), dict(enumerate(ids)), True)
    if not ids:
        for table, keeps in zip(tables, kept, strict=True):
            differs = keeps != kept[0]
            if differs.any():
                raise Unsupported(
                    f"{table.origin}, {table.place(cells.first(differs))}: --where keeps other rows here than in"
                    f" {tables[0].origin}. Give both the same values, or use --engine memory."
                )
    return batch.take(*map(np.flatnonzero, kept))


@dataclass(frozen=True)
class Sample:
    """The rows with the `size` lowest keys, which are the same whatever batches they came in."""

    batch: Batch
    keys: Array
    size: int

    def __add__(self, other: "Sample") -> "Sample":
        return sampled(concatenated([self.batch, other.batch]), np.concatenate([self.keys, other.keys]), self.size)


def sampled(batch: Batch, ranks: Array | None = None, size: int = SAMPLE_ROWS) -> Sample:
    ranks = mix(batch.positions().astype(np.uint64)) if ranks is None else ranks
    ordered = np.sort(ranks)
    firsts = np.flatnonzero(ordered[1:] != ordered[:-1])
    rows = np.flatnonzero(ranks <= ordered[firsts[size - 1]]) if len(firsts) >= size else np.arange(len(ranks))
    if len(rows) > _MOST_SAMPLED:
        raise unsupported(f"join {len(rows):,} rows that share a few ids", "Give each row its own id.")
    return Sample(batch.take(rows), ranks[rows], size)


def in_file_order(batch: Batch) -> Batch:
    """Return the rows in the order of the file, each once."""
    return batch.take(*(np.unique(batch.positions(at), return_index=True)[1] for at in range(len(batch.cells))))


@dataclass(frozen=True)
class Join:
    """A join by id. Rows with one id go to one bucket, which is small enough to join in memory."""

    heads: Sequence[Table]
    columns: Sequence[str]  # of the ids, in each input
    options: Options
    buckets: int = 1
    sampled_ids: int = SAMPLE_ROWS
    turns_within: Sequence[Collection[str]] = ()  # without ids, the rows are numbered within these columns' values

    def _ids(self, at: int, rows: pa.Table) -> Column:
        ids = cells.keys(as_table(self.heads[at], rows), self.columns[at], self.options.drop_incomplete)
        whole = all(
            pa.types.is_signed_integer(head.types[name]) for head, name in zip(self.heads, self.columns, strict=True)
        )
        return ids if whole else keys.plain_text(ids)

    def _hashes(self, at: int, rows: pa.Table) -> Array:
        ids = self._ids(at, rows)
        return key_hashes(ids.fill_null("" if cells.is_text(ids) else 0))

    def sample(self, at: int, batch: Batch) -> tuple[Sample, ByKey, ByKey] | None:
        """Sample one input, and give its lowest and highest id if those are numbers.

        All samples hold the same ids.
        """
        kept = selected(self.heads[at : at + 1], self.options, batch)
        if not kept.rows:
            return None
        ids = cells.keys(as_table(self.heads[at], kept.cells[0]), self.columns[at], True).drop_null()
        numbers = np.array([np.nan]) if cells.is_text(ids) or not len(ids) else ids.to_numpy().astype(float)
        return (
            sampled(kept, self._hashes(at, kept.cells[0]), self.sampled_ids),
            lowest(numbers.min()),
            highest(numbers.max()),
        )

    def scatter(self, at: int, batch: Batch) -> dict[int, Parcel]:
        (rows,) = batch.cells
        return {bucket: (at, part) for bucket, part in by_bucket(rows, self._hashes(at, rows), self.buckets).items()}

    def gather(self, parcels: Sequence[Parcel]) -> Batch:
        """Gather one bucket's rows. An input that has none there gets an empty table."""
        parts = [[rows for owner, rows in parcels if owner == at] for at in range(len(self.heads))]
        empty = pa.table({POSITION: pa.array([], pa.int64())})
        return in_file_order(Batch(tuple(_stacked(tables) if tables else empty for tables in parts)))


def by_bucket(rows: pa.Table, hashes: Array, buckets: int) -> dict[int, pa.Table]:
    codes = ((hashes >> 32) * buckets >> 32).astype(np.uint16)
    sizes, order = np.bincount(codes), np.argsort(codes, kind="stable")
    # Taken one by one, so that no parcel holds on to the whole batch.
    groups = np.split(order, np.cumsum(sizes)[:-1])
    return {bucket: rows.take(members) for bucket, members in enumerate(groups) if len(members)}
