"""Reads the columns that describe the rows: the truth, ids, weights, groups, folds and slices."""

from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.errors import InputError
from reportgen.inputs import cells, layouts, limits, roles
from reportgen.inputs.blocks import Block, Matrix
from reportgen.inputs.roles import Columns
from reportgen.inputs.table import Column, Table
from reportgen.options import Options
from reportgen.predictions import Levels
from reportgen.stats.arrays import Array
from reportgen.wording import natural_key, quoted, sample

_YES, _NO = ("1", "yes"), ("0", "no")
_READINGS = {"id": "row ids", "fold": "folds", "group": "groups", "weight": "weights"}
_WEIGHTS = (1e-30, 1e30)  # fourth powers of their sums must stay within float64


def read_shared(columns: Columns, options: Options, only_labels: bool = False) -> Block:
    """The columns that describe the rows rather than a model."""
    table, lenient = columns.table, options.drop_incomplete
    shared: dict[str, Any] = {}
    headers: dict[str, str] = {}
    named = {"id": options.id, "fold": options.fold, "group": options.group, "weight": options.weight}
    for role, wanted in (named | {f"slice {name}": name for name in options.slice}).items():
        if wanted and (name := table.find(wanted)):
            headers[role] = name
    reserved = [
        name
        for wanted in (*options.score, *options.prediction, options.model_column)
        if wanted and (name := table.find(wanted))
    ]
    # A slice may be the truth itself, so it is claimed last.
    candidates = replace(
        columns, readings=dict.fromkeys(reserved + [name for role, name in headers.items() if role in named], "")
    )
    if truth := _truth(candidates, options, only_labels):
        headers["truth"] = truth if isinstance(truth, str) else "y_true_<label>"
        shared["truth"] = _read_truth(table, truth, lenient)
        for name in [truth] if isinstance(truth, str) else truth.values():
            candidates.claim(columns.claim(name, "true labels"), "")
    candidates.readings = {name: "" for name in candidates.readings if name != headers.get("group")}
    if not options.id and (name := candidates.known("id", "--id")):
        headers["id"] = name
    if "id" not in headers and (saved := roles.matching(candidates.free, layouts.SAVED_INDEX)):
        shared["saved index"] = cells.flat(table.column(saved[0]))
    for role, name in headers.items():
        if role == "truth":
            continue
        if role in _READINGS or not columns.is_named_as_output(name):  # slicing by a model must not remove it
            columns.claim(name, _READINGS.get(role, "slice"))
        shared[role] = _read_role(columns, role, name, lenient)
    return Block(table.origin, table.place, table.rows, shared, headers, index=table.index)


def _truth(columns: Columns, options: Options, only_labels: bool) -> str | dict[str, str] | None:
    if options.truth:
        return columns.table.find(options.truth)
    if not columns.table.find("y_true") and (several := columns.suffixes(layouts.MULTILABEL_TRUTH)):
        return several
    for name in roles.matching(columns.free, "|".join(columns.layout.prediction)):
        columns.claim(name, "")
    if roles.matching(columns.free, "false"):  # then "true" is a class's probability too
        for name in roles.matching(columns.free, "true"):
            columns.claim(name, "")
    if truth := columns.known("truth", "--truth"):
        _refuse_rival(columns, truth)
        return truth
    keys = "|".join((*layouts.OURS.id, *layouts.COMMON.id, layouts.NOT_MODELS))
    rest = [name for name in columns.free if not roles.matching([name], keys) and name not in options.slice]
    return rest[0] if only_labels and len(rest) == 1 else None


def _refuse_rival(columns: Columns, truth: str) -> None:
    """Beside `gold` or `y`, a column called `label` may as well be the prediction."""
    table, (likely, possible) = columns.table, layouts.COMMON.truth
    if not roles.matching([truth], likely) or roles.matching([truth], "|".join(columns.layout.truth)):
        return

    def answers(name: str) -> list[str]:
        return [cells.label_key(str(cell)) for cell in table.column(name)[: roles.SAMPLE].to_pylist()]

    for name in roles.matching(columns.free, possible):
        ours, theirs = answers(truth), answers(name)
        agreement = np.mean(np.array(ours) == np.array(theirs))
        if agreement < 1 and (agreement > 0.5 or set(theirs) == set(ours)):
            raise InputError(
                f"{table.origin}: {sample([truth, name])} could each be the truth column. Name the right one with"
                " --truth."
            )


def _read_truth(table: Table, truth: str | dict[str, str], lenient: bool) -> Levels | Matrix:
    if not isinstance(truth, str):
        in_order = {label: truth[label] for label in sorted(truth, key=natural_key)}
        return replace(indicators(table, in_order, lenient), as_given=tuple(truth))
    head = cells.parse_numbers(table.column(truth)[: roles.SAMPLE], table.decimal_comma).values
    distinct = len(np.unique(head[np.isfinite(head)]))
    if np.isfinite(head).mean() > 0.9 and (
        distinct > min(20, len(head) / 2) if roles.has_fractions(head) else distinct > max(100, 0.98 * len(head))
    ):
        raise table.refusal(
            truth,
            None,
            f"the true labels look continuous ({distinct:,} different numbers in the first {len(head):,} rows). "
            "reportgen compares classifiers: name the column of classes with --truth.",
        )
    last = head[-1]
    if len(head) == table.rows > 10 and last > 2 and last == np.nansum(head[:-1]) and distinct == 3:
        raise table.refusal(
            truth, table.rows - 1, f"{last:g} is the sum of the labels above it. Remove the totals row."
        )
    levels = cells.labels(table, truth, lenient)
    limits.check_count(
        f"{table.origin}, column {quoted(truth)}",
        len(levels.names),
        limits.CLASSES,
        "classes",
        "Name the column of classes with --truth.",
    )
    return levels


def indicators(table: Table, names: dict[str, str], lenient: bool) -> Matrix:
    """Yes-or-no columns as 1 and 0, with -1 for an empty cell."""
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


def _read_role(columns: Columns, role: str, name: str, lenient: bool) -> Column | Array:
    table = columns.table
    if role == "weight":
        weights = cells.numbers(table, name, lenient).astype(float)
        if (wrong := (weights < 0) | (weights > _WEIGHTS[1]) | ((weights > 0) & (weights < _WEIGHTS[0]))).any():
            row = cells.first(wrong)
            cause = "is negative" if weights[row] < 0 else f"lies outside {_WEIGHTS[0]:g} to {_WEIGHTS[1]:g}"
            raise table.refusal(name, row, f"the weight {weights[row]:g} {cause}. Correct or rescale the weights.")
        if not (weights > 0).any():
            raise table.refusal(name, None, "every weight is 0. Give weights above 0, or leave out --weight.")
        return weights
    if role.startswith("slice"):
        return cells.flat(table.column(name))
    parts = roles.matching(table.names, "|".join(columns.layout.fold))
    if role == "fold" and name in parts and len(parts) > 1:
        return pc.binary_join_element_wise(
            *(cells.keys(table, columns.claim(part, "folds"), lenient).cast(pa.string()) for part in parts), "."
        )
    return cells.keys(table, name, lenient)
