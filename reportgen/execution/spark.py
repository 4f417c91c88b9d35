"""The Spark engine runs the same functions on executors. Only what they add up to reaches the driver.

It uses DataFrames and mapInArrow alone, so that a classic session and one of Spark Connect serve alike. Between two
stages, our own items travel pickled; no input ever is.
"""

import itertools
import os
import pickle
import re
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Any

import numpy as np
import pyarrow as pa
from threadpoolctl import threadpool_limits

from reportgen._util.errors import InputError, ReportgenError
from reportgen.execution.runner import Parts, through_steps
from reportgen.stats.sums import add

_APP_NAME = "reportgen"
_LOCAL_SESSION = {
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.log.level": "OFF",  # a failure reaches the user as one message
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.driver.memory": "2g",
}
# Spark hands over 10,000 rows at once whatever their size, so an item is cut into small ones.
_SCHEMA, _CHUNK = "bucket int, last boolean, data binary", 8192
_MOST_TOTALS = 4  # each can be megabytes, so more are first merged on the executors
Opener = Callable[[Iterator[pa.RecordBatch]], Iterator[Any]]


def runner_for(frames: Sequence[Any], stack: ExitStack) -> "SparkRunner":
    """Return a runner on the caller's session, or else on a local one that ends with the report."""
    try:
        from pyspark.errors import PySparkRuntimeError
        from pyspark.sql import SparkSession
    except ImportError:
        raise InputError(
            "--engine spark needs PySpark. In reportgen's folder, run: pip install '.[spark]'. Or use --engine stream."
        ) from None
    try:
        session = frames[0].sparkSession if frames else SparkSession.active()  # of this thread, or else of any
    except PySparkRuntimeError:
        session = _start(SparkSession.builder)
        # A session on a context that the user started has that context's name, and stopping it would stop theirs.
        if "SPARK_REMOTE" in os.environ or session.sparkContext.appName == _APP_NAME:
            stack.callback(session.stop)
    with jobs():  # a range has a partition for each core, and Connect tells that in no other way
        numbers = session.range(100_000).where("id = 99999").selectExpr("spark_partition_id()").collect()
    return SparkRunner(session, stack, numbers[0][0] + 1)


def _start(builder: Any) -> Any:
    if not os.environ.keys() & {"PYSPARK_GATEWAY_PORT", "SPARK_REMOTE"}:  # otherwise spark-submit or a server decides
        java_home = os.environ.get("JAVA_HOME")
        search_path = os.path.join(java_home, "bin") if java_home else None  # noqa: PTH118
        if not shutil.which("java", path=search_path):
            raise InputError(
                "--engine spark needs Java 17 or later. Install it, as with apt install openjdk-17-jre-headless, and"
                " put it on PATH or in JAVA_HOME. Or use --engine stream."
            )
        os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
        os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
        builder = builder.config(map=_LOCAL_SESSION)
    return builder.appName(_APP_NAME).getOrCreate()


@contextmanager
def jobs() -> Iterator[None]:
    """Turn the failure of a Spark job into one short error of our own."""
    try:
        yield
    except ReportgenError:
        raise
    except Exception as error:  # Py4J, gRPC and PySpark each have their own
        error_lines = re.findall(r"(?m)^\S*(?:Error|Exception): .*", str(error))
        cause = error_lines[-1] if error_lines else str(error)
        raise ReportgenError(
            f"A Spark job failed: {cause[:300]}. Check that every executor has this version of reportgen, can"
            " read the inputs, and has the memory; Spark's logs say more."
        ) from error


@dataclass(frozen=True)
class SparkRunner:
    session: Any
    stack: ExitStack
    cores: int
    keeps_batches: bool = True

    def parts(self, read: Callable[[int, int], Iterator[Any]], cuts: Sequence[int]) -> Parts:
        even = np.linspace(0, cuts[-1], self.cores + 1)
        spans = list(itertools.pairwise(sorted({cuts[position] for position in np.searchsorted(cuts, even)})))

        def batches(numbers: Iterator[pa.RecordBatch]) -> Iterator[Any]:
            for span_numbers in numbers:
                for number in span_numbers["id"].to_pylist():
                    yield from read(*spans[number])

        return Distributed(self, self.session.range(0, len(spans), 1, len(spans)), len(spans), batches)

    def both(self, parts: Iterable[Parts]) -> Parts:
        listed = tuple(part for part in parts if isinstance(part, Distributed))
        return replace(listed[0], others=listed[1:])


@dataclass(frozen=True)
class Distributed:
    """The `Parts` of the Spark engine: a DataFrame that holds items, and the steps that each goes through.

    An InputError travels as an item, since Spark would retry its task and then wrap it in a Java trace.
    """

    runner: SparkRunner
    frame: Any
    partitions: int
    opener: Opener  # it gives the items in a partition of the frame
    steps: tuple[Callable[[Any], Any], ...] = ()
    others: tuple["Distributed", ...] = ()  # their items come too

    def map(self, function: Callable[[Any], Any]) -> Parts:
        others = tuple(replace(other, steps=(*other.steps, function)) for other in self.others)
        return replace(self, steps=(*self.steps, function), others=others)

    def _saved(self, keyed: Callable[[Iterator[Any]], Iterable[tuple[int, Any]]], codec: str) -> tuple[Any, int]:
        """Return a DataFrame of the finished items in pickled chunks, and its number of partitions."""
        sources = [self, *self.others]
        frames = [
            source.frame.mapInArrow(partial(_run, source.opener, source.steps, keyed, codec), _SCHEMA)
            for source in sources
        ]
        union = reduce(lambda first, second: first.unionAll(second), frames)
        return union, sum(source.partitions for source in sources)

    def total(self) -> Any:
        with jobs():
            frame, partitions = self._saved(_one_total, "zstd")
            while partitions > _MOST_TOTALS:
                fewer = max(partitions // 32, _MOST_TOTALS)
                dealt = _together(frame.selectExpr(f"spark_partition_id() % {fewer} as bucket", "last", "data"), fewer)
                frame, partitions = Distributed(self.runner, dealt, fewer, _items)._saved(_one_total, "zstd")
            rows = frame.collect()
        return _unless_a_fault(reduce(_merged, (item for _, item in _joined(rows)), None))

    def kept(self) -> Parts:
        from pyspark import StorageLevel
        from pyspark.errors import PySparkException

        with jobs():
            frame, partitions = self._saved(enumerate, "lz4")
            fewer = min(partitions, 2 * self.runner.cores)
            frame = frame.coalesce(fewer)
            with suppress(PySparkException):  # a serverless cluster caches nothing, and reads the rows again
                # On disk, so that the executors' memory stays the caller's. The system caches what it can.
                self.runner.stack.callback(frame.persist(StorageLevel.DISK_ONLY).unpersist, blocking=True)
        return Distributed(self.runner, frame, fewer, _items)

    def shuffled(self, buckets: int) -> Parts:
        with jobs():
            frame, _ = self._saved(_parcels, "lz4")
            return Distributed(self.runner, _together(frame, buckets), buckets, _buckets)


def _together(frame: Any, partitions: int) -> Any:
    # The items of a bucket come to one partition, each with its chunks in order.
    numbered = frame.selectExpr("bucket", "last", "data", "monotonically_increasing_id() as number")
    return numbered.repartition(partitions, "bucket").sortWithinPartitions("bucket", "number")


def _run(
    opener: Opener,
    steps: Sequence[Callable[[Any], Any]],
    keyed: Callable[[Iterator[Any]], Iterable[tuple[int, Any]]],
    codec: str,
    batches: Iterator[pa.RecordBatch],
) -> Iterator[pa.RecordBatch]:
    items = (through_steps(steps, _unless_a_fault(item)) for item in opener(batches))
    with threadpool_limits(1, "blas"):
        for bucket, item in keyed(_up_to_a_fault(items)):
            yield _chunks(bucket, item, codec)


def _one_total(items: Iterator[Any]) -> list[tuple[int, Any]]:
    return [(0, reduce(_merged, items, None))]


def _parcels(items: Iterator[Any]) -> Iterator[tuple[int, Any]]:
    for item in items:
        if isinstance(item, InputError):
            yield 0, item
        else:
            yield from item.items()


def _chunks(bucket: int, item: Any, codec: str) -> pa.RecordBatch:
    # A tally is mostly small counts, and would fill the driver's heap if it were not compressed.
    plain = pickle.dumps(item, pickle.HIGHEST_PROTOCOL)
    data = pickle.dumps((pa.compress(plain, codec, asbytes=True), len(plain), codec))
    ends = np.append(np.arange(0, len(data), _CHUNK), len(data)).astype(np.int32)
    cells = pa.Array.from_buffers(pa.binary(), len(ends) - 1, [None, pa.py_buffer(ends), pa.py_buffer(data)])
    return pa.record_batch(
        {"bucket": np.full(len(cells), bucket, np.int32), "last": ends[1:] == len(data), "data": cells}
    )


def _joined(rows: Iterable[Any]) -> Iterator[tuple[int, Any]]:
    """Yield the buckets and items that `_chunks` cut up."""
    waiting = []
    for bucket, last, data in rows:
        waiting.append(data)
        if last:
            yield bucket, pickle.loads(pa.decompress(*pickle.loads(b"".join(waiting))))
            waiting.clear()


def _rows(batches: Iterator[pa.RecordBatch]) -> Iterator[Any]:
    for batch in batches:
        yield from zip(*(column.to_pylist() for column in batch.columns[:3]), strict=True)


def _items(batches: Iterator[pa.RecordBatch]) -> Iterator[Any]:
    return (item for _, item in _joined(_rows(batches)))


def _buckets(batches: Iterator[pa.RecordBatch]) -> Iterator[Any]:
    for _, entries in itertools.groupby(_joined(_rows(batches)), lambda entry: entry[0]):
        yield [_unless_a_fault(parcel) for _, parcel in entries]


def _merged(total: Any, part: Any) -> Any:
    try:
        return add(_unless_a_fault(total), _unless_a_fault(part))
    except InputError as error:
        return error


def _up_to_a_fault(items: Iterator[Any]) -> Iterator[Any]:
    try:
        yield from items
    except InputError as error:
        yield error


def _unless_a_fault(item: Any) -> Any:
    if isinstance(item, InputError):
        raise item
    return item
