"""Spark DataFrames are read as batches of Arrow columns."""

import itertools
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import pyarrow as pa

from reportgen.execution.runner import Parts
from reportgen.execution.spark import Distributed, SparkRunner, jobs
from reportgen.inputs.batches.batch import POSITION, SAMPLE_ROWS, Batch
from reportgen.inputs.batches.pieces import without_cells
from reportgen.inputs.table import EmptyTable, Table, from_arrow


@dataclass(frozen=True)
class FrameRows:
    """The Rows of Spark DataFrames, which have no order that would pair them."""

    frames: Sequence[Any]
    heads: Sequence[Table]
    partitions: Sequence[int]
    runner: SparkRunner
    ordered: bool = False

    def only(self, at: int) -> "FrameRows":
        return FrameRows([self.frames[at]], [self.heads[at]], [self.partitions[at]], self.runner)

    def batches(self, names: Sequence[Collection[str]], size: int) -> Parts:
        return self._batches(self.frames[0], [name for name in self.heads[0].names if name in names[0]], size)

    def some_batches(self) -> Parts:
        sample = self.frames[0].sample(min(1.2 * SAMPLE_ROWS / self.heads[0].rows, 1.0), seed=0)
        return self._batches(sample, list(self.heads[0].names), SAMPLE_ROWS)

    def _batches(self, frame: Any, names: list[str], size: int) -> Parts:
        numbers = {name: str(at) for at, name in enumerate(self.heads[0].names)} | {POSITION: "position"}
        names = [*names, POSITION]
        chosen = frame.select([numbers[name] for name in names])
        return Distributed(self.runner, chosen, self.partitions[0], partial(_larger, names, size))


def _larger(names: list[str], size: int, batches: Iterator[pa.RecordBatch]) -> Iterator[Batch]:
    """Merge Spark's small batches into batches of about `size` rows."""
    for _, group in itertools.groupby(_numbered(batches), lambda entry: entry[0] // size):
        table = pa.Table.from_batches([batch for _, batch in group]).combine_chunks()
        yield Batch((table.rename_columns(names),))


def _numbered(batches: Iterator[pa.RecordBatch]) -> Iterator[tuple[int, pa.RecordBatch]]:
    """Yield each batch that has rows, with the number of rows before it."""
    rows = 0
    for batch in filter(len, batches):
        yield rows, batch
        rows += len(batch)


def frame_rows(frames: Sequence[Any], origins: Sequence[str], runner: SparkRunner) -> FrameRows:
    from pyspark.sql import functions

    numbered, heads, partitions = [], [], []
    for frame, origin in zip(frames, origins, strict=True):
        with jobs():
            # Columns go by number, since Spark reads a dot in a name as a path.
            renamed = frame.toDF(*map(str, range(len(frame.columns))))
            plain = renamed.select(list(map(_as_arrow_takes_it, renamed.schema)))
            sizes = [rows for _, rows in plain.groupBy(functions.spark_partition_id()).count().collect()]
            empty = plain.limit(0).toArrow()
        if not sizes:
            raise EmptyTable(f"{origin}: there are no rows. Check the filters on the DataFrame.")
        head = from_arrow(origin, empty.rename_columns(frame.columns), _place)
        heads.append(replace(without_cells(head), rows=sum(sizes), in_memory=True))
        numbered.append(plain.withColumn("position", functions.monotonically_increasing_id()))
        partitions.append(len(sizes))
    return FrameRows(numbered, heads, partitions, runner)


def _as_arrow_takes_it(field: Any) -> Any:
    # A vector goes as the struct that it is, and any type that Arrow lacks goes as text.
    from pyspark.errors import PySparkException
    from pyspark.sql import functions, types
    from pyspark.sql.pandas.types import to_arrow_type

    column = functions.col(field.name)
    if isinstance(field.dataType, types.UserDefinedType):
        return functions.unwrap_udt(column).alias(field.name)
    with suppress(PySparkException):
        if "interval" not in field.dataType.simpleString():
            to_arrow_type(field.dataType)
            return column
    return column.cast("string").alias(field.name)


def _place(position: int) -> str:
    partition, row = divmod(position, 1 << 33)
    return f"partition {partition}, row {row + 1}"
