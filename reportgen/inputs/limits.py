"""Limits far above real use, so that a wrong or damaged file is refused quickly instead of exhausting the machine."""

import os

from reportgen._util.errors import InputError

MODELS = 500
CLASSES = 5_000
COLUMNS = 20_000
NAME_LENGTH = 1_000  # of a header, label, id or level
CELL_LENGTH = 1 << 20
FOLDS = 1_000
UNPACKED = 4 << 30
# Past this size, a file that also unpacks this many times over is not a table of predictions.
SUSPECT_SIZE, SUSPECT_RATIO = 256 << 20, 200

# Peak bytes, from the runs in benchmarks/: each score is held once, and ranking one model needs room for each row.
_PER_ROW, _PER_MODEL_ROW = 80, 10
TEXT_FACTOR = 3


def machine_memory() -> int | None:
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") if hasattr(os, "sysconf") else None


def analysis_bytes(rows: int, score_columns: int) -> int:
    return rows * (_PER_ROW + score_columns * _PER_MODEL_ROW)


def check_memory(origin: str, needed: int) -> None:
    available = machine_memory()
    if available is not None and needed > available:
        raise InputError(
            f"{origin}: this needs at least {needed / 1e9:,.1f} GB of memory, and the machine has"
            f" {available / 1e9:,.1f} GB. Save it as Parquet and pass --engine stream, or use a larger machine."
        )


def check_unpacked(origin: str, packed: int, unpacked: int) -> None:
    if unpacked > UNPACKED or unpacked > max(SUSPECT_SIZE, SUSPECT_RATIO * packed):
        raise InputError(
            f"{origin}: it unpacks to {unpacked / 1e6:,.0f} MB or more, past the limit for a file of its size. "
            "If it really holds predictions, save it as Parquet."
        )


def check_count(origin: str, count: int, limit: int, what: str, cure: str) -> None:
    if count > limit:
        raise InputError(f"{origin}: {count:,} {what}, past the limit of {limit:,}. {cure}")
