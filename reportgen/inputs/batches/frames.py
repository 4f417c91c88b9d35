"""Spark DataFrames are read as batches of Arrow columns."""

import itertools
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import pyarrow as pa

from reportgen.execution.runner import Parts
from reportgen.execution.spark import Distributed, SparkRunner
from reportgen.inputs.batches.batch import POSITION, SAMPLE_ROWS, Batch
from reportgen.inputs.batches.pieces import without_cells
from reportgen.inputs.table import EmptyTable, Table, from_arrow


@dataclass(frozen=True)
class FrameRows:
    """Spark DataFrames. Their rows have no order that would pair them."""

    frames: Sequence[Any]
    heads: Sequence[Table]
    runner: SparkRunner
    ordered: bool = False

    def only(self, at: int) -> "FrameRows":
        return replace(self, frames=self.frames[at : at + 1], heads=self.heads[at : at + 1])

    def batches(self, names: Sequence[Collection[str]], size: int) -> Parts:
        return self._batches(self.frames[0], [name for name in self.heads[0].names if name in names[0]], size)

    def some_batches(self) -> Parts:
        sample = self.frames[0].sample(min(1.2 * SAMPLE_ROWS / self.heads[0].rows, 1.0), seed=0)
        return self._batches(sample, list(self.heads[0].names), SAMPLE_ROWS)

    def _batches(self, frame: Any, names: list[str], size: int) -> Parts:
        numbers = {name: str(at) for at, name in enumerate(self.heads[0].names)} | {POSITION: "position"}
        names = [*names, POSITION]
        packed = frame.select([numbers[name] for name in names]).mapInArrow(partial(_packed, size), "cells binary")
        return Distributed(
            packed.rdd.map(lambda row: Batch((pa.ipc.open_stream(row[0]).read_all().rename_columns(names),))),
            self.runner,
        )


def _packed(size: int, batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """Spark's batches are small. Each row of the result holds a large one."""
    for _, group in itertools.groupby(_numbered(batches), lambda entry: entry[0] // size):
        table, sink = pa.Table.from_batches([batch for _, batch in group]).combine_chunks(), pa.BufferOutputStream()
        with pa.ipc.new_stream(sink, table.schema) as writer:
            writer.write_table(table)
        yield pa.record_batch({"cells": [sink.getvalue().to_pybytes()]})


def _numbered(batches: Iterator[pa.RecordBatch]) -> Iterator[tuple[int, pa.RecordBatch]]:
    rows = 0
    for batch in filter(len, batches):
        yield rows, batch
        rows += len(batch)


def frame_rows(frames: Sequence[Any], origins: Sequence[str], runner: SparkRunner) -> FrameRows:
    from pyspark.sql import functions, types

    numbered, heads = [], []
    for frame, origin in zip(frames, origins, strict=True):
        # Columns go by number, since Spark reads a dot in a name as a path. A vector goes as the struct that it is.
        renamed = frame.toDF(*map(str, range(len(frame.columns))))
        plain = renamed.select(
            [
                functions.unwrap_udt(field.name).alias(field.name)
                if isinstance(field.dataType, types.UserDefinedType)
                else field.name
                for field in renamed.schema
            ]
        )
        if not (rows := plain.count()):
            raise EmptyTable(f"{origin}: there are no rows. Check the filters on the DataFrame.")
        head = from_arrow(origin, plain.limit(0).toArrow().rename_columns(frame.columns), _place)
        heads.append(replace(without_cells(head), rows=rows, in_memory=True))
        numbered.append(plain.withColumn("position", functions.monotonically_increasing_id()))
    return FrameRows(numbered, heads, runner)


def _place(position: int) -> str:
    partition, row = divmod(position, 1 << 33)
    return f"partition {partition}, row {row + 1}"
