"""A block is the cells of one table once read: the rows of one model, or of several side by side."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

import numpy as np

from reportgen.inputs import cells
from reportgen.inputs.plan import ModelColumns
from reportgen.inputs.predictions import Levels
from reportgen.inputs.table import Column, Place
from reportgen.stats.arrays import Array, in_any

BLANK = "(blank)"  # the answer of a model that gave none, under --blank-is-wrong


@dataclass(frozen=True)
class Matrix:
    """One row of values for each class or label. `names` is None for a list whose classes are not named."""

    names: tuple[str, ...] | None
    values: Array


BlockColumn: TypeAlias = Levels | Matrix | Array | Column


@dataclass(frozen=True)
class RawModel:
    """One model's outputs as they were saved, before they are bound to the classes."""

    name: str
    origin: str
    columns: ModelColumns
    labels: Levels | Matrix | None
    scores: Array | Matrix | None
    confidence: Array | None
    source: str = ""  # the name of its input, to tell two models of one name apart
    run: str | None = None


@dataclass(frozen=True)
class Block:
    origin: str
    place: Place
    rows: int
    # The columns that describe the rows, by role. The truth is Levels or a Matrix; weights and costs are NumPy arrays;
    # the id, fold, group, "slice <name>", "feature <name>" and "keep <name>" are Arrow columns.
    shared: dict[str, Any]
    headers: dict[str, str]  # the column behind each role
    models: tuple[RawModel, ...] = ()
    index: Any = None  # of a pandas object
    partial: bool = False  # a batch or a sample of a streamed table
    positions: Array | None = None  # of its rows in the input, where it holds only some of them
    table: int = 0  # the position of its plan
    surprises: Mapping[Hashable, int] = field(default_factory=dict)  # as in Table, but each is one of `positions`


def take(value: Any, rows: Array) -> Any:
    """Return the given rows of any kind of column."""
    if value is None:
        return None
    if isinstance(value, np.ndarray):
        return value[rows]
    if isinstance(value, Levels):
        return replace(value, codes=value.codes[rows])
    if isinstance(value, Matrix):
        return replace(value, values=value.values.take(rows, 1))
    if isinstance(value, RawModel):
        return replace(
            value,
            labels=take(value.labels, rows),
            scores=take(value.scores, rows),
            confidence=take(value.confidence, rows),
        )
    return value.take(rows)


def gaps(value: BlockColumn) -> Array:
    """Return the rows in which a column has no value."""
    if isinstance(value, Levels):
        return np.asarray(value.codes < 0)
    if isinstance(value, Matrix):
        return in_any(np.isnan(value.values) if value.values.dtype.kind == "f" else value.values < 0)
    return np.isnan(value) if isinstance(value, np.ndarray) else cells.mask(value.is_null())


def subset(block: Block, rows: Array) -> Block:
    place = block.place
    return replace(
        block,
        place=lambda row: place(int(rows[row])),
        rows=len(rows),
        shared={role: take(value, rows) for role, value in block.shared.items()},
        models=tuple(take(model, rows) for model in block.models),
        index=None,
        positions=rows if block.positions is None else block.positions[rows],
    )
