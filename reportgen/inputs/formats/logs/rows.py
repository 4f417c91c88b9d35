"""What the readers of logs share: rows become a table."""

import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from reportgen._util.errors import InputError
from reportgen.inputs.table import EPOCH, Table, from_text

JsonObject = dict[str, Any]  # as another tool wrote it
Row = dict[str, Any]  # a cell for each column: text, or any other JSON value
NO_ANSWER = "(no answer)"  # no class, so it counts as wrong


def as_table(origin: str, rows: Sequence[Row], task: str | None, notices: Sequence[str] = ()) -> Table:
    if not rows:
        raise InputError(f"{origin}: the log holds no samples. Run the evaluation again, and have it log them.")
    if task:
        rows = [row | {"task": task} for row in rows]
    names = list(dict.fromkeys(name for row in rows for name in row))
    if len({row.get(EPOCH) for row in rows}) == 1 and EPOCH in names:
        names.remove(EPOCH)
    columns = [[_text(row.get(name)) for row in rows] for name in names]
    table = from_text(origin, names, columns, lambda at: f"sample {rows[at]['id']}")
    return replace(table, task=task, notices=tuple(notices))


def _text(value: object) -> str | None:
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, int | float):  # as JSON has them, but much faster
        return str(value).lower()
    return json.dumps(value, ensure_ascii=False)
