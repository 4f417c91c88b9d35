"""Plans the reading from a sample, and tries that plan on every row."""

import itertools
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Protocol

import numpy as np

from reportgen._util.errors import InputError
from reportgen._util.wording import counted, listed, quoted
from reportgen.execution import progress
from reportgen.execution.runner import Parts, Runner, Unsupported, unsupported
from reportgen.inputs import cells, keys
from reportgen.inputs.batches.batch import (
    SAMPLE_ROWS,
    Batch,
    Join,
    Sample,
    concatenated,
    in_file_order,
    sampled,
    selected,
)
from reportgen.inputs.batches.pieces import without_cells
from reportgen.inputs.batches.survey import Loader, Misaligned, Survey
from reportgen.inputs.decide.planner import make_plan, plan_rows
from reportgen.inputs.formats.nested import spread_maps
from reportgen.inputs.load.required import check_named_columns, no_such_column
from reportgen.inputs.plan import Input, Plan
from reportgen.inputs.propose import names
from reportgen.inputs.propose.joins import key_columns
from reportgen.inputs.reading import explained_by
from reportgen.inputs.table import Table, matching
from reportgen.options.values import Options, pairs, typed

_BUCKET_CELLS = 8_000_000
_BATCH_CELLS, _BATCH_ROWS = 1 << 21, 1 << 18


class Rows(Protocol):
    """Some inputs whose rows are paired by position."""

    @property
    def heads(self) -> Sequence[Table]: ...
    def batches(self, names: Sequence[Collection[str]], size: int) -> Parts: ...
    def some_batches(self) -> Parts:
        """With every column, and a few thousand rows from all over."""

    def only(self, at: int) -> "Rows": ...
    @property
    def ordered(self) -> bool:
        """Whether positions can pair several of them."""


@dataclass(frozen=True)
class Surveyed:
    plan: Plan
    loader: Loader
    survey: Survey
    specimen: Batch  # a sample, and the witnesses
    blocks: Callable[[Collection[Any]], Parts]  # from the names of the stored columns that a pass needs
    join: str | None


def survey_inputs(rows: Rows, inputs: Sequence[Input], options: Options, runner: Runner) -> Surveyed:
    """`inputs` name the heads of `rows`."""
    heads = [replace(head, missing=options.missing) for head in rows.heads]
    for column, _ in pairs(options, "where"):
        if not any(head.find(column) for head in heads):
            raise no_such_column(column, "--where", heads)
    if len(heads) == 1:
        return _surveyed(rows, heads, inputs, _sample(rows, heads, options), None, options, runner)
    apart = [_sample(rows.only(at), heads[at : at + 1], replace(options, where=())) for at in range(len(heads))]
    columns, named = _join_columns(
        [each.tables([head])[0] for each, head in zip(apart, heads, strict=True)], inputs, options
    )
    same_length = len({head.rows for head in heads}) == 1
    if rows.ordered and same_length and not columns:
        _refuse_unmatched_keys(
            [each.tables([head])[0] for each, head in zip(apart, heads, strict=True)], inputs, options
        )
    if rows.ordered and same_length and (not columns or _same_order(apart, heads, columns)):
        try:
            return _surveyed(rows, heads, inputs, _sample(rows, heads, options), None, options, runner)
        except Misaligned:
            if not columns:
                raise
    if not columns:
        sizes = listed(f"{head.origin} has {counted(head.rows, 'row')}" for head in heads)
        raise unsupported(f"join these inputs, which share no id ({sizes})", "Name their ids with --id.")
    if not named:  # only all the rows together can show that a column is the key
        raise unsupported(
            "guess what joins inputs whose rows are in different orders",
            f"If it is {quoted(columns[0])}, pass {typed('id', columns[0])}.",
        )
    join = Join(heads, columns, options, 1)
    return _surveyed(rows, heads, inputs, _joined_sample(rows, join, apart), join, options, runner)


def _joined_sample(rows: Rows, join: Join, apart: Sequence[Batch]) -> Batch:
    heads = join.heads
    found = [
        rows.only(at).batches([head.names], _size([head.names])).map(partial(join.sample, at)).total()
        for at, head in enumerate(heads)
    ]
    if None in found:
        raise _none_selected(heads[found.index(None)], join.options)
    ends = np.array([[low.array(), high.array()] for _, low, high in found])
    for head, (low, high) in zip(heads, ends - ends[0], strict=True):
        if head.rows == heads[0].rows and low == high != 0 and np.ptp(ends[0]) + 1 == head.rows:
            raise Unsupported(
                f"The ids of {head.origin} are those of {heads[0].origin} shifted by {low:.0f}. If they are the same"
                " rows, number them alike in both."
            )
    sample = join.gather([(at, each[0].batch.cells[0]) for at, each in enumerate(found)])
    ids = [cells.keys(table, name, True) for table, name in zip(sample.tables(heads), join.columns, strict=True)]
    shared = [np.all([keys.positions(own, other) >= 0 for other in ids], 0) for own in ids]
    if not shared[0].any():
        examples = listed(
            f"{quoted(each.cells[0][name][0])} in {head.origin}"
            for each, name, head in zip(apart, join.columns, heads, strict=True)
        )
        raise Unsupported(
            f"The inputs share few ids or none; theirs are written like {examples}. Save the same rows in each."
        )
    return sample.take(*map(np.flatnonzero, shared))


def _none_selected(head: Table, options: Options) -> InputError:
    return InputError(f"{head.origin}: no row has {listed(options.where)} (--where). Check the value, or leave it out.")


def _size(names: Sequence[Collection[str]]) -> int:
    return int(np.clip(_BATCH_CELLS // sum(map(len, names)), SAMPLE_ROWS, _BATCH_ROWS))


def _sample(rows: Rows, heads: Sequence[Table], options: Options) -> Batch:
    every = [head.names for head in heads]
    batches = rows.batches(every, _size(every)) if options.where else rows.some_batches()
    found: Sample = batches.map(partial(selected, heads, options)).map(sampled).total()
    if not found.batch.rows:
        raise _none_selected(heads[0], options)
    return in_file_order(concatenated([found.batch]))


def _join_columns(tables: Sequence[Table], inputs: Sequence[Input], options: Options) -> tuple[list[str], bool]:
    """Each input's ids: a column that is named as such, or else one of distinct values that all of them have."""
    drafts = [
        plan_rows([replace(each, table=table)], options)[0][0] for each, table in zip(inputs, tables, strict=True)
    ]
    named = [plan.roles.get("id", "") for plan, _ in drafts]
    if all(named):
        return named, True
    likely = [
        [
            name
            for name, values in key_columns(clues).items()
            if keys.is_unique(values) and not clues.columns[name].fractions
        ]
        for _, clues in drafts
    ]
    shared = [
        name for name in likely[0] if all(name in own for own in likely) and not matching([name], names.SAVED_INDEX)
    ]
    return shared[:1] * len(tables), False


def _refuse_unmatched_keys(tables: Sequence[Table], inputs: Sequence[Input], options: Options) -> None:
    """Two inputs' columns may be one key in different orders, which samples of them cannot show."""
    drafts = [
        plan_rows([replace(each, table=table)], options)[0][0] for each, table in zip(inputs, tables, strict=True)
    ]
    outputs = {*options.score, *options.prediction}
    found = [
        {
            name: values
            for name, values in key_columns(clues, plan.roles.get("id")).items()
            if not clues.columns[name].fractions and name not in outputs and name not in plan.truth_columns
        }
        for plan, clues in drafts
    ]

    def unmatched(at: int, other: int) -> list[str]:
        pairs = {
            name: [keys.comparable(values, theirs) for theirs in found[other].values()]
            for name, values in found[at].items()
        }
        return [name for name, own in pairs.items() if not any(ours.equals(theirs) for ours, theirs in own)]

    for a, b in itertools.combinations(range(len(tables)), 2):
        if (ours := unmatched(a, b)) and (theirs := unmatched(b, a)):
            raise unsupported(
                f"tell whether {quoted(ours[0])} in {tables[a].origin} and {quoted(theirs[0])} in {tables[b].origin}"
                " are one key in different orders",
                "Give every input the same column of ids and name it with --id, or use --engine memory.",
            )


def _same_order(samples: Sequence[Batch], heads: Sequence[Table], columns: Sequence[str]) -> bool:
    ids = [
        cells.keys(each.tables([head])[0], name, True) for each, head, name in zip(samples, heads, columns, strict=True)
    ]
    return all(ours.equals(theirs) for ours, theirs in (keys.comparable(ids[0], other) for other in ids[1:]))


def _surveyed(
    rows: Rows,
    heads: Sequence[Table],
    inputs: Sequence[Input],
    sample: Batch,
    join: Join | None,
    options: Options,
    runner: Runner,
) -> Surveyed:
    plan, loader = _planned(heads, inputs, sample, join, options)
    for attempt in itertools.count():
        progress.stage("Checking every row")
        read = _reader(rows, loader, join, runner)
        surveyed = read(loader).map(loader.surveyed).kept()
        with explained_by(plan):
            survey: Survey = surveyed.map(lambda found: found[1]).total()
        witnesses = [batch for _, batch in survey.witnesses.values()]
        specimen = in_file_order(concatenated([sample, *witnesses]))
        holder = loader.plans[0]
        found = cells.labels(specimen.tables(heads)[holder.input], holder.truth_columns[0], True).names
        if attempt or set(found) == set(loader.true_labels):
            break
        # A class that the sample lacked can change how the other columns are read.
        plan, loader = _planned(heads, inputs, specimen, join, options)

    def blocks(needed: Collection[Any]) -> Parts:
        if runner.keeps_batches:
            return surveyed.map(lambda found: found[0])
        narrow = loader.narrowed(needed)
        return read(narrow).map(narrow.load)

    ids = [each.roles.get("id") for each in plan.tables]
    how = listed(map(quoted, dict.fromkeys(ids))) if all(ids) else "position"
    return Surveyed(plan, loader, survey, specimen, blocks, how if len(heads) > 1 else None)


def _reader(rows: Rows, loader: Loader, join: Join | None, runner: Runner) -> Callable[[Loader], Parts]:
    if join is None:
        return lambda narrow: rows.batches(narrow.names, _size(loader.names))
    progress.stage("Joining the inputs by id")
    total = sum(head.rows * (len(own) + 1) for head, own in zip(join.heads, loader.names, strict=True))
    join = replace(join, buckets=min(total // _BUCKET_CELLS + 1, 2**16 - 1))
    parcels = (
        rows.only(at).batches([own], _size([own])).map(partial(join.scatter, at)) for at, own in enumerate(loader.names)
    )
    joined = runner.both(parcels).shuffled(join.buckets).map(join.gather)
    return lambda _: joined


def _planned(
    heads: Sequence[Table], inputs: Sequence[Input], sample: Batch, join: Join | None, options: Options
) -> tuple[Plan, Loader]:
    tables = [replace(table, ends_mid_line=False) for table in sample.tables(heads)]
    for table in (table for table in tables if spread_maps(table).names != table.names):
        raise unsupported(f"read the maps from class to probability in {table.origin}", "Save a column for each class.")
    try:
        plan = make_plan([replace(each, table=table) for each, table in zip(inputs, tables, strict=True)], options)
        with explained_by(plan):
            check_named_columns(plan.tables, options, False)
    except InputError as error:  # all the rows may tell more than a sample does
        raise Unsupported(str(error)) from None
    for what in _beyond_batches(plan):
        raise unsupported(what)
    holder = plan.tables[0]
    plans = [
        replace(
            each,
            table=without_cells(heads[each.input]),
            source=replace(each.source, table=without_cells(heads[each.input])),
            roles=each.roles | ({"id": join.columns[each.input]} if join else {}),
        )
        for each in plan.tables
    ]
    truth = cells.labels(holder.table, holder.truth_columns[0], True)
    return replace(plan, tables=plans), Loader(heads, plans, truth.names, plan.options, join.columns if join else ())


def _beyond_batches(plan: Plan) -> Iterator[str]:
    for each in plan.tables:
        if isinstance(each.truth, dict):
            yield "judge multilabel data"
        if each.table.made_from:
            yield f"read the sets or one-hot classes in {each.table.origin}"
        if any(model.ranked for model in each.models):
            yield f"read the ranked classes in {each.table.origin}"
        aside = [name for name in matching(each.table.names, *names.COMMON.model) if name not in each.readings]
        varied = [name for name in aside if len(cells.flat(each.table.column(name)).drop_null().unique()) > 1]
        for name in (*each.model_columns, *varied):
            yield f"read a long table, and {quoted(name)} in {each.table.origin} seems to name a model in each row"
