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
    """Return two columns of ids, spelled alike.

    Beside whole numbers, 7.0 is what pandas makes of 7. Where only one side is wrapped, as in tensor(7), it is 7.
    """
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
    """Return whether an id near the top of the first column is in the second."""
    return bool(pc.is_in(second, value_set=first[:200].drop_null()).true_count)


def _unwrapped(key: Column, others: Column) -> Column | None:
    """Return the ids without some text that stands around every one, if they then meet the others."""
    head = key[:200].drop_null().to_pylist()
    if len(head) < 2:
        return None
    starts = _shared_starts(head)
    ends = [end[::-1] for end in _shared_starts([text[::-1] for text in head])]
    for start, end, zeros in itertools.product(starts, ends, ("", "0*")):
        pattern = f"^{re.escape(start)}{zeros}(.+){re.escape(end)}$"
        if (start or end) and _meet(pc.replace_substring_regex(key[:200], pattern, r"\1"), others):
            return pc.replace_substring_regex(key, pattern, r"\1")
    return None


def _shared_starts(texts: Sequence[str]) -> list[str]:
    """Return up to four prefixes of all the texts, longest first, and then "". Each ends with a word or a sign."""
    same = itertools.takewhile(lambda letters: len(set(letters)) == 1, zip(*texts, strict=False))
    shared = "".join(letters[0] for letters in same).rstrip("0123456789")
    prefixes = [shared[: token.end()] for token in re.finditer(r"[^\W\d_]+|[\W_]", shared)]
    return [*reversed(prefixes[-4:]), ""]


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
    if first.equals(second):
        return Relation.SAME_ORDER if is_unique(first) else Relation.NONE
    if not is_unique(first) or not is_unique(second):
        return Relation.REPEATING if first.sort().equals(second.sort()) else Relation.NONE
    shared = pc.is_in(first, value_set=second).true_count
    if shared == len(first) == len(second):
        return Relation.REORDERED
    if not shared:
        return Relation.DISJOINT
    return Relation.SHIFTED if shift(first, second) else Relation.OVERLAPPING


def shift(first: Column, second: Column) -> int:
    """Return the number that turns the first set of ids into the second when added, or 0 if none does."""
    if cells.is_text(first) or cells.is_text(second):
        return 0
    if len(first) != len(second) or first.null_count or second.null_count:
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
    repeats = np.flatnonzero(first != np.arange(len(key)))
    if len(repeats) > len(key) // 2:
        return key
    if len(repeats) and not _are_copies(table, repeats[:100], first[repeats[:100]]):
        return key
    return key.take(np.unique(first))


def _are_copies(table: Table, rows: Array, originals: Array) -> bool:
    names = [name for name in table.names if name not in _SAVED_INDEXES]
    return all(table.pick(name, rows).to_pylist() == table.pick(name, originals).to_pylist() for name in names)
