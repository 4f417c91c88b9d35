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
        raise table.refusal(
            name,
            0,
            "the cell holds several values. Give one class for each row.",
        )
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
    mapping = np.array([kept.get(name or "", -1) for name in names] + [-1], code_type(len(kept)))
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
    # NA is a class among words, but a gap among numbers, beside yes and no, and where no true label is NA.
    found = [label_key(text) for text in levels.names]
    others, missing = {*found, *map(label_key, beside)} - set(MISSING), set[str]()
    if others and all(map(is_whole, others if true_classes is None else set(true_classes) or others)):
        missing = set(MISSING)
    elif true_classes is not None:
        missing = set(NOT_A_WORD).difference(true_classes)
    elif others == {"no", "yes"}:
        missing = {"na"}  # as R writes a gap; N/A may well be a third answer
    if true_classes is None and all(any(map(str.isalnum, key)) for key in others):  # unless classes are punctuation
        missing |= {key for key in found if re.fullmatch(r"(\d+:)?\?+", key)}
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
