"""Samples of the inputs show what pairs their rows: their positions, their ids, or their turns in a long table."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import pyarrow as pa

from reportgen._util.errors import InputError
from reportgen._util.wording import counted, listed, quoted
from reportgen.execution.runner import Unsupported, unsupported
from reportgen.inputs import cells, keys, limits
from reportgen.inputs.batches import batch
from reportgen.inputs.batches.batch import (
    SAMPLE_ROWS,
    Batch,
    Join,
    Rows,
    Sample,
    concatenated,
    in_file_order,
    sampled,
    selected,
)
from reportgen.inputs.batches.turns import TURN, in_turns
from reportgen.inputs.plan import Input
from reportgen.inputs.planner import plan_rows
from reportgen.inputs.profile import repeats
from reportgen.inputs.roles import layouts
from reportgen.inputs.roles.clues import Clues
from reportgen.inputs.roles.joins import key_columns
from reportgen.inputs.roles.shapes import Draft
from reportgen.inputs.table import Column, Table, matching
from reportgen.options.values import Options, typed


@dataclass(frozen=True)
class Pairing:
    """Works out from samples how the rows of some inputs belong together."""

    rows: Rows
    heads: Sequence[Table]
    inputs: Sequence[Input]
    options: Options

    @cached_property
    def _samples(self) -> list[Batch]:
        """A sample of each input alone, regardless of --where."""
        options = replace(self.options, where=())
        return [sample_of(self.rows.only(at), self.heads[at : at + 1], options) for at in range(len(self.heads))]

    @cached_property
    def _tables(self) -> list[Table]:
        return [sample.tables([head])[0] for sample, head in zip(self._samples, self.heads, strict=True)]

    @cached_property
    def _drafts(self) -> list[Draft]:
        drafts = []
        for source, table in zip(self.inputs, self._tables, strict=True):
            input_drafts = plan_rows([replace(source, table=table)], self.options)[0]
            drafts.append(input_drafts[0])
        return drafts

    @cached_property
    def _named_ids(self) -> list[str]:
        """Each input's column of ids, or nothing unless they all have one."""
        names = [plan.roles.get("id", "") for plan, _ in self._drafts]
        return names if all(names) else []

    @cached_property
    def _likely_ids(self) -> list[str]:
        """A column of distinct values that every input has, once for each input, or nothing."""
        candidates = [_unique_columns(clues) for _, clues in self._drafts]
        for name in candidates[0]:
            if all(name in names for names in candidates) and not matching([name], layouts.SAVED_INDEX):
                return [name] * len(self.heads)
        return []

    @cached_property
    def _splitting(self) -> list[list[str]]:
        """The columns of each input that may name the model or the run of a row."""
        options = self.options
        given = [*options.model_column, *filter(None, [options.run])]
        taken = [*(name for _, name in options.divisions), *options.named_features, options.group, options.fold]

        def in_input(at: int, head: Table) -> list[str]:
            guessed = [] if options.model_column else matching(head.names, layouts.MODEL_NAMES)
            guessed = [name for name in guessed if name not in map(head.find, filter(None, taken))]
            varied = [name for name in guessed if 0 < repeats.codes(self._tables[at], name).max() < limits.MODELS]
            return list(dict.fromkeys([*varied, *filter(None, map(head.find, given))]))

        return [in_input(at, head) if self.inputs[at].has_models else [] for at, head in enumerate(self.heads)]

    def may_go_by_position(self) -> bool:
        if any(self._splitting):
            return False
        if len(self.heads) == 1:
            return True
        if not self.rows.ordered or len({head.rows for head in self.heads}) > 1:
            return False
        if columns := self._named_ids or self._likely_ids:
            ids = [cells.keys(table, name, True) for table, name in zip(self._tables, columns, strict=True)]
            return all(_same_keys(ids[0], other) for other in ids[1:])
        _refuse_unmatched_keys(self._drafts, self.options)
        return True

    def joined(self, refusal: Unsupported | None) -> tuple[Rows, Join, Batch]:
        """Return the rows, their join by id, and a sample of the joined rows.

        `refusal` says why positions did not pair the rows.
        """
        rows, heads, options = self.rows, self.heads, self.options
        splitting = [
            list(dict.fromkeys([*plan.model_columns, *guessed]))
            for (plan, _), guessed in zip(self._drafts, self._splitting, strict=True)
        ]
        size = SAMPLE_ROWS // 4 if any(splitting) else SAMPLE_ROWS
        if self._named_ids:
            join = Join(heads, self._named_ids, options, sampled_ids=size)
        elif len(heads) > 1 and self._likely_ids:  # only all the rows together can show that a column is the key
            name = self._likely_ids[0]
            raise unsupported(
                "guess what joins inputs whose rows are in different orders",
                f"If it is {quoted(name)}, pass {typed('id', name)}.",
            )
        elif any(splitting) and rows.ordered and not (options.where and len(heads) > 1):
            if len(heads) > 1:
                _refuse_unmatched_keys(self._drafts, options)
            rows = in_turns(rows, heads, splitting, options)
            numbered = [replace(head, types={**head.types, TURN: pa.int64()}) for head in heads]
            join = Join(numbered, [TURN] * len(heads), options, sampled_ids=size, turns_within=splitting)
        else:
            sizes = listed(f"{head.origin} has {counted(head.rows, 'row')}" for head in heads)
            cure = "Name their ids with --id."
            if any(splitting):
                raise unsupported(f"pair the rows of a long table without ids ({sizes})", cure)
            raise refusal or unsupported(f"join these inputs, which share no id ({sizes})", cure)
        return rows, join, _joined_sample(rows, join, self._samples)


def _unique_columns(clues: Clues) -> list[str]:
    return [
        name
        for name, values in key_columns(clues).items()
        if keys.is_unique(values) and not clues.columns[name].fractions
    ]


def _same_keys(first: Column, second: Column) -> bool:
    ours, theirs = keys.comparable(first, second)
    return bool(ours.equals(theirs))


def sample_of(rows: Rows, heads: Sequence[Table], options: Options) -> Batch:
    """Return a sample of the rows that --where keeps, with every column."""
    names = [head.names for head in heads]
    batches = rows.batches(names, batch.batch_size(sum(map(len, names)))) if options.where else rows.some_batches()
    sample: Sample = batches.map(partial(selected, heads, options)).map(sampled).total()
    if not sample.batch.rows:
        raise _none_selected(heads[0], options)
    return in_file_order(concatenated([sample.batch]))


def _joined_sample(rows: Rows, join: Join, apart: Sequence[Batch]) -> Batch:
    heads = join.heads
    samples = [
        rows.only(at).batches([head.names], batch.batch_size(len(head.names))).map(partial(join.sample, at)).total()
        for at, head in enumerate(heads)
    ]
    if None in samples:
        raise _none_selected(heads[samples.index(None)], join.options)
    ends = np.array([[low.array(), high.array()] for _, low, high in samples])  # each input's lowest and highest id
    for head, (low, high) in zip(heads, ends - ends[0], strict=True):
        if head.rows == heads[0].rows and low == high != 0 and np.ptp(ends[0]) + 1 == head.rows:
            raise Unsupported(
                f"The ids of {head.origin} are those of {heads[0].origin} shifted by {low:.0f}. If they are the same"
                " rows, number them alike in both."
            )
    joined = join.gather([(at, sample.batch.cells[0]) for at, (sample, _, _) in enumerate(samples)])
    ids = [cells.keys(table, name, True) for table, name in zip(joined.tables(heads), join.columns, strict=True)]
    shared = [np.all([keys.positions(ours, theirs) >= 0 for theirs in ids], 0) for ours in ids]
    if not shared[0].any() and not join.turns_within:
        examples = listed(
            f"{quoted(unjoined.cells[0][name][0])} in {head.origin}"
            for unjoined, name, head in zip(apart, join.columns, heads, strict=True)
        )
        raise Unsupported(
            f"The inputs share few ids or none; theirs are written like {examples}. Save the same rows in each."
        )
    return joined.take(*map(np.flatnonzero, shared))


def _none_selected(head: Table, options: Options) -> InputError:
    return InputError(f"{head.origin}: no row has {listed(options.where)} (--where). Check the value, or leave it out.")


def _refuse_unmatched_keys(drafts: Sequence[Draft], options: Options) -> None:
    # Two inputs' columns may be one key in different orders, which samples of them cannot show.
    tables = [plan.source.table for plan, _ in drafts]
    outputs = {*options.score, *options.prediction}
    candidates = [
        {
            name: values
            for name, values in key_columns(clues, plan.roles.get("id")).items()
            if not clues.columns[name].fractions and name not in outputs and name not in plan.truth_columns
        }
        for plan, clues in drafts
    ]

    def unmatched(at: int, other: int) -> list[str]:
        return [
            name
            for name, values in candidates[at].items()
            if not any(_same_keys(values, theirs) for theirs in candidates[other].values())
        ]

    for a, b in itertools.combinations(range(len(tables)), 2):
        if (ours := unmatched(a, b)) and (theirs := unmatched(b, a)):
            raise unsupported(
                f"tell whether {quoted(ours[0])} in {tables[a].origin} and {quoted(theirs[0])} in {tables[b].origin}"
                " are one key in different orders",
                "Give every input the same column of ids and name it with --id, or use --engine memory.",
            )
