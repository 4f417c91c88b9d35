"""Says which rows make a table: --where keeps some, --stack joins files, and a long table is split by model."""

import itertools
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import PurePath

import numpy as np

from reportgen._util.errors import InputError, nearest
from reportgen._util.wording import natural_key, quoted
from reportgen.inputs import cells, keys, limits
from reportgen.inputs.predictions import Levels
from reportgen.inputs.table import Table, joined
from reportgen.stats.arrays import Array

FILE_FOLD = "(file)"  # the column that --stack adds


def matching_rows(table: Table, conditions: Sequence[tuple[str, str]], strict: bool) -> Array | None:
    """Mark the rows that meet the conditions of --where.

    Values of one column are alternatives, and every column must match. None if no condition applies here.

    Unless `strict`, a condition that no row meets does not apply.
    """
    kept = None
    names = [table.find(column) for column, _ in conditions]
    for name in dict.fromkeys(name for name in names if name):
        levels = cells.categories(table, name)
        known = [*map(cells.label_key, levels.names), ""]  # an empty cell has the code -1
        wanted = [value for column, value in conditions if table.find(column) == name]
        absent = [value for value in wanted if cells.label_key(value) not in known]
        if strict and not table.partial and len(absent) == len(wanted):
            cure = nearest(absent[0], sorted(levels.names, key=natural_key), "values")
            raise table.refusal(name, None, f"no row has the value {quoted(absent[0])} (--where). {cure}")
        if len(absent) < len(wanted) or table.partial:
            rows = np.isin(known, [cells.label_key(value) for value in wanted])[levels.codes]
            kept = rows if kept is None else kept & rows
    if kept is not None and not table.partial and not kept.any():
        raise InputError(f"{table.origin}: no row meets every --where. Leave one of them out.")
    return kept


def kept_rows(
    tables: Sequence[Table], conditions: Sequence[tuple[str, str]], id_columns: Mapping[int, str | None], strict: bool
) -> list[Array]:
    """Mark the rows to keep in each table.

    A table that lacks a column of --where follows one that has it, by id or else by position.
    """
    masks = [matching_rows(table, conditions, strict) for table in tables]
    columns = [{column for column, _ in conditions if table.find(column)} for table in tables]
    kept = [
        np.ones(table.rows, bool) if mask is None else mask.copy() for table, mask in zip(tables, masks, strict=True)
    ]
    for follower, leader in itertools.permutations(range(len(tables)), 2):
        mask = masks[leader]
        if mask is None or columns[leader] <= columns[follower]:
            continue
        follower_column, leader_column = id_columns.get(follower), id_columns.get(leader)
        if follower_column and leader_column:
            follower_ids = cells.keys(tables[follower], follower_column, True)
            leader_ids = cells.keys(tables[leader], leader_column, True)
            wanted = keys.positions(follower_ids, leader_ids.filter(mask)) >= 0
            unwanted = keys.positions(follower_ids, leader_ids.filter(~mask)) >= 0
            kept[follower] &= wanted | ~unwanted
        elif len(mask) == len(kept[follower]):
            kept[follower] &= mask
    return kept


def stacked(tables: Sequence[Table], names: Sequence[str]) -> Table:
    """Join one model's files in one table, with a column that names each row's file."""
    return joined(
        folder_of(tables), [table.with_constant(FILE_FOLD, name) for table, name in zip(tables, names, strict=True)]
    )


def folder_of(tables: Sequence[Table]) -> str:
    return os.path.commonpath([table.origin for table in tables]) or "."


def fold_names(by_model: Sequence[Sequence[Table]]) -> list[list[str]]:
    """Name each model's folds after their files.

    Where the models' files have different names, as in rf_1 and lr_1, only the part that varies is kept.
    """
    names_by_model = list(map(_file_names, by_model))
    if len({tuple(names) for names in names_by_model if len(names) > 1}) < 2:
        return names_by_model
    return list(map(_without_prefix, names_by_model))


def _without_prefix(names: list[str]) -> list[str]:
    prefix = re.sub(r"\d.*", "", names[0])
    return [name.removeprefix(prefix) or name for name in names]


def _file_names(tables: Sequence[Table]) -> list[str]:
    paths = [PurePath(table.origin) for table in tables]
    stems = [path.name.partition(".")[0] for path in paths]
    for names in (stems, [path.stem for path in paths], [path.parent.name for path in paths]):
        if len(set(names)) == len(paths):
            return names
    return [str(path) for path in paths]


def split_by_model(table: Table, columns: Sequence[str], what: str = "model") -> Iterator[tuple[str, Table]]:
    """Yield the name and the rows of each model in a long table. Several columns name a model together."""
    names, codes = [""], np.zeros(table.rows, np.int64)
    for column in columns:
        levels = cells.categories(table, column)
        unnamed = levels.codes < 0
        if unnamed.any():
            raise table.refusal(column, cells.first(unnamed), f"the cell is empty. Name the {what} of each row.")
        levels = cells.recode(levels, [name.strip() for name in levels.names])
        # A bare 0.1 would not say what it is.
        keyed = column in table.partitions or (len(columns) > 1 and not all(name[0].isalpha() for name in levels.names))
        words = [f"{column}={name}" if keyed else name for name in levels.names]
        present, codes = np.unique(codes * len(words) + levels.codes, return_inverse=True)
        limits.check_count(
            table.origin, len(present), limits.MODELS, f"{what}s", "Check that this is the right column."
        )
        names = [f"{names[code // len(words)]}, {words[code % len(words)]}".removeprefix(", ") for code in present]
    table = replace(table, column=cache(table.column), picker=None)
    parts = zip(names, Levels(tuple(names), codes).rows_by_level(), strict=True)
    for name, rows in sorted(parts, key=lambda part: natural_key(part[0])):
        yield name, table.take(rows)


def split_by_run(table: Table, column: str | None) -> list[tuple[str | None, Table]]:
    """Split a table by its runs.

    A model that was trained only once may leave the column empty.
    """
    if column is None or (cells.categories(table, column).codes < 0).all():
        return [(None, table)]
    return list(split_by_model(table, [column], "run"))
