"""Array helpers that keep large inputs inside the cache and off the heap."""

import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]
BLOCK = 1 << 16


def blocks(length: int, size: int = BLOCK) -> Iterator[slice]:
    return (slice(start, start + size) for start in range(0, length, size))


def ratio(top: ArrayLike, bottom: Array | float) -> Array:
    """Return a quotient that is NaN, without a warning, where the denominator is 0."""
    with np.errstate(divide="ignore", invalid="ignore"):
        quotient = np.asarray(np.divide(top, bottom))
    np.copyto(quotient, np.nan, where=bottom <= 0)
    return quotient


def sorted_with_order(values: Array) -> tuple[Array, Array]:
    """Return the values ascending, and where each was.

    NumPy sorts integers several times faster than it arg-sorts.
    """
    low = (1 << len(values).bit_length()) - 1
    keys = np.empty(len(values), np.int64)
    for block in blocks(len(keys)):
        bits = values[block].astype(float).view(np.int64)
        bits ^= (bits >> 63) & np.iinfo(np.int64).max  # so that negative floats order as integers do
        # The position takes the place of the last digits.
        keys[block] = bits & ~low | np.arange(block.start, block.start + len(bits))
    keys.sort()
    alike = (keys[1:] ^ keys[:-1]).view(np.uint64) <= low
    order = np.bitwise_and(keys, low, out=keys)
    ascending = values.take(order)
    if (ascending[1:] < ascending[:-1]).any():  # values that differ only in those last digits
        unsure = np.flatnonzero(np.append(alike, False) | np.append(False, alike))
        settled = unsure[np.argsort(ascending[unsure])]
        order[unsure], ascending[unsure] = order[settled], ascending[settled]
    return ascending, order


def first_highest(columns: Array | list[Array]) -> tuple[Array, Array]:
    """Return each row's highest value, and the first column that has it.

    This avoids the transposed copy that `argmax` makes.
    """
    best, where = columns[0].copy(), np.zeros(len(columns[0]), np.int16)
    for at in range(1, len(columns)):
        where[columns[at] > best] = at
        np.maximum(best, columns[at], out=best)
    return best, where


def code_type(count: int) -> type[np.signedinteger[Any]]:
    """Return the smallest type that holds -1 and every code up to `count`."""
    if count < 2**7:
        return np.int8
    if count < 2**15:
        return np.int16
    return np.int32 if count < 2**31 else np.int64


def indicator(labels: Array, index: int) -> Array:
    """Return which rows carry a class, whether the labels are one code per row or a label-by-row matrix."""
    result: Array = labels[index] if labels.ndim == 2 else labels == index
    return result


def in_any(marks: Array) -> Array:
    """Return which rows are marked, in a column or anywhere in a stack of columns."""
    return marks if marks.ndim == 1 else np.asarray(marks.any(0))


def mix(keys: Array) -> Array:
    """Scramble 64-bit keys in place (the SplitMix64 finaliser), the same on every machine."""
    shifted = np.empty_like(keys)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        keys ^= np.right_shift(keys, np.uint64(shift), out=shifted)
        keys *= np.uint64(factor)
    keys ^= np.right_shift(keys, np.uint64(31), out=shifted)
    return keys


def generator(seed: int, purpose: str) -> np.random.Generator:
    """Return the random numbers for one purpose.

    Each purpose has its own random numbers, so switching one analysis on moves no other.
    """
    return np.random.default_rng([seed, zlib.crc32(purpose.encode())])
