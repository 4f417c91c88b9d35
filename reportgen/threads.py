"""Work spread over threads, in a way that changes no result."""

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")
_WORKER = "reportgen"


def in_parallel(function: Callable[[Item], Result], items: Sequence[Item], size: int) -> list[Result]:
    """`size` is the number of scores in one item: threads do not pay for small ones, and large ones need the memory.

    A call from inside another's threads runs in its turn, since the cores are already busy.
    """
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    workers = min(cores, len(items), 1 if size < 20_000 else 8 if size < 5_000_000 else 2)
    if workers < 2 or threading.current_thread().name.startswith(_WORKER):
        return [function(item) for item in items]
    pool = ThreadPoolExecutor(workers, _WORKER)
    try:
        return list(pool.map(function, items))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)  # so that Ctrl-C does not wait for the queue
