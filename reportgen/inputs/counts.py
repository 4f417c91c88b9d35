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
from reportgen.inputs.table import Table
from reportgen.options.values import Options
from reportgen.stats.arrays import Array


def counts_in(table: Table, name: str) -> Array:
    values = cells.numbers(replace(table, missing=()), name, False)
    if (wrong := (values < 0) | (values != values.round()) | (values > 1e12)).any():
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
    own = {
        at: counts_in(each.table, name) for at, each in enumerate(inputs) if (name := each.table.find(options.count))
    }
    if not own and strict:
        raise no_such_column(options.count, "--count", [source.table for source in inputs])
    if not own:
        return inputs
    id_columns = {plan.input: plan.roles.get("id") for plan, _ in plan_rows(inputs, options)[0]}
    ids = {at: cells.keys(inputs[at].table, name, True) for at, name in id_columns.items() if name}
    first, found = next(iter(own)), []
    for at, each in enumerate(inputs):
        table, counts = each.table, own[first]
        if at in ids and first in ids and at not in own:
            counts = np.append(counts, 1)[keys.positions(ids[at], ids[first])]
        elif at in ids and at in own:
            counts = own[at]
        elif len(counts) != table.rows or not np.array_equal(own.get(at, counts), counts):
            raise InputError(
                f"{table.origin} and {inputs[first].table.origin} differ in their lines or in {quoted(options.count)},"
                " so nothing pairs their rows. Count all the models together, in one table with a column for each."
            )
        limits.check_memory(table.origin, limits.analysis_bytes(int(counts.sum()), len(table.names)))
        table = table.take(lines := np.repeat(np.arange(table.rows), counts))
        if name := id_columns.get(at):  # each of a line's rows needs an id of its own
            copy = pa.array(np.arange(len(lines)) - (np.cumsum(counts) - counts)[lines] + 1).cast(pa.string())
            numbered = pc.binary_join_element_wise(keys.plain_text(ids[at]).take(lines).cast(pa.string()), copy, " #")
            table = table.with_columns({name: (pa.string(), numbered.slice)})
        found.append(replace(each, table=replace(table, index=None)))
    return found
