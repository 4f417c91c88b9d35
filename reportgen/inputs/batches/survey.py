"""Reads one batch by the plan, and notes what the first pass must learn about all of them."""

from collections import Counter
from collections.abc import Collection, Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from reportgen._util.wording import quoted
from reportgen.execution.runner import Unsupported, unsupported
from reportgen.inputs import cells, keys
from reportgen.inputs.batches.batch import Batch, selected
from reportgen.inputs.load.align import usable_rows
from reportgen.inputs.load.assemble import read_blocks
from reportgen.inputs.load.blocks import Block, Matrix
from reportgen.inputs.load.classes import counts_of
from reportgen.inputs.notes import Notes
from reportgen.inputs.plan import TablePlan
from reportgen.inputs.predictions import Levels
from reportgen.inputs.table import Table, numbered_row
from reportgen.options import Options, pairs
from reportgen.stats.arrays import Array, in_any

_MOST_ANSWERS = 100_000
_PLACES = "\0places"  # a role that holds each row's position in its input, so that it follows the rows that are kept


class Misaligned(Unsupported):
    """The inputs have ids in different orders, so they must be joined."""


@dataclass(frozen=True)
class Survey:
    """What holds for all the rows. Witnesses are rows that show it, such as one of each class and the highest score.

    With those rows added, a sample leads to the same reading as the whole would.
    """

    rows: int = 0
    selected: int = 0  # by --where
    dropped: int = 0
    weightless: int = 0
    labels: dict[Hashable, Counter[str]] = field(default_factory=dict)  # by block, and by model or None for the truth
    witnesses: dict[Hashable, tuple[float, Batch, int]] = field(default_factory=dict)  # the best merit, and its row
    text_keys: frozenset[str] = frozenset()  # the roles whose keys are not all whole numbers
    id_ranges: list[tuple[int, int]] | None = field(default_factory=list)  # None unless each batch's ids are distinct
    used: frozenset[str] = frozenset()

    def __add__(self, other: "Survey") -> "Survey":
        for key, counts in other.labels.items():
            self.labels.setdefault(key, Counter()).update(counts)
            if len(self.labels[key]) > _MOST_ANSWERS:
                raise unsupported(f"count more than {_MOST_ANSWERS:,} different labels in a column")
        better = {
            key: found
            for key, found in other.witnesses.items()
            if key not in self.witnesses or found[0] > self.witnesses[key][0]
        }
        return Survey(
            self.rows + other.rows,
            self.selected + other.selected,
            self.dropped + other.dropped,
            self.weightless + other.weightless,
            self.labels,
            self.witnesses | better,
            self.text_keys | other.text_keys,
            None if self.id_ranges is None or other.id_ranges is None else self.id_ranges + other.id_ranges,
            self.used | other.used,
        )


@dataclass(frozen=True)
class Loader:
    heads: Sequence[Table]
    plans: Sequence[TablePlan]  # the one with the truth first; their tables have no cells
    true_labels: tuple[str, ...]
    options: Options
    by_position: bool

    def narrowed(self, needed: Collection[Hashable]) -> "Loader":
        """Reads only what a pass needs. Any column can decide whether a row is complete."""
        if self.options.drop_incomplete:
            return self
        with_models = any(isinstance(name, tuple) for name in needed)
        plans = [
            replace(
                plan,
                models=plan.models if with_models else (),
                roles={role: name for role, name in plan.roles.items() if role in needed or role == "weight"},
            )
            for plan in self.plans
        ]
        return replace(self, plans=plans)

    @property
    def names(self) -> list[set[str]]:
        """The columns to read from each input."""
        where = [
            {name for column, _ in pairs(self.options, "where") if (name := head.find(column))} for head in self.heads
        ]
        return [
            where[plan.position] | set(plan.readings) for plan in sorted(self.plans, key=lambda plan: plan.position)
        ]

    def load(self, batch: Batch | None) -> list[Block]:
        """Empty where no row is left."""
        return self._read(batch, Notes())[1]

    def surveyed(self, batch: Batch | None) -> tuple[list[Block], Survey]:
        notes = Notes()
        batch, blocks, survey = self._read(batch, notes)
        if batch is None or not blocks:
            return blocks, survey
        ids = [block for block in blocks if "id" in block.shared]
        for block in ids[1:]:
            ours, theirs = keys.comparable(ids[0].shared["id"], block.shared["id"])
            if not ours.equals(theirs):
                raise Misaligned(
                    f"{block.origin} and {ids[0].origin} differ in their {quoted(block.headers['id'])} or in its order."
                    " Give every input the same column of ids, and name it with --id."
                )
        merits = dict(_witnesses(blocks))
        places = blocks[0].shared[_PLACES][[row for _, row in merits.values()]]
        shown = batch.take(_rows_at(batch.positions(self._order[0]), places))
        return blocks, replace(
            survey,
            labels={key: counts_of(levels) for key, levels in label_columns(blocks)},
            witnesses={key: (merit, shown, at) for at, (key, (merit, _)) in enumerate(merits.items())},
            text_keys=frozenset(
                role for role in ("id", "group") if (own := _first(blocks, role)) is not None and cells.is_text(own)
            ),
            id_ranges=_id_range(ids[0].shared["id"]) if ids else [],
            used=frozenset(notes.used),
        )

    @property
    def _order(self) -> list[int]:
        """The input behind each block."""
        return [
            plan.position for plan in sorted(self.plans, key=lambda plan: (not plan.source.has_models, plan.position))
        ]

    def _read(self, batch: Batch | None, notes: Notes) -> tuple[Batch | None, list[Block], Survey]:
        if batch is None:
            return None, [], Survey()
        batch = selected(self.heads, self.options, batch) if self.by_position else batch
        if not batch.rows:
            return None, [], Survey(dropped=batch.unmatched)
        blocks, incomplete, weightless = usable_rows(self.blocks(batch, notes), self.options)
        survey = Survey(blocks[0].rows, batch.rows, incomplete + batch.unmatched, weightless)
        # The way back to a row's place is long, and need not be saved with every batch.
        return batch, [replace(block, place=numbered_row) for block in blocks if block.rows], survey

    def blocks(self, batch: Batch, notes: Notes) -> list[Block]:
        tables = batch.tables(self.heads)
        plans = [replace(plan, table=tables[plan.position]) for plan in self.plans]
        blocks = read_blocks(plans, self.options, notes, Levels(self.true_labels, None))
        return [
            replace(block, shared=block.shared | {_PLACES: batch.positions(at)})
            for block, at in zip(blocks, self._order, strict=True)
        ]

    def placed(self, blocks: list[Block]) -> list[Block]:
        def place(head: Table, positions: Array) -> Any:
            return lambda row: head.place(int(positions[row]))

        return [
            replace(block, place=place(self.heads[at], block.shared[_PLACES]))
            for block, at in zip(blocks, self._order, strict=True)
        ]

    def ids_of(self, blocks: list[Block]) -> tuple[Any, Array]:
        """The ids, and their positions in the first input that has them."""
        block = next(block for block in blocks if "id" in block.shared)
        return block.shared["id"], block.shared[_PLACES]

    @property
    def keyed(self) -> TablePlan | None:
        plans = {plan.position: plan for plan in self.plans}
        return next((plans[at] for at in self._order if "id" in plans[at].roles), None)

    def positions(self, blocks: list[Block]) -> Array:
        return np.asarray(blocks[0].shared[_PLACES])


def _first(blocks: Sequence[Block], role: str) -> Any:
    return next((block.shared[role] for block in blocks if role in block.shared), None)


def _rows_at(positions: Array, wanted: Array) -> Array:
    order = np.argsort(positions, kind="stable")  # quick, since they mostly rise
    return np.asarray(order[np.searchsorted(positions, wanted, sorter=order)])


def label_columns(blocks: Sequence[Block]) -> Iterator[tuple[Hashable, Levels]]:
    for at, block in enumerate(blocks):
        found = [(None, block.shared.get("truth")), *enumerate(model.labels for model in block.models)]
        yield from (((at, model), levels) for model, levels in found if isinstance(levels, Levels))


def _id_range(ids: Any) -> list[tuple[int, int]] | None:
    if cells.is_text(ids) or not keys.is_unique(ids):
        return None
    return [(int(ids.to_numpy().min()), int(ids.to_numpy().max()))]


def _witnesses(blocks: Sequence[Block]) -> Iterator[tuple[Hashable, tuple[float, int]]]:
    for at, block in enumerate(blocks):
        if truth := block.shared.get("truth"):
            rows = np.full(len(truth.names), -1)
            rows[truth.codes] = np.arange(block.rows)
            yield from (((at, name), (0, row)) for name, row in zip(truth.names, rows, strict=True) if row >= 0)
        for number, model in enumerate(block.models):
            saved = model.scores.values if isinstance(model.scores, Matrix) else model.scores
            values = np.atleast_2d(np.asarray(model.confidence if saved is None else saved))
            if values.dtype.kind != "f":
                continue
            if (infinite := np.isinf(values)).any():
                yield (at, number, "infinite"), (0, cells.first(in_any(infinite)))
                values = np.where(infinite, 0, values)
            for kind, sign, place in (("lowest", -1, values.argmin()), ("highest", 1, values.argmax())):
                yield (at, number, kind), (sign * float(values.flat[place]), int(place) % block.rows)
            if len(values) > 1:
                gaps = np.abs(values.sum(0, dtype=float) - 1)
                yield (at, number, "sum"), (float(gaps.max()), int(gaps.argmax()))
            head = values[0] if not cells.has_fractions(values[0, :64]) else values[0, :64]
            yield (at, number, "fraction"), (float((fractions := head != head.round()).any()), cells.first(fractions))
            yield (at, number, values.dtype.name), (0, 0)
