"""Limits on the size of inputs. They are far above real use, and refuse a wrong file before it exhausts the machine."""

import os
from collections.abc import Iterator
from pathlib import Path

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
_PROCESS, _GROUPS = Path("/proc/self"), Path("/sys/fs/cgroup")


def usable_memory() -> int | None:
    """Return the least of the machine's memory, a container's limit, and what ulimit -v leaves. Windows tells none."""
    if not hasattr(os, "sysconf"):
        return None
    import resource

    page = os.sysconf("SC_PAGE_SIZE")
    ceilings = [os.sysconf("SC_PHYS_PAGES") * page, *_container_limits()]
    address_space = resource.getrlimit(resource.RLIMIT_AS)[0]
    if address_space != resource.RLIM_INFINITY:
        statm = _text(_PROCESS / "statm")
        pages_in_use = int(statm.split()[0]) if statm else 0
        ceilings.append(max(address_space - page * pages_in_use, 0))
    return min(ceilings)


def _container_limits() -> Iterator[int]:
    """Yield the memory limits of this process's control groups, and of those above them."""
    for line in _text(_PROCESS / "cgroup").splitlines():
        _, controllers, path = line.split(":", 2)
        if not controllers:  # version 2
            root, name = _GROUPS, "memory.max"
        elif "memory" in controllers.split(","):  # version 1
            root, name = _GROUPS / "memory", "memory.limit_in_bytes"
        else:
            continue
        group = Path(path.lstrip("/"))
        for folder in (group, *group.parents):
            words = _text(root / folder / name).split()
            yield from (int(word) for word in words if word.isdigit())


def _text(path: Path) -> str:
    try:
        return path.read_text()
    except OSError:
        return ""


def analysis_bytes(rows: int, score_columns: int) -> int:
    return rows * (_PER_ROW + score_columns * _PER_MODEL_ROW)


def check_memory(origin: str, needed: int) -> None:
    available = usable_memory()
    if available is not None and needed > available:
        raise InputError(
            f"{origin}: this needs at least {needed / 1e6:,.0f} MB of memory, and the process may use"
            f" {available / 1e6:,.0f} MB. Save it as Parquet and pass --engine stream, or use a larger machine."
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


def check_labels(origin: str, count: int) -> None:
    check_count(origin, count, CLASSES, "labels", "Keep those that matter, or name the true labels with --truth.")
