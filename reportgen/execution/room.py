"""The command fits itself to the limits that ulimit sets, and names them when they stop it."""

import os
import sys
import threading

from reportgen._util.errors import ReportgenError

_LEAST_ADDRESSES = 560_000 * 1024  # the libraries map nearly this much, and some abort where they cannot
_FEW_PROCESSES = 64
# How the libraries word their errors, for which they have no types.
_NO_MEMORY = ("failed to map segment", "cannot allocate memory")
_NO_THREAD = ("start new thread", "launch worker thread", "resource temporarily unavailable")


def _limit(name: str) -> float:
    if sys.platform == "win32":
        return float("inf")
    import resource

    soft_limit = resource.getrlimit(getattr(resource, name))[0]
    return float("inf") if soft_limit == resource.RLIM_INFINITY else soft_limit


def check_limits() -> None:
    """Refuse limits under which the libraries would abort. Call this before Arrow is imported."""
    addresses = _limit("RLIMIT_AS")
    if addresses < _LEAST_ADDRESSES:
        raise out_of_memory()
    if addresses < float("inf"):  # Arrow's own allocator reserves gigabytes that it never uses, which ulimit -v counts
        os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    if _limit("RLIMIT_NPROC") < _FEW_PROCESSES:
        _try_threads()


def _try_threads() -> None:
    """Check that all the threads of a run can start. Arrow aborts where it cannot start one."""
    ended = threading.Event()
    threads = [threading.Thread(target=ended.wait) for _ in range(2 * (os.cpu_count() or 1) + 4)]
    try:
        for thread in threads:
            thread.start()
    except RuntimeError as error:
        raise no_thread(error) from None
    finally:
        ended.set()
        for thread in threads:
            if thread.is_alive():
                thread.join()


def out_of_memory() -> ReportgenError:
    limit = _limit("RLIMIT_AS")
    if limit < float("inf"):
        return ReportgenError(
            f"The {limit / 1e6:,.0f} MB of memory that ulimit -v allows are not enough. Raise that limit."
        )
    return ReportgenError("The machine ran out of memory. Use a larger one, --engine stream, or fewer models.")


def no_thread(error: BaseException) -> ReportgenError:
    return ReportgenError(
        f"The system would not start a thread ({error}). Raise the limit on processes or memory (ulimit -u or -v)."
    )


def as_a_limit(error: BaseException) -> ReportgenError | None:
    """Return a library's error as our own, if it reports a limit of the machine."""
    text = str(error).lower()
    if isinstance(error, MemoryError) or any(phrase in text for phrase in _NO_MEMORY):
        return out_of_memory()
    if any(phrase in text for phrase in _NO_THREAD):
        return no_thread(error)
    return None
