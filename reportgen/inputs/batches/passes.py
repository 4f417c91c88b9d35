"""Runs the engine's questions over the loaded batches."""

from collections.abc import Callable, Collection, Hashable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from reportgen.execution import progress
from reportgen.execution.runner import Parcel, Parts
from reportgen.execution.streamed import Question, answer, needed
from reportgen.inputs.batches.batch import by_bucket
from reportgen.inputs.batches.loader import Loader
from reportgen.inputs.load.blocks import Block
from reportgen.inputs.load.columns import Columns
from reportgen.stats.arrays import Array
from reportgen.stats.design import Column

_MOST_NUMBERS = 30_000_000  # in the answers of one pass
_BUCKET_KEYS = 8_000_000


@dataclass(frozen=True)
class Store:
    """A batch's stored columns, each of one type in every batch."""

    loader: Loader
    columns: Columns
    precisions: Sequence[np.dtype | None]  # of each model's scores, since the parts of a folder may differ in it
    text_keys: Collection[str]

    def column(self, blocks: list[Block], name: Any) -> Any:
        column = self.columns.read(self.loader.placed(blocks), name)
        if isinstance(name, tuple):
            kind, at = name
            if kind in ("scores", "confidence"):  # + 0 turns -0.0 into 0.0
                return np.add(column, 0, dtype=self.precisions[at] if kind == "scores" else None)
        return column.cast(pa.string()) if name in self.text_keys or name == "fold" else column

    def answer(self, questions: Sequence[Question], blocks: list[Block]) -> tuple[Any, ...] | None:
        return answer(questions, partial(self.column, blocks)) if blocks else None


@dataclass(frozen=True)
class Passes:
    store: Store
    blocks: Callable[[Collection[Hashable]], Parts]

    def _answers(self, questions: Sequence[Question]) -> Parts:
        progress.next_pass()
        return self.blocks(needed(questions)).map(partial(self.store.answer, questions))

    def make_pass(self, questions: list[Question]) -> list[Any]:
        """Answer as many of the first questions as fit in one pass, and at least one."""
        fitting = np.searchsorted(np.cumsum([question.size for question in questions]), _MOST_NUMBERS)
        return list(self._answers(questions[: max(int(fitting), 1)]).total())

    def distinct(self, hashes: Column, anchor: Column, rows: int) -> int:
        question = Question(lambda _, keys: keys, (anchor, None, None, hashes), 0, 0)
        by_batch = self._answers([question]).map(lambda answers: answers[0] if answers else np.empty(0, np.uint64))
        return count_distinct(by_batch, rows)


def count_distinct(hashes: Parts, rows: int) -> int:
    buckets = min(rows // _BUCKET_KEYS + 1, 2**16 - 1)
    return int(hashes.map(partial(_scattered, buckets)).shuffled(buckets).map(_counted).total())


def _unique(keys: Array) -> Array:
    # For hashes, sorting is many times faster than np.unique.
    keys = np.sort(keys)
    return np.asarray(keys[np.append(True, keys[1:] != keys[:-1])[: len(keys)]])


def _scattered(buckets: int, keys: Array) -> dict[int, Parcel]:
    keys = _unique(keys)
    return {bucket: (0, part) for bucket, part in by_bucket(pa.table({"key": keys}), keys, buckets).items()}


def _counted(parcels: list[Parcel]) -> int:
    return len(_unique(np.concatenate([np.empty(0, np.uint64), *(rows["key"].to_numpy() for _, rows in parcels)])))
