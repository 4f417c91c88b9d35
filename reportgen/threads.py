"""Work spread over threads, in a way that changes no result."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar
from typing import TypeVar

from pyarrow import cpu_count

Item = TypeVar("Item")
Result = TypeVar("Result")
_IN_WORKER = ContextVar("in_worker", default=False)


def in_parallel(function: Callable[[Item], Result], items: Sequence[Item], size: int) -> list[Result]:
    """`size` is the number of scores in one item: threads do not pay for small ones, and large ones need the memory.

    A call from inside another's threads runs in its turn, since the cores are already busy.
    """
    workers = min(cpu_count(), len(items), 1 if size < 20_000 else 8 if size < 5_000_000 else 2)
    if workers < 2 or _IN_WORKER.get():
        return [function(item) for item in items]
    pool = ThreadPoolExecutor(workers, initializer=_IN_WORKER.set, initargs=(True,))
    try:
        return list(pool.map(function, items))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)  # so that Ctrl-C does not wait for the queue
