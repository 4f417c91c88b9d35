"""Reads a table that Spark, Dask or Arrow saved as a folder of parts, perhaps below key=value folders."""

import gzip
import re
from pathlib import Path
from urllib.parse import unquote

from reportgen._util.errors import InputError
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
    ".eval": "eval",
}
PLAIN_SUFFIXES = (*_TEXT, *_BINARY)
KINDS = _TEXT | _BINARY | {f"{suffix}.gz": kind for suffix, kind in _TEXT.items()}
_PART = re.compile(r"part[-.]|data-\d{5}-of-")
# Below key=value folders, writers also number their files, or name them by a random id.
_PARTITION_FILE = re.compile(r"part[-._]|data(_\d+)?\.|[0-9a-f-]{8,}[-_.]|\d+\.")
_BARE_PART = re.compile(r"(part-[-\w]*\d[-\w]*|\d{6}_\d+(_copy_\d+)?|\d{8}_\d{6}_[-\w]+)(\.gz)?")
_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"


def suffix_of(path: Path) -> str | None:
    return next((suffix for suffix in KINDS if path.name.lower().endswith(suffix)), None)


def kind_of(path: Path) -> str | None:
    """Hadoop, Hive and Athena give their parts no extension, so there the first bytes tell."""
    if suffix := suffix_of(path):
        return KINDS[suffix]
    if not (_BARE_PART.fullmatch(path.name) and path.is_file()):
        return None
    with (gzip.open if path.suffix == ".gz" else open)(path, "rb") as file:
        head = file.read(4)
    return "parquet" if head == b"PAR1" else "json" if head.startswith(b"{") else "delimited"


def live_parts(origin: str, folder: Path) -> list[Path]:
    """Return the files of a folder that still count.

    A table format keeps deleted rows on disk, and only its log says which files still count.
    """
    parts, resolved = parts_of(folder), folder.resolve()
    for root in (resolved, *resolved.parents[:3]) if folder.is_dir() else ():
        if (root / ".hoodie").is_dir() or (
            root in (resolved, resolved.parent) and any(root.glob("metadata/*.metadata.json"))
        ):
            raise InputError(
                f"{origin}: this is an Iceberg or Hudi table, whose folder also holds deleted rows. Export the"
                " current rows as Parquet, or pass a Spark DataFrame."
            )
        if (root / "_delta_log").is_dir():
            live = _delta_files(origin, root)
            return [part for part in parts if part.resolve() in live]
    return parts


def _delta_files(origin: str, root: Path) -> set[Path]:
    try:
        from deltalake import DeltaTable
    except ImportError:
        raise InputError(
            f"{origin}: this is a Delta table, whose folder also holds deleted rows. To read it, run: pip install"
            " 'classifier-reportgen[delta]'"
        ) from None
    try:
        table = DeltaTable(root)
        files = {
            Path(unquote(uri.removeprefix("file://")) if "://" in uri or not Path(uri).exists() else uri).resolve()
            for uri in table.file_uris()
        }
        by_row = (
            "deletionVectors" in (table.protocol().reader_features or ())
            and table.deletion_vectors().read_all().num_rows
        )
    except Exception as error:  # it has many kinds, some of them built in
        raise InputError(
            f"{origin}: its Delta log cannot be read ({str(error).splitlines()[0]}). Export the current rows as"
            " Parquet."
        ) from None
    if (
        by_row
        or table.metadata().configuration.get("delta.columnMapping.mode", "none") != "none"
        or not files <= {each.resolve() for each in parts_of(root)}
    ):
        raise InputError(
            f"{origin}: this Delta table has deletion vectors, mapped columns or files elsewhere. Export the current"
            " rows as Parquet."
        )
    return files


def parts_of(folder: Path) -> list[Path]:
    """Return the files of the table, part 2 before part 10. Empty if the folder is not one table."""
    if not folder.is_dir():
        return []
    if any(each.is_dir() for each in (folder / "_delta_log", folder / ".hoodie")) or any(
        folder.glob("metadata/*.metadata.json")
    ):
        parts = [
            path
            for path in folder.rglob("*.parquet")
            if not any(name[0] in "._" and "=" not in name for name in path.relative_to(folder).parts)
        ]
    else:
        parts = [path for path in _entries(folder) if _is_part(path)] or _partitioned(folder)
    return sorted(parts, key=lambda path: [natural_key(name) for name in path.parts])


def _is_part(path: Path) -> bool:
    return bool((_PART.match(path.name) and suffix_of(path)) or (_BARE_PART.fullmatch(path.name) and path.is_file()))


def _entries(folder: Path) -> list[Path]:
    return [path for path in folder.glob("*") if not path.name.startswith((".", "_")) or "=" in path.name]


def _partitioned(folder: Path) -> list[Path]:
    entries = [path for path in _entries(folder) if path.is_dir() or suffix_of(path) or _is_part(path)]
    keys = {path.name.partition("=")[0] if path.is_dir() and "=" in path.name else "" for path in entries}
    if len(keys) != 1 or "" in keys:
        return []
    parts = []
    for entry in entries:
        files = [path for path in _entries(entry) if suffix_of(path) or _is_part(path)] or _partitioned(entry)
        if not all(_PARTITION_FILE.match(path.name) or _is_part(path) for path in files) or (
            not files and _entries(entry)
        ):
            return []  # such as lr=0.1/forest.csv, where each file is a model
        parts += files
    return parts


def partition_of(part: Path, folder: Path) -> dict[str, str | None]:
    """Return the keys and values in a part's path."""
    pairs = (name.partition("=") for name in part.relative_to(folder).parts[:-1])
    return {unquote(key): None if value == _NO_VALUE else unquote(value) for key, _, value in pairs}


def logged_columns(folder: Path) -> list[str]:
    """Return the columns in a Delta table's log, some of which its older parts may lack. Other folders have none."""
    resolved = folder.resolve()
    root = next((each for each in (resolved, *resolved.parents[:3]) if (each / "_delta_log").is_dir()), None)
    if root is None or not folder.is_dir():
        return []
    from deltalake import DeltaTable

    return [field.name for field in DeltaTable(root).schema().fields]
