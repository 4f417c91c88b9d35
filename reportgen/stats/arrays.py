"""Array helpers that keep large inputs inside the cache and off the heap."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
BLOCK = 1 << 16


def blocks(length: int) -> Iterator[slice]:
    return (slice(start, start + BLOCK) for start in range(0, length, BLOCK))


def blockwise(function: Callable[..., Array], *arrays: Array) -> Array:
    """`function(*arrays)` for a function of single rows, without temporaries of full length."""
    result = np.empty(arrays[0].shape[-1])
    for block in blocks(len(result)):
        result[block] = function(*(array[..., block] for array in arrays))
    return result


def ratio(top: Any, bottom: Any) -> Array:
    """A quotient that is NaN, without a warning, where the denominator is 0."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(bottom > 0, np.divide(top, bottom), np.nan)


def code_type(count: int) -> type[np.signedinteger[Any]]:
    """The smallest type that holds -1 and every code up to `count`."""
    return np.int8 if count < 2**7 else np.int16 if count < 2**15 else np.int32 if count < 2**31 else np.int64


def indicator(labels: Array, index: int) -> Array:
    """Which rows carry a class, whether the labels are one code per row or a label-by-row matrix."""
    result: Array = labels[index] if labels.ndim == 2 else labels == index
    return result


def in_any(marks: Array) -> Array:
    """Which rows are marked, in a column or anywhere in a stack of columns."""
    return marks if marks.ndim == 1 else np.asarray(marks.any(0))


def mix(keys: Array) -> Array:
    """Scramble 64-bit keys in place (the SplitMix64 finaliser), the same on every machine."""
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        keys ^= keys >> np.uint64(shift)
        keys *= np.uint64(factor)
    keys ^= keys >> np.uint64(31)
    return keys
