"""What every reading of a column needs: plain Arrow arrays, and the refusal of a bad cell."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen._util.errors import InputError
from reportgen._util.wording import quoted
from reportgen.inputs import limits
from reportgen.inputs.table import Column, Table
from reportgen.stats.arrays import Array


def flat(column: Column) -> Column:
    """Return a column as one contiguous array of plain values."""
    if pa.types.is_dictionary(column.type):
        chunks = column.chunks if isinstance(column, pa.ChunkedArray) else [column]
        column = pa.chunked_array([flat(chunk.dictionary).take(chunk.indices) for chunk in chunks])
    if getattr(column.type, "extension_name", "").startswith("pandas."):  # periods and intervals, as pandas shows them
        column = pa.array(column.to_pandas().astype("string"))
    if pa.types.is_string_view(column.type):
        column = column.cast(pa.large_string())
    if isinstance(column, pa.ChunkedArray):
        return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
    return column


def is_text(column: Column) -> bool:
    return bool(pa.types.is_string(column.type) or pa.types.is_large_string(column.type))


def mask(column: Column) -> Array:
    """Return a boolean column as a NumPy array, false where it is null."""
    result: Array = pc.fill_null(column, False).to_numpy(zero_copy_only=False)
    return result


def first(rows: Array) -> int:
    """Return the first row that a mask marks."""
    return int(np.argmax(rows))


def level_sizes(column: Column) -> Array:
    return np.asarray(flat(column).value_counts().field("counts"))


def holds_lists(column: Column, of_words: bool = False) -> bool:
    """Return whether the cells are nested, or text that writes a list of numbers or, with `of_words`, of words."""
    if pa.types.is_nested(column.type):
        return True
    head = flat(column[:50])
    start = r"""[-+0-9.'"\]]""" if of_words else "[-+0-9.]"
    return is_text(head) and bool(mask(pc.match_substring_regex(head, rf"^\s*[\[(]\s*{start}")).any())


def as_list(cell: object) -> list[str] | None:
    """Return a cell's list, also from text as JSON, Python, NumPy or R write one. It is never evaluated."""
    if isinstance(cell, list):
        return [str(item) for item in cell]
    if not isinstance(cell, str):
        return None
    bracketed = re.fullmatch(r"(?s)\s*(?:[\[{]|c?\()(.*)[\]})]\s*", cell)
    if bracketed is None:
        return None
    inside = bracketed[1]
    unquoted = r"[^,]+" if "," in inside else r"[^\s,]+"
    return ["".join(parts).strip() for parts in re.findall(rf"""\s*(?:"([^"]*)"|'([^']*)'|({unquoted}))""", inside)]


def incomplete(table: Table, name: str, gaps: Array, cure: str | None = None) -> InputError:
    """Return the refusal of a column's gaps, which points at the first."""
    cell = table.column(name)[first(gaps)].as_py()
    cause = "the cell is empty" if cell is None or not str(cell).strip() else f"{quoted(cell)} is not a usable value"
    cure = cure or "Fill it in, or pass --drop-incomplete to drop such rows for every model."
    return table.refusal(name, first(gaps), f"{cause} ({table.counted(gaps, 'such row')}). {cure}")


def too_long(table: Table, name: str, rows: Array) -> InputError:
    return table.refusal(
        name,
        first(rows),
        f"the cell is past the limit of {limits.NAME_LENGTH:,} characters. Check that this is the right column.",
    )
