"""Says how two columns of ids relate, and which row of one belongs to which of the other."""

import itertools
import re
from collections.abc import Sequence
from enum import IntEnum

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.inputs import cells
from reportgen.inputs.table import Column, Table
from reportgen.stats.arrays import Array

_SAVED_INDEXES = ("Unnamed: 0", "__index_level_0__")

_PRINTED = r"^(?:[\w.]*[(\[']+)?([0-9]+)(?:[)\]']+|\.0)$"  # a number as PyTorch, NumPy or pandas print it


class Relation(IntEnum):
    SAME_ORDER = 0
    REORDERED = 1
    OVERLAPPING = 2
    SHIFTED = 3  # one counts from 0 and the other from 1, say
    DISJOINT = 4
    REPEATING = 5  # the same values in another order, but they do not tell the rows apart
    NONE = 6


def comparable(first: Column, second: Column) -> tuple[Column, Column]:
    """Beside whole numbers, 7.0 is what pandas makes of 7. Where only one side is wrapped, as in tensor(7), it is 7."""
    if first.type != second.type:
        first, second = plain_text(first), plain_text(second)
    if not cells.is_text(first) or first[:1].equals(second[:1]) or _meet(first, second):
        return first, second
    if (bare := _unwrapped(first, second)) is not None:
        return bare, second
    if (bare := _unwrapped(second, first)) is not None:
        return first, bare
    ours, theirs = (pc.replace_substring_regex(key, _PRINTED, r"\1") for key in (first, second))
    return (ours, theirs) if _meet(ours, theirs) else (first, second)


def _meet(first: Column, second: Column) -> bool:
    return bool(pc.is_in(second, value_set=first[:200].drop_null()).true_count)


def _unwrapped(key: Column, others: Column) -> Column | None:
    """Return the ids without some text that stands around every one, if they then meet the others."""
    head = key[:200].drop_null().to_pylist()
    starts, ends = _shared_starts(head), [text[::-1] for text in _shared_starts([text[::-1] for text in head])]
    for start, end, zeros in itertools.product(starts, ends, ("", "0*")) if len(head) > 1 else ():
        pattern = f"^{re.escape(start)}{zeros}(.+){re.escape(end)}$"
        if (start or end) and _meet(pc.replace_substring_regex(key[:200], pattern, r"\1"), others):
            return pc.replace_substring_regex(key, pattern, r"\1")
    return None


def _shared_starts(texts: Sequence[str]) -> list[str]:
    # Each ends where a word or a number does. The longest come first.
    same = itertools.takewhile(lambda letters: len(set(letters)) == 1, zip(*texts, strict=False))
    shared = "".join(letters[0] for letters in same).rstrip("0123456789")
    return [*[shared[: at.end()] for at in re.finditer(r"[^\W\d_]+|[\W_]", shared)][::-1][:4], ""]


def plain_text(key: Column) -> Column:
    return pc.replace_substring_regex(key, r"^([0-9]+)\.0$", r"\1") if cells.is_text(key) else key.cast(pa.string())


def is_unique(key: Column) -> bool:
    if cells.is_text(key) or key.null_count:
        return len(key.drop_null().unique()) == len(key)
    values = key.to_numpy()
    return bool((values[1:] > values[:-1]).all() or np.diff(np.sort(values)).all())


def is_counter(key: Column) -> bool:
    """Return whether it only numbers the rows, from 0 or 1."""
    return not cells.is_text(key) and key[0].as_py() in (0, 1) and bool((np.diff(key.to_numpy(False)) == 1).all())


def relation(first: Column, second: Column) -> Relation:
    first, second = comparable(first, second)
    if not is_unique(first) or (not first.equals(second) and not is_unique(second)):
        return Relation.REPEATING if not first.equals(second) and first.sort().equals(second.sort()) else Relation.NONE
    if first.equals(second):
        return Relation.SAME_ORDER
    shared = pc.is_in(first, value_set=second).true_count
    if shared == len(first) == len(second):
        return Relation.REORDERED
    return Relation.DISJOINT if not shared else Relation.SHIFTED if shift(first, second) else Relation.OVERLAPPING


def shift(first: Column, second: Column) -> int:
    """Return the number that turns the first set of ids into the second when added, or 0 if none does."""
    if (
        cells.is_text(first)
        or cells.is_text(second)
        or len(first) != len(second)
        or first.null_count + second.null_count
    ):
        return 0
    steps = np.sort(second.to_numpy()) - np.sort(first.to_numpy())
    return int(steps[0]) if (steps == steps[0]).all() else 0


def positions(wanted: Column, among: Column) -> Array:
    """Return where each id is among the others, or -1."""
    wanted, among = comparable(wanted, among)
    return np.asarray(pc.index_in(wanted, value_set=among).fill_null(-1).to_numpy())


def first_rows(key: Column) -> Array:
    """Return, for each row, the first that has its id."""
    return positions(key, key)


def without_copies(table: Table, key: Column) -> Column:
    """Return the ids without their repeats, if each repeat is a copy of the whole row. Otherwise all of them."""
    if is_unique(key):
        return key
    first = first_rows(key)
    again = np.flatnonzero(first != np.arange(len(key)))
    some = again[:100]
    for name in table.names if 0 < len(again) <= len(key) // 2 else ():
        if (
            name not in _SAVED_INDEXES
            and table.pick(name, some).to_pylist() != table.pick(name, first[some]).to_pylist()
        ):
            return key
    return key.take(np.unique(first)) if len(again) <= len(key) // 2 else key
