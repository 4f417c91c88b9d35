"""Reads a column as numbers, or as lists of them."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen._util.wording import quoted
from reportgen.inputs import limits
from reportgen.inputs.cells.columns import first, flat, incomplete, is_text, mask
from reportgen.inputs.cells.spelling import MISSING
from reportgen.inputs.table import Column, Table
from reportgen.stats.arrays import Array, in_any

_NUMBER = r"^[-+]?(([0-9]+\.?[0-9]*|\.[0-9]+)(e[-+]?[0-9]+)?|inf|infinity)$"
_GROUPED = r"^[-+]?[1-9][0-9]{0,2}(%s[0-9]{3})+$"
_THOUSANDS = [
    (rf"^[-+]?[1-9][0-9]{{0,2}}({separator}[0-9]{{3}})+{decimals}$", separator)
    for separator, decimals in ((",", r"\.[0-9]+"), (r"\.", ",[0-9]+"), ("[ \u00a0\u202f]", "([.,][0-9]+)?"))
]


@dataclass(frozen=True)
class Numbers:
    """A column parsed as numbers, and the cells that stand in the way."""

    values: Array  # NaN where a cell is empty or not a number
    not_numbers: Array | None = None  # the rows that hold other text
    ambiguous: tuple[int, str] | None = None  # a row that has two readings, and why


def has_fractions(values: Array) -> bool:
    finite = values[np.isfinite(values)]
    return bool((finite != np.round(finite)).any())


def coded_rows(column: Column, code: str) -> Array:
    """Return the cells that hold a code of --missing, in any spelling: -999.0 is -999."""
    column, number = flat(column), parse_numbers(pa.array([code])).values[0]
    if pa.types.is_nested(column.type):
        return np.zeros(len(column), bool)
    if not np.isnan(number):
        values = parse_numbers(column).values
        return np.asarray(values == values.dtype.type(number))
    if not is_text(column):
        return np.zeros(len(column), bool)
    return mask(pc.equal(pc.utf8_lower(pc.utf8_trim_whitespace(column)), code.strip().lower()))


def without_codes(column: Column, codes: Collection[str]) -> Column:
    for code in codes:
        if (rows := coded_rows(column, code)).any():
            column = flat(column).take(pa.array(np.arange(len(rows)), mask=rows))
    return column


def parse_numbers(column: Column, decimal_comma: bool = False) -> Numbers:
    if not is_text(column) and not pa.types.is_floating(column.type):
        column = flat(column)
    kind = column.type
    if pa.types.is_floating(kind):
        return Numbers(_to_numpy(column.cast(pa.float32()) if kind == pa.float16() else column))
    if pa.types.is_integer(kind) or pa.types.is_boolean(kind) or pa.types.is_null(kind):
        return Numbers(_to_numpy(column.cast(pa.float64(), safe=False)))
    if pa.types.is_decimal(kind):
        column = column.cast(pa.string())
    elif not is_text(column):
        return Numbers(np.full(len(column), np.nan), np.ones(len(column), bool))
    if not decimal_comma:
        try:
            column[:64].cast(pa.float64())  # a failing cast is slow, so try a few cells first
            return Numbers(_to_numpy(column.cast(pa.float64())))
        except pa.ArrowInvalid:
            pass
    # A column of words has few distinct cells, and each is parsed once. They come in the order of their first rows.
    encoded = pc.fill_null(flat(column), "").dictionary_encode()
    values, not_numbers, ambiguous = _parse_typed_numbers(encoded.dictionary, decimal_comma)
    places = encoded.indices.to_numpy()
    if ambiguous:
        place, cause = ambiguous
        ambiguous = first(places == place), cause
    return Numbers(values[places], not_numbers[places], ambiguous)


def _to_numpy(column: Column) -> Array:
    """Return a copy that we own, made chunk by chunk so that Arrow's memory can be released."""
    chunks = column.chunks if isinstance(column, pa.ChunkedArray) else [column]
    return np.concatenate([chunk.to_numpy(zero_copy_only=False) for chunk in chunks])


def _parse_typed_numbers(column: Column, decimal_comma: bool) -> tuple[Array, Array, tuple[int, str] | None]:
    """Parse numbers as people type them, such as 1,234.5 or 93,1 %. Return the fields of Numbers."""
    text = pc.replace_substring(pc.utf8_lower(pc.utf8_trim_whitespace(column)), "−", "-")
    text = pc.utf8_trim(text, "\"'")
    empty, percent = mask(pc.is_in(text, pa.array(MISSING, text.type))), mask(pc.ends_with(text, "%"))
    text = pc.utf8_rtrim(text, "% \u00a0\u202f")
    # A number with both marks, or with spaces, shows which one separates the thousands.
    for pattern, separator in _THOUSANDS:
        is_grouped = pc.match_substring_regex(text, pattern)
        if is_grouped.true_count:
            text = pc.if_else(is_grouped, pc.replace_substring_regex(text, separator, ""), text)
            decimal_comma |= separator == r"\."
    comma, point = (mask(pc.match_substring(text, mark)) for mark in ",.")
    ambiguous = None
    for marked, pattern, suspect in (
        (comma, ",", not decimal_comma or point.any()),
        (point, r"\.", decimal_comma or comma.any()),
    ):
        # 1,234 is a decimal only if another cell shows that this mark cannot be separating thousands.
        if not marked.any() or not suspect or percent.any():
            continue
        could_be_thousands = mask(pc.match_substring_regex(text, _GROUPED % pattern))
        if could_be_thousands[marked].all():
            ambiguous = (
                first(marked),
                "could hold a decimal mark or a thousands separator. Save the numbers without separators.",
            )
    text = pc.replace_substring(text, ",", ".")
    valid = mask(pc.match_substring_regex(text, _NUMBER))
    # Shifting the exponent in the text makes 93.1% the very same number as 0.931.
    shifted = percent & ~mask(pc.match_substring_regex(text, "[ei]"))
    text = pc.if_else(pa.array(shifted), pc.replace_substring_regex(text, "^(.*)$", r"\1e-2"), text)
    values = _to_numpy(pc.if_else(pa.array(valid), text, pa.scalar(None, text.type)).cast(pa.float64()))
    values[percent & ~shifted] /= 100
    if percent.any():
        bare = ~percent & (np.abs(values) > 1) & np.isfinite(values)
        if bare.any():
            ambiguous = first(bare), "has no percent sign, but other cells do. Write all of them the same way."
    return values, ~valid & ~empty, ambiguous


def numbers(
    table: Table, name: str, may_be_empty: bool, parsed: Numbers | None = None, infinite: bool = False
) -> Array:
    """Return finite numbers, or NaN in an incomplete row where that is allowed.

    With `infinite`, infinity is a number too, as the log of a probability of 0 is; but not among probabilities.
    """
    if table.partial and not table.missing:
        plain = _plain_floats(table.column(name))
        if plain is not None:
            return plain
    parsed = parsed or parse_numbers(without_codes(table.column(name), table.missing), table.decimal_comma)
    if parsed.ambiguous:
        row, cause = parsed.ambiguous
        raise table.refusal(name, row, f"{quoted(table.column(name)[row])} {cause}")
    if parsed.not_numbers is not None and parsed.not_numbers.any():
        row = first(parsed.not_numbers)
        cell = table.column(name)[row]
        raise table.refusal(
            name,
            row,
            f"{quoted(cell)} is not a number. Correct the cell or, if it marks a gap, name it with --missing.",
        )
    values = parsed.values
    gaps = ~np.isfinite(values)
    if infinite and gaps.any() and (table.partial or are_raw(values[~gaps])):
        gaps = np.isnan(values)
    if gaps.any():
        if not may_be_empty:
            raise incomplete(table, name, gaps)
        values[gaps] = np.nan
    return values


def _plain_floats(column: Column) -> Array | None:
    """Return a column of finite floats without copying it, and None for any other.

    A batch is read in every pass and never changed, so it needs no copy.
    """
    if column.type not in (pa.float32(), pa.float64()) or column.null_count:
        return None
    values: Array = flat(column).to_numpy()
    return values if np.isfinite(values.min()) and np.isfinite(values.max()) else None


def are_raw(finite: Array) -> bool:
    """Return whether these are raw scores, such as logits, rather than probabilities.

    Only a whole column can say, so a batch keeps its infinities.
    """
    return bool(((finite < 0) | (finite > 1)).any()) or not finite.any()


def number_lists(table: Table, name: str, may_be_empty: bool) -> Array:
    """Return a column that holds a list in each cell, as an array with one row for each position in the list."""
    column = flat(table.column(name))
    if pa.types.is_struct(column.type):
        column = _spark_vectors(table, name, column)
    if is_text(column):
        inner = pc.utf8_trim(column, "[]() \t\r\n")
        column = pc.split_pattern_regex(
            pc.if_else(pc.equal(inner, ""), pa.scalar(None, inner.type), inner), r"\s*[,;]\s*|\s+"
        )
    lengths = _list_lengths(column)
    width = int(lengths[first(lengths > 0)]) or 1
    uneven = (lengths != width) & (lengths > 0)
    if uneven.any():
        raise table.refusal(
            name,
            first(uneven),
            f"{lengths[first(uneven)]} values, where the first row has {width}. Give one for each class.",
        )
    parsed = parse_numbers(without_codes(pc.list_flatten(column), table.missing))
    if parsed.not_numbers is not None and parsed.not_numbers.any():
        raise table.refusal(
            name,
            int(np.flatnonzero(lengths)[first(parsed.not_numbers) // width]),
            "the list holds something other than numbers. Correct the cell.",
        )
    values = np.full((width, table.rows), np.nan, parsed.values.dtype)
    values[:, lengths > 0] = parsed.values.reshape(-1, width).T
    keeps_infinities = table.partial or are_raw(values[np.isfinite(values)])
    gaps = in_any(np.isnan(values) if keeps_infinities else ~np.isfinite(values))
    if gaps.any():
        if not may_be_empty:
            raise incomplete(table, name, gaps)
        values[:, gaps] = np.nan
    return values


def _list_lengths(column: Column) -> Array:
    lengths: Array = pc.fill_null(pc.list_value_length(column), 0).to_numpy()
    return lengths


def _spark_vectors(table: Table, name: str, column: Column) -> Column:
    """Return Spark's vectors as lists. A sparse one gives its size, and the indices of the values that are not 0."""
    fields = {field.name for field in column.type}
    if "values" not in fields:
        raise table.refusal(
            name, None, "only lists and Spark vectors are read. Save one proba_<class> column for each class."
        )
    values = pc.struct_field(column, "values")
    if not {"size", "indices"} <= fields:
        return values
    indices = pc.struct_field(column, "indices")
    sparse = mask(indices.is_valid())
    if not sparse.any():
        return values
    stored = _list_lengths(values)
    lengths = np.where(sparse, pc.fill_null(pc.struct_field(column, "size"), 0).to_numpy(), stored)
    limits.check_count(
        f"{table.origin}, column {quoted(name)}",
        int(lengths.max()),
        limits.CLASSES,
        "scores in a cell",
        "Check that this is the right column.",
    )
    places = np.arange(stored.sum()) - np.repeat(np.cumsum(stored) - stored, stored)  # of each value within its vector
    uneven = sparse & (_list_lengths(indices) != stored)
    if uneven.any():
        raise table.refusal(name, first(uneven), "the sparse vector is damaged. Save it again.")
    places[np.repeat(sparse, stored)] = pc.list_flatten(indices).to_numpy(zero_copy_only=False)
    rows, starts = np.repeat(np.arange(len(stored)), stored), np.append(0, np.cumsum(lengths))
    outside = (places < 0) | (places >= lengths[rows])
    if outside.any():
        raise table.refusal(name, int(rows[first(outside)]), "the sparse vector is damaged. Save it again.")
    dense = np.zeros(starts[-1])
    dense[starts[rows] + places] = parse_numbers(pc.list_flatten(values)).values
    return pa.LargeListArray.from_arrays(starts, dense)
