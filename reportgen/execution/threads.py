"""Work spread over threads, in a way that changes no result."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import ContextVar
from functools import partial
from typing import Any, Generic, TypeVar, cast

from pyarrow import cpu_count

from reportgen.execution.scheduler import CURRENT

Item = TypeVar("Item")
Result = TypeVar("Result")
_IN_WORKER = ContextVar("in_worker", default=False)


def in_parallel(function: Callable[[Item], Result], items: Sequence[Item], size: int) -> list[Result]:
    """`size` is the number of scores in one item: threads do not pay for small ones, and large ones need the memory.

    A call from inside another's threads runs in its turn, since the cores are already busy. Where the rows are
    streamed, all the items run at once, so that they share their passes.
    """
    if (gathering := CURRENT.get()) and len(items) > 1:
        return gathering.run_all([partial(function, item) for item in items])
    workers = min(cpu_count(), len(items), 1 if size < 20_000 else 8 if size < 5_000_000 else 2)
    if workers < 2 or _IN_WORKER.get():
        return [function(item) for item in items]
    return list(in_order(function, items, workers, ahead=len(items)))


def in_order(function: Callable[[Item], Result], items: Iterable[Item], workers: int, ahead: int) -> Iterator[Result]:
    """As `map`, on threads. It takes only a few items `ahead`, so there can be more than memory would hold."""
    pool = ThreadPoolExecutor(workers, initializer=_IN_WORKER.set, initargs=(True,))
    try:
        started: deque[Future[Result]] = deque()
        for item in items:
            started.append(pool.submit(function, item))
            if len(started) > ahead:
                yield started.popleft().result()
        while started:
            yield started.popleft().result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)  # so that Ctrl-C does not wait for the queue


def for_each(function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """A plain loop for rows in memory. Streamed rows are read once for all the items."""
    return in_parallel(function, list(items), 0)


def together(*works: Callable[[], Any], size: int = 0) -> list[Any]:
    """For work of different kinds: as `for_each` or, with a size, as `in_parallel`."""
    return in_parallel(lambda work: work(), works, size)


class remembered(Generic[Result]):
    """A cached_property. Python 3.11's holds one lock for all instances, which a wait for a pass would never free."""

    def __init__(self, compute: Callable[[Any], Result]) -> None:
        self._compute = compute

    def __get__(self, instance: Any, _owner: type | None = None) -> Result:
        if instance is None:
            return cast(Result, self)
        return cast(Result, vars(instance).setdefault(self._compute.__name__, self._compute(instance)))
