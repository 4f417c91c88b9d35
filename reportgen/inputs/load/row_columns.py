"""Reads the columns that describe the rows: the truth, ids, weights, groups, folds and slices."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen._util.wording import natural_key, quoted
from reportgen.inputs import cells, limits
from reportgen.inputs.load.blocks import Block, Matrix
from reportgen.inputs.plan import TablePlan
from reportgen.inputs.predictions import Levels
from reportgen.inputs.table import Column, Table
from reportgen.stats.arrays import Array
from reportgen.stats.design import as_array

_YES, _NO = ("1", "yes"), ("0", "no")
_WEIGHTS = (1e-30, 1e30)  # fourth powers of their sums must stay within float64


def read_shared(plan: TablePlan, lenient: bool, known: Collection[str] = ()) -> Block:
    """Return the columns that describe the rows rather than a model."""
    table, headers = plan.table, dict(plan.roles)
    shared: dict[str, Any] = {}
    if plan.truth:
        headers["truth"] = plan.truth if isinstance(plan.truth, str) else "y_true_<label>"
        shared["truth"] = read_truth(table, plan.truth, lenient, known)
    shared |= {role: _read_role(plan, role, name, lenient) for role, name in plan.roles.items()}
    index = None if plan.model_columns or plan.run_column else table.index
    return Block(
        table.origin,
        table.place,
        table.rows,
        shared,
        headers,
        index=index,
        partial=table.partial,
        positions=table.positions,
        table=plan.position,
        surprises={key: int(as_array(table.positions)[row]) for key, row in table.surprises.items()},
    )


def read_truth(table: Table, truth: str | dict[str, str], lenient: bool, known: Collection[str]) -> Levels | Matrix:
    if not isinstance(truth, str):
        limits.check_labels(table.origin, len(truth))
        return indicators(table, {label: truth[label] for label in sorted(truth, key=natural_key)}, True)
    head = cells.parse_numbers(table.pick(truth, np.arange(min(table.rows, 2000))), table.decimal_comma).values
    distinct = len(np.unique(head[np.isfinite(head)]))
    most_classes = min(20, len(head) / 2) if cells.has_fractions(head) else max(100, 0.98 * len(head))
    if np.isfinite(head).mean() > 0.9 and distinct > most_classes:
        raise table.refusal(
            truth,
            None,
            f"the true labels look continuous ({distinct:,} different numbers in the first {len(head):,} rows). "
            "reportgen compares classifiers: name the column of classes with --truth.",
        )
    last = head[-1]
    is_whole_table = not table.partial and len(head) == table.rows
    if is_whole_table and table.rows > 10 and last > 2 and last == np.nansum(head[:-1]) and distinct == 3:
        raise table.refusal(
            truth, table.rows - 1, f"{last:g} is the sum of the labels above it. Remove the totals row."
        )
    levels = cells.labels(table, truth, lenient, beside=known)
    limits.check_count(
        f"{table.origin}, column {quoted(truth)}",
        len(levels.names),
        limits.CLASSES,
        "classes",
        "Name the column of classes with --truth.",
    )
    return levels


def indicators(table: Table, names: dict[str, str], lenient: bool) -> Matrix:
    """Return yes-or-no columns as 1 and 0, with -1 for an empty cell."""
    values = np.empty((len(names), table.rows), np.int8)
    for at, name in enumerate(names.values()):
        levels = cells.labels(table, name, lenient)
        keys = [cells.label_key(text) for text in levels.names]
        for code, key in enumerate(keys):
            if key not in _YES + _NO:
                raise table.refusal(
                    name,
                    cells.first(levels.codes == code),
                    f"{quoted(levels.names[code])} is not 0 or 1. Mark each label with 0 or 1, or false or true.",
                )
        values[at] = np.array([key in _YES for key in keys] + [-1])[levels.codes]
    return Matrix(tuple(names), values)


def _read_role(plan: TablePlan, role: str, name: str, lenient: bool) -> Column | Array:
    table = plan.table
    if role == "weight":
        return _read_weights(table, name, lenient)
    if role.startswith("cost"):
        return _read_costs(table, name, lenient)
    if role.startswith("keep"):
        return cells.flat(table.column(name))
    if role.startswith(("slice", "feature")):
        return cells.flat(cells.without_codes(table.column(name), table.missing))
    if role == "fold" and plan.fold_parts:
        parts = (cells.keys(table, part, lenient).cast(pa.string()) for part in plan.fold_parts)
        return pc.binary_join_element_wise(*parts, ".")
    return cells.keys(table, name, lenient)


def _read_weights(table: Table, name: str, lenient: bool) -> Array:
    weights = cells.numbers(replace(table, missing=()), name, lenient).astype(float)
    lowest, highest = _WEIGHTS
    wrong = (weights < 0) | (weights > highest) | ((weights > 0) & (weights < lowest))
    if wrong.any():
        row = cells.first(wrong)
        cause = "is negative" if weights[row] < 0 else f"lies outside {lowest:g} to {highest:g}"
        raise table.refusal(name, row, f"the weight {weights[row]:g} {cause}. Correct or rescale the weights.")
    if not table.partial and not (weights > 0).any():
        raise table.refusal(name, None, "every weight is 0. Give weights above 0, or leave out --weight.")
    return weights


def _read_costs(table: Table, name: str, lenient: bool) -> Array:
    costs = cells.numbers(table, name, lenient).astype(float)
    wrong = (costs < 0) | (costs > 1e15)
    if wrong.any():
        row = cells.first(wrong)
        cause = "is negative" if costs[row] < 0 else "is too large"
        raise table.refusal(name, row, f"the cost {costs[row]:g} {cause}. Give each row a cost of 0 or more.")
    return costs
