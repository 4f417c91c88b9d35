"""Opens a file, or a folder of parts, as a Table."""

import gzip
import hashlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

import pyarrow as pa

from reportgen._util.errors import InputError
from reportgen._util.wording import listed, quoted
from reportgen.inputs import limits
from reportgen.inputs.formats import logs
from reportgen.inputs.formats.arrays import read_numpy
from reportgen.inputs.formats.arrow import read_arrow, read_parquet
from reportgen.inputs.formats.delimited import read_delimited
from reportgen.inputs.formats.folders import (
    PLAIN_SUFFIXES,
    kind_of,
    live_parts,
    logged_columns,
    partition_of,
    parts_of,
)
from reportgen.inputs.formats.headers import Hints
from reportgen.inputs.formats.json_records import read_json
from reportgen.inputs.formats.logs import inspect_ai
from reportgen.inputs.table import EmptyTable, Table, joined, reading
from reportgen.options.values import Options


def sha256(path: Path) -> str:
    if path.is_dir():
        # The keys and values in a part's path are data too. Saved reports fix the order, which is that of the text.
        parts = ("".join(part.relative_to(path).parts[:-1]) + sha256(part) for part in sorted(parts_of(path)))
        return hashlib.sha256("".join(parts).encode("utf-8", "surrogateescape")).hexdigest()
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def read_table(origin: str, path: Path, options: Options, hints: Hints, labels: Sequence[str] | None = None) -> Table:
    """Read a file of any format as a table. `labels` names the columns of a bare matrix."""
    with reading(origin):
        if parts_of(path):
            table = _read_folder(origin, path, options, hints)
        else:
            table = _read_file(origin, path, options, hints, labels)
    if not table.rows or not table.names:
        raise EmptyTable(f"{origin}: there are no rows. Save the predictions again.")
    return table


def _read_folder(origin: str, folder: Path, options: Options, hints: Hints) -> Table:
    parts = []
    for path in live_parts(origin, folder):
        try:
            part = _read_file(f"{origin}/{path.relative_to(folder).as_posix()}", path, options, hints, None)
        except EmptyTable:  # Spark writes its first part even when that has no rows
            continue
        keys = {key: value for key, value in partition_of(path, folder).items() if key not in part.types}
        for key, value in keys.items():
            part = part.with_constant(key, value)
        parts.append(replace(part, partitions=tuple(keys)))
    if not parts:
        raise EmptyTable(f"{origin}: every part is empty. Save the predictions again.")
    logged = logged_columns(folder)
    return joined(origin, [_with_gaps(part, logged) for part in parts])


def _with_gaps(part: Table, names: Sequence[str]) -> Table:
    """Add those of the columns that a part lacks, empty."""
    lacking = {name: (pa.null(), partial(pa.nulls, part.rows)) for name in names if name not in part.types}
    filled = part.with_columns(lacking)
    return replace(filled, types={**part.types, **filled.types})


def _read_file(origin: str, path: Path, options: Options, hints: Hints, labels: Sequence[str] | None) -> Table:
    path.stat()  # a missing file is refused as missing, whatever its extension
    kind = kind_of(path)
    if kind == "delimited":
        # NumPy puts "# " before the header.
        return read_delimited(origin, lambda: _utf8(origin, path, options.encoding).removeprefix(b"# "), hints)
    if kind == "json":
        return read_json(origin, path, _utf8(origin, path, options.encoding).decode(), hints)
    if kind == "eval":
        log = logs.from_json(origin, path, [inspect_ai.unpack(origin, path)])
        if log is not None:
            return log
    if kind == "parquet":
        return read_parquet(origin, path)
    if kind == "arrow":
        return read_arrow(origin, path)
    if kind == "numpy":
        return read_numpy(origin, path, labels)
    if kind == "workbook":
        from reportgen.inputs.formats.workbook import read_workbook

        return read_workbook(origin, path, options.sheet, hints)
    if path.suffix.lower() == ".toml":
        raise InputError(f"{origin}: this holds no predictions. If it holds options, give it with --config.")
    raise InputError(f"{origin}: this kind of file is not read. Save the table as {listed(PLAIN_SUFFIXES, 20, 'or')}.")


def _utf8(origin: str, path: Path, encoding: str | None) -> bytes:
    size = path.stat().st_size
    limits.check_memory(origin, size * limits.TEXT_FACTOR)
    data = b"".join(unpacked(origin, path)) if path.name.lower().endswith(".gz") else path.read_bytes()
    with decoding(origin, encoding, lambda offset: data.count(b"\n", 0, offset) + 1):
        if encoding or not data.isascii():
            data = data.decode(encoding or "utf-8").removeprefix("\ufeff").encode()
    return checked_text(origin, data)


@contextmanager
def decoding(origin: str, encoding: str | None, line_at: Callable[[int], int]) -> Iterator[None]:
    """Turn a failure to decode into a refusal. `line_at` gives the line of a byte's offset."""
    try:
        yield
    except LookupError:
        raise InputError(
            f"--encoding {quoted(encoding)} is not a text encoding. Try cp1252, latin-1 or utf-16."
        ) from None
    except UnicodeError as error:
        raise InputError(
            f"{origin}, line {line_at(getattr(error, 'start', 0))}: the text is not {encoding or 'UTF-8'}. Name its"
            " encoding, as in --encoding cp1252 or --encoding utf-16."
        ) from None


def checked_text(origin: str, data: bytes) -> bytes:
    if b"\0" in data:
        raise InputError(
            f"{origin}: it holds zero bytes, so it is damaged or not UTF-8 text. For UTF-16, give --encoding utf-16-le."
        )
    return data


def unpacked(origin: str, path: Path) -> Iterator[bytes]:
    """Yield a gzip file's content in chunks, up to the limit for a file of its size."""
    size, total = path.stat().st_size, 0
    with gzip.open(path) as file:
        while chunk := file.read(1 << 24):
            total += len(chunk)
            limits.check_unpacked(origin, size, total)
            yield chunk
