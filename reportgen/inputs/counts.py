"""Under --count, each line becomes as many rows as it stands for, so that every figure is that of those rows."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen._util.errors import InputError
from reportgen._util.wording import quoted
from reportgen.inputs import cells, keys, limits
from reportgen.inputs.load.required import no_such_column
from reportgen.inputs.plan import Input
from reportgen.inputs.planner import plan_rows
from reportgen.inputs.table import Column, Table
from reportgen.options.values import Options
from reportgen.stats.arrays import Array


def counts_in(table: Table, name: str) -> Array:
    values = cells.numbers(replace(table, missing=()), name, False)
    wrong = (values < 0) | (values != values.round()) | (values > 1e12)
    if wrong.any():
        row = cells.first(wrong)
        raise table.refusal(name, row, f"{values[row]:g} is no count of rows. If these are weights, use --weight.")
    if not values.any():
        raise table.refusal(name, None, "every count is 0. Check --count.")
    return values.astype(np.int64)


def expanded(inputs: list[Input], options: Options, strict: bool) -> list[Input]:
    """Repeat each line as often as --count says.

    A table without the column follows one that has it, by id or else by position.
    """
    if not options.count:
        return inputs
    saved_counts = {}
    for position, source in enumerate(inputs):
        if name := source.table.find(options.count):
            saved_counts[position] = counts_in(source.table, name)
    if not saved_counts:
        if strict:
            raise no_such_column(options.count, "--count", [source.table for source in inputs])
        return inputs
    drafts, _ = plan_rows(inputs, options)
    id_columns = {plan.input: plan.roles.get("id") for plan, _ in drafts}
    ids = {position: cells.keys(inputs[position].table, name, True) for position, name in id_columns.items() if name}
    first = next(iter(saved_counts))
    repeated = []
    for position, source in enumerate(inputs):
        table, counts = source.table, saved_counts[first]
        if position in ids and position in saved_counts:
            counts = saved_counts[position]
        elif position in ids and first in ids:
            counts = np.append(counts, 1)[keys.positions(ids[position], ids[first])]  # an unknown id counts once
        elif len(counts) != table.rows or not np.array_equal(saved_counts.get(position, counts), counts):
            raise InputError(
                f"{table.origin} and {inputs[first].table.origin} differ in their lines or in {quoted(options.count)},"
                " so nothing pairs their rows. Count all the models together, in one table with a column for each."
            )
        limits.check_memory(table.origin, limits.analysis_bytes(int(counts.sum()), len(table.names)))
        lines = np.repeat(np.arange(table.rows), counts)
        table = table.take(lines)
        if name := id_columns.get(position):
            numbered = _numbered_ids(ids[position], counts, lines)
            table = table.with_columns({name: (pa.string(), numbered.slice)})
        repeated.append(replace(source, table=replace(table, index=None)))
    return repeated


def _numbered_ids(ids: Column, counts: Array, lines: Array) -> Column:
    """Return an id for each of a line's rows, as in "7 #1" and "7 #2"."""
    first_rows = np.cumsum(counts) - counts
    copy_numbers = pa.array(np.arange(len(lines)) - first_rows[lines] + 1).cast(pa.string())
    return pc.binary_join_element_wise(keys.plain_text(ids).take(lines).cast(pa.string()), copy_numbers, " #")
