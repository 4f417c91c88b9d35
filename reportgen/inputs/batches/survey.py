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
from reportgen.inputs.load.align import LeftOut, align, usable_rows
from reportgen.inputs.load.assemble import read_blocks
from reportgen.inputs.load.blocks import Block, Matrix
from reportgen.inputs.load.classes import counts_of
from reportgen.inputs.notes import Notes
from reportgen.inputs.plan import TablePlan
from reportgen.inputs.predictions import Levels
from reportgen.inputs.table import Place, Table, numbered_row
from reportgen.options.values import Options, pairs
from reportgen.stats.arrays import in_any
from reportgen.stats.design import as_array

_MOST_ANSWERS = 100_000


class Misaligned(Unsupported):
    """The inputs have ids in different orders, so they must be joined."""


@dataclass(frozen=True)
class Survey:
    """What holds for all the rows. Witnesses are rows that show it, such as one of each class and the highest score.

    With those rows added, a sample leads to the same reading as the whole would.
    """

    rows: int = 0
    selected: int = 0  # by --where, of the inputs that have models
    left_out: LeftOut = field(default_factory=LeftOut)
    labels: dict[Hashable, Counter[str]] = field(default_factory=dict)  # by block, and by model or None for the truth
    witnesses: dict[Hashable, tuple[float, Batch]] = field(default_factory=dict)  # the best merit, and its rows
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
            self.left_out + other.left_out,
            self.labels,
            self.witnesses | better,
            self.text_keys | other.text_keys,
            None if self.id_ranges is None or other.id_ranges is None else self.id_ranges + other.id_ranges,
            self.used | other.used,
        )


@dataclass(frozen=True)
class Loader:
    """This reads a batch as `load_whole` reads all the rows."""

    heads: Sequence[Table]
    plans: Sequence[TablePlan]  # the one with the truth first; their tables have no cells
    true_labels: tuple[str, ...]
    options: Options
    joined_by: Sequence[str]  # each input's column of ids, unless positions pair them

    def narrowed(self, needed: Collection[Hashable]) -> "Loader":
        """A pass reads only what it needs. But any column can decide whether a row is complete, or a copy."""
        if self.options.drop_incomplete or self.joined_by:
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
        """These are the columns to read from each input."""
        return [
            {name for column, _ in pairs(self.options, "where") if (name := head.find(column))}
            | {name for plan in self.plans if plan.input == at for name in plan.readings}
            for at, head in enumerate(self.heads)
        ]

    def load(self, batch: Batch) -> list[Block]:
        """The list is empty where no row is left."""
        return self.read(batch, Notes())[0]

    def read(self, batch: Batch, notes: Notes) -> tuple[list[Block], Survey]:
        options, sizes = self.options, [len(each) for each in batch.cells]
        if all(sizes):
            batch = selected(self.heads, options, batch, self.joined_by)
            sizes = [len(each) for each in batch.cells]
        if not all(sizes):
            if any(sizes) and not options.drop_incomplete:
                lacks, has = self.heads[sizes.index(0)].origin, self.heads[sizes.index(max(sizes))].origin
                raise Unsupported(
                    f"{lacks}: it lacks many ids of {has}. Save the same rows, or pass --drop-incomplete."
                )
            return [], Survey(left_out=LeftOut(max(sizes)))
        tables = batch.tables(self.heads)
        plans = [replace(plan, table=tables[plan.input]) for plan in self.plans]
        blocks = read_blocks(plans, options, notes, Levels(self.true_labels, np.empty(0)))
        found = align(blocks, options, notes, False) if self.joined_by else usable_rows(blocks, options)
        kept = sum(sizes[at] for at in {plan.input for plan in self.plans if plan.source.has_models})
        survey = Survey(found.blocks[0].rows, kept, found.left_out)
        # The way back to a row's place is long, and need not be saved with every batch.
        return [replace(block, place=numbered_row) for block in found.blocks if block.rows], survey

    def surveyed(self, batch: Batch) -> tuple[list[Block], Survey]:
        notes = Notes()
        blocks, survey = self.read(batch, notes)
        if not blocks:
            return blocks, survey
        ids = [block for block in blocks if "id" in block.shared]
        for block in ids[1:]:
            ours, theirs = keys.comparable(ids[0].shared["id"], block.shared["id"])
            if not ours.equals(theirs):
                raise Misaligned(
                    f"{block.origin} and {ids[0].origin} differ in their {quoted(block.headers['id'])} or in its order."
                    " Give every input the same column of ids, and name it with --id."
                )
        return blocks, replace(
            survey,
            labels={key: counts_of(levels) for key, levels in label_columns(blocks)},
            witnesses={key: (merit, self._behind(batch, blocks, row)) for key, (merit, row) in _witnesses(blocks)},
            text_keys=frozenset(
                role for role in ("id", "group") if (own := _first(blocks, role)) is not None and cells.is_text(own)
            ),
            id_ranges=_id_range(ids[0].shared["id"]) if ids else [],
            used=frozenset(notes.used),
        )

    def input_of(self, block: Block) -> int:
        return next(plan.input for plan in self.plans if plan.position == block.table)

    def _behind(self, batch: Batch, blocks: list[Block], row: int) -> Batch:
        """These are the rows of each input that gave one row of the blocks."""
        places = [
            [as_array(block.positions)[row] for block in blocks if self.input_of(block) == at]
            for at in range(len(self.heads))
        ]
        return batch.take(*(np.searchsorted(batch.positions(at), own) for at, own in enumerate(places)))

    def placed(self, blocks: list[Block]) -> list[Block]:
        def place(block: Block) -> Place:
            return lambda row: self.heads[self.input_of(block)].place(int(as_array(block.positions)[row]))

        return [replace(block, place=place(block)) for block in blocks]


def _first(blocks: Sequence[Block], role: str) -> Any:
    return next((block.shared[role] for block in blocks if role in block.shared), None)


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
