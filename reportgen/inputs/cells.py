"""Reads one column as numbers, categories or keys, however its cells were saved or typed."""

import re
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.errors import InputError
from reportgen.inputs import limits
from reportgen.inputs.table import Column, Table
from reportgen.options import Options, pairs
from reportgen.predictions import Levels
from reportgen.stats.arrays import Array, code_type, in_any
from reportgen.wording import counted, quoted

MISSING = ("", "na", "n/a", "#n/a", "<na>", "nan", "-nan", "null", "none", "?", "-", ".")
NOT_A_WORD = ("na", "n/a", "#n/a", "<na>", "nan", "null")  # the gaps that tools write, unlike "None"
_NUMBER = r"^[-+]?(([0-9]+\.?[0-9]*|\.[0-9]+)(e[-+]?[0-9]+)?|inf|infinity)$"
_GROUPED = r"^[-+]?[1-9][0-9]{0,2}(%s[0-9]{3})+$"
_THOUSANDS = [
    (rf"^[-+]?[1-9][0-9]{{0,2}}({separator}[0-9]{{3}})+{decimals}$", separator)
    for separator, decimals in ((",", r"\.[0-9]+"), (r"\.", ",[0-9]+"), ("[ \u00a0\u202f]", "([.,][0-9]+)?"))
]
_WHOLE = re.compile(r"\+?(-?(?:0|[1-9][0-9]*))(?:[.,]0+)?")
_SAVETXT = re.compile(r"-?[0-9]\.[0-9]{18}e\+(0[0-9]|1[0-4])")  # as NumPy writes any number; no digit is lost
_TRUTH_VALUES = {"true": "1", "false": "0"}
NATURAL_PAIRS = (("0", "1"), ("-1", "1"), ("no", "yes"))  # false and true have the keys 0 and 1


@dataclass(frozen=True)
class Numbers:
    values: Array  # NaN where a cell is empty or not a number
    not_numbers: Array | None = None  # the rows that hold other text
    ambiguous: tuple[int, str] | None = None  # a row that has two readings, and why


def flat(column: Column) -> Column:
    """One contiguous array of plain values."""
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
    result: Array = pc.fill_null(column, False).to_numpy(zero_copy_only=False)
    return result


def first(rows: Array) -> int:
    return int(np.argmax(rows))


def has_fractions(values: Array) -> bool:
    finite = values[np.isfinite(values)]
    return bool((finite != np.round(finite)).any())


def coded_rows(column: Column, code: str) -> Array:
    """The cells that hold a code of --missing, in any spelling: -999.0 is -999."""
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
    return _parse_typed_numbers(flat(column), decimal_comma)


def _to_numpy(column: Column) -> Array:
    """A copy that we own, made chunk by chunk so that Arrow's memory can be released."""
    chunks = column.chunks if isinstance(column, pa.ChunkedArray) else [column]
    return np.concatenate([chunk.to_numpy(zero_copy_only=False) for chunk in chunks])


def _parse_typed_numbers(column: Column, decimal_comma: bool) -> Numbers:
    text = pc.replace_substring(pc.utf8_lower(pc.utf8_trim_whitespace(pc.fill_null(column, ""))), "−", "-")
    text = pc.utf8_trim(text, "\"'")
    empty, percent = mask(pc.is_in(text, pa.array(MISSING, text.type))), mask(pc.ends_with(text, "%"))
    text = pc.utf8_rtrim(text, "% \u00a0\u202f")
    # A number with both marks, or with spaces, shows which one separates the thousands.
    for grouped, separator in _THOUSANDS:
        if (found := pc.match_substring_regex(text, grouped)).true_count:
            text = pc.if_else(found, pc.replace_substring_regex(text, separator, ""), text)
            decimal_comma |= separator == r"\."
    comma, point = (mask(pc.match_substring(text, mark)) for mark in ",.")
    ambiguous = None
    for marked, pattern, suspect in (
        (comma, ",", not decimal_comma or point.any()),
        (point, r"\.", decimal_comma or comma.any()),
    ):
        # 1,234 is a decimal only if another cell shows that this mark cannot be separating thousands.
        if (
            marked.any()
            and suspect
            and not percent.any()
            and mask(pc.match_substring_regex(text, _GROUPED % pattern))[marked].all()
        ):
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
    if percent.any() and (bare := ~percent & (np.abs(values) > 1) & np.isfinite(values)).any():
        ambiguous = first(bare), "has no percent sign, but other cells do. Write all of them the same way."
    return Numbers(values, ~valid & ~empty, ambiguous)


def numbers(
    table: Table, name: str, may_be_empty: bool, parsed: Numbers | None = None, infinite: bool = False
) -> Array:
    """Finite numbers, or NaN in an incomplete row where that is allowed.

    With `infinite`, infinity is a number too, as the log of a probability of 0 is; but not among probabilities.
    """
    parsed = parsed or parse_numbers(without_codes(table.column(name), table.missing), table.decimal_comma)
    if parsed.ambiguous:
        row, cause = parsed.ambiguous
        raise table.refusal(name, row, f"{quoted(table.column(name)[row])} {cause}")
    if parsed.not_numbers is not None and parsed.not_numbers.any():
        cell = table.column(name)[row := first(parsed.not_numbers)]
        raise table.refusal(
            name,
            row,
            f"{quoted(cell)} is not a number. Correct the cell or, if it marks a gap, name it with --missing.",
        )
    values = parsed.values
    if (gaps := ~np.isfinite(values)).any() and infinite and _are_raw(values[~gaps]):
        gaps = np.isnan(values)
    if gaps.any():
        if not may_be_empty:
            raise incomplete(table, name, gaps)
        values[gaps] = np.nan
    return values


def _are_raw(finite: Array) -> bool:
    return bool(((finite < 0) | (finite > 1)).any()) or not finite.any()


def incomplete(table: Table, name: str, gaps: Array, cure: str = "") -> InputError:
    cell = table.column(name)[first(gaps)].as_py()
    cause = "the cell is empty" if cell is None or not str(cell).strip() else f"{quoted(cell)} is not a usable value"
    cure = cure or "Fill it in, or pass --drop-incomplete to drop such rows for every model."
    return table.refusal(name, first(gaps), f"{cause} ({counted(int(gaps.sum()), 'such row')}). {cure}")


def number_lists(table: Table, name: str, may_be_empty: bool) -> Array:
    """A column that holds a list in each cell, as an array with one row for each position in the list."""
    column = flat(table.column(name))
    if pa.types.is_struct(column.type):
        column = _spark_vectors(table, name, column)
    if is_text(column):
        inner = pc.utf8_trim(column, "[]() \t\r\n")
        column = pc.split_pattern_regex(
            pc.if_else(pc.equal(inner, ""), pa.scalar(None, inner.type), inner), r"\s*[,;]\s*|\s+"
        )
    lengths = pc.fill_null(pc.list_value_length(column), 0).to_numpy()
    width = int(lengths[first(lengths > 0)]) or 1
    if (uneven := (lengths != width) & (lengths > 0)).any():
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
    if (gaps := in_any(np.isnan(values) if _are_raw(values[np.isfinite(values)]) else ~np.isfinite(values))).any():
        if not may_be_empty:
            raise incomplete(table, name, gaps)
        values[:, gaps] = np.nan
    return values


def _spark_vectors(table: Table, name: str, column: Column) -> Column:
    fields = {field.name for field in column.type}
    if "values" not in fields or (
        "indices" in fields and pc.any(pc.is_valid(pc.struct_field(column, "indices"))).as_py()
    ):
        raise table.refusal(
            name, None, "only lists and dense Spark vectors are read. Save one proba_<class> column for each class."
        )
    return pc.struct_field(column, "values")


def holds_lists(column: Column) -> bool:
    if pa.types.is_nested(column.type):
        return True
    head = flat(column[:50])
    return is_text(head) and bool(mask(pc.match_substring_regex(head, r"^\s*[\[(]\s*[-+0-9.]")).any())


def categories(table: Table, name: str) -> Levels:
    """The distinct cells as text; an empty cell has the code -1."""
    column = flat(without_codes(table.column(name), table.missing))
    if pa.types.is_nested(column.type):
        raise table.refusal(
            name,
            0,
            "the cell holds several values. For several labels in a row, save a y_true_<label> column for each.",
        )
    if pa.types.is_null(column.type) or column.type == pa.float16():
        column = column.cast(pa.float32())
    encoded = column.dictionary_encode()
    texts = distinct_texts(encoded)
    indices = encoded.indices if not encoded.null_count else pc.fill_null(encoded.indices, -1)
    longest = max(range(len(texts)), key=lambda at: len(texts[at]), default=None)
    if longest is not None and len(texts[longest]) > limits.NAME_LENGTH:
        raise _too_long(table, name, indices.to_numpy() == longest)
    return recode(Levels(tuple(texts), indices.to_numpy(), table.in_memory and is_text(column)), list(texts))


def distinct_texts(encoded: Column) -> list[str]:
    values = encoded.dictionary
    return [_text(value) for value in (values.to_numpy() if pa.types.is_floating(values.type) else values.to_pylist())]


def level_sizes(column: Column) -> Array:
    return np.asarray(flat(column).value_counts().field("counts"))


def classes_in(table: Table, name: str) -> dict[str, str]:
    """The labels in a column, by key."""
    return {label_key(text): text.strip() for text in labels(table, name, may_be_empty=True).names}


def _text(value: object) -> str:
    if isinstance(value, np.floating):
        return "" if np.isnan(value) else str(value)
    return unicodedata.normalize(
        "NFC", value.decode("utf-8", "backslashreplace") if isinstance(value, bytes) else str(value)
    )


def _too_long(table: Table, name: str, rows: Array) -> InputError:
    return table.refusal(
        name,
        first(rows),
        f"the cell is past the limit of {limits.NAME_LENGTH:,} characters. Check that this is the right column.",
    )


def recode(levels: Levels, names: list[str | None]) -> Levels:
    """Give each level a new name. Levels of one name merge, and those named None or blank become empty."""
    kept = {name: at for at, name in enumerate(dict.fromkeys(name for name in names if name and name.strip()))}
    mapping = np.array([kept.get(name or "", -1) for name in names] + [-1], code_type(len(kept)))
    return Levels(tuple(kept), mapping[levels.codes], levels.from_strings)


def labels(table: Table, name: str, may_be_empty: bool, true_classes: Collection[str] | None = None) -> Levels:
    """`true_classes` is given for predicted labels."""
    levels = categories(table, name)
    # NA is a class among words, but a gap among numbers, beside yes and no, and where no true label is NA.
    found = [label_key(text) for text in levels.names]
    others, missing = set(found) - set(MISSING), set[str]()
    if others and all(map(is_whole, others if true_classes is None else set(true_classes) or others)):
        missing = set(MISSING)
    elif true_classes is not None:
        missing = set(NOT_A_WORD).difference(true_classes)
    elif others == {"no", "yes"}:
        missing = {"na"}  # as R writes a gap; N/A may well be a third answer
    if missing.intersection(found):
        levels = recode(
            levels, [None if key in missing else text for key, text in zip(found, levels.names, strict=True)]
        )
    if not may_be_empty and (gaps := levels.codes < 0).any():
        raise incomplete(table, name, gaps)
    last = levels.codes[-1]
    if table.ends_mid_line and name == table.names[-1] and last >= 0 and np.count_nonzero(levels.codes == last) == 1:
        stump = levels.names[last]
        if not is_whole(stump) and (
            whole := [text for text in levels.names if text.strip() != stump and text.startswith(stump)]
        ):
            raise table.refusal(
                name,
                table.rows - 1,
                f"the file ends in {quoted(stump)}, which looks like {quoted(whole[0])} cut off. Save it again; if it"
                " is whole, end it with a line break.",
            )
    return levels


def natural_positive(keys: Collection[str]) -> str | None:
    """The key of the positive class where the labels are 0 and 1, no and yes, or the like."""
    return next((pair[1] for pair in NATURAL_PAIRS if {key.lower() for key in keys} <= set(pair)), None)


def renamed(label: str, options: Options) -> str:
    """A predicted label, or the class of a column, after --map."""
    return next((new for old, new in pairs(options, "map") if label_key(old) == label_key(label)), label)


@lru_cache(maxsize=1 << 14)
def label_key(text: str, keep_case: bool = False) -> str:
    """What two spellings of one label have in common: 1, 1.0 and True; Spam and 'spam '."""
    text = unicodedata.normalize("NFC", text.strip())
    if whole := _WHOLE.fullmatch(text):
        return "0" if whole[1] == "-0" else whole[1]
    if _SAVETXT.fullmatch(text) and float(text).is_integer():
        return str(int(float(text)))
    return _TRUTH_VALUES.get(text.lower(), text if keep_case else text.lower())


def is_whole(key: str) -> bool:
    return bool(_WHOLE.fullmatch(key)) and len(key) < 19


def keys(table: Table, name: str, may_be_empty: bool) -> Column:
    """Ids or groups, exactly as written: integers where that loses nothing, otherwise text. Empty cells are null."""
    column = flat(table.column(name))
    if pa.types.is_floating(column.type):
        values = parse_numbers(column).values
        if (rounded := np.abs(values) >= 2.0 ** (np.finfo(values.dtype).nmant + 1)).any():
            raise _rounded_key(table, name, rounded)
        whole = np.array_equal(values, np.round(values), equal_nan=True)
        column = pa.array(values, from_pandas=True).cast(pa.int64() if whole else pa.string())
    if not pa.types.is_signed_integer(column.type):
        if pa.types.is_nested(column.type):
            raise table.refusal(name, 0, "the cell holds several values. Give one value for each row.")
        binary = (
            pa.types.is_binary(column.type)
            or pa.types.is_fixed_size_binary(column.type)
            or isinstance(column.type, pa.BaseExtensionType)
        )
        text = pa.array([cell and str(cell) for cell in column.to_pylist()]) if binary else column
        column = _integers_or_text(table, name, pc.utf8_trim_whitespace(text.cast(pa.string())))
    if column.null_count and not may_be_empty:
        raise incomplete(table, name, mask(column.is_null()))
    return column if is_text(column) else column.cast(pa.int64())


def _integers_or_text(table: Table, name: str, text: Column) -> Column:
    lengths = pc.fill_null(pc.binary_length(text), 0).to_numpy()
    if lengths.max() > limits.NAME_LENGTH:
        raise _too_long(table, name, lengths > limits.NAME_LENGTH)
    if not lengths.all():
        text = pc.if_else(pa.array(lengths > 0), text, pa.scalar(None, pa.string()))
    try:
        text[:64].cast(pa.int64())
        integers = text.cast(pa.int64())
        return integers if integers.cast(pa.string()).equals(text) else text  # 007 is not 7
    except pa.ArrowInvalid:
        pass
    if (scientific := mask(pc.match_substring_regex(text, r"^[0-9]\.[0-9]+[eE]\+[0-9]+$"))).any():
        written_out = [cell and label_key(cell) for cell in text.to_pylist()]
        if (rounded := scientific & [not is_whole(cell or "") for cell in written_out]).any():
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
    """A code for each distinct key, in sorted order so that it does not depend on the order of the rows."""
    encoded = column.dictionary_encode()
    rank = np.empty(len(encoded.dictionary), np.intp)
    rank[pc.sort_indices(encoded.dictionary).to_numpy()] = np.arange(len(rank))
    result: Array = rank[encoded.indices.to_numpy()]
    return result
