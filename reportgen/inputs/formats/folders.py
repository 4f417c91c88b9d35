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
    """Return a file's format, or None if it is none that is read.

    Hadoop, Hive and Athena give their parts no extension, so there the first bytes tell.
    """
    if suffix := suffix_of(path):
        return KINDS[suffix]
    if not (_BARE_PART.fullmatch(path.name) and path.is_file()):
        return None
    with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
        head = file.read(4)
    if head == b"PAR1":
        return "parquet"
    return "json" if head.startswith(b"{") else "delimited"


def _is_delta(folder: Path) -> bool:
    return (folder / "_delta_log").is_dir()


def _is_hudi(folder: Path) -> bool:
    return (folder / ".hoodie").is_dir()


def _is_iceberg(folder: Path) -> bool:
    return any(folder.glob("metadata/*.metadata.json"))


def _possible_roots(folder: Path) -> list[Path]:
    """Return the folders that could hold a table's log: this one and, if it is a partition, the three above it."""
    resolved = folder.resolve()
    return [resolved, *resolved.parents[:3]] if folder.is_dir() else []


def live_parts(origin: str, folder: Path) -> list[Path]:
    """Return the files of a folder that still count.

    A table format keeps deleted rows on disk, and only its log says which files still count.
    """
    parts = parts_of(folder)
    for levels_up, root in enumerate(_possible_roots(folder)):
        if _is_hudi(root) or (levels_up <= 1 and _is_iceberg(root)):
            raise InputError(
                f"{origin}: this is an Iceberg or Hudi table, whose folder also holds deleted rows. Export the"
                " current rows as Parquet, or pass a Spark DataFrame."
            )
        if _is_delta(root):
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
        files = {_local_path(uri) for uri in table.file_uris()}
        features = table.protocol().reader_features or []
        deletes_rows = "deletionVectors" in features and table.deletion_vectors().read_all().num_rows > 0
    except Exception as error:  # it has many kinds, some of them built in
        raise InputError(
            f"{origin}: its Delta log cannot be read ({str(error).splitlines()[0]}). Export the current rows as"
            " Parquet."
        ) from None
    maps_columns = table.metadata().configuration.get("delta.columnMapping.mode", "none") != "none"
    if deletes_rows or maps_columns or not files <= {part.resolve() for part in parts_of(root)}:
        raise InputError(
            f"{origin}: this Delta table has deletion vectors, mapped columns or files elsewhere. Export the current"
            " rows as Parquet."
        )
    return files


def _local_path(uri: str) -> Path:
    if "://" in uri or not Path(uri).exists():
        uri = unquote(uri.removeprefix("file://"))
    return Path(uri).resolve()


def parts_of(folder: Path) -> list[Path]:
    """Return the files of the table, part 2 before part 10. Empty if the folder is not one table."""
    if not folder.is_dir():
        return []
    if _is_delta(folder) or _is_hudi(folder) or _is_iceberg(folder):
        parts = [path for path in folder.rglob("*.parquet") if not any(map(_is_hidden, path.relative_to(folder).parts))]
    else:
        parts = [path for path in _entries(folder) if _is_part(path)] or _partitioned(folder)
    return sorted(parts, key=lambda path: [natural_key(name) for name in path.parts])


def _is_part(path: Path) -> bool:
    if _PART.match(path.name) and suffix_of(path):
        return True
    return bool(_BARE_PART.fullmatch(path.name)) and path.is_file()


def _is_hidden(name: str) -> bool:
    return name.startswith((".", "_")) and "=" not in name


def _entries(folder: Path) -> list[Path]:
    return [path for path in folder.glob("*") if not _is_hidden(path.name)]


def _partition_key(path: Path) -> str | None:
    """Return the key of a key=value folder, and None for anything else."""
    key, equals, _ = path.name.partition("=")
    return key if key and equals and path.is_dir() else None


def _partitioned(folder: Path) -> list[Path]:
    """Return the parts below key=value folders of one key. Empty if the folder holds any other data."""
    entries = [path for path in _entries(folder) if path.is_dir() or suffix_of(path) or _is_part(path)]
    keys = {_partition_key(path) for path in entries}
    if len(keys) != 1 or None in keys:
        return []
    parts = []
    for entry in entries:
        files = [path for path in _entries(entry) if suffix_of(path) or _is_part(path)] or _partitioned(entry)
        if not files and _entries(entry):
            return []
        if not all(_PARTITION_FILE.match(path.name) or _is_part(path) for path in files):
            return []  # such as lr=0.1/forest.csv, where each file is a model
        parts += files
    return parts


def partition_of(part: Path, folder: Path) -> dict[str, str | None]:
    """Return the keys and values in a part's path."""
    pairs = (name.partition("=") for name in part.relative_to(folder).parts[:-1])
    return {unquote(key): None if value == _NO_VALUE else unquote(value) for key, _, value in pairs}


def logged_columns(folder: Path) -> list[str]:
    """Return the columns in a Delta table's log, some of which its older parts may lack. Other folders have none."""
    root = next(filter(_is_delta, _possible_roots(folder)), None)
    if root is None:
        return []
    from deltalake import DeltaTable

    return [field.name for field in DeltaTable(root).schema().fields]
