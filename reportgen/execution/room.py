"""The command fits itself to the limits that ulimit sets, and names them when they stop it."""

import ctypes
import os
import sys
import threading
from contextlib import suppress

from reportgen._util.errors import ReportgenError

_LEAST_ADDRESSES = 480_000 * 1024  # the libraries map nearly this much, and some abort where they cannot
_FEW_PROCESSES = 64
_TRIM_THRESHOLD, _MMAP_THRESHOLD, _ARENA_MAX = -1, -3, -8  # as mallopt numbers them


def _limit(name: str) -> float:
    if sys.platform == "win32":
        return float("inf")
    import resource

    most = resource.getrlimit(getattr(resource, name))[0]
    return float("inf") if most == resource.RLIM_INFINITY else most


def tune_allocators() -> None:
    """Call this before Arrow is imported."""
    if (most := _limit("RLIMIT_AS")) < _LEAST_ADDRESSES:
        raise out_of_memory()
    # glibc gives each large array back to the system at once, and the page faults took a fifth of a streamed report.
    settings = {_MMAP_THRESHOLD: 32 << 20, _TRIM_THRESHOLD: 256 << 20}
    if most < float("inf"):  # allocators reserve gigabytes that they never use, which ulimit -v counts
        os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
        settings = {_ARENA_MAX: 1}
    with suppress(AttributeError):
        for setting in settings.items() if sys.platform == "linux" else ():
            ctypes.CDLL(None).mallopt(*setting)


def check_threads() -> None:
    """Arrow aborts where it cannot start one, so under a tight limit all that a run needs are tried first."""
    ended = threading.Event()
    threads = [threading.Thread(target=ended.wait) for _ in range(2 * (os.cpu_count() or 1) + 4)]
    try:
        for each in () if has_spare_processes() else threads:
            each.start()
    except RuntimeError as error:
        raise no_thread(error) from None
    finally:
        ended.set()
        for each in filter(threading.Thread.is_alive, threads):
            each.join()


def has_spare_processes() -> bool:
    return _limit("RLIMIT_NPROC") >= _FEW_PROCESSES


def out_of_memory() -> ReportgenError:
    if (most := _limit("RLIMIT_AS")) < float("inf"):
        return ReportgenError(
            f"The {most / 1e6:,.0f} MB of memory that ulimit -v allows are not enough. Raise that limit."
        )
    return ReportgenError("The machine ran out of memory. Use a larger one, --engine stream, or fewer models.")


def no_thread(error: BaseException) -> ReportgenError:
    return ReportgenError(
        f"The system would not start a thread ({error}). Raise the limit on processes or memory (ulimit -u or -v)."
    )


def as_a_limit(error: BaseException) -> ReportgenError | None:
    """Each library reports a want of memory or of threads in words of its own."""
    text = str(error).lower()
    if isinstance(error, MemoryError) or any(
        each in text for each in ("failed to map segment", "cannot allocate memory")
    ):
        return out_of_memory()
    if any(each in text for each in ("start new thread", "launch worker thread", "resource temporarily unavailable")):
        return no_thread(error)
    return None
