"""Reads Parquet, Feather and Arrow streams."""

import json
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from threading import get_ident

import numpy as np
import pyarrow as pa

from reportgen._util.wording import quoted
from reportgen.inputs import limits
from reportgen.inputs.table import (
    UNNAMED_INDEX,
    Column,
    Table,
    clean_names,
    from_arrow,
    numbered_row,
    reading,
    viewless,
    without_views,
)
from reportgen.stats.arrays import Array

_KEPT_CELLS = 20_000_000  # the columns of a smaller file are read once, for the profile and the load


def read_arrow(origin: str, path: Path) -> Table:
    from pyarrow import feather

    with path.open("rb") as file:
        is_stream = not file.read(6).startswith((b"ARROW1", b"FEA1"))

    def read() -> pa.Table:
        if not is_stream:
            return feather.read_table(path, memory_map=False)
        with pa.OSFile(str(path)) as source:
            return pa.ipc.open_stream(source).read_all()

    data = read()
    if load_pandas_types(data.schema):
        data = read()
    data.validate(full=True)
    return _with_notes(from_arrow(origin, data), data.schema)


def read_parquet(origin: str, path: Path) -> Table:
    from pyarrow import parquet

    with parquet.ParquetFile(path) as file:
        metadata = file.metadata
        load_pandas_types(file.schema_arrow)
    limits.check_memory(origin, limits.analysis_bytes(metadata.num_rows, 1))
    # A reader is not safe to share, so each thread has its own.
    reader_of = cache(lambda _: parquet.ParquetFile(path, metadata=metadata, pre_buffer=False))
    schema = reader_of(get_ident()).schema_arrow
    names = clean_names(origin, schema.names)
    headers = dict(zip(names, schema.names, strict=True))
    sizes = np.array([metadata.row_group(at).num_rows for at in range(metadata.num_row_groups)], np.int64)
    starts = np.cumsum(sizes) - sizes

    def read(name: str, groups: list[int]) -> Column:
        with reading(origin):
            reader = reader_of(get_ident())
            cells = reader.read_row_groups(groups, [headers[name]], use_threads=False).column(headers[name])
            cells.validate(full=True)
            if len(cells) != sizes[groups].sum() or sizes.sum() != metadata.num_rows:
                raise OSError(f"column {quoted(name)} is shorter than the table")
            return without_views(cells)

    def column(name: str) -> Column:
        return read(name, list(range(len(sizes))))

    def pick(name: str, rows: Array) -> Column:
        group = np.searchsorted(starts, rows, "right") - 1
        groups, place = np.unique(group, return_inverse=True)
        offsets = np.cumsum(sizes[groups]) - sizes[groups]
        return read(name, groups.tolist()).take(rows - starts[group] + offsets[place])

    types = dict(zip(names, map(viewless, schema.types), strict=True))
    if metadata.num_rows * len(names) <= _KEPT_CELLS:
        table = Table(origin, types, metadata.num_rows, cache(column), numbered_row)
    else:
        table = Table(origin, types, metadata.num_rows, column, numbered_row, picker=pick)
    return _with_notes(table, schema)


def load_pandas_types(schema: pa.Schema) -> bool:
    """Register pandas' types with Arrow if the schema has any, and return whether it has.

    Until they are registered, a month reads as the number 600.
    """
    extensions = [field.metadata.get(b"ARROW:extension:name", b"") for field in schema if field.metadata]
    if not any(name.startswith(b"pandas.") for name in extensions):
        return False
    import pandas as pd

    pa.array(pd.period_range("2000", periods=1))
    return True


def range_index(schema: pa.Schema, rows: int) -> dict[str, range]:
    """Return an index that counts in even steps, by its name. pandas saves it as a note, not as a column."""
    try:
        (index,) = schema.pandas_metadata["index_columns"]
        name, ids = str(index["name"] or UNNAMED_INDEX), range(index["start"], index["stop"], index["step"])
        return {} if name in schema.names or len(ids) != rows else {name: ids}
    except (TypeError, LookupError, ValueError, OverflowError):  # no note, or one about another kind of index
        return {}


def as_column(ids: range) -> Column:
    return pa.array(np.arange(ids.start, ids.stop, ids.step))


def _with_notes(table: Table, schema: pa.Schema) -> Table:
    """Add the index and the names of classes that the file's metadata holds."""
    for name, ids in range_index(schema, table.rows).items():
        table = table.with_columns({name: (pa.int64(), partial(as_column, ids))})
    return replace(table, class_names=class_names(schema))


def class_names(schema: pa.Schema) -> dict[str, list[str]]:
    """Return the names of numbered classes, which a Hugging Face dataset notes in its file."""
    try:
        features = json.loads(schema.metadata[b"huggingface"])["info"]["features"]
        return {
            name: list(map(str, feature["names"]))
            for name, feature in features.items()
            if isinstance(feature, dict) and "names" in feature
        }
    except (TypeError, LookupError, ValueError, AttributeError):  # no such note
        return {}
