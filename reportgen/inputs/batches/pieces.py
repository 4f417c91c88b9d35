"""Opens Parquet and delimited files, or folders of them, so that any stretch of their rows can be read alone."""

import gzip
import io
import itertools
import sys
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple, TextIO

import numpy as np
import pyarrow as pa
from pyarrow import parquet

from reportgen.execution import progress, scratch
from reportgen.execution.runner import unsupported
from reportgen.execution.threads import in_order
from reportgen.inputs import limits
from reportgen.inputs.cells import flat
from reportgen.inputs.formats import arrow, delimited, files
from reportgen.inputs.formats.folders import kind_of, live_parts, logged_columns, partition_of, parts_of
from reportgen.inputs.formats.headers import Hints
from reportgen.inputs.selection import FILE_FOLD, folder_of
from reportgen.inputs.table import (
    UNNAMED_INDEX,
    Column,
    EmptyTable,
    Table,
    clean_names,
    joined,
    numbered_row,
    reading,
    viewless,
    without_views,
)
from reportgen.stats.arrays import Array

_TEXT_AT_ONCE, _LOOKED_AT = 16 << 20, 1 << 21  # characters
Columns = dict[str, Column]


@dataclass(frozen=True)
class Piece:
    """A file or a part of one."""

    head: Table  # everything but the cells
    # Takes column names, the first row and the most rows at once, and yields those columns a stretch at a time.
    read: Callable[[list[str], int, int], Iterator[Columns]]
    starts: Sequence[int] = (0,)  # the rows where reading can begin without cost
    counters: Mapping[str, range] = field(default_factory=dict)  # columns that are not saved but count up, as an index
    constants: Mapping[str, str | None] = field(default_factory=dict)  # columns that are not saved but have one value
    casts: Mapping[str, pa.DataType] = field(default_factory=dict)  # to the types that all the parts share

    def stretches(self, names: Collection[str], first: int, size: int) -> Iterator[Columns]:
        saved = [name for name in self.head.names if name not in self.counters and name not in self.constants]
        wanted = [name for name in saved if name in names] or saved[:1]  # at least one, to count the rows
        with reading(self.head.origin):
            for columns in self.read(wanted, first, size):
                rows = len(next(iter(columns.values())))
                for name, ids in self.counters.items():
                    if name in names:
                        columns[name] = arrow.as_column(ids[first : first + rows])
                for name, value in self.constants.items():
                    if name in names:
                        columns[name] = pa.repeat(pa.scalar(value, self.head.types[name]), rows)
                for name, kind in self.casts.items():
                    if name in columns:
                        columns[name] = flat(columns[name]).cast(kind, safe=False)
                first += rows
                yield columns
            if first != self.head.rows:
                raise OSError("it has fewer rows than it says")


@dataclass(frozen=True)
class Pieces:
    """One input."""

    head: Table
    pieces: tuple[Piece, ...]

    @property
    def cuts(self) -> list[int]:
        """The rows where reading can begin without cost, and then the number of rows."""
        cuts, offset = [], 0
        for piece in self.pieces:
            cuts += [offset + start for start in piece.starts]
            offset += piece.head.rows
        return [*cuts, offset]

    def stretches(self, names: Collection[str], first: int, size: int) -> Iterator[Columns]:
        """Yield some columns a stretch at a time, from this row to the end."""
        for piece in self.pieces:
            if first < piece.head.rows:
                yield from piece.stretches(names, max(first, 0), size)
            first -= piece.head.rows


def is_streamable(path: Path) -> bool:
    return all(kind_of(part) in ("parquet", "delimited") for part in parts_of(path) or [path])


class Size(NamedTuple):
    rows: int
    scores: int  # cells that could be one
    text: int  # bytes


def size_of(path: Path) -> Size:
    """Return the size of a file or folder. Parquet states its own; that of text is judged from its beginning."""
    total = np.zeros(3)
    for part in parts_of(path) or [path]:
        total += _parquet_size(part) if kind_of(part) == "parquet" else _text_size(part)
    return Size(*map(int, total))


def _parquet_size(path: Path) -> tuple[float, float, float]:
    metadata = parquet.read_metadata(path)
    floats = 0
    for group in range(metadata.num_row_groups):
        for column in range(metadata.num_columns):
            chunk = metadata.row_group(group).column(column)
            if chunk.physical_type in ("FLOAT", "DOUBLE"):
                floats += chunk.num_values
    return metadata.num_rows, floats, 0


def _text_size(path: Path) -> tuple[float, float, float]:
    with path.open("rb") as file:
        stream = gzip.GzipFile(fileobj=file) if path.name.lower().endswith(".gz") else file
        data = stream.read(_LOOKED_AT)
        scale = path.stat().st_size / file.tell() if len(data) == _LOOKED_AT else 1
    return scale * data.count(b"\n") - 1, scale * data.count(b"."), scale * len(data)


def _opened(path: Path) -> io.BufferedIOBase:
    return gzip.open(path) if path.name.lower().endswith(".gz") else path.open("rb")


def open_pieces(origin: str, path: Path, encoding: str | None, hints: Hints, under: Path) -> Pieces:
    """Open a file or a folder. Text is split into cells once, and kept `under` a temporary folder."""
    if not is_streamable(path):
        raise unsupported(
            f"read {origin}, which is neither Parquet nor CSV", "Save it as Parquet, or use --engine memory."
        )
    pieces: list[Piece] = []
    for part in live_parts(origin, path) if path.is_dir() else [path]:
        name = origin if part == path else f"{origin}/{part.relative_to(path).as_posix()}"
        try:
            with reading(name):
                if kind_of(part) == "parquet":
                    of_part = [_parquet(name, part.absolute())]
                else:
                    of_part = _text(name, part, encoding, hints, under)
        except EmptyTable:  # Spark writes its first part even when that has no rows
            if part == path:
                raise
            continue
        if part != path:
            of_part = [_in_folder(piece, partition_of(part, path)) for piece in of_part]
        pieces += [piece for piece in of_part if piece.head.rows and piece.head.names]
    if not pieces:
        raise EmptyTable(f"{origin}: there are no rows. Save the predictions again.")
    logged = logged_columns(path)
    whole = _combined(origin, [_with_gaps(piece, logged) for piece in pieces])
    return replace(whole, head=replace(whole.head, ends_mid_line=pieces[-1].head.ends_mid_line and not parts_of(path)))


def stacked(files: Sequence[Pieces], names: Sequence[str]) -> Pieces:
    """Join one model's files as `selection.stacked` does, for files that are read in batches."""

    def marked(piece: Piece, name: str) -> Piece:
        head = replace(piece.head, types={FILE_FOLD: pa.string(), **piece.head.types})
        return replace(piece, head=head, constants={**piece.constants, FILE_FOLD: name})

    pieces = [marked(piece, name) for file, name in zip(files, names, strict=True) for piece in file.pieces]
    return _combined(folder_of([file.head for file in files]), pieces)


def _combined(origin: str, pieces: Sequence[Piece]) -> Pieces:
    head = joined(origin, [piece.head for piece in pieces])
    kinds = {name: {piece.head.types[name] for piece in pieces} for name in head.names}
    casts = {name: _common_type(types) for name, types in kinds.items() if len(types) > 1}
    return Pieces(replace(head, types={**head.types, **casts}), tuple(replace(piece, casts=casts) for piece in pieces))


def _common_type(kinds: Collection[pa.DataType]) -> pa.DataType:
    """Return a type that holds all of these, or else text, from which any cell can be read."""
    plain = [kind.value_type if pa.types.is_dictionary(kind) else kind for kind in kinds]
    try:
        return pa.unify_schemas([pa.schema({"cells": kind}) for kind in plain], promote_options="permissive").types[0]
    except (pa.ArrowTypeError, pa.ArrowInvalid):
        return pa.string()


def in_memory(table: Table) -> Pieces:
    columns = {name: table.column(name) for name in table.names}

    def read(names: list[str], first: int, size: int) -> Iterator[Columns]:
        return ({name: columns[name][at : at + size] for name in names} for at in range(first, table.rows, size))

    head = without_cells(table)
    return Pieces(head, (Piece(head, read),))


def repeated(table: Table, counts: Array) -> Pieces:
    """Repeat each line as often as its count says, however many rows that makes."""
    ends, columns = np.cumsum(counts), {name: flat(table.column(name)) for name in table.names}

    def read(names: list[str], first: int, size: int) -> Iterator[Columns]:
        for at in range(first, ends[-1], size):
            lines = np.searchsorted(ends, np.arange(at, min(at + size, ends[-1])), "right")
            yield {name: columns[name].take(lines) for name in names}

    head = replace(
        without_cells(table),
        rows=int(ends[-1]),
        place=lambda row: table.place(int(np.searchsorted(ends, row, "right"))),
    )
    return Pieces(head, (Piece(head, read, range(0, head.rows, 1 << 16)),))


def without_cells(table: Table) -> Table:
    return replace(table, column=_no_cells, picker=None, index=None)


def _no_cells(name: str) -> Column:
    raise LookupError(name)


def _in_folder(piece: Piece, keys: dict[str, str | None]) -> Piece:
    keys = {key: value for key, value in keys.items() if key not in piece.head.types}
    # Each part numbers its own rows from 0, so that says nothing about the whole.
    types = {
        name: kind for name, kind in piece.head.types.items() if name != UNNAMED_INDEX or name not in piece.counters
    }
    head = replace(piece.head, types=dict.fromkeys(reversed(keys), pa.string()) | types, partitions=tuple(keys))
    return replace(piece, head=head, constants=keys)


def _with_gaps(piece: Piece, names: Sequence[str]) -> Piece:
    lacking = [name for name in names if name not in piece.head.types]
    head = replace(piece.head, types={**piece.head.types, **dict.fromkeys(lacking, pa.null())})
    return replace(piece, head=head, constants={**piece.constants, **dict.fromkeys(lacking)})


def _parquet(origin: str, path: Path) -> Piece:
    with parquet.ParquetFile(path) as file:
        arrow.load_pandas_types(file.schema_arrow)
    with parquet.ParquetFile(path) as file:
        schema, metadata = file.schema_arrow, file.metadata
    headers = dict(zip(clean_names(origin, schema.names), schema.names, strict=True))
    starts = np.cumsum([0, *(metadata.row_group(at).num_rows for at in range(metadata.num_row_groups))])[:-1].tolist()
    counters = arrow.range_index(schema, metadata.num_rows)
    types = dict.fromkeys(counters, pa.int64()) | dict(zip(headers, map(viewless, schema.types), strict=True))
    head = Table(origin, types, metadata.num_rows, _no_cells, numbered_row, class_names=arrow.class_names(schema))
    return Piece(head, partial(_row_groups, path, headers, starts), starts, counters)


def _row_groups(
    path: Path, headers: dict[str, str], starts: list[int], names: list[str], first: int, size: int
) -> Iterator[Columns]:
    group = int(np.searchsorted(starts, first, "right")) - 1
    skipped = first - starts[group]
    # With a buffer, a column is read a page at a time however large its row group is.
    with parquet.ParquetFile(path, buffer_size=1 << 20, pre_buffer=False) as file:
        for at in range(group, len(starts)):
            for batch in file.iter_batches(
                size, [at], [headers[name] for name in names], use_threads=pa.cpu_count() > 2
            ):
                batch.validate(full=True)
                if skipped < len(batch):
                    yield {name: without_views(batch.column(headers[name]))[max(skipped, 0) :] for name in names}
                skipped -= len(batch)


def _text(origin: str, path: Path, encoding: str | None, hints: Hints, under: Path) -> list[Piece]:
    if path.name.lower().endswith(".gz"):
        for _ in files.unpacked(origin, path):  # refuses a file past the limits before any of it is parsed
            pass
    chunks = partial(_chunks, origin, path.absolute(), encoding)
    layout = delimited.find_layout(origin, next(chunks(), (0, b""))[1], hints)
    folder = scratch.subfolder(under)

    def save(chunk: tuple[int, tuple[int, bytes]]) -> Piece | None:
        at, (lines, data) = chunk
        start = 0
        if at == 0:  # the chunk with the header
            start, lines = layout.start, layout.lines
        elif not data.strip():
            return None
        place = partial(delimited.line_of, origin, layout, partial(_chunk, chunks, at, start), lines)
        table = delimited.read_rows(origin, layout, data, start, lines, place)
        cells = pa.table({name: table.column(name) for name in table.names})
        with scratch.writing(folder), (folder / str(at)).open("wb") as file, pa.ipc.new_file(file, cells.schema) as out:
            out.write_table(cells.combine_chunks())
        return Piece(without_cells(table), partial(_saved_cells, folder / str(at)))

    progress.stage("Splitting the text into cells")
    return list(filter(None, in_order(save, enumerate(chunks()), pa.cpu_count(), pa.cpu_count())))


def _chunk(chunks: Callable[[], Iterator[tuple[int, bytes]]], at: int, start: int) -> bytes:
    return next(itertools.islice(chunks(), at, None))[1][start:]


def _chunks(origin: str, path: Path, encoding: str | None) -> Iterator[tuple[int, bytes]]:
    """Yield whole rows as UTF-8, each stretch with the number of lines before it."""
    lines = 0
    with (
        files.decoding(origin, encoding, lambda _: _first_undecodable(path, encoding)),
        io.TextIOWrapper(_opened(path), encoding or "utf-8", newline="") as file,  # type: ignore[type-var]
    ):
        while text := file.read(_TEXT_AT_ONCE):
            text += _rest_of_row(file, text.count('"'))
            if not lines:
                text = text.removeprefix("\ufeff").removeprefix("# ")
            data = text.encode()
            yield lines, files.checked_text(origin, data)
            lines += data.count(b"\n") or data.count(b"\r")


def _rest_of_row(file: TextIO, quotes: int) -> str:
    """Read to the end of the line, and on while a quoted cell spans lines. `quotes` counts those read so far."""
    lines: list[str] = []
    while len(lines) < 10_000:
        line = file.readline(limits.CELL_LENGTH * 16)
        lines.append(line)
        quotes += line.count('"')
        if not line or quotes % 2 == 0:
            break
    return "".join(lines)


def _first_undecodable(path: Path, encoding: str | None) -> int:
    with io.TextIOWrapper(_opened(path), encoding or "utf-8", "replace") as file:  # type: ignore[type-var]
        return next((at for at, line in enumerate(file, 1) if "\ufffd" in line), 1)


def _saved_cells(path: Path, names: list[str], first: int, size: int) -> Iterator[Columns]:
    # Windows cannot delete a file while any of its cells is mapped.
    with pa.OSFile(str(path)) if sys.platform == "win32" else pa.memory_map(str(path)) as source:
        cells = pa.ipc.open_file(source).get_batch(0)
    return ({name: cells.column(name)[at : at + size] for name in names} for at in range(first, len(cells), size))
