"""Reads one batch by the plan, as `load_whole` reads all the rows."""

from collections.abc import Collection, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from reportgen._util.wording import quoted
from reportgen.execution.runner import Unsupported
from reportgen.inputs.batches.batch import Batch, selected
from reportgen.inputs.load.align import LeftOut, align, usable_rows
from reportgen.inputs.load.assemble import read_blocks
from reportgen.inputs.load.blocks import Block, Matrix
from reportgen.inputs.notes import Notes
from reportgen.inputs.plan import TablePlan
from reportgen.inputs.predictions import Levels
from reportgen.inputs.selection import split_by_model, split_by_run
from reportgen.inputs.table import Place, Table, numbered_row
from reportgen.options.values import Options, pairs
from reportgen.stats.design import as_array

_Key = tuple[int, str | None, str | None]  # an input, and a model and a run in it


class Misaligned(Unsupported):
    """Rows that belong together do not stand together, so they must be joined."""


class Loaded(NamedTuple):
    blocks: list[Block]  # none where no row is left
    selected: int  # by --where, of the inputs that have models
    left_out: LeftOut


@dataclass(frozen=True)
class Loader:
    heads: Sequence[Table]
    plans: Sequence[TablePlan]  # the one with the truth first; their tables have no cells
    truth: Levels | Matrix  # it names the classes or labels, and has no rows
    options: Options
    is_joined: bool
    ids: Sequence[str]  # the column that joins each input, if there is one

    def narrowed(self, needed: Collection[Hashable]) -> "Loader":
        """Return the loader for some of the columns.

        A pass reads only what it needs. But any column can decide whether a row is complete, or a copy.
        """
        if self.options.drop_incomplete or self.is_joined:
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
        by_input = []
        for at, head in enumerate(self.heads):
            names = {name for column, _ in pairs(self.options, "where") if (name := head.find(column))}
            for plan in self._plans_of(at):
                names |= _saved(plan, plan.readings)
            by_input.append(names)
        return by_input

    @property
    def widths(self) -> list[int]:
        """The number of columns of each input, where a column of sets or lists counts as many."""
        return [
            max(len(names), *(len(plan.readings) for plan in self._plans_of(at))) for at, names in enumerate(self.names)
        ]

    def _plans_of(self, at: int) -> list[TablePlan]:
        return [plan for plan in self.plans if plan.input == at]

    def load(self, batch: Batch) -> list[Block]:
        return self.read(batch, Notes()).blocks

    def read(self, batch: Batch, notes: Notes) -> Loaded:
        options = self.options
        if all(map(len, batch.cells)):
            batch = selected(self.heads, options, batch, self.ids)
        parts = dict(self._parts(batch))
        inputs_with_models = {plan.input for plan in self.plans if plan.source.has_models}
        kept = sum(len(batch.cells[at]) for at in inputs_with_models)
        wanted = {(plan.input, plan.model_name, plan.run): plan for plan in self.plans}
        unmatched = parts.keys() ^ wanted.keys()
        if unmatched:
            if parts:
                self._check_absent(unmatched, parts, wanted)
            return Loaded([], kept, LeftOut(max((part.rows for part in parts.values()), default=0)))
        plans = [replace(plan, table=_remade(plan, parts[key])) for key, plan in wanted.items()]
        blocks = read_blocks(plans, options, notes, self.truth)
        aligned = align(blocks, options, notes, False) if self.is_joined else usable_rows(blocks, options)
        # The way back to a row's place is long, and need not be saved with every batch.
        blocks = [replace(block, place=numbered_row) for block in aligned.blocks if block.rows]
        return Loaded(blocks, kept, aligned.left_out)

    def _parts(self, batch: Batch) -> Iterator[tuple[_Key, Table]]:
        """Yield the rows of each input, model and run in the batch."""
        for at, table in enumerate(batch.tables(self.heads)):
            if not table.rows:
                continue
            plan = self._plans_of(at)[0]
            by_model = split_by_model(table, plan.model_columns) if plan.model_columns else [(None, table)]
            for model, model_rows in by_model:
                for run, run_rows in split_by_run(model_rows, plan.run_column):
                    yield (at, model, run), run_rows

    def _check_absent(self, unmatched: Collection[_Key], parts: Collection[_Key], wanted: Collection[_Key]) -> None:
        def origin(key: _Key) -> str:
            at, model, run = key
            named = [f"{what} {quoted(name)}" for what, name in (("model", model), ("run", run)) if name]
            return ", ".join([self.heads[at].origin, *named])

        for key in unmatched:
            if key not in wanted:
                raise Unsupported(f"{origin(key)}: it has far fewer rows than the others. Leave it out with --where.")
        if not self.options.drop_incomplete:
            absent, present = min(unmatched, key=str), next(iter(parts))
            raise Unsupported(
                f"{origin(absent)}: it lacks many ids of {origin(present)}. Save the same rows, or pass"
                " --drop-incomplete."
            )

    def input_of(self, block: Block) -> int:
        return next(plan.input for plan in self.plans if plan.position == block.table)

    def placed(self, blocks: list[Block]) -> list[Block]:
        """Return the blocks with messages that point at their rows' places in the inputs."""

        def place(block: Block) -> Place:
            return lambda row: self.heads[self.input_of(block)].place(int(as_array(block.positions)[row]))

        return [replace(block, place=place(block)) for block in blocks]


def _saved(plan: TablePlan, names: Collection[str]) -> set[str]:
    """Return the saved columns that these come from."""
    return {source for name in names for source in plan.table.made_from.get(name, [name])}


def _remade(plan: TablePlan, table: Table) -> Table:
    """Apply the plan's recipes to a batch, where their sources were read."""
    if not plan.table.recipes:
        return table
    read = _saved(plan, plan.readings)
    for recipe in plan.table.recipes:
        if _saved(plan, recipe.names) <= read:
            table = table.with_made(recipe)
    return table
