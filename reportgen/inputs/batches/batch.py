"""A batch is the same rows of every input. They are paired by their positions, or joined by their ids."""

import itertools
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np
import pyarrow as pa

from reportgen._util.errors import InputError
from reportgen._util.wording import counted, quoted, sample
from reportgen.execution.runner import Parcel, Unsupported
from reportgen.inputs import cells, keys, selection
from reportgen.inputs.batches.pieces import Pieces
from reportgen.inputs.load.canonical import key_hashes
from reportgen.inputs.table import Column, Table
from reportgen.options import Options, pairs
from reportgen.stats.arrays import Array, mix
from reportgen.stats.sums import ByKey, highest, lowest

POSITION = "\0position"  # a column that no input can have: where each row is in its own input
SAMPLE_ROWS = 8192


@dataclass(frozen=True)
class Batch:
    cells: tuple[pa.Table, ...]  # of each input, with POSITION
    unmatched: int = 0  # ids that some input lacks

    @property
    def rows(self) -> int:
        return len(self.cells[0])

    @property
    def last_row(self) -> int:
        return int(self.cells[0][POSITION][-1].as_py())

    def positions(self, at: int = 0) -> Array:
        return np.asarray(self.cells[at][POSITION].to_numpy())

    def take(self, rows: Array) -> "Batch":
        return replace(self, cells=tuple(each.take(rows) for each in self.cells))

    def tables(self, heads: Sequence[Table]) -> list[Table]:
        return [as_table(head, each) for head, each in zip(heads, self.cells, strict=True)]


def as_table(head: Table, rows: pa.Table) -> Table:
    """Messages about it point at places in the whole input."""
    positions = rows[POSITION]
    return replace(
        head,
        rows=len(rows),
        column=rows.column,
        picker=None,
        place=lambda row: head.place(positions[row].as_py()),
        ends_mid_line=head.ends_mid_line and len(rows) > 1 and positions[-1].as_py() == head.rows - 1,
        partial=True,
    )


def concatenated(batches: Sequence[Batch]) -> Batch:
    """A column that some of them lack is empty in their rows."""
    return Batch(tuple(map(_stacked, zip(*(batch.cells for batch in batches), strict=True))))


def _stacked(tables: Sequence[pa.Table]) -> pa.Table:
    plain = [pa.table({name: cells.flat(each[name]) for name in each.column_names}) for each in tables]
    return pa.concat_tables(plain, promote_options="permissive").combine_chunks()


def side_by_side(
    inputs: Sequence[Pieces], names: Sequence[Collection[str]], size: int, start: int, stop: int
) -> Iterator[Batch]:
    """Pairs the rows by position."""
    streams = [each.stretches(own, start, size) for each, own in zip(inputs, names, strict=True)]
    waiting = [pa.table({})] * len(inputs)
    while start < stop:
        waiting = [rows if len(rows) else pa.table(next(stream)) for rows, stream in zip(waiting, streams, strict=True)]
        count = min(stop - start, *map(len, waiting))
        positions = pa.array(np.arange(start, start + count))
        yield Batch(tuple(rows[:count].append_column(POSITION, positions) for rows in waiting))
        waiting, start = [rows[count:] for rows in waiting], start + count


def selected(heads: Sequence[Table], options: Options, batch: Batch) -> Batch:
    """The rows that --where keeps."""
    masks = {at: mask for at, table in enumerate(batch.tables(heads)) if (mask := _wanted(table, options)) is not None}
    for a, b in itertools.combinations(masks, 2):
        if _conditions(heads[a], options) == _conditions(heads[b], options) and (differs := masks[a] != masks[b]).any():
            raise Unsupported(
                f"{heads[b].origin}, {heads[b].place(int(batch.positions(b)[cells.first(differs)]))}: --where keeps"
                " other rows"
                f" here than in {heads[a].origin}. Give both the same values, or use --engine memory."
            )
    return batch.take(np.flatnonzero(reduce(np.logical_and, masks.values()))) if masks else batch


def _conditions(head: Table, options: Options) -> set[str]:
    return {column for column, _ in pairs(options, "where") if head.find(column)}


def _wanted(table: Table, options: Options) -> Array | None:
    return (
        selection.matching_rows(replace(table, missing=options.missing), pairs(options, "where"), True)
        if table.rows
        else None
    )


@dataclass(frozen=True)
class Sample:
    """The rows with the lowest keys, which are the same whatever batches they came in."""

    batch: Batch
    keys: Array

    def __add__(self, other: "Sample") -> "Sample":
        return sampled(concatenated([self.batch, other.batch]), np.concatenate([self.keys, other.keys]))


def sampled(batch: Batch, ranks: Array | None = None) -> Sample:
    ranks = mix(batch.positions().astype(np.uint64)) if ranks is None else ranks
    rows = np.argpartition(ranks, SAMPLE_ROWS)[:SAMPLE_ROWS] if len(ranks) > SAMPLE_ROWS else np.arange(len(ranks))
    return Sample(batch.take(rows), ranks[rows])


def in_file_order(batch: Batch) -> Batch:
    """Each row once."""
    return batch.take(np.unique(batch.positions(), return_index=True)[1])


@dataclass(frozen=True)
class Join:
    """Rows with one id go to one bucket, which is small enough to join in memory."""

    heads: Sequence[Table]
    columns: Sequence[str]  # of the ids, in each input
    options: Options
    buckets: int

    def _ids(self, at: int, rows: pa.Table) -> Column:
        found = cells.keys(as_table(self.heads[at], rows), self.columns[at], self.options.drop_incomplete)
        whole = all(
            pa.types.is_signed_integer(head.types[name]) for head, name in zip(self.heads, self.columns, strict=True)
        )
        return found if whole else keys.plain_text(found)

    def _hashes(self, at: int, rows: pa.Table) -> Array:
        ids = self._ids(at, rows)
        return key_hashes(ids.fill_null("" if cells.is_text(ids) else 0))

    def sample(self, at: int, batch: Batch) -> tuple[Sample, ByKey, ByKey] | None:
        """Of one input, with its lowest and highest id if those are numbers. All samples hold the same ids."""
        kept = selected(self.heads[at : at + 1], self.options, batch)
        if not kept.rows:
            return None
        ids = cells.keys(as_table(self.heads[at], kept.cells[0]), self.columns[at], True).drop_null()
        numbers = np.array([np.nan]) if cells.is_text(ids) or not len(ids) else ids.to_numpy().astype(float)
        return sampled(kept, self._hashes(at, kept.cells[0])), lowest(numbers.min()), highest(numbers.max())

    def scatter(self, at: int, batch: Batch) -> dict[int, Parcel]:
        (rows,) = batch.cells
        return {bucket: (at, part) for bucket, part in by_bucket(rows, self._hashes(at, rows), self.buckets).items()}

    def join(self, parcels: Sequence[Parcel], lenient: bool = False) -> Batch | None:
        """None where no row is in every input."""
        parts = [[rows for owner, rows in parcels if owner == at and len(rows)] for at in range(len(self.heads))]
        tables = {at: _stacked(own) for at, own in enumerate(parts) if own}
        ids = {at: self._ids(at, rows) for at, rows in tables.items()}
        masks = {at: _wanted(as_table(self.heads[at], rows), self.options) for at, rows in tables.items()}
        kept = {at: cells.mask(own.is_valid()) & (True if masks[at] is None else masks[at]) for at, own in ids.items()}
        for other, mask in ((at, mask) for at, mask in masks.items() if mask is not None):
            # An input follows one that has a column of --where that it lacks.
            for at in (
                at
                for at in ids
                if _conditions(self.heads[other], self.options) - _conditions(self.heads[at], self.options)
            ):
                wanted, unwanted = (keys.positions(ids[at], ids[other].filter(rows)) >= 0 for rows in (mask, ~mask))
                kept[at] &= wanted | ~unwanted
        nameless = max((own.null_count for own in ids.values()), default=0)
        tables, ids = ({at: each.filter(kept[at]) for at, each in found.items()} for found in (tables, ids))
        if not tables:
            return None
        for at in (at for at in ids if not keys.is_unique(ids[at])):
            first = keys.first_rows(ids[at])
            again = cells.first(first != np.arange(len(first)))
            rows = sorted(tables[at][POSITION][row].as_py() for row in (first[again], again))
            raise repeated_id(self.heads[at], self.columns[at], ids[at][again], rows)
        every = pa.concat_arrays(list(ids.values())).unique()
        found = [keys.positions(every, ids.get(at, every[:0])) for at in range(len(self.heads))]
        shared = np.all([rows >= 0 for rows in found], 0)
        if not (lenient or self.options.drop_incomplete or shared.all()):
            raise self._lacking(every, found)
        unmatched = max(int((~shared).sum()), nameless)
        if not shared.any():
            return Batch((pa.table({POSITION: pa.array([], pa.int64())}),) * len(found), unmatched)
        return in_file_order(Batch(tuple(tables[at].take(rows[shared]) for at, rows in enumerate(found)), unmatched))

    def _lacking(self, every: Column, found: list[Array]) -> InputError:
        at = next(at for at, rows in enumerate(found) if (rows < 0).any())
        has = next(other for other, rows in enumerate(found) if rows[cells.first(found[at] < 0)] >= 0)
        ids = every.filter((found[at] < 0) & (found[has] >= 0))
        return InputError(
            f"{self.heads[at].origin}: it lacks at least {counted(len(ids), 'id')} of {self.heads[has].origin}, such as"
            f" {sample(ids[:3].to_pylist())}. Save the same rows in every file, or pass --drop-incomplete to judge only"
            " the rows that all of them have."
        )


def by_bucket(rows: pa.Table, hashes: Array, buckets: int) -> dict[int, pa.Table]:
    codes = ((hashes >> 32) * buckets >> 32).astype(np.uint16)
    sizes, order = np.bincount(codes), np.argsort(codes, kind="stable")
    # Taken one by one, so that no parcel holds on to the whole batch.
    return {at: rows.take(own) for at, own in enumerate(np.split(order, np.cumsum(sizes)[:-1])) if len(own)}


def repeated_id(head: Table, column: str, value: object, positions: Sequence[int]) -> Unsupported:
    first, again = positions[:2]
    return Unsupported(
        f"{head.origin}, {head.place(again)}, column {quoted(column)}: the id {quoted(value)} is a duplicate of that at"
        f" {head.place(first)}. Give each row its own id. Only --engine memory counts copies of a row once, and reads"
        " repeated folds, runs and long tables."
    )
