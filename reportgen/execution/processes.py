"""Helper processes draw, lay out and read saved reports for the command. That is Python's work, so threads cannot.

They only save time: whatever they fail to do, the command does itself, and so meets any error in the usual way.
"""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from reportgen.execution.room import has_spare_processes

Result = TypeVar("Result")
_MOST = 4
_PATIENCE = 3  # seconds


@dataclass(frozen=True)
class Helpers:
    pool: ProcessPoolExecutor

    def begin(self, function: Callable[..., Result], *arguments: Any) -> Callable[[], Result]:
        """The function that this returns gives the result. `function` is sent by its name."""
        job = partial(function, *arguments)
        try:
            answer = self.pool.submit(job)
        except RuntimeError:  # a helper has died
            return job
        return lambda: job() if answer.exception() else answer.result()


@contextmanager
def forked(warm_up: Callable[[], object], caller_works: bool) -> Iterator[Helpers | None]:
    """Enter this before any thread starts. The helpers warm up while the caller goes on."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else 1  # elsewhere a fork is unsafe
    count = min(cores - caller_works, _MOST)
    helpers = None
    with suppress(OSError, RuntimeError):  # there is no room for another process or thread
        if cores > 1 and has_spare_processes():
            pool = ProcessPoolExecutor(count, multiprocessing.get_context("fork"), _start)
            pool.submit(int).result(_PATIENCE)  # once one job is back, every process and thread of the pool has started
            helpers = Helpers(pool)
            for _ in range(count):
                helpers.begin(warm_up)
    try:
        yield helpers
    finally:
        for helper in multiprocessing.active_children():  # they may still be warming up
            helper.kill()


def _start() -> None:
    def end_with_the_command() -> None:
        multiprocessing.parent_process().join()  # type: ignore[union-attr]
        os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())
    threading.Thread(target=end_with_the_command, daemon=True).start()
