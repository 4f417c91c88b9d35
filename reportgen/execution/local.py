"""The stream engine: one thread reads the batches in turn, and the others work on them."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from pathlib import Path
from typing import Any

import pyarrow as pa

from reportgen.execution import progress
from reportgen.execution.runner import Parcel, Parts, through_steps
from reportgen.execution.scratch import subfolder, writing
from reportgen.execution.threads import in_order
from reportgen.stats.sums import add

_BUFFERED = 64 << 20  # bytes of parcels that wait to be written


@dataclass(frozen=True)
class LocalRunner:
    scratch: Path
    keeps_batches: bool = False

    def parts(self, read: Callable[[int, int], Iterator[Any]], cuts: Sequence[int]) -> Parts:
        def items() -> Iterator[Any]:
            for batch in read(cuts[0], cuts[-1]):
                yield batch
                progress.advance(batch.last_row / cuts[-1])

        return _Local(items, self.scratch)

    def both(self, parts: Iterable[Parts]) -> Parts:
        local_parts = [part for part in parts if isinstance(part, _Local)]

        def items() -> Iterator[Any]:
            return itertools.chain(*(part.results() for part in local_parts))

        return _Local(items, self.scratch)


@dataclass(frozen=True)
class _Local:
    """The `Parts` of the stream engine: a source of items, and the steps that each goes through."""

    items: Callable[[], Iterator[Any]]
    scratch: Path
    steps: tuple[Callable[[Any], Any], ...] = ()

    def map(self, function: Callable[[Any], Any]) -> Parts:
        return replace(self, steps=(*self.steps, function))

    def results(self) -> Iterator[Any]:
        """Yield each batch's result.

        They come in the order of the batches, so that the number of cores changes no digit of a sum.
        """
        workers = pa.cpu_count()
        return in_order(partial(through_steps, self.steps), self.items(), workers, workers + 1)

    def total(self) -> Any:
        return reduce(add, self.results(), None)

    def kept(self) -> Parts:
        return self

    def shuffled(self, buckets: int) -> Parts:
        folder = subfolder(self.scratch)
        waiting: defaultdict[tuple[int, int], list[pa.Table]] = defaultdict(list)
        buffered_bytes = 0
        for parcels in self.results():
            for bucket, (owner, rows) in parcels.items():
                waiting[bucket, owner].append(rows)
                buffered_bytes += rows.nbytes
            if buffered_bytes > _BUFFERED:
                _write(folder, waiting)
                buffered_bytes = 0
        _write(folder, waiting)

        def items() -> Iterator[Path]:
            for bucket in range(buckets):
                yield folder / str(bucket)
                progress.advance((bucket + 1) / buckets)

        return _Local(items, self.scratch, (_read,))


def _write(folder: Path, waiting: dict[tuple[int, int], list[pa.Table]]) -> None:
    # Each bucket is one file of Arrow streams, end to end.
    for (bucket, owner), tables in waiting.items():
        rows = pa.concat_tables(tables, promote_options="permissive").combine_chunks()
        schema = rows.schema.with_metadata({"owner": str(owner)})
        with writing(folder), (folder / str(bucket)).open("ab") as file, pa.ipc.new_stream(file, schema) as writer:
            writer.write_table(rows)
    waiting.clear()


def _read(path: Path) -> list[Parcel]:
    parcels = []
    if path.exists():
        with pa.OSFile(str(path)) as file:
            while file.tell() < file.size():
                rows = pa.ipc.open_stream(file).read_all()
                parcels.append((int(rows.schema.metadata[b"owner"]), rows))
    return parcels
