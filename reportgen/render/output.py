"""Writes files so that all are complete, or all are as they were before."""

import contextlib
import errno
import os
import secrets
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

from reportgen._util.errors import InputError, ReportgenError
from reportgen._util.wording import listed
from reportgen.render.formats import EXTENSIONS

_CURES = {
    errno.ENOSPC: "Free some space or choose another folder",
    errno.EACCES: "Choose a folder that you may write to",
    errno.EROFS: "Choose a folder that you may write to",
    errno.EPERM: "Choose a folder that you may write to",
}


def format_of(path: Path, allowed: Sequence[str] = EXTENSIONS) -> str:
    kind = path.suffix.lower().removeprefix(".")
    if kind not in allowed:
        endings = listed((f".{extension}" for extension in allowed), 20, "or")
        raise InputError(f"{path}: the extension picks the format. End the name in {endings}.")
    check_place(path, "-o")
    return kind


def check_place(path: Path, flag: str) -> None:
    try:
        is_folder = path.is_dir() or any(parent.is_file() for parent in path.parents)
        path.stat()
    except OSError as error:
        if error.errno in (errno.ELOOP, errno.ENAMETOOLONG):
            raise InputError(f"{path}: {error.strerror}. Give another path to {flag}.") from None
        is_folder = error.errno == errno.ENOTDIR
    if is_folder:
        raise InputError(f"{path}: this is a folder, or its folder is a file. Give another path to {flag}.")


def _temporary_beside(target: Path) -> Path:
    return target.with_name(f".reportgen-{secrets.token_hex(6)}.tmp")


def write_all(contents: Mapping[Path, bytes]) -> None:
    """Write all the files, or none.

    Every file is complete on disk before any takes the place of an older one, and a failure puts those back.
    """
    targets = {path.resolve(): (path, data) for path, data in contents.items()}
    drafts = {target: _temporary_beside(target) for target in targets}
    older = {target: _temporary_beside(target) for target in targets}  # links to the files that are replaced
    existing = {target for target in targets if target.exists()}
    placed: list[Path] = []  # to be undone after a failure
    try:
        for target, (path, data) in targets.items():  # noqa: B007 (the message names the path)
            target.parent.mkdir(parents=True, exist_ok=True)
            with drafts[target].open("xb") as file:
                if target in existing:
                    shutil.copymode(target, drafts[target])
                    with contextlib.suppress(OSError):  # not every file system has links
                        older[target].hardlink_to(target)
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
        for target, (path, _) in targets.items():  # noqa: B007
            placed.append(drafts[target].replace(target))
        placed.clear()
    except OSError as error:
        cure = _CURES.get(error.errno or 0, "Choose another path")
        raise ReportgenError(
            f"{path}: it could not be written: {error.strerror}. {cure}; any older file is untouched."
        ) from None
    finally:
        for target in placed:
            with contextlib.suppress(OSError):
                if target in existing:
                    older[target].replace(target)
                else:
                    target.unlink()
        for draft in (*drafts.values(), *older.values()):
            with contextlib.suppress(OSError):
                draft.unlink()
