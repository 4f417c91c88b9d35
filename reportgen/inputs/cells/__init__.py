"""Reads one column as numbers, categories or keys, however its cells were saved or typed."""

from reportgen.inputs.cells.as_keys import key_codes, keys
from reportgen.inputs.cells.as_labels import categories, classes_in, distinct_texts, labels, recode
from reportgen.inputs.cells.as_numbers import (
    coded_rows,
    has_fractions,
    number_lists,
    numbers,
    parse_numbers,
    without_codes,
)
from reportgen.inputs.cells.columns import as_list, first, flat, holds_lists, incomplete, is_text, level_sizes, mask
from reportgen.inputs.cells.spelling import (
    MISSING,
    NATURAL_PAIRS,
    NOT_A_WORD,
    WRAPPED,
    implied_positive,
    is_whole,
    label_key,
    natural_positive,
    renamed,
)

__all__ = [
    "MISSING",
    "NATURAL_PAIRS",
    "NOT_A_WORD",
    "WRAPPED",
    "as_list",
    "categories",
    "classes_in",
    "coded_rows",
    "distinct_texts",
    "first",
    "flat",
    "has_fractions",
    "holds_lists",
    "implied_positive",
    "incomplete",
    "is_text",
    "is_whole",
    "key_codes",
    "keys",
    "label_key",
    "labels",
    "level_sizes",
    "mask",
    "natural_positive",
    "number_lists",
    "numbers",
    "parse_numbers",
    "recode",
    "renamed",
    "without_codes",
]
