"""Opens a file, or a folder of parts, as a Table."""

import bisect
import gzip
import hashlib
import itertools
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import pyarrow as pa

from reportgen.errors import InputError
from reportgen.inputs import limits
from reportgen.inputs.delimited import read_delimited
from reportgen.inputs.json_records import read_json
from reportgen.inputs.table import Column, Table, clean_names, from_arrow, numbered_row
from reportgen.options import Options
from reportgen.wording import listed, quoted

_TEXT = {
    ".csv": "delimited",
    ".tsv": "delimited",
    ".txt": "delimited",
    ".json": "json",
    ".jsonl": "json",
    ".ndjson": "json",
}
_BINARY = {".parquet": "parquet", ".pq": "parquet", ".feather": "feather", ".arrow": "feather", ".xlsx": "workbook"}
_KINDS = _TEXT | _BINARY | {f"{suffix}.gz": kind for suffix, kind in _TEXT.items()}


def suffix_of(path: Path) -> str | None:
    return next((suffix for suffix in _KINDS if path.name.lower().endswith(suffix)), None)


def parts_of(folder: Path) -> list[Path]:
    """The files of a table that Spark or Dask saved as a folder."""
    return sorted(path for path in folder.glob("part[-.]*") if suffix_of(path)) if folder.is_dir() else []


def sha256(path: Path) -> str:
    if path.is_dir():
        return hashlib.sha256("".join(map(sha256, parts_of(path))).encode()).hexdigest()
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def read_table(origin: str, path: Path, options: Options, known: Collection[str]) -> Table:
    """`known` holds the column names by which a header is told from a title."""
    with _reading(origin):
        if parts := parts_of(path):
            table = _joined(origin, [_read_file(f"{origin}/{part.name}", part, options, known) for part in parts])
        else:
            table = _read_file(origin, path, options, known)
    if not table.rows or not table.names:
        raise InputError(f"{origin}: there are no rows. Save the predictions again.")
    return table


@contextmanager
def _reading(origin: str) -> Iterator[None]:
    try:
        yield
    except (OSError, EOFError, zlib.error, pa.ArrowException, UnicodeDecodeError) as error:
        if isinstance(error, MemoryError):
            raise
        if isinstance(error, FileNotFoundError | PermissionError | IsADirectoryError):
            raise InputError(f"{origin}: {error.strerror}. Check the path.") from None
        cause = str(error).strip().splitlines()[:1]
        raise InputError(
            f"{origin}: the file is damaged, cut off, or not what its name says ({''.join(cause)}). Save it again."
        ) from None


def _read_file(origin: str, path: Path, options: Options, known: Collection[str]) -> Table:
    path.stat()
    kind = _KINDS.get(suffix_of(path) or "")
    if kind == "delimited":
        # NumPy puts "# " before the header.
        return read_delimited(origin, lambda: _utf8(origin, path, options.encoding).removeprefix(b"# "), known)
    if kind == "json":
        return read_json(origin, _utf8(origin, path, options.encoding).decode(), known)
    if kind == "parquet":
        return _read_parquet(origin, path)
    if kind == "feather":
        from pyarrow import feather

        data = feather.read_table(path, memory_map=False)
        data = feather.read_table(path, memory_map=False) if _load_pandas_types(data.schema) else data
        data.validate(full=True)
        return from_arrow(origin, data)
    if kind == "workbook":
        from reportgen.inputs.workbook import read_workbook

        return read_workbook(origin, path, options.sheet, known)
    if path.suffix.lower() == ".toml":
        raise InputError(f"{origin}: this holds no predictions. If it holds options, give it with --config.")
    raise InputError(
        f"{origin}: this kind of file is not read. Save the table as {listed([*_TEXT, *_BINARY], 20, 'or')}."
    )


def _utf8(origin: str, path: Path, encoding: str | None) -> bytes:
    size = path.stat().st_size
    limits.check_memory(origin, size * limits.TEXT_FACTOR)
    data = _gunzip(origin, path, size) if path.name.lower().endswith(".gz") else path.read_bytes()
    try:
        if encoding or not data.isascii():
            data = data.decode(encoding or "utf-8").removeprefix("\ufeff").encode()
    except LookupError:
        raise InputError(
            f"--encoding {quoted(encoding)} is not a text encoding. Try cp1252, latin-1 or utf-16."
        ) from None
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise InputError(
            f"{origin}, line {line}: the text is not {encoding or 'UTF-8'}. Name its encoding, as in --encoding cp1252"
            " or --encoding utf-16."
        ) from None
    if b"\0" in data:
        raise InputError(
            f"{origin}: it holds zero bytes, so it is damaged or not UTF-8 text. For UTF-16, give --encoding utf-16-le."
        )
    return data


def _gunzip(origin: str, path: Path, size: int) -> bytes:
    chunks: list[bytes] = []
    with gzip.open(path) as file:
        while chunk := file.read(1 << 24):
            chunks.append(chunk)
            limits.check_unpacked(origin, size, sum(map(len, chunks)))
    return b"".join(chunks)


def _load_pandas_types(schema: pa.Schema) -> bool:
    """Until pandas has told Arrow of its types, a month reads as the number 600. Returns whether that happened."""
    if unknown := any(
        (field.metadata or {}).get(b"ARROW:extension:name", b"").startswith(b"pandas.") for field in schema
    ):
        import pandas as pd

        pa.array(pd.period_range("2000", periods=1))
    return unknown


def _read_parquet(origin: str, path: Path) -> Table:
    from pyarrow import parquet

    with parquet.ParquetFile(path) as file:
        metadata, stored = file.metadata, file.schema_arrow.names
        _load_pandas_types(file.schema_arrow)
    limits.check_memory(origin, limits.analysis_bytes(metadata.num_rows, 1))
    names = clean_names(origin, stored)
    headers = dict(zip(names, stored, strict=True))
    reader = parquet.ParquetFile(path, metadata=metadata)

    def column(name: str) -> Column:
        with _reading(origin):
            cells = reader.read([headers[name]], use_threads=False).column(headers[name])
            cells.validate(full=True)
            if len(cells) != metadata.num_rows:
                raise OSError(f"column {quoted(name)} is shorter than the table")
            return cells

    return Table(origin, names, metadata.num_rows, column, numbered_row)


def _joined(origin: str, parts: list[Table]) -> Table:
    parts = [part for part in parts if part.rows] or parts[:1]
    for part in parts:
        if set(part.names) != set(parts[0].names):
            raise InputError(
                f"{part.origin}: its columns differ from those of {parts[0].origin}. The parts of one table must match."
            )
    starts = [0, *itertools.accumulate(part.rows for part in parts)]

    def column(name: str) -> Column:
        with _reading(origin):
            pieces = [pa.table({"cells": part.column(name)}) for part in parts]
            return pa.concat_tables(pieces, promote_options="permissive").column(0)

    def place(row: int) -> str:
        at = bisect.bisect_right(starts, row) - 1
        return f"{Path(parts[at].origin).name}, {parts[at].place(row - starts[at])}"

    return replace(parts[0], origin=origin, rows=starts[-1], column=column, place=place, ends_mid_line=False)
