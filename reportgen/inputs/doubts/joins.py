"""Doubts about how the rows of several tables were paired."""

from collections.abc import Iterator, Sequence

import numpy as np

from reportgen._util.wording import quoted, sample
from reportgen.inputs import cells, keys
from reportgen.inputs.keys import Relation
from reportgen.inputs.plan import Doubt, TablePlan
from reportgen.inputs.roles import layouts
from reportgen.inputs.roles.joins import Key, is_restarted
from reportgen.inputs.table import VALUES, Table, matching
from reportgen.options.values import Options

# Columns that describe a model's run, and so differ between files of the same rows.
_OF_THE_RUN = r".*(time|date|created|updated|_at$|latency|_ms|seconds|tokens).*"


def about(tables: Sequence[Table], shared: Sequence[Key], chosen: Key | None, options: Options) -> list[Doubt]:
    """Return the gravest doubt, if there is any."""
    doubts = _about_key(shared, chosen, options) if chosen else _about_positions(tables, shared)
    return sorted(doubts, key=lambda doubt: not doubt.settles)[:1]


def _about_key(shared: Sequence[Key], key: Key, options: Options) -> Iterator[Doubt]:
    if key.relation == Relation.SHIFTED:
        yield _shifted(key, settles=not (options.drop_incomplete and options.id))
    # Ids that only count the rows agree whatever the rows are.
    if not options.id and key.relation == Relation.SAME_ORDER:
        for other in shared:
            if other.relation == Relation.REORDERED and not is_restarted(other):
                yield _unused(other, f"by {quoted(key.name)}")


def _about_positions(tables: Sequence[Table], shared: Sequence[Key]) -> Iterator[Doubt]:
    for key in shared:
        name = quoted(key.name)
        if key.relation == Relation.REORDERED or (key.relation == Relation.OVERLAPPING and not is_restarted(key)):
            yield _unused(key, "by position")
        elif key.relation == Relation.SHIFTED and not is_restarted(key):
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
                settles=len({table.rows for table in tables}) > 1,
            )
    yield from _first_lines(tables)


def _could_name_rows(key: Key) -> bool:
    values = key.present[0]
    if cells.is_text(values):
        text = str(values[0])
        if text.count(" ") > 1 or text.count(":") > 1:  # prose, or a time
            return False
    return not matching([key.name], _OF_THE_RUN)


def _first_lines(tables: Sequence[Table]) -> Iterator[Doubt]:
    """Doubt files of one column whose first lines are all the same: that line could be a header or a row."""
    if any(len(table.names) > 1 or table.in_memory for table in tables):
        return
    first_lines = {str(table.pick(VALUES, np.arange(1))[0]) if table.bare else table.names[0] for table in tables}
    if first_lines == {"0"} and all(table.bare and table.origin.endswith(".csv") for table in tables):
        yield Doubt(
            "Each input's first line, 0, was read as a row, but pandas also writes it as a header.",
            "Start each file with a header such as y_true or y_pred.",
        )
    elif len(first_lines) == 1 and all(
        table.origin.endswith(".txt") and table.names[0].lower() not in layouts.HEADERS | {VALUES} for table in tables
    ):
        yield Doubt(
            f"Each input's first line, {sample(first_lines)}, was read as a header, but could be a label.",
            "Start each file with a header such as y_true or y_pred.",
        )


def _unused(key: Key, how: str) -> Doubt:
    cause = f"The rows would be paired {how}, but {quoted(key.name)} pairs them in another way."
    action = "pass it to --id" if all(key.columns) else "give every input that column and pass it to --id"
    cure = f"If it names the rows, {action}; if not, remove it from one input."
    return Doubt(cause, cure, settles=key.relation == Relation.REORDERED)


def _shifted(key: Key, settles: bool) -> Doubt:
    starts = sorted({values.sort()[0].as_py() for values in key.present})
    return Doubt(
        f"The ids in {sample(dict.fromkeys(filter(None, key.columns)))} are shifted: they start at {starts[0]} in one"
        f" input and at {starts[-1]} in another, so one id may name two different rows.",
        "Number the rows the same way in every input.",
        settles,
    )


def shuffled_alone(plans: Sequence[TablePlan]) -> Iterator[Doubt]:
    """Doubt positions where one table's rows are numbered, but not in order, and another has no ids at all."""
    for plan in plans:
        if "id" not in plan.roles:
            continue
        ids = cells.keys(plan.table, plan.roles["id"], may_be_empty=True)
        if not cells.is_text(ids) and not keys.is_counter(ids) and keys.is_counter(ids.sort()):
            yield Doubt(
                f"The rows were paired by position, but those of {plan.table.origin} are not in the order of"
                f" {quoted(plan.roles['id'])}.",
                "Give every input that column, or remove it if the rows do correspond.",
            )
