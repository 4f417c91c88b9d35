"""Writes files so that each is either complete or as it was before."""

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
        endings = listed((f".{each}" for each in allowed), 20, "or")
        raise InputError(f"{path}: the extension picks the format. End the name in {endings}.")
    try:
        is_folder = path.is_dir() or any(parent.is_file() for parent in path.parents)
        path.stat()
    except OSError as error:
        if error.errno in (errno.ELOOP, errno.ENAMETOOLONG):
            raise InputError(f"{path}: {error.strerror}. Give another path to -o.") from None
        is_folder = error.errno == errno.ENOTDIR
    if is_folder:
        raise InputError(f"{path}: this is a folder, or its folder is a file. Give another path to -o.")
    return kind


def write_all(contents: Mapping[Path, bytes]) -> None:
    """Every file is complete on disk before any takes the place of an older one."""
    targets = {path.resolve(): (path, data) for path, data in contents.items()}
    drafts = {target: target.with_name(f".reportgen-{secrets.token_hex(6)}.tmp") for target in targets}
    try:
        for target, (path, data) in targets.items():  # noqa: B007 (the message names the path)
            target.parent.mkdir(parents=True, exist_ok=True)
            with drafts[target].open("xb") as file:
                if target.exists():
                    shutil.copymode(target, drafts[target])
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
        for target, (path, _) in targets.items():  # noqa: B007
            drafts[target].replace(target)
    except OSError as error:
        cure = _CURES.get(error.errno or 0, "Choose another path")
        raise ReportgenError(
            f"{path}: it could not be written: {error.strerror}. {cure}; any older file is untouched."
        ) from None
    finally:
        for draft in drafts.values():
            with contextlib.suppress(OSError):
                draft.unlink()
