"""Finds the groups and the slices' levels among streamed rows."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen._util.wording import quoted
from reportgen.execution.runner import unsupported
from reportgen.execution.streamed import StreamedDesign
from reportgen.inputs import cells
from reportgen.inputs.cells.as_dates import as_days, local_days
from reportgen.inputs.load.levels import Kind, in_ranges, quantile_ranges, slice_levels
from reportgen.inputs.predictions import Division
from reportgen.inputs.table import Column, Table
from reportgen.stats.arrays import Array
from reportgen.stats.design import Stored, as_array

MOST_VALUES = 1 << 16


@dataclass(frozen=True)
class _Counts:
    table: pa.Table | None  # of values and their counts; None once there are too many

    def __add__(self, other: "_Counts") -> "_Counts":
        if self.table is None or other.table is None:
            return _Counts(None)
        both = pa.concat_tables([self.table, other.table], promote_options="permissive")
        merged = both.group_by("values", use_threads=False).aggregate([("counts", "sum")])
        if len(merged) > MOST_VALUES:
            return _Counts(None)
        return _Counts(merged.select(["values", "counts_sum"]).rename_columns(["values", "counts"]))


def value_counts(column: Column, design: StreamedDesign) -> tuple[Column, Array] | None:
    """Return the distinct values in order and the rows of each, or None where there are too many."""

    def step(_: object, values: Column) -> _Counts:
        counts = values.value_counts()
        return _Counts(pa.Table.from_struct_array(counts) if len(counts) <= MOST_VALUES else None)

    table = design.add_up(step, column).table
    if table is None:
        return None
    table = table.sort_by("values")
    return cells.flat(table["values"]), table["counts"].to_numpy()


def codes_among(values: Column, codes: Array, column: Column) -> Array:
    """Return the code of each cell of `column`. `codes` has one for each of the distinct `values`."""
    return np.asarray(codes.take(pc.index_in(column.cast(values.type), value_set=values).to_numpy()))


def streamed_levels(
    name: str, specimen: Table, keep_case: bool, kind: Kind, design: StreamedDesign, notices: list[str]
) -> Division:
    stored = Stored(f"slice {name}")
    if pa.types.is_nested(specimen.types[name]):
        return slice_levels(specimen, name, keep_case, notices)  # which refuses it
    holds_dates = as_days(specimen, name, False) is not None
    column = design.column(partial(_coarse, name, holds_dates), stored)
    if counted := value_counts(column, design):
        values, rows = counted
        listed = replace(
            specimen,
            types={name: values.type},
            rows=len(values),
            column=lambda _: values,
            place=lambda _: "some row",
            partial=False,
        )
        levels = slice_levels(listed, name, keep_case, notices, rows, kind)
        return replace(levels, codes=design.column(partial(codes_among, values, as_array(levels.codes)), column))
    words = cells.parse_numbers(specimen.column(name), specimen.decimal_comma).not_numbers
    if words is not None and words.mean() >= 0.1:
        raise unsupported(
            f"slice by {quoted(name)}, which has more than {MOST_VALUES:,} levels", "Slice by a coarser column."
        )
    numbers = design.column(lambda table: cells.numbers(table, name, True).astype(float), stored)
    # The top 31 bits of the rows' random keys pick about 4 * MOST_VALUES of them.
    cutoff = 4 * MOST_VALUES / design.rows * 2.0**31
    sample = design.add_up(lambda _, keys, part: [part[(keys >> 33) < cutoff]], design.keys, numbers)
    return in_ranges(numbers, quantile_ranges(np.concatenate(sample), kind != "slice"), design)


def _coarse(name: str, dates: bool, table: Table) -> Column:
    # Times of day would make too many values, and no level depends on them.
    column = table.column(name)
    if pa.types.is_timestamp(column.type):
        return local_days(column)
    if dates and cells.is_text(column):
        return pc.replace_substring_regex(column, r"^(\s*[0-9]{4}[-/][0-9]{2}[-/][0-9]{2})[ T].*", r"\1")
    return column.cast(pa.float32()) if pa.types.is_null(column.type) or column.type == pa.float16() else column
