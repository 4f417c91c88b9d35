"""A table that Spark, Dask or Arrow saved as a folder of parts, perhaps below key=value folders."""

import re
from pathlib import Path
from urllib.parse import unquote

from reportgen._util.wording import natural_key

_TEXT = {
    ".csv": "delimited",
    ".tsv": "delimited",
    ".txt": "delimited",
    ".json": "json",
    ".jsonl": "json",
    ".ndjson": "json",
}
_BINARY = {
    ".parquet": "parquet",
    ".pq": "parquet",
    ".feather": "arrow",
    ".arrow": "arrow",
    ".arrows": "arrow",
    ".xlsx": "workbook",
    ".npy": "numpy",
    ".npz": "numpy",
}
PLAIN_SUFFIXES = (*_TEXT, *_BINARY)
KINDS = _TEXT | _BINARY | {f"{suffix}.gz": kind for suffix, kind in _TEXT.items()}
_PART = re.compile(r"part[-.]|data-\d{5}-of-")
# Below key=value folders, writers also number their files, or name them by a random id.
_PARTITION_FILE = re.compile(r"part[-._]|data(_\d+)?\.|[0-9a-f-]{8,}[-_.]|\d+\.")
_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"


def suffix_of(path: Path) -> str | None:
    return next((suffix for suffix in KINDS if path.name.lower().endswith(suffix)), None)


def parts_of(folder: Path) -> list[Path]:
    """The files of the table, part 2 before part 10. Empty if the folder is not one table."""
    if not folder.is_dir():
        return []
    parts = [path for path in _entries(folder) if _PART.match(path.name) and suffix_of(path)] or _partitioned(folder)
    return sorted(parts, key=lambda path: [natural_key(name) for name in path.parts])


def _entries(folder: Path) -> list[Path]:
    return [path for path in folder.glob("*") if not path.name.startswith((".", "_")) or "=" in path.name]


def _partitioned(folder: Path) -> list[Path]:
    entries = [path for path in _entries(folder) if path.is_dir() or suffix_of(path)]
    keys = {path.name.partition("=")[0] if path.is_dir() and "=" in path.name else "" for path in entries}
    if len(keys) != 1 or "" in keys:
        return []
    parts = []
    for entry in entries:
        files = [path for path in _entries(entry) if suffix_of(path)] or _partitioned(entry)
        if not all(_PARTITION_FILE.match(path.name) for path in files) or (not files and _entries(entry)):
            return []  # such as lr=0.1/forest.csv, where each file is a model
        parts += files
    return parts


def partition_of(part: Path, folder: Path) -> dict[str, str | None]:
    """The keys and values in a part's path."""
    pairs = (name.partition("=") for name in part.relative_to(folder).parts[:-1])
    return {unquote(key): None if value == _NO_VALUE else unquote(value) for key, _, value in pairs}
