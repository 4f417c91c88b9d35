"""Spreads a column of maps, such as {"cat": 0.9, "dog": 0.1}, over a column for each key."""

import itertools
import json
import re
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.inputs import cells, limits
from reportgen.inputs.table import Column, Table

_NUMBER = r"[-+]?[0-9.]+(?:[eE][-+]?[0-9]+)?"
# As JSON or Python writes a map to numbers, or a list of labels with their scores.
_WRITTEN_MAP = rf"""^\s*(\{{[^{{}}]*:\s*{_NUMBER}\s*\}}|\[\s*\{{\s*['"]\w+['"].*\]\s*)$"""
_OF_A_SCORE = "(?i)score|prob|conf|value"
_OF_SETTINGS = "(?i)model(_name)?|param(eter)?s|config"
_ENTRY = rf"""(?:"((?:[^"\\]|\\.)*)"|'([^']*)'|([^\s{{}},:]+))\s*:\s*({_NUMBER})\s*[,}}]"""


def spread_maps(table: Table) -> Table:
    for name in [name for name in table.names if _holds_maps(table, name) and not _names_models(table, name)]:
        table = _spread(table, name, [as_map(cell) for cell in table.column(name).to_pylist()], [name])
    head = np.arange(min(table.rows, 50))
    others = [name for name in table.names[:200] if not table.holds_floats(name)]
    listing = [name for name in others if cells.holds_lists(table.pick(name, head), of_words=True)]
    lists = {
        name: [cells.as_list(cell) or [] for cell in table.pick(name, head).to_pylist()]
        for name in listing[1:] and listing
    }
    for classes, scores in itertools.permutations(lists, 2):
        if {classes, scores} <= table.types.keys() and _are_side_by_side(lists[classes], lists[scores]):
            pairs = zip(
                *(map(cells.as_list, table.column(name).to_pylist()) for name in (classes, scores)), strict=True
            )
            table = _spread(
                table,
                scores,
                [dict(zip(keys or (), values or (), strict=False)) or None for keys, values in pairs],
                [classes, scores],
            )
    return table


def _are_side_by_side(classes: list[list[str]], scores: list[list[str]]) -> bool:
    # Each row lists some classes, in an order of its own, and as many scores.
    alike = all(len(set(keys)) == len(keys) == len(values) for keys, values in zip(classes, scores, strict=True))
    keys, values = ([cell for each in side for cell in each] for side in (classes, scores))
    is_fraction = re.compile(r"[-+]?\d*\.\d*[1-9].*|.*\de-\d+").fullmatch
    return alike and len(keys) > len(classes) and not any(map(is_fraction, keys)) and any(map(is_fraction, values))


def _spread(table: Table, name: str, maps: list[dict[str, Any] | None], sources: list[str]) -> Table:
    keys = list(dict.fromkeys(key for found in maps for key in found or ()))
    spread = {f"{name}_{key}": key for key in keys}
    if not 1 < len(keys) <= limits.CLASSES or spread.keys() & table.names:
        return table
    readers: dict[str, tuple[Any, Callable[[], Column]]] = {
        header: (pa.string(), cache(partial(_column, maps, key))) for header, key in spread.items()
    }
    return table.with_columns(readers, without=sources)


def _column(maps: list[dict[str, Any] | None], key: str) -> Column:
    values = (found.get(key, 0) if found else None for found in maps)  # a map may list only the likeliest classes
    return pa.array([None if value is None else str(value) for value in values], pa.string())


def _names_models(table: Table, name: str) -> bool:
    # A tuning grid names each model by a map of its settings, which unlike scores are the same in row after row.
    if not re.fullmatch(_OF_SETTINGS, name):
        return False
    head = table.pick(name, np.arange(min(table.rows, 200))).to_pylist()
    return isinstance(head[0], str) and len(set(head)) <= len(head) / 2


def _holds_maps(table: Table, name: str) -> bool:
    kind = table.types[name]
    if pa.types.is_string(kind) or pa.types.is_large_string(kind):
        head = cells.flat(table.pick(name, np.arange(min(table.rows, 3))))
        return bool(pc.match_substring_regex(head.cast(pa.string()), _WRITTEN_MAP).true_count)
    if pa.types.is_list(kind) or pa.types.is_large_list(kind):
        return (
            pa.types.is_struct(kind.value_type)
            and as_map([dict.fromkeys(each.name for each in kind.value_type)]) is not None
        )
    if pa.types.is_map(kind):
        return bool(pa.types.is_floating(kind.item_type))
    return pa.types.is_struct(kind) and all(pa.types.is_floating(each.type) for each in kind)


def as_map(cell: Any) -> dict[str, Any] | None:
    """Return a cell in any of those forms as a dict, or None. Text is matched, never evaluated."""
    if isinstance(cell, str):
        return _parse(cell)
    if isinstance(cell, list) and cell and all(isinstance(item, dict) and len(item) == 2 for item in cell):
        keys = sorted(cell[0], key=lambda key: bool(re.search(_OF_A_SCORE, key)))
        if not re.search(_OF_A_SCORE, keys[1]) or any(item.keys() != set(keys) for item in cell):
            return None
        cell = {item[keys[0]]: item[keys[1]] for item in cell}
    elif isinstance(cell, list) and all(isinstance(item, tuple) for item in cell):
        cell = dict(cell)
    return {str(key): value for key, value in cell.items()} if cell and isinstance(cell, dict) else None


def _parse(text: str) -> dict[str, Any] | None:
    for written in (text, text.replace("'", '"')):
        try:
            parsed = json.loads(written)
            return None if isinstance(parsed, str) else as_map(parsed)
        except (ValueError, RecursionError, TypeError):
            pass
    entries = re.findall(_ENTRY, text)  # Python leaves keys that are numbers without quotes
    return {"".join(entry[:3]): entry[3] for entry in entries} or None
