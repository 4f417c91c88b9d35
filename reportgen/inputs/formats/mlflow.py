"""The run that a file in a local MLflow folder belongs to."""

import re
import sqlite3
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple


class Run(NamedTuple):
    name: str | None = None
    is_deleted: bool = False  # MLflow keeps a deleted run's files


def run_of(path: Path) -> Run:
    """Look the run up in its own folder or, from MLflow 3.7 on, in the database beside mlruns."""
    folder = next((parent.parent for parent in path.absolute().parents if parent.name == "artifacts"), None)
    if folder is None or not re.fullmatch(r"[0-9a-f]{32}", folder.name):
        return Run()
    meta = dict(re.findall(r"(?m)^(\w+): *['\"]?(.*?)['\"]?$", _text(folder / "meta.yaml")))
    name = _text(folder / "tags" / "mlflow.runName").strip() or meta.get("run_name")
    if name or meta:
        return Run(name or None, meta.get("lifecycle_stage") == "deleted")
    address = (folder.parent.parent.parent / "mlflow.db").as_uri()
    with suppress(sqlite3.Error), closing(sqlite3.connect(f"{address}?mode=ro", uri=True)) as database:
        query = "select name, lifecycle_stage from runs where run_uuid = ?"
        if row := database.execute(query, [folder.name]).fetchone():
            name, stage = row
            return Run(name or None, stage == "deleted")
    return Run()


def _text(path: Path) -> str:
    return path.read_text("utf-8", "replace") if path.is_file() else ""
