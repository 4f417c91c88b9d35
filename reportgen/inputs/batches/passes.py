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
from reportgen.inputs.batches.survey import Loader
from reportgen.inputs.load.blocks import Block
from reportgen.inputs.load.columns import Columns
from reportgen.stats.arrays import Array
from reportgen.stats.design import Column
from reportgen.stats.sums import largest

_MOST_NUMBERS = 30_000_000  # in the answers of one pass
_BUCKET_KEYS = 8_000_000


@dataclass(frozen=True)
class Store:
    """This gives a batch's stored columns, each of one type in every batch."""

    loader: Loader
    columns: Columns
    precisions: Sequence[Any]  # of each model's scores, since the parts of a folder may differ in it
    text_keys: Collection[str]

    def column(self, blocks: list[Block], name: Any) -> Any:
        found = self.columns.read(self.loader.placed(blocks), name)
        if isinstance(name, tuple) and name[0] in ("scores", "confidence"):  # + 0 turns -0.0 into 0.0
            return np.add(found, 0, dtype=self.precisions[name[1]] if name[0] == "scores" else None)
        return found.cast(pa.string()) if name in self.text_keys else found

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
        fitting = np.searchsorted(np.cumsum([question.size for question in questions]), _MOST_NUMBERS)
        return list(self._answers(questions[: max(int(fitting), 1)]).total())

    def distinct(self, hashes: Column, anchor: Column, rows: int) -> tuple[int, Array]:
        """How many different hashes there are, and a few of those that occur more than once."""
        buckets = min(rows // _BUCKET_KEYS + 1, 2**16 - 1)
        question = Question(lambda _, keys: _scattered(keys, buckets), (anchor, None, None, hashes), 0, 0)
        parcels = self._answers([question]).map(lambda found: found[0] if found else {})
        count, repeated = parcels.shuffled(buckets).map(_counted).total()
        return count, repeated.values


def _scattered(keys: Array, buckets: int) -> dict[int, Parcel]:
    keys = np.sort(keys)
    keys = keys[np.append([True, True], keys[2:] != keys[:-2])[: len(keys)]]  # twice is enough to show a repeat
    return {bucket: (0, part) for bucket, part in by_bucket(pa.table({"key": keys}), keys, buckets).items()}


def _counted(parcels: list[Parcel]) -> tuple[int, Any]:
    keys = np.concatenate([np.empty(0, np.uint64), *(rows["key"].to_numpy() for _, rows in parcels)])
    keys.sort()
    again = keys[1:][keys[1:] == keys[:-1]]
    return len(keys) - len(again), largest(np.unique(again), 32)
