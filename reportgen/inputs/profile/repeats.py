"""Says whether the levels of a column hold the same rows, as the models of a long table do."""

from collections.abc import Collection

import numpy as np
import pyarrow as pa

from reportgen.inputs import cells, limits
from reportgen.inputs.profile.columns import Profiles
from reportgen.inputs.table import Table
from reportgen.stats.arrays import Array


def codes(table: Table, name: str) -> Array:
    """Return a code for each row's value, counted from 0 in the order of first appearance."""
    values = cells.flat(table.column(name))
    encoded = (values if pa.types.is_integer(values.type) else values.cast("string")).dictionary_encode("encode")
    return np.asarray(encoded.indices.to_numpy())


def _by_level(table: Table, name: str, column: str) -> list[Array]:
    """Return the column's codes in each level, from the smallest level to the largest."""
    levels = codes(table, name)
    parts = np.split(codes(table, column)[np.argsort(levels, kind="stable")], np.cumsum(np.bincount(levels))[:-1])
    return sorted(parts, key=len)


def could_repeat(table: Table, name: str, truth: str | None, id_column: str | None) -> bool:
    """Return whether each level could hold the same rows, but for a tenth that some of them lack."""
    if id_column:
        return not codes(table, name).any() or codes(table, id_column).max() + 1 < table.rows
    parts = _by_level(table, name, truth or name)
    if len(parts[0]) < 0.9 * len(parts[-1]):
        return False
    if not truth:
        return True
    classes = max(part.max() for part in parts) + 1
    class_counts = [np.bincount(part, minlength=classes) for part in parts]
    return all((counts <= class_counts[-1]).all() for counts in class_counts)


def repeats_rows(
    columns: Profiles, name: str, truth: str | None, id_column: str | None, others: Collection[str]
) -> bool:
    """Return whether the levels clearly do: they have the same keys or, where there is no key, the same truth."""
    table, column = columns.table, columns[name]
    if column.lists or not 1 < column.distinct <= min(limits.MODELS, table.rows // 8):
        return False
    sizes = cells.level_sizes(table.column(name))
    if sizes.min() < max(0.9 * sizes.max(), 8) or not could_repeat(table, name, truth, id_column):
        return False
    candidate_keys = [
        key
        for key in others
        if not columns[key].fractions and columns[key].distinct >= min(sizes.min(), 500) / len(sizes)
    ]
    for key in [id_column] if id_column else candidate_keys:
        parts = _by_level(table, name, key)
        if key != name and len(np.unique(parts[-1])) == len(parts[-1]):
            return all(np.isin(part, parts[-1]).mean() > 0.9 for part in parts)
    if not truth or id_column:
        return False
    first, *_, last = _by_level(table, name, truth)
    half = len(first) // 2
    aligned = (first[:half] == last[:half]).all() or (first[-half:] == last[-half:]).all()
    # With equal sizes, the count of each class is the same too, which chance seldom gives.
    return len(set(first[:2000])) > 1 and bool(len(first) == len(last) or (aligned and half >= 15))
