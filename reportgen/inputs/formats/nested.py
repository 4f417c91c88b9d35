"""Spreads a column of maps, such as {"cat": 0.9, "dog": 0.1}, over a column for each key."""

import itertools
import json
import re
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen._util.wording import quoted
from reportgen.inputs import cells, limits
from reportgen.inputs.table import Column, Table

_ScoreMap = dict[str, object]  # by class, a score that is yet to be read as a number

_NUMBER = r"[-+]?[0-9.]+(?:[eE][-+]?[0-9]+)?"
# As JSON or Python writes a map to numbers, or a list of labels with their scores.
_WRITTEN_MAP = rf"""^\s*(\{{[^{{}}]*:\s*{_NUMBER}\s*\}}|\[\s*\{{\s*['"]\w+['"].*\]\s*)$"""
_OF_A_SCORE = "(?i)score|prob|conf|value"
_OF_SETTINGS = "(?i)model(_name)?|param(eter)?s|config"
_ENTRY = rf"""(?:"((?:[^"\\]|\\.)*)"|'([^']*)'|([^\s{{}},:]+))\s*:\s*({_NUMBER})\s*[,}}]"""


def spread_maps(table: Table) -> Table:
    """Replace each column of maps, and each pair of a list of classes and a list of scores, with class columns."""
    of_maps = [name for name in table.names if _holds_maps(table, name) and not _names_models(table, name)]
    for name in of_maps:
        table = _spread(table, name, [as_map(cell) for cell in table.column(name).to_pylist()], [name])
    return _spread_paired_lists(table)


def _spread_paired_lists(table: Table) -> Table:
    head = np.arange(min(table.rows, 50))
    candidates = [name for name in table.names[:200] if not table.holds_floats(name)]
    of_lists = [name for name in candidates if cells.holds_lists(table.pick(name, head), of_words=True)]
    if len(of_lists) < 2:
        return table
    first_lists = {name: _lists(table.pick(name, head)) for name in of_lists}
    for classes, scores in itertools.permutations(of_lists, 2):
        if {classes, scores} <= table.types.keys() and _are_side_by_side(first_lists[classes], first_lists[scores]):
            pairs = zip(_lists(table.column(classes)), _lists(table.column(scores)), strict=True)
            maps: list[_ScoreMap | None] = [dict(zip(keys, values, strict=False)) or None for keys, values in pairs]
            table = _spread(table, scores, maps, [classes, scores])
    return table


def _lists(column: Column) -> list[list[str]]:
    return [cells.as_list(cell) or [] for cell in column.to_pylist()]


def _are_side_by_side(classes: list[list[str]], scores: list[list[str]]) -> bool:
    """Return whether each row lists some classes, in an order of its own, and as many scores."""
    alike = all(len(set(keys)) == len(keys) == len(values) for keys, values in zip(classes, scores, strict=True))
    keys = [key for row in classes for key in row]
    values = [value for row in scores for value in row]
    is_fraction = re.compile(r"[-+]?\d*\.\d*[1-9].*|.*\de-\d+").fullmatch
    return alike and len(keys) > len(classes) and not any(map(is_fraction, keys)) and any(map(is_fraction, values))


def _spread(table: Table, name: str, maps: list[_ScoreMap | None], sources: list[str]) -> Table:
    """Replace the columns `sources` with one called <name>_<key> for each key of the maps."""
    key_of = {f"{name}_{key}": key for scores in maps if scores for key in scores}
    if not 1 < len(key_of) <= limits.CLASSES or key_of.keys() & table.names:
        return table
    readers: dict[str, tuple[pa.DataType, Callable[[], Column]]] = {
        header: (pa.string(), cache(partial(_column, maps, key))) for header, key in key_of.items()
    }
    if any(scores and len(scores) < len(key_of) for scores in maps):
        table = with_unlisted_as_zero(table, name)
    return table.with_columns(readers, without=sources)


def with_unlisted_as_zero(table: Table, name: str) -> Table:
    """Add the notice for a column of maps that list only the likeliest classes."""
    notice = f"{table.origin}: {quoted(name)} lists only some classes in a row, and the others count as a score of 0."
    return replace(table, notices=(*table.notices, notice))


def _column(maps: list[_ScoreMap | None], key: str) -> Column:
    values = (scores.get(key, 0) if scores else None for scores in maps)  # a map may list only the likeliest classes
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
        if not pa.types.is_struct(kind.value_type):
            return False
        blank_entry = dict.fromkeys(field.name for field in kind.value_type)
        return as_map([blank_entry]) is not None
    if pa.types.is_map(kind):
        return bool(pa.types.is_floating(kind.item_type))
    return pa.types.is_struct(kind) and all(pa.types.is_floating(field.type) for field in kind)


def as_map(cell: object) -> _ScoreMap | None:
    """Return a cell as a dict, or None if it holds no map.

    It may be a dict, a list of pairs, a list such as [{"label": "cat", "score": 0.9}], or text that writes a map.
    Text is matched, never evaluated.
    """
    if isinstance(cell, str):
        return _parse(cell)
    if isinstance(cell, list) and cell and all(isinstance(item, dict) and len(item) == 2 for item in cell):
        label_key, score_key = sorted(cell[0], key=_names_a_score)
        if not _names_a_score(score_key) or any(item.keys() != {label_key, score_key} for item in cell):
            return None
        if any(isinstance(item[label_key], list | dict) for item in cell):
            return None
        cell = {item[label_key]: item[score_key] for item in cell}
    elif isinstance(cell, list) and all(isinstance(item, tuple) for item in cell):
        cell = dict(cell)
    return {str(key): value for key, value in cell.items()} if cell and isinstance(cell, dict) else None


def _names_a_score(key: str) -> bool:
    return bool(re.search(_OF_A_SCORE, key))


def _parse(text: str) -> _ScoreMap | None:
    for written in (text, text.replace("'", '"')):
        try:
            parsed = json.loads(written)
            return None if isinstance(parsed, str) else as_map(parsed)
        except (ValueError, RecursionError, TypeError):
            pass
    entries = re.findall(_ENTRY, text)  # Python leaves keys that are numbers without quotes
    return {"".join(key_forms): score for *key_forms, score in entries} or None
