"""Spreads a column of maps, such as {"cat": 0.9, "dog": 0.1}, over a column for each key."""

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
_WRITTEN_MAP = rf"""^\s*(\{{[^{{}}]*:\s*{_NUMBER}\s*\}}|\[\s*\{{\s*['"](label|score)['"].*\]\s*)$"""
_ENTRY = rf"""(?:"((?:[^"\\]|\\.)*)"|'([^']*)'|([^\s{{}},:]+))\s*:\s*({_NUMBER})\s*[,}}]"""


def spread_maps(table: Table) -> Table:
    for name in [name for name in table.names if _holds_maps(table, name)]:
        maps = [as_map(cell) for cell in table.column(name).to_pylist()]
        keys = list(dict.fromkeys(key for found in maps for key in found or ()))
        spread = {f"{name}_{key}": key for key in keys}
        if 1 < len(keys) <= limits.CLASSES and not spread.keys() & table.names:
            readers: dict[str, tuple[Any, Callable[[], Column]]] = {
                header: (pa.string(), cache(partial(_column, maps, key))) for header, key in spread.items()
            }
            table = table.with_columns(readers, without=name)
    return table


def _column(maps: list[dict[str, Any] | None], key: str) -> Column:
    values = (found.get(key, 0) if found else None for found in maps)  # a map may list only the likeliest classes
    return pa.array([None if value is None else str(value) for value in values], pa.string())


def _holds_maps(table: Table, name: str) -> bool:
    kind = table.types[name]
    if pa.types.is_string(kind) or pa.types.is_large_string(kind):
        head = cells.flat(table.pick(name, np.arange(min(table.rows, 3))))
        return bool(pc.match_substring_regex(head, _WRITTEN_MAP).true_count)
    if pa.types.is_list(kind) or pa.types.is_large_list(kind):
        return pa.types.is_struct(kind.value_type) and {each.name for each in kind.value_type} == {"label", "score"}
    if pa.types.is_map(kind):
        return bool(pa.types.is_floating(kind.item_type))
    return pa.types.is_struct(kind) and all(pa.types.is_floating(each.type) for each in kind)


def as_map(cell: Any) -> dict[str, Any] | None:
    """A cell in any of those forms as a dict, or None. Text is matched, never evaluated."""
    if isinstance(cell, str):
        return _parse(cell)
    if isinstance(cell, list) and all(isinstance(item, dict) and item.keys() == {"label", "score"} for item in cell):
        cell = {item["label"]: item["score"] for item in cell}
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
