"""What a step can make of a batch of rows, and how those results add up.

Arrays add, lists are joined, tuples add item by item, and the classes here say how they do.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from reportgen.stats.arrays import Array

_NEUTRAL = {np.add: 0, np.minimum: np.inf, np.maximum: -np.inf}


def add(total: Any, part: Any) -> Any:
    """Add a batch's sums to the total.

    This may change `total`. None stands for no rows.
    """
    if total is None or part is None:
        return part if total is None else total
    if isinstance(total, tuple):
        return tuple(map(add, total, part))
    total += part
    return total


@dataclass(frozen=True)
class ByKey:
    """The sum, lowest or highest of the values under each key.

    A batch with fewer rows than keys only lists its values, so its cost does not depend on the number of keys.
    """

    values: Array
    keys: Array | None = None  # None once there is one value for each key
    size: int = 0
    combine: np.ufunc = np.add

    def array(self) -> Array:
        if self.keys is None:
            return self.values
        total = np.full(self.size, _NEUTRAL[self.combine], self.values.dtype)  # type: ignore[index]
        self.combine.at(total, self.keys, self.values)
        return total

    def __add__(self, other: "ByKey") -> "ByKey":
        total = self.array()
        if other.keys is None:
            self.combine(total, other.values, out=total)
        else:
            self.combine.at(total, other.keys, other.values)
        return ByKey(total, combine=self.combine)


def summed(keys: Array, values: Array | None, size: int) -> ByKey:
    """Add up the values under each key or, without values, count the rows."""
    if size <= len(keys):
        return ByKey(np.bincount(keys, values, size))
    return ByKey(np.broadcast_to(np.int64(1), len(keys)) if values is None else values.astype(float), keys, size)


def lowest(values: ArrayLike) -> ByKey:
    return ByKey(np.array(values), combine=np.minimum)


def highest(values: ArrayLike) -> ByKey:
    return ByKey(np.array(values), combine=np.maximum)


@dataclass(frozen=True)
class Largest:
    """The `count` largest values, in no order."""

    values: Array
    count: int

    def __add__(self, other: "Largest") -> "Largest":
        return largest(np.concatenate([self.values, other.values]), self.count)


def largest(values: Array, count: int) -> Largest:
    return Largest(values if len(values) <= count else np.partition(values, -count)[-count:].copy(), count)
