"""Work spread over threads, in a way that changes no result."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar
from functools import partial
from typing import Any, Generic, TypeVar, cast

from pyarrow import cpu_count

from reportgen.gathering import CURRENT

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
    pool = ThreadPoolExecutor(workers, initializer=_IN_WORKER.set, initargs=(True,))
    try:
        return list(pool.map(function, items))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)  # so that Ctrl-C does not wait for the queue


def for_each(function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """A plain loop for rows in memory. Streamed rows are read once for all the items."""
    return in_parallel(function, list(items), 0)


def together(*works: Callable[[], Any]) -> list[Any]:
    """As `for_each`, for work of different kinds."""
    return for_each(lambda work: work(), works)


class remembered(Generic[Result]):
    """A cached_property. Python 3.11's holds one lock for all instances, which a wait for a pass would never free."""

    def __init__(self, compute: Callable[[Any], Result]) -> None:
        self._compute = compute

    def __get__(self, instance: Any, _owner: type | None = None) -> Result:
        return cast(Result, vars(instance).setdefault(self._compute.__name__, self._compute(instance)))
