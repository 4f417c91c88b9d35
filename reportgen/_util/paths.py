"""Turns paths and arguments into text, also in an ASCII locale, where Python leaves some bytes undecoded."""

import os
from pathlib import Path


def readable(text: str) -> str:
    return text.encode("utf-8", "surrogateescape").decode("utf-8", "replace")


def on_disk(base: Path, path: str) -> Path:
    """Return the file that a path from `readable` names, relative to `base`."""
    return base / os.fsdecode(path.encode("utf-8", "surrogateescape")) if os.name == "posix" else base / path
