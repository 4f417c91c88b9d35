"""Reads a column as categories or labels."""

import re
from collections.abc import Collection

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen._util.wording import quoted
from reportgen.inputs import limits
from reportgen.inputs.cells.as_numbers import without_codes
from reportgen.inputs.cells.columns import flat, incomplete, is_text, too_long
from reportgen.inputs.cells.spelling import MISSING, NOT_A_WORD, is_whole, label_key, tidy
from reportgen.inputs.predictions import Levels
from reportgen.inputs.table import Column, Table
from reportgen.stats.arrays import code_type


def categories(table: Table, name: str) -> Levels:
    """Return the distinct cells as text; an empty cell has the code -1."""
    column = flat(without_codes(table.column(name), table.missing))
    if pa.types.is_nested(column.type):
        raise table.refusal(name, 0, "the cell holds several values. Give one class for each row.")
    if pa.types.is_null(column.type) or column.type == pa.float16():
        column = column.cast(pa.float32())
    encoded = column.dictionary_encode()
    texts = distinct_texts(encoded)
    indices = encoded.indices if not encoded.null_count else pc.fill_null(encoded.indices, -1)
    longest = max(range(len(texts)), key=lambda at: len(texts[at]), default=None)
    if longest is not None and len(texts[longest]) > limits.NAME_LENGTH:
        raise too_long(table, name, indices.to_numpy() == longest)
    return recode(Levels(tuple(texts), indices.to_numpy(), table.in_memory and is_text(column)), list(texts))


def distinct_texts(encoded: Column) -> list[str]:
    values = encoded.dictionary
    return [_text(value) for value in (values.to_numpy() if pa.types.is_floating(values.type) else values.to_pylist())]


def classes_in(table: Table, name: str) -> dict[str, str]:
    """Return the labels in a column, by key."""
    return {label_key(text): text.strip() for text in labels(table, name, may_be_empty=True).names}


def _text(value: object) -> str:
    if isinstance(value, np.floating):
        return "" if np.isnan(value) else str(value)
    return tidy(value.decode("utf-8", "backslashreplace") if isinstance(value, bytes) else str(value))


def recode(levels: Levels, names: list[str | None]) -> Levels:
    """Rename the levels. Those of one name merge, and those named None or blank become empty."""
    kept = {name: at for at, name in enumerate(dict.fromkeys(name for name in names if name and name.strip()))}
    codes = [-1 if name is None else kept.get(name, -1) for name in names]
    mapping = np.array([*codes, -1], code_type(len(kept)))  # the last one keeps an empty cell empty
    return Levels(tuple(kept), mapping.take(levels.codes), levels.from_strings)


def labels(
    table: Table,
    name: str,
    may_be_empty: bool,
    true_classes: Collection[str] | None = None,
    beside: Collection[str] = (),
) -> Levels:
    """Read a column as labels.

    `true_classes` is given for predicted labels. `beside` holds the labels in the rest of a streamed column.
    """
    levels = categories(table, name)
    keys = [label_key(text) for text in levels.names]
    missing = _gap_keys(keys, true_classes, beside)
    if missing.intersection(keys):
        names = [None if key in missing else text for key, text in zip(keys, levels.names, strict=True)]
        levels = recode(levels, names)
    if not may_be_empty:
        gaps = levels.codes < 0
        if gaps.any():
            raise incomplete(table, name, gaps)
    _refuse_cut_off_label(table, name, levels)
    return levels


def _gap_keys(keys: Collection[str], true_classes: Collection[str] | None, beside: Collection[str]) -> set[str]:
    """Return the keys that stand for a gap in a column with these labels.

    NA is a class among words, but a gap among numbers, beside yes and no, and where no true label is NA.
    """
    others = {*keys, *map(label_key, beside)} - set(MISSING)
    missing: set[str] = set()
    if others and all(map(is_whole, true_classes or others)):
        missing = set(MISSING)
    elif true_classes is not None:
        missing = set(NOT_A_WORD).difference(true_classes)
    elif others == {"no", "yes"}:
        missing = {"na"}  # as R writes a gap; N/A may well be a third answer
    if true_classes is None and all(any(map(str.isalnum, key)) for key in others):  # unless classes are punctuation
        missing |= {key for key in keys if re.fullmatch(r"(\d+:)?\?+", key)}
    return missing


def _refuse_cut_off_label(table: Table, name: str, levels: Levels) -> None:
    """Refuse a file that ends mid-line, in a label that occurs only there and is the start of another."""
    last = levels.codes[-1]
    if not table.ends_mid_line or name != table.names[-1] or last < 0 or np.count_nonzero(levels.codes == last) != 1:
        return
    stump = levels.names[last]
    longer = [text for text in levels.names if text.strip() != stump and text.startswith(stump)]
    if longer and not is_whole(stump):
        raise table.refusal(
            name,
            table.rows - 1,
            f"the file ends in {quoted(stump)}, which looks like {quoted(longer[0])} cut off. Save it again; if it"
            " is whole, end it with a line break.",
        )
