"""A file in a local MLflow run folder takes the name of its run."""

import re
import sqlite3
from contextlib import closing, suppress
from pathlib import Path


def run_name(path: Path) -> str | None:
    """The name is in the run's tags or, from MLflow 3.7 on, in the database beside mlruns."""
    run = next((each.parent for each in path.absolute().parents if each.name == "artifacts"), None)
    if run is None or not re.fullmatch(r"[0-9a-f]{32}", run.name):
        return None
    with suppress(OSError, UnicodeError):
        return (run / "tags" / "mlflow.runName").read_text("utf-8").strip() or None
    with suppress(OSError, UnicodeError):
        found = re.search(r"(?m)^run_name: *(.*)$", (run / "meta.yaml").read_text("utf-8"))
        return (found[1].strip("'\" ") or None) if found else None
    address = (run.parent.parent.parent / "mlflow.db").as_uri()
    with suppress(sqlite3.Error), closing(sqlite3.connect(f"{address}?mode=ro", uri=True)) as database:
        return next(
            (str(name) for (name,) in database.execute("select name from runs where run_uuid = ?", [run.name]) if name),
            None,
        )
    return None
