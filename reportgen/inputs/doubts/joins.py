"""This module holds doubts about how the rows of several tables were paired."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from reportgen._util.wording import quoted, sample
from reportgen.inputs import cells, keys
from reportgen.inputs.keys import Relation
from reportgen.inputs.plan import Doubt
from reportgen.inputs.profile.evidence import CLEAR
from reportgen.inputs.propose import names
from reportgen.inputs.propose.joins import Key, Pairings, key_columns
from reportgen.inputs.table import VALUES, matching
from reportgen.options.values import typed

# Each model has its own, so they differ between the files of the same rows.
_OF_THE_RUN = r".*(time|date|created|updated|_at$|latency|_ms|seconds|tokens).*"


def about(pairings: Pairings, chosen: Key | None) -> list[Doubt]:
    """Return the gravest doubt, if there is any."""
    found = _about_key(pairings, chosen) if chosen else _about_positions(pairings)
    return [doubt for doubt in [next(found, None)] if doubt]


def _about_key(pairings: Pairings, key: Key) -> Iterator[Doubt]:
    options, rival = pairings.tables[0].options, pairings.best_rival(key)
    if key.relation == Relation.SHIFTED:
        yield _shifted(key, settles=not options.drop_incomplete or pairings.support(None) > pairings.support(key))
    if options.id or (key.relation == Relation.SAME_ORDER and not rival):
        return
    own, by_position = pairings.support(key), pairings.support(None)
    if rival and pairings.support(rival) > own + 1:
        yield _unused(rival, f"by {quoted(key.name)}")
    # Two columns of numbers can hold the same values by chance.
    guessed = key is not pairings.named and not any(cells.is_text(values) for values in key.present)
    if pairings.same_length and (by_position > max(own + 1, CLEAR) or (guessed and own <= max(by_position, CLEAR))):
        yield Doubt(
            f"The rows were joined on {quoted(key.name)}, but the predictions fit the truth no better than by"
            " position.",
            f"If it is the id, confirm it with {typed('id', key.name)}; if not, remove it from one input.",
        )


def _about_positions(pairings: Pairings) -> Iterator[Doubt]:
    for key in pairings.keys:
        name = quoted(key.name)
        # A saved index that merely numbers one table's rows says nothing about another's.
        restarted = matching([key.name], names.SAVED_INDEX) and any(map(keys.is_counter, key.present))
        if key.relation == Relation.REORDERED or (key.relation == Relation.OVERLAPPING and not restarted):
            yield _unused(key, "by position")
        elif key.relation == Relation.SHIFTED and not restarted:
            orders = [np.argsort(values) for values in key.present]
            yield _shifted(key, settles=any((order != orders[0]).any() for order in orders))
        elif key.relation == Relation.REPEATING:
            cause = f"The rows were paired by position, but the inputs list {name} in different orders."
            yield Doubt(cause, "Give every input a column that names each row, and pass it to --id.")
        elif key.relation == Relation.DISJOINT and _could_name_rows(key):
            yield Doubt(
                f"The inputs have no value of {name} in common, so they seem to hold different rows, not different"
                " models.",
                "If they are the folds of one model, pass --stack; if some are training rows, leave those out.",
                settles=not pairings.same_length,
            )
    yield from _shuffled_alone(pairings)
    yield from _first_lines(pairings)


def _could_name_rows(key: Key) -> bool:
    prose_or_time = cells.is_text(key.present[0]) and max(map(str(key.present[0][0]).count, " :")) > 1
    return not prose_or_time and not matching([key.name], _OF_THE_RUN)


def _shuffled_alone(pairings: Pairings) -> Iterator[Doubt]:
    """One table's rows are numbered, but not in order, and another has no numbers at all."""
    rows = pairings.tables[0].columns.table.rows
    for at, clues in enumerate(pairings.tables[:9] if pairings.same_length else ()):
        for name, values in key_columns(clues, pairings.ids[at]).items():
            if cells.is_text(values) or keys.is_counter(values) or not keys.is_counter(values.sort()):
                continue
            in_order = pa.array(np.arange(rows) + values.sort()[0].as_py())
            each = tuple(values if other == at else in_order for other in range(len(pairings.tables)))
            if pairings.support(Key((name,), each, Relation.REORDERED)) > max(pairings.support(None) + 0.5, CLEAR):
                yield Doubt(
                    f"The rows were paired by position, but those of {clues.columns.table.origin} fit the others better"
                    f" in the order of {quoted(name)}.",
                    f"Sort that input by it, or give every input the column and pass {typed('id', name)}.",
                )


def _first_lines(pairings: Pairings) -> Iterator[Doubt]:
    """Files of one column whose first lines are all the same could start with a header or with a row."""
    tables = [clues.columns.table for clues in pairings.tables]
    if any(len(table.names) > 1 or table.in_memory for table in tables):
        return
    first = {str(table.pick(VALUES, np.arange(1))[0]) if table.bare else table.names[0] for table in tables}
    if first == {"0"} and all(table.bare and table.origin.endswith(".csv") for table in tables):
        yield Doubt(
            "Each input's first line, 0, was read as a row, but pandas also writes it as a header.",
            "Start each file with a header such as y_true or y_pred.",
        )
    elif len(first) == 1 and all(
        table.origin.endswith(".txt") and table.names[0].lower() not in names.HEADERS | {VALUES} for table in tables
    ):
        yield Doubt(
            f"Each input's first line, {sample(first)}, was read as a header, but could be a label.",
            "Start each file with a header such as y_true or y_pred.",
        )


def _unused(key: Key, how: str) -> Doubt:
    cause = f"The rows were paired {how}, but {quoted(key.name)} pairs them in another way."
    lacking = "" if all(key.columns) else "give every input that column and "
    return Doubt(cause, f"To join the inputs on it, {lacking}pass {typed('id', key.name)}.")


def _shifted(key: Key, settles: bool) -> Doubt:
    starts = sorted({values.sort()[0].as_py() for values in key.present})
    return Doubt(
        f"The ids in {sample(dict.fromkeys(filter(None, key.columns)))} are shifted: they start at {starts[0]} in one"
        f" input and at {starts[-1]} in another, so one id may name two different rows.",
        "Number the rows the same way in every input.",
        settles,
    )
