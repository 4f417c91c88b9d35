"""Marks or gathers a random share of the rows, on any engine, with each group whole."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from reportgen.stats.arrays import Array
from reportgen.stats.design import Column, Design

_POOLS = 30_000


def shares_of_rows(design: Design, sizes: Sequence[float], rng: np.random.Generator) -> list[Column]:
    """Return columns that each mark about so many rows, and no row twice."""
    pools, count = design.pools(_POOLS, rng)
    ends = np.maximum(np.cumsum(sizes) / design.rows * count, 1).round()
    sides = np.searchsorted(ends, rng.permutation(count), "right").astype(np.int8)
    return [design.column(partial(np.take, sides == at), pools) for at in range(len(sizes))]


def gathered(design: Design, marks: Column, *columns: Column) -> list[Array]:
    """Return the columns on the marked rows, in memory."""

    def step(_: Design, kept: Array, *parts: Array) -> list[list[Array]]:
        rows = np.flatnonzero(kept)
        return [[part.take(rows, -1) for part in parts]]

    batches = design.add_up(step, marks, *columns)
    return [np.concatenate(pieces, -1) for pieces in zip(*batches, strict=True)]
