"""A table from any source: named Arrow columns, and the way to point at a cell in a message."""

import re
import zlib
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache, partial
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa

from reportgen._util.errors import InputError, nearest
from reportgen._util.wording import counted, quoted
from reportgen.execution.room import as_a_limit
from reportgen.inputs import limits
from reportgen.stats.arrays import Array

Column: TypeAlias = pa.Array | pa.ChunkedArray
Place = Callable[[int], str]
UNNAMED_INDEX = "__index_level_0__"  # as pandas saves one
DEFAULT_LABELS = "labels_are_default"  # true where they are only the usual cut, which leaves the threshold free
EPOCH = "(epoch)"  # the runs in an evaluation log
VALUES = "values"  # the one column of a bare array, or of a file without a header


class EmptyTable(InputError):
    """A table has no rows. In one part of a folder, that is allowed."""


class Made(NamedTuple):
    """What a recipe returns."""

    columns: Mapping[str, Column]
    surprises: Mapping[Hashable, int]  # a row for each thing that the recipe did not foresee, such as a new label


class Recipe(NamedTuple):
    """A way to make columns from others. The plan keeps it, so that each batch of streamed rows gets the same."""

    names: Collection[str]
    sources: Sequence[str]
    make: "Callable[[Table], Made]"


@dataclass(frozen=True)
class Table:
    origin: str
    types: Mapping[str, pa.DataType]  # in the order of the columns
    rows: int
    column: Callable[[str], Column]  # reads on demand, where the format allows
    place: Place
    notices: tuple[str, ...] = ()
    decimal_comma: bool = False
    ends_mid_line: bool = False
    empty_rows: int = 0  # that were skipped, since spreadsheets leave such rows behind
    index: Any = None  # of a pandas object
    in_memory: bool = False
    bare: bool = False  # its one column had no name
    nameless: bool = False  # its several columns had no names
    class_names: Mapping[str, Sequence[str]] = field(default_factory=dict)  # that a column's numbers stand for
    made_from: Mapping[str, Sequence[str]] = field(default_factory=dict)  # the saved columns behind a made one
    recipes: tuple[Recipe, ...] = ()
    surprises: Mapping[Hashable, int] = field(default_factory=dict)
    picker: Callable[[str, Array], Column] | None = None  # reads a few rows faster than the whole column
    partitions: tuple[str, ...] = ()  # the columns that come from key=value folders
    missing: tuple[str, ...] = ()  # the codes that --missing turns into gaps
    positions: Array | None = None  # of its rows in the input, where it holds only some of them
    task: str | None = None  # of an evaluation log
    partial: bool = False  # a batch or a sample of a streamed table

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(self.types)

    def holds_floats(self, name: str) -> bool:
        """Return whether a column has a floating type, without reading it."""
        return bool(pa.types.is_floating(self.types[name]))

    def pick(self, name: str, rows: Array) -> Column:
        """Return a few rows of a column."""
        if self.picker:
            return self.picker(name, rows)
        column = self.column(name)
        if not isinstance(column, pa.ChunkedArray) or column.num_chunks < 2 or (np.diff(rows) < 0).any():
            return column.take(rows)
        # Arrow would first copy all the chunks into one.
        starts = np.cumsum([0, *map(len, column.chunks[:-1])])
        parts = zip(column.chunks, starts, np.split(rows, np.searchsorted(rows, starts[1:])), strict=True)
        return pa.chunked_array([chunk.take(wanted - start) for chunk, start, wanted in parts], column.type)

    def take(self, rows: Array) -> "Table":
        """Return these rows alone. Messages still point at their places in the file."""
        return replace(
            self,
            rows=len(rows),
            column=lambda name: self.column(name).take(rows),
            picker=lambda name, picked: self.pick(name, rows[picked]),
            place=lambda row: self.place(int(rows[row])),
            positions=rows if self.positions is None else self.positions[rows],
            index=None if self.index is None else self.index[rows],
            ends_mid_line=self.ends_mid_line and bool(len(rows)) and rows[-1] == self.rows - 1,
        )

    def with_columns(
        self, added: Mapping[str, tuple[pa.DataType, Callable[[], Column]]], without: Collection[str] = ()
    ) -> "Table":
        """Put new columns first. `added` gives the type of each, and a function that makes it."""

        def column(name: str) -> Column:
            if name not in added:
                return self.column(name)
            _, make = added[name]
            return make()

        def pick(name: str, rows: Array) -> Column:
            return column(name).take(rows) if name in added else self.pick(name, rows)

        added_types = {name: kind for name, (kind, _) in added.items()}
        kept_types = {name: kind for name, kind in self.types.items() if name not in without}
        return replace(self, types=added_types | kept_types, column=column, picker=pick)

    def with_made(self, recipe: Recipe) -> "Table":
        """Replace some columns with those that a recipe makes from them."""
        columns, surprises = recipe.make(self)
        saved = [name for source in recipe.sources for name in self.made_from.get(source, [source])]
        added = {name: (cells.type, partial(columns.get, name)) for name, cells in columns.items()}
        return replace(
            self.with_columns(added, recipe.sources),
            made_from={**self.made_from, **dict.fromkeys(columns, saved)},
            recipes=(*self.recipes, recipe),
            surprises={**self.surprises, **{(recipe.sources[0], key): row for key, row in surprises.items()}},
        )

    def with_constant(self, name: str, value: str | None) -> "Table":
        cell = pa.scalar(value, pa.string())
        return self.with_columns({name: (pa.string(), lambda: pa.repeat(cell, self.rows))})

    def counted(self, rows: Array, noun: str) -> str:
        """Return how many rows are marked, for a message."""
        return ("at least " if self.partial else "") + counted(int(rows.sum()), noun)

    def refusal(self, name: str, row: int | None, problem: str) -> InputError:
        place = "" if row is None else f", {self.place(row)}"
        return InputError(f"{self.origin}{place}, column {quoted(name)}: {problem}")

    def find(self, wanted: str) -> str | None:
        if wanted.strip() in self.types:
            return wanted.strip()
        alike = [name for name in self.names if normalised(name) == normalised(wanted)]
        if len(alike) > 1:
            raise InputError(
                f"{self.origin}: {quoted(alike[0])} and {quoted(alike[1])} both match {quoted(wanted)}. Give the exact"
                " name."
            )
        return alike[0] if alike else None

    def require(self, wanted: str, flag: str) -> str:
        if (name := self.find(wanted)) is None:
            raise InputError(
                f"{self.origin}: there is no column {quoted(wanted)} ({flag}). {nearest(wanted, self.names, 'columns')}"
            )
        return name


@lru_cache(maxsize=1 << 15)
def normalised(header: str) -> str:
    return re.sub(r"[\s-]+", "_", header.strip().lower())


def matching(names: Iterable[str], *patterns: str) -> list[str]:
    """Return the headers that match any of the patterns as a whole, in lower case with _ for spaces."""
    compiled = re.compile("|".join(patterns))
    return [name for name in names if compiled.fullmatch(normalised(name))]


@contextmanager
def reading(origin: str) -> Iterator[None]:
    """Turn a failure to read a file into an error that names it."""
    try:
        yield
    except (OSError, EOFError, zlib.error, pa.ArrowException, UnicodeDecodeError) as error:
        if limit := as_a_limit(error):
            raise limit from None
        if isinstance(error, FileNotFoundError | PermissionError | IsADirectoryError):
            raise InputError(f"{origin}: {error.strerror}. Check the path.") from None
        cause = str(error).strip().splitlines()[:1]
        raise InputError(
            f"{origin}: the file is damaged, cut off, or not what its name says ({''.join(cause)}). Save it again."
        ) from None


def joined(origin: str, parts: Sequence[Table]) -> Table:
    """Return the rows of several tables, one after the other. Empty ones are skipped."""
    parts = [part for part in parts if part.rows] or parts[:1]
    for part in parts:
        if set(part.names) - {UNNAMED_INDEX} != set(parts[0].names) - {UNNAMED_INDEX}:
            raise InputError(
                f"{part.origin}: its columns differ from those of {parts[0].origin}. The parts of one table must match."
            )
    starts = np.cumsum([0, *(part.rows for part in parts)])

    def together(pieces: Iterable[Column]) -> Column:
        with reading(origin):
            tables = [pa.table({"cells": piece}) for piece in pieces]
            return pa.concat_tables(tables, promote_options="permissive").column(0)

    def pick(name: str, rows: Array) -> Column:
        owner = np.searchsorted(starts, rows, "right") - 1
        picked = together(parts[index].pick(name, rows[owner == index] - starts[index]) for index in np.unique(owner))
        return picked.take(np.argsort(np.argsort(owner, kind="stable")))

    def kind_of(name: str) -> pa.DataType:
        return next((part.types[name] for part in parts if not pa.types.is_null(part.types[name])), pa.null())

    def place(row: int) -> str:
        index = int(np.searchsorted(starts, row, "right")) - 1
        part = parts[index]
        place_in_part = part.place(row - int(starts[index]))
        if part.origin == origin:
            return place_in_part
        file = part.origin.removeprefix(origin.rstrip("/") + "/")
        return f"{file}, {place_in_part}"

    return replace(
        parts[0],
        origin=origin,
        types={name: kind_of(name) for name in parts[0].types if all(name in part.types for part in parts)},
        rows=int(starts[-1]),
        column=lambda name: together(part.column(name) for part in parts),
        picker=pick,
        place=place,
        ends_mid_line=False,
    )


def numbered_row(row: int) -> str:
    return f"row {row + 1}"


def clean_names(origin: str, headers: Sequence[str], place: str = "", may_repeat: bool = False) -> tuple[str, ...]:
    limits.check_count(origin, len(headers), limits.COLUMNS, "columns", "Keep only the labels and predictions.")
    names = tuple(header.strip() or f"Unnamed: {at}" for at, header in enumerate(headers))
    limits.check_count(
        origin,
        max(map(len, names), default=0),
        limits.NAME_LENGTH,
        "characters in a header",
        "Check that this is a table.",
    )
    for name, count in Counter(names).items():
        if count > 1 and not may_repeat:
            raise _repeated(f"{origin}, {place}" if place else origin, name, count, "")
    return names


def _repeated(place: str, name: str, count: int, how: str) -> InputError:
    return InputError(f"{place}: the header {quoted(name)} appears {count} times{how}. Give each column its own name.")


def viewless(kind: pa.DataType) -> pa.DataType:
    """Return an Arrow type with plain text in place of views, which Polars writes and most of Arrow cannot work on."""
    if pa.types.is_string_view(kind):
        return pa.large_string()
    if pa.types.is_binary_view(kind):
        return pa.large_binary()
    if pa.types.is_dictionary(kind):
        return pa.dictionary(kind.index_type, viewless(kind.value_type), kind.ordered)
    if pa.types.is_struct(kind):
        return pa.struct([part.with_type(viewless(part.type)) for part in kind])
    if pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind):
        inner = viewless(kind.value_type)
        return kind if inner == kind.value_type else pa.large_list(inner)
    return kind


def without_views(column: Column) -> Column:
    kind = viewless(column.type)
    return column if kind == column.type else column.cast(kind)


def from_arrow(origin: str, data: pa.Table, place: Place = numbered_row) -> Table:
    """Return an Arrow table as ours. A header that stands over two different columns is refused once it is read."""
    names = clean_names(origin, data.column_names, may_repeat=True)
    columns: dict[str, Column] = {}
    ambiguous = set()
    for name, cells in zip(names, map(without_views, data.columns), strict=True):
        if name not in columns:
            columns[name] = cells
        elif not columns[name].equals(cells):
            ambiguous.add(name)

    def column(name: str) -> Column:
        if name in ambiguous:
            raise _repeated(origin, name, names.count(name), ", with different values")
        return columns[name]

    table = Table(
        origin, {name: cells.type for name, cells in columns.items()}, data.num_rows, columns.__getitem__, place
    )
    return replace(table, column=column, picker=table.pick) if ambiguous else table


def from_text(origin: str, names: Sequence[str], columns: Sequence[Sequence[str | None]], place: Place) -> Table:
    return from_arrow(origin, pa.table([pa.array(cells, pa.string()) for cells in columns], names=list(names)), place)
