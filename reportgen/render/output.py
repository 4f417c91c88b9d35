"""Writes files so that each is either complete or as it was before."""

import os
import secrets
from collections.abc import Mapping
from pathlib import Path

from reportgen.errors import InputError, ReportgenError

FORMATS = ("html", "pdf", "json", "md")


def format_of(path: Path) -> str:
    kind = path.suffix.lower().removeprefix(".")
    if kind not in FORMATS:
        raise InputError(f"{path}: the extension picks the format. End the name in .html, .pdf, .json or .md.")
    if path.is_dir() or any(parent.is_file() for parent in path.parents):
        raise InputError(f"{path}: this is a folder, or its folder is a file. Give another path to -o.")
    return kind


def write_all(contents: Mapping[Path, bytes]) -> None:
    """Every file is complete on disk before any takes the place of an older one."""
    drafts: dict[Path, Path] = {}
    try:
        for path, data in contents.items():
            target = path.resolve()
            target.parent.mkdir(parents=True, exist_ok=True)
            drafts[target] = target.with_name(f".reportgen-{secrets.token_hex(6)}.tmp")
            with drafts[target].open("xb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
        for path, draft in drafts.items():
            draft.replace(path)
    except OSError as error:
        raise ReportgenError(
            f"{path}: it could not be written: {error.strerror}. Free some space or choose another folder; any older"
            " file is untouched."
        ) from None
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)
