"""What the stream and Spark engines each provide: a way to run a function over every batch."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Protocol

import pyarrow as pa

from reportgen._util.errors import InputError

Parcel = tuple[int, pa.Table]  # some rows, and the number of the input that they come from


class Unsupported(InputError):
    """A request that only the memory engine can meet. `--engine auto` then turns to that engine."""

    def __init__(self, cause: str, cure: str = "") -> None:
        super().__init__(cause, cure)
        self.cause, self.cure = cause, cure

    def __str__(self) -> str:
        return f"{self.cause} {self.cure}".strip()


def unsupported(what: str, cure: str = "Use --engine memory.") -> Unsupported:
    return Unsupported(f"The stream and Spark engines cannot {what}.", cure)


def through_steps(steps: Iterable[Callable[[Any], Any]], item: Any) -> Any:
    """Pass an item through the functions that `Parts.map` was given, in order."""
    for step in steps:
        item = step(item)
    return item


class Parts(Protocol):
    """A lazy collection that is too large to hold.

    An InputError in any item reaches whoever asks for the total.
    """

    def map(self, function: Callable[[Any], Any]) -> "Parts": ...

    def total(self) -> Any:
        """Add up the items, as stats.sums does."""

    def kept(self) -> "Parts":
        """Return the same items, saved for later passes if that is cheaper than reading them again."""

    def shuffled(self, buckets: int) -> "Parts":
        """Regroup the items by bucket.

        Each item maps buckets to parcels. Each item of the result lists the parcels of one bucket.
        """


class Runner(Protocol):
    @property
    def keeps_batches(self) -> bool:
        """Whether `kept` saves anything."""

    def parts(self, read: Callable[[int, int], Iterator[Any]], cuts: Sequence[int]) -> Parts:
        """Return the batches of some rows, in parts.

        `read` gives the batches between two rows. `cuts` holds the rows where it is cheap to start, and the end.
        """

    def both(self, parts: Iterable[Parts]) -> Parts:
        """Return the items of one collection, and then those of the other."""
