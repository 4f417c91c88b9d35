"""Random streams and threads, arranged so that neither changes a result."""

import os
import zlib
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numpy as np

from reportgen.options import Options

Item = TypeVar("Item")
Result = TypeVar("Result")


def stream(options: Options, purpose: str) -> np.random.Generator:
    """Each purpose has its own stream, so switching one analysis on moves no other."""
    return np.random.default_rng([options.seed, zlib.crc32(purpose.encode())])


def in_parallel(function: Callable[[Item], Result], items: Sequence[Item], size: int) -> list[Result]:
    """`size` is the number of scores in one item: threads do not pay for small ones, and large ones need the memory."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    workers = min(cores, len(items), 1 if size < 20_000 else 8 if size < 5_000_000 else 2)
    if workers < 2:
        return [function(item) for item in items]
    pool = ThreadPoolExecutor(workers)
    try:
        return list(pool.map(function, items))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)  # so that Ctrl-C does not wait for the queue
