"""Files, or one table in memory, become rows for either engine."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from reportgen.execution.runner import Parts, Runner
from reportgen.inputs.batches.batch import SAMPLE_ROWS, Batch, side_by_side
from reportgen.inputs.batches.pieces import Pieces
from reportgen.inputs.table import Table

_WINDOWS = 8  # from the first row to the last, so that a sorted file shows all its kinds of row


@dataclass(frozen=True)
class FileRows:
    inputs: Sequence[Pieces]
    runner: Runner
    ordered: bool = True

    @property
    def heads(self) -> list[Table]:
        return [source.head for source in self.inputs]

    def only(self, at: int) -> "FileRows":
        return replace(self, inputs=self.inputs[at : at + 1])

    def batches(self, names: Sequence[Collection[str]], size: int) -> Parts:
        return self.runner.parts(partial(side_by_side, self.inputs, names, size), self.inputs[0].cuts)

    def some_batches(self) -> Parts:
        return self.runner.parts(partial(_windows, self.inputs), [0, self.heads[0].rows])


def _windows(inputs: Sequence[Pieces], _: int, rows: int) -> Iterator[Batch]:
    """Yield the sample: evenly spaced stretches of rows, or all the rows if they are few."""
    names = [source.head.names for source in inputs]
    spans = [(0, rows)]
    if rows > SAMPLE_ROWS:
        length = SAMPLE_ROWS // _WINDOWS
        starts = [window * (rows - length) // (_WINDOWS - 1) for window in range(_WINDOWS)]
        spans = [(start, start + length) for start in starts]
    for start, stop in spans:
        yield from side_by_side(inputs, names, 8 * SAMPLE_ROWS, start, stop)
