"""The logs of language-model evaluations, each read as a long table with the columns model, id, y_true and y_pred."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeVar

from reportgen._util.errors import InputError
from reportgen._util.wording import sample
from reportgen.inputs.formats.logs import harness, inspect_ai, promptfoo
from reportgen.inputs.table import Table

Source = TypeVar("Source")
_LOG_NAME = re.compile(r".*\.eval|samples_.*\.jsonl|\d{4}-\d\d-\d\dT[\d+-]+_.+_\w{22}\.json")


def among(files: list[Path]) -> list[Path]:
    """Return the logs among a folder's files, without the summaries beside them; or all, if there is no log."""
    has_summary = any(file.name.startswith("results_") for file in files)
    named = [file for file in files if _LOG_NAME.fullmatch(file.name)]
    return [file for file in named if has_summary or not file.name.startswith("samples_")] or files


def from_json(origin: str, path: Path, documents: list[Any]) -> Table | None:
    """Return the table of a log, or None if this JSON is no log."""
    if not isinstance(documents[0], dict):
        return None
    for tool in (inspect_ai, harness, promptfoo):
        if tool.is_log(documents[0]):
            try:
                table: Table = tool.read(origin, path, documents)
            except InputError:
                raise
            except (LookupError, TypeError, AttributeError, ValueError) as error:
                raise InputError(f"{origin}: this {tool.NAME} log is incomplete ({error!r}). Save it again.") from None
            return table
    return None


def of_one_task(
    sources: Sequence[Source], tables: Sequence[Table], conditions: Sequence[tuple[str, str]]
) -> tuple[list[Source], list[Table]]:
    """Keep the logs of the task that --where names, and refuse to pool several."""
    tasks = {table.task for table in tables if table.task}
    named = {value for column, value in conditions if column == "task"}
    wanted = (tasks & named) or tasks
    if len(wanted) > 1:
        raise InputError(
            f"The logs are of several tasks: {sample(sorted(wanted), 10)}. Choose one with --where task=NAME."
        )
    kept = [at for at, table in enumerate(tables) if table.task is None or table.task in wanted]
    return [sources[at] for at in kept], [tables[at] for at in kept]
