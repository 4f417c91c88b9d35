"""The Spark engine: the same functions, run on executors. Only what they add up to reaches the driver."""

import itertools
import os
import pickle
import re
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import numpy as np
import pyarrow as pa
from threadpoolctl import threadpool_limits

from reportgen._util.errors import InputError, ReportgenError
from reportgen.execution.runner import Parts
from reportgen.stats.sums import add

_LOCAL_SESSION = {
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.log.level": "OFF",  # a failure reaches the user as one message
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.driver.memory": "2g",
}


def session_for(frames: Sequence[Any], stack: ExitStack) -> Any:
    """The caller's session, or else a local one that ends with the report."""
    try:
        from pyspark.sql import SparkSession
    except ImportError:
        raise InputError(
            "--engine spark needs PySpark. In reportgen's folder, run: pip install '.[spark]'. Or use --engine stream."
        ) from None
    session = frames[0].sparkSession if frames else SparkSession.getActiveSession()
    if session is None:
        session = _start(SparkSession.builder)
        stack.callback(session.stop)
    if ".connect." in type(session).__module__:
        raise InputError(
            "Spark Connect cannot run the passes. Use a classic session, or save Parquet and use --engine stream."
        )
    return session


def _start(builder: Any) -> Any:
    if "PYSPARK_GATEWAY_PORT" not in os.environ:  # under spark-submit, its settings hold
        if not shutil.which("java", path=os.path.join(home, "bin") if (home := os.environ.get("JAVA_HOME")) else None):  # noqa: PTH118
            raise InputError(
                "--engine spark needs Java 17 or later. Install it, as with apt install openjdk-17-jre-headless, and"
                " put it on PATH or in JAVA_HOME. Or use --engine stream."
            )
        os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
        os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
        builder = builder.config(map=_LOCAL_SESSION)
    return builder.appName("reportgen").getOrCreate()


@dataclass(frozen=True)
class SparkRunner:
    session: Any
    stack: ExitStack
    keeps_batches: bool = True

    def parts(self, read: Callable[[int, int], Iterator[Any]], cuts: Sequence[int]) -> Parts:
        context = self.session.sparkContext
        even = np.linspace(0, cuts[-1], context.defaultParallelism + 1)
        spans = list(itertools.pairwise(sorted({cuts[at] for at in np.searchsorted(cuts, even)})))
        batches = context.parallelize(spans, len(spans)).flatMap(lambda span: _up_to_a_fault(read(*span)))
        return Distributed(batches, self)

    def both(self, parts: Iterable[Parts]) -> Parts:
        return Distributed(
            self.session.sparkContext.union([each.rdd for each in parts if isinstance(each, Distributed)]), self
        )


@dataclass(frozen=True)
class Distributed:
    """An InputError travels as an item, since Spark would retry its task and then wrap it in a Java trace."""

    rdd: Any
    runner: SparkRunner

    def map(self, function: Callable[[Any], Any]) -> Parts:
        def each(items: Iterator[Any]) -> Iterator[Any]:
            return _up_to_a_fault(function(_unless_a_fault(item)) for item in items)

        return replace(self, rdd=self.rdd.mapPartitions(each))

    def total(self) -> Any:
        from py4j.protocol import Py4JError
        from pyspark.errors import PySparkException

        totals = self.rdd.mapPartitions(_total_of_partition)
        try:
            if totals.getNumPartitions() > 4:  # each total can be megabytes, so many are merged on the executors
                found = [totals.treeReduce(lambda a, b: _compressed(_merged(_expanded(a), _expanded(b))), depth=3)]
            else:
                found = totals.collect()
        except (Py4JError, PySparkException, ConnectionError) as error:
            cause = re.findall(r"(?m)^\S*(?:Error|Exception): .*", str(error))[-1:] or [str(error)]
            raise ReportgenError(
                f"A Spark job failed: {cause[0][:300]}. Check that every executor has this version of reportgen, can"
                " read the inputs, and has the memory; Spark's logs say more."
            ) from error
        return _unless_a_fault(reduce(_merged, map(_expanded, found), None))

    def kept(self) -> Parts:
        from pyspark import StorageLevel

        # On disk, so that the executors' memory stays the caller's. The system caches what it can.
        cores = self.rdd.context.defaultParallelism
        rdd = (self.rdd.coalesce(2 * cores) if self.rdd.getNumPartitions() > 2 * cores else self.rdd).persist(
            StorageLevel.DISK_ONLY
        )
        self.runner.stack.callback(rdd.unpersist)
        return replace(self, rdd=rdd)

    def shuffled(self, buckets: int) -> Parts:
        def gathered(entry: tuple[int, Iterable[Any]]) -> Any:
            parcels = list(entry[1])
            return next((each for each in parcels if isinstance(each, InputError)), parcels)

        parcels = self.rdd.flatMap(lambda item: [(0, item)] if isinstance(item, InputError) else item.items())
        return replace(self, rdd=parcels.groupByKey(buckets, int).map(gathered))


def _total_of_partition(items: Iterator[Any]) -> list[tuple[bytes, int]]:
    with threadpool_limits(1, "blas"):
        return [_compressed(reduce(_merged, items, None))]


def _merged(total: Any, part: Any) -> Any:
    try:
        return add(_unless_a_fault(total), _unless_a_fault(part))
    except InputError as error:
        return error


def _compressed(total: Any) -> tuple[bytes, int]:
    """Spark pickles a task's result in any case. A tally is mostly small counts, and would fill the driver's heap."""
    data = pickle.dumps(total, pickle.HIGHEST_PROTOCOL)
    return pa.compress(data, "zstd", asbytes=True), len(data)


def _expanded(total: tuple[bytes, int]) -> Any:
    return pickle.loads(pa.decompress(*total, "zstd"))


def _up_to_a_fault(items: Iterator[Any]) -> Iterator[Any]:
    try:
        yield from items
    except InputError as error:
        yield error


def _unless_a_fault(item: Any) -> Any:
    if isinstance(item, InputError):
        raise item
    return item
