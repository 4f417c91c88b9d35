"""Work is spread over at most one thread for each core, in a way that changes no result."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import ContextVar
from functools import partial
from typing import Any, TypeVar

from pyarrow import cpu_count

from reportgen.execution.room import no_thread
from reportgen.execution.scheduler import CURRENT

Item = TypeVar("Item")
Result = TypeVar("Result")
_IN_WORKER = ContextVar("in_worker", default=False)


def in_parallel(function: Callable[[Item], Result], items: Sequence[Item], size: int) -> list[Result]:
    """Apply a function to each item, on threads where that pays.

    `size` is the number of scores in one item: threads do not pay for small ones, and large ones need the memory.

    A call from inside another's threads runs in its turn, since the cores are already busy. Where the rows are
    streamed, all the items run at once, so that they share their passes.
    """
    if CURRENT.get():
        waits = [begin(partial(function, item)) for item in items]
        return [wait() for wait in waits]
    return list(lazily(function, items, size, ahead=len(items)))


def lazily(function: Callable[[Item], Result], items: Sequence[Item], size: int, ahead: int = 0) -> Iterator[Result]:
    """Work as `in_parallel` does, where no pass is made and the results are too large to hold at once."""
    workers = min(cpu_count(), len(items), _most_workers(size))
    if workers < 2 or _IN_WORKER.get():
        return map(function, items)
    return in_order(function, items, workers, ahead or workers)


def _most_workers(size: int) -> int:
    if size < 20_000:
        return 1
    return 8 if size < 5_000_000 else 2


def in_order(function: Callable[[Item], Result], items: Iterable[Item], workers: int, ahead: int) -> Iterator[Result]:
    """Map on threads, taking only a few items `ahead`, so that there can be more than memory would hold."""
    pool = ThreadPoolExecutor(workers, initializer=_IN_WORKER.set, initargs=(True,))
    try:
        started: deque[Future[Result]] = deque()
        for item in items:
            started.append(submit(pool, function, item))
            if len(started) > ahead:
                yield started.popleft().result()
        while started:
            yield started.popleft().result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)  # so that Ctrl-C does not wait for the queue


def submit(pool: ThreadPoolExecutor, function: Callable[..., Result], *arguments: object) -> "Future[Result]":
    try:
        return pool.submit(function, *arguments)
    except RuntimeError as error:
        raise no_thread(error) from None


def begin(work: Callable[[], Result]) -> Callable[[], Result]:
    """Begin some work, and return the function that gives its result. For rows in memory it is done at once."""
    if scheduler := CURRENT.get():
        return scheduler.begin(work)
    result = work()
    return lambda: result


def for_each(function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """Apply a function to each item. Streamed rows are read once for all of them."""
    return in_parallel(function, list(items), 0)


def together(*works: Callable[[], Any], size: int = 0) -> list[Any]:
    """Run work of different kinds, as `for_each` or, with a size, as `in_parallel` does."""
    return in_parallel(lambda work: work(), works, size)
