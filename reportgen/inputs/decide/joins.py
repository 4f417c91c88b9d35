"""Decides what pairs the rows of the tables: a key, or their positions."""

from collections.abc import Sequence

import numpy as np

from reportgen.inputs import cells, keys
from reportgen.inputs.keys import Relation
from reportgen.inputs.plan import Doubt
from reportgen.inputs.profile import evidence
from reportgen.inputs.profile.columns import profile
from reportgen.inputs.propose import names
from reportgen.inputs.propose.joins import Key, shared_keys
from reportgen.inputs.propose.proposal import Clues
from reportgen.inputs.table import Column, matching
from reportgen.options import typed
from reportgen.stats.arrays import Array
from reportgen.wording import quoted, sample


def truth_at(holder: Clues, truth: str, clues: Clues, ids: tuple[Column | None, Column | None]) -> Array:
    """The true labels of a table's sampled rows, found in the holder's by these ids or else by position."""
    table, rows = holder.columns.table, clues.columns.rows
    if ids[0] is not None and ids[1] is not None:
        rows = keys.positions(ids[1].take(rows), ids[0])
    known = (rows >= 0) & (rows < table.rows)
    return np.where(known, profile(table.pick(truth, rows * known), table).labels, "")


def decide_join(tables: Sequence[Clues], named: Sequence[str | None], truth: str) -> tuple[Key | None, list[Doubt]]:
    """The first table holds the truth. `named` holds each table's column that is known to be an id."""
    if len(tables) < 2:
        return None, []
    found, level = list(shared_keys(tables, named)), len({clues.columns.table.rows for clues in tables}) == 1

    def support(key: Key | None) -> float:
        """How much the other tables say about the truth when they are paired with it in this way."""
        total = 0.0
        for at, clues in enumerate(tables[1:9], 1):
            labels = truth_at(tables[0], truth, clues, (key.values[0], key.values[at]) if key else (None, None))
            columns = [name for name in clues.free if not any(each.columns[at] == name for each in found)]
            total += max((evidence.signal(clues.columns[name], labels) for name in columns[:30]), default=0)
        return total / len(tables[1:9])

    known = next((key for key in found if all(named) and key.columns == tuple(named)), None)
    rivals = [key for key in found if key is not known and Relation.REORDERED <= key.relation <= Relation.OVERLAPPING]
    agreed = [
        key for key in found if key.relation == Relation.SAME_ORDER and all(key.columns) and _names_rows(key, tables[0])
    ]
    if not rivals and (known or agreed) and (known or agreed[0]).relation == Relation.SAME_ORDER:
        return known or agreed[0], []
    by_position = support(None) if level else 0.0
    best = max(rivals, key=support, default=None)
    if all(named):
        own, pinned = support(known), bool(tables[0].options.id)
        if known and known.relation == Relation.SHIFTED:
            return known, [_shifted(known, not tables[0].options.drop_incomplete or by_position > own)]
        if best and not pinned and support(best) > own + 1:
            return known, [_unused(best, f"by {quoted(named[0])}")]
        return known, [_weak(known)] if known and not pinned and by_position > max(own + 1, evidence.CLEAR) else []
    if best:
        own = support(best)
        clear = own > max(by_position, evidence.CLEAR)
        if (
            clear
            or not level
            or (best.relation == Relation.REORDERED and by_position <= max(own + 0.5, evidence.SOME) and not agreed)
        ):
            numbers = not any(cells.is_text(values) for values in best.values if values is not None)
            return best, [_weak(best)] if level and not clear and (numbers or by_position > own + 1) else []
        if not agreed and (best.relation == Relation.REORDERED or not _restarted(best)):
            return None, [_unused(best, "by position")]
    if agreed:
        return agreed[0], []
    return None, [doubt for key in found if not _restarted(key) and (doubt := _no_join(key, tables))][:1]


def _names_rows(key: Key, clues: Clues) -> bool:
    return not keys.is_counter(key.values[0]) and not clues.columns[key.name].fractions


def _restarted(key: Key) -> bool:
    """A saved index that merely numbers one table's rows says nothing about the others."""
    counts = any(values is not None and keys.is_counter(values) for values in key.values)
    return counts and bool(matching([key.name], names.SAVED_INDEX)) and key.relation != Relation.DISJOINT


def _unused(key: Key, how: str) -> Doubt:
    cause = f"The rows were paired {how}, but {quoted(key.name)} pairs them in another way."
    return Doubt(cause, f"To join the inputs on it, pass {typed('id', key.name)}.")


def _weak(key: Key) -> Doubt:
    cause = f"The rows were joined on {quoted(key.name)}, but the predictions fit the truth no better than by position."
    return Doubt(cause, f"If it is the id, confirm it with {typed('id', key.name)}; if not, remove it from one input.")


def _shifted(key: Key, settles: bool) -> Doubt:
    starts = sorted({min(values.to_pylist()) for values in key.values if values is not None}, key=str)
    return Doubt(
        f"The ids in {sample(dict.fromkeys(filter(None, key.columns)))} are shifted: they start at {starts[0]} in one"
        f" input and at {starts[-1]} in another, so one id may name two different rows.",
        "Number the rows the same way in every input.",
        settles,
    )


def _no_join(key: Key, tables: Sequence[Clues]) -> Doubt | None:
    """What a shared column says against pairing the rows by position."""
    name, values = quoted(key.name), [each for each in key.values if each is not None]
    if key.relation == Relation.SHIFTED:
        return _shifted(key, any((np.argsort(values[0]) != np.argsort(each)).any() for each in values))
    if key.relation == Relation.REPEATING:
        cause = f"The rows were paired by position, but the inputs list {name} in different orders."
        return Doubt(cause, "Give every input a column that names each row, and pass it to --id.")
    prose = cells.is_text(values[0]) and str(values[0][0]).count(" ") > 1
    if key.relation != Relation.DISJOINT or prose or matching([key.name], ".*(time|latency|_ms|seconds|tokens).*"):
        return None
    return Doubt(
        f"The inputs have no value of {name} in common, so they seem to hold different rows, not different models.",
        "If they are the folds of one model, pass --stack.",
        len({clues.columns.table.rows for clues in tables}) > 1,
    )
