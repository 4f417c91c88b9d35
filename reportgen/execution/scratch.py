"""Temporary files hold users' rows, so they go when the run ends. A failure to write one is the machine's."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from reportgen._util.errors import ReportgenError


@contextmanager
def writing(place: Path | None = None) -> Iterator[None]:
    """Turn a failure to write a temporary file into an error that says what to do."""
    try:
        yield
    except OSError as error:
        root = _temporary_root(place) if place else None
        where = f" in {root}" if root else ""
        raise ReportgenError(
            f"A temporary file could not be written{where}: {error.strerror or error}. Free"
            " some space there, raise ulimit -f, or set TMPDIR to another folder."
        ) from None


def _temporary_root(place: Path) -> Path | None:
    """Return the system's folder that holds our own, such as /tmp."""
    for path in (place, *place.parents):
        if path.name.startswith("reportgen-"):
            return path.parent
    return None


@contextmanager
def folder() -> Iterator[Path]:
    with writing():
        directory = tempfile.TemporaryDirectory(prefix="reportgen-", ignore_cleanup_errors=True)
    with directory as name:
        yield Path(name)


def subfolder(under: Path) -> Path:
    with writing(under):
        return Path(tempfile.mkdtemp(dir=under))
