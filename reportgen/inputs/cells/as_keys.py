"""Reads a column as ids or groups."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen._util.errors import InputError
from reportgen._util.wording import quoted
from reportgen.inputs import limits
from reportgen.inputs.cells.as_numbers import parse_numbers
from reportgen.inputs.cells.columns import first, flat, incomplete, is_text, mask, too_long
from reportgen.inputs.cells.spelling import NOT_A_WORD, is_whole, label_key
from reportgen.inputs.table import Column, Table
from reportgen.stats.arrays import Array


def keys(table: Table, name: str, may_be_empty: bool) -> Column:
    """Return ids or groups, exactly as written: integers where that loses nothing, otherwise text.

    Empty cells are null.
    """
    column = flat(table.column(name))
    if pa.types.is_floating(column.type):
        values = parse_numbers(column).values
        exact_below = 2.0 ** (np.finfo(values.dtype).nmant + 1)
        rounded = np.abs(values) >= exact_below
        if rounded.any():
            raise _rounded_key(table, name, rounded)
        whole = np.array_equal(values, np.round(values), equal_nan=True)
        column = pa.array(values, from_pandas=True).cast(pa.int64() if whole else pa.string())
    if not pa.types.is_signed_integer(column.type):
        if pa.types.is_nested(column.type):
            raise table.refusal(name, 0, "the cell holds several values. Give one value for each row.")
        is_binary = (
            pa.types.is_binary(column.type)
            or pa.types.is_fixed_size_binary(column.type)
            or isinstance(column.type, pa.BaseExtensionType)
        )
        if is_binary:
            column = pa.array([str(cell) if cell else cell for cell in column.to_pylist()])
        column = _integers_or_text(table, name, pc.utf8_trim_whitespace(column.cast(pa.string())))
    if column.null_count and not may_be_empty:
        raise incomplete(table, name, mask(column.is_null()))
    return column if is_text(column) else column.cast(pa.int64())


def _integers_or_text(table: Table, name: str, text: Column) -> Column:
    lengths = pc.fill_null(pc.binary_length(text), 0).to_numpy()
    if lengths.max() > limits.NAME_LENGTH:
        raise too_long(table, name, lengths > limits.NAME_LENGTH)
    if not lengths.all():
        text = pc.if_else(pa.array(lengths > 0), text, pa.scalar(None, pa.string()))
    try:
        text[:64].cast(pa.int64())  # a failing cast is slow, so try a few cells first
        integers = text.cast(pa.int64())
        return integers if integers.cast(pa.string()).equals(text) else text  # 007 is not 7
    except pa.ArrowInvalid:
        pass
    scientific = mask(pc.match_substring_regex(text, r"^[0-9]\.[0-9]+[eE]\+[0-9]+$"))
    if scientific.any():
        written_out = [None if cell is None else label_key(cell) for cell in text.to_pylist()]
        rounded = scientific & [cell is None or not is_whole(cell) for cell in written_out]
        if rounded.any():
            raise _rounded_key(table, name, rounded)
        return _integers_or_text(table, name, pa.array(written_out, pa.string()))
    gaps = pc.is_in(pc.utf8_lower(text), pa.array(NOT_A_WORD))
    if gaps.true_count and pc.all(pc.or_(gaps, pc.utf8_is_digit(text))).as_py():  # as in labels, NA among numbers
        return _integers_or_text(table, name, pc.if_else(gaps, "", text))
    return text


def _rounded_key(table: Table, name: str, rows: Array) -> InputError:
    cell = table.column(name)[first(rows)]
    return table.refusal(
        name, first(rows), f"{quoted(cell)} was saved as a rounded number and has lost digits. Save the column as text."
    )


def key_codes(column: Column) -> Array:
    """Return a code for each distinct key, in sorted order so that it does not depend on the order of the rows."""
    encoded = column.dictionary_encode()
    rank = np.empty(len(encoded.dictionary), np.intp)
    rank[pc.sort_indices(encoded.dictionary).to_numpy()] = np.arange(len(rank))
    result: Array = rank[encoded.indices.to_numpy()]
    return result
