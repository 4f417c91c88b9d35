"""Writing answers as CSV or Parquet, a batch at a time."""

import itertools
import secrets
import shutil
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import pyarrow as pa
from pyarrow import csv, parquet

from reportgen._util.errors import InputError, ReportgenError


def check_path(path: Path, inputs: Sequence[str]) -> None:
    if path.suffix.lower() not in (".csv", ".parquet") or path.is_dir():
        raise InputError(f"{path}: the extension picks the format of the answers. End the name in .csv or .parquet.")
    if not path.exists():
        return
    target = path.resolve()
    for entry in inputs:
        for name in (entry, entry.partition("=")[2]):  # a path, or NAME=PATH
            if name and Path(name).resolve() in (target, *target.parents):
                raise InputError(f"{path}: this is one of the inputs, and would be lost. Give another path to -o.")


def write(batches: Iterator[pa.Table], path: Path) -> int:
    """Write every batch, and return the number of rows. The file takes its name only once it is complete."""
    first, rows = next(batches), 0
    target = path.resolve()
    draft = target.with_name(f".reportgen-{secrets.token_hex(6)}.tmp")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with _writer(draft, path.suffix.lower(), first.schema) as writer, ThreadPoolExecutor(1) as background:
            if target.exists():
                shutil.copymode(target, draft)
            writing: Future[None] | None = None
            for batch in itertools.chain([first], batches):
                if writing:
                    writing.result()
                writing = background.submit(writer.write_table, batch.cast(first.schema, safe=False))
                rows += len(batch)
            if writing:
                writing.result()
        draft.replace(target)
    except OSError as error:
        raise ReportgenError(
            f"{path}: it could not be written: {error.strerror or error}. Choose another path."
        ) from None
    finally:
        draft.unlink(missing_ok=True)
    return rows


def _writer(path: Path, suffix: str, schema: pa.Schema) -> parquet.ParquetWriter | csv.CSVWriter:
    if suffix == ".csv":
        return csv.CSVWriter(str(path), schema)
    # Without the Arrow schema, the labels are read back as plain text.
    return parquet.ParquetWriter(path, schema, use_dictionary=["label"], store_schema=False)
