"""Paths and arguments become text here, also in an ASCII locale, where Python leaves some bytes undecoded."""

import os
from pathlib import Path


def readable(text: str) -> str:
    return text.encode("utf-8", "surrogateescape").decode("utf-8", "replace")


def on_disk(base: Path, path: str) -> Path:
    """Undoe `readable`."""
    return base / os.fsdecode(path.encode("utf-8", "surrogateescape")) if os.name == "posix" else base / path
