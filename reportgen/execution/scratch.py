"""Temporary files hold users' rows, so they go when the run ends. A failure to write one is the machine's."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from reportgen._util.errors import ReportgenError


@contextmanager
def writing(place: Path | None = None) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        ours = [each.parent for each in (place, *place.parents) if each.name.startswith("reportgen-")] if place else []
        raise ReportgenError(
            f"A temporary file could not be written{f' in {ours[0]}' if ours else ''}: {error.strerror or error}. Free"
            " some space there, raise ulimit -f, or set TMPDIR to another folder."
        ) from None


@contextmanager
def folder() -> Iterator[Path]:
    with writing():
        made = tempfile.TemporaryDirectory(prefix="reportgen-", ignore_cleanup_errors=True)
    with made as name:
        yield Path(name)


def subfolder(under: Path) -> Path:
    with writing(under):
        return Path(tempfile.mkdtemp(dir=under))
