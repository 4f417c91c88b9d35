"""The reading is planned from a sample, and that plan is then tried on every row."""

import itertools
from collections.abc import Callable, Collection, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from reportgen._util.errors import InputError
from reportgen._util.wording import listed, quoted
from reportgen.execution import progress
from reportgen.execution.runner import Parts, Runner, Unsupported, unsupported
from reportgen.inputs.batches import batch
from reportgen.inputs.batches.batch import Batch, Join, Rows, concatenated, in_file_order
from reportgen.inputs.batches.loader import Loader, Misaligned
from reportgen.inputs.batches.pairing import Pairing, sample_of
from reportgen.inputs.batches.passes import count_distinct
from reportgen.inputs.batches.pieces import without_cells
from reportgen.inputs.batches.survey import Survey, id_hashes, surveyed
from reportgen.inputs.formats.nested import spread_maps
from reportgen.inputs.load.blocks import Matrix
from reportgen.inputs.load.required import check_named_columns, no_such_column
from reportgen.inputs.load.row_columns import read_truth
from reportgen.inputs.plan import Basis, Input, Plan, TablePlan, explained
from reportgen.inputs.planner import make_plan
from reportgen.inputs.reading import add_kept_columns
from reportgen.inputs.table import Table
from reportgen.options.values import Options, pairs

_BUCKET_CELLS = 8_000_000
_MOST_PLANS = 3


@dataclass(frozen=True)
class Surveyed:
    """A plan that holds for every row, and the means to read the rows again."""

    plan: Plan
    loader: Loader
    survey: Survey
    specimen: Batch  # a sample, and the witnesses
    blocks: Callable[[Collection[Hashable]], Parts]  # from the names of the stored columns that a pass needs
    has_ids: bool

    @property
    def join(self) -> str | None:
        """What paired the tables, if there were several."""
        ids = [table.roles.get("id", "") for table in self.plan.tables]
        if len(ids) == 1:
            return None
        if not all(ids):
            return "position"
        columns = listed(map(quoted, dict.fromkeys(ids)))
        return f"{columns} and fold" if self.plan.options.fold else columns


def survey_inputs(rows: Rows, inputs: Sequence[Input], options: Options, runner: Runner) -> Surveyed:
    """Survey the inputs, and settle how their rows are paired.

    Rows are read in their order where that pairs them. Otherwise those that share an id are brought together.
    """
    heads = [replace(head, missing=options.missing) for head in rows.heads]
    for column, _ in pairs(options, "where"):
        if not any(head.find(column) for head in heads):
            raise no_such_column(column, "--where", heads)
    pairing, refusal = Pairing(rows, heads, inputs, options), None
    if pairing.may_go_by_position():
        try:
            return _surveyed(rows, heads, inputs, sample_of(rows, heads, options), None, options, runner)
        except Misaligned as error:
            refusal = error
    rows, join, sample = pairing.joined(refusal)
    return _surveyed(rows, heads, inputs, sample, join, options, runner)


def _surveyed(
    rows: Rows,
    heads: Sequence[Table],
    inputs: Sequence[Input],
    sample: Batch,
    join: Join | None,
    options: Options,
    runner: Runner,
) -> Surveyed:
    for attempt in itertools.count(1):
        plan, loader = _planned(heads, inputs, sample, join, options)
        progress.stage("Checking every row")
        read = _reader(rows, loader, join, runner)
        loaded = read(loader).map(partial(surveyed, loader)).kept()
        with explained(plan.doubts, plan.also):
            survey: Survey = loaded.map(lambda blocks_and_survey: blocks_and_survey[1]).total()
        if witnesses := [witness for _, witness in survey.witnesses.values()]:
            sample = concatenated([sample, in_file_order(concatenated(witnesses))])
            # A DataFrame's rows may have other positions in each job. A row that comes twice is then taken for a copy.
            if rows.ordered:
                sample = in_file_order(sample)
        # A class or a label that the sample lacked can change how the other columns are read.
        if not survey.has_surprises:
            break
        if attempt == _MOST_PLANS:
            raise unsupported(f"settle on one reading of {heads[0].origin}, whose rows are written in several ways")

    def blocks(needed: Collection[Hashable]) -> Parts:
        if runner.keeps_batches:
            return loaded.map(lambda blocks_and_survey: blocks_and_survey[0])
        narrow = loader.narrowed(needed)
        return read(narrow).map(narrow.load)

    keyed = next((table_plan for table_plan in loader.plans if "id" in table_plan.roles), None)
    if keyed and not join and _ids_repeat(survey, blocks({"id"})):
        if keyed.bases.get(keyed.roles["id"]) != Basis.WEAK_NAME:
            raise Misaligned(f"{keyed.table.origin}: some of its ids repeat. Give every input a column of ids.")
        keyed = None  # it only looked like an id in the sample
    return Surveyed(plan, loader, survey, sample, blocks, keyed is not None)


def _ids_repeat(survey: Survey, blocks: Parts) -> bool:
    # Two texts can share a hash, but all that follows is a join, which compares the ids themselves.
    ranges = survey.id_ranges
    if ranges is not None and all(before[1] < after[0] for before, after in itertools.pairwise(sorted(ranges))):
        return False
    return count_distinct(blocks.map(partial(id_hashes, "id" in survey.text_keys)), survey.rows) < survey.rows


def _reader(rows: Rows, loader: Loader, join: Join | None, runner: Runner) -> Callable[[Loader], Parts]:
    """Return a function that gives the batches for `loader`, or for a narrower one."""
    if join is None:
        return lambda narrow: rows.batches(narrow.names, batch.batch_size(sum(loader.widths)))
    progress.stage("Joining the rows by id")
    total = sum(head.rows * (width + 1) for head, width in zip(join.heads, loader.widths, strict=True))
    join = replace(join, buckets=min(total // _BUCKET_CELLS + 1, 2**16 - 1))
    parcels = (
        rows.only(at).batches([names], batch.batch_size(width)).map(partial(join.scatter, at))
        for at, (names, width) in enumerate(zip(loader.names, loader.widths, strict=True))
    )
    joined = runner.both(parcels).shuffled(join.buckets).map(join.gather)
    return lambda _: joined


def _planned(
    heads: Sequence[Table], inputs: Sequence[Input], sample: Batch, join: Join | None, options: Options
) -> tuple[Plan, Loader]:
    tables = [replace(table, ends_mid_line=False) for table in sample.tables(heads)]
    for table in tables:
        if spread_maps(table).names != table.names:
            raise unsupported(
                f"read the maps from class to probability in {table.origin}", "Save a column for each class."
            )
    try:
        plan = make_plan([replace(source, table=table) for source, table in zip(inputs, tables, strict=True)], options)
        with explained(plan.doubts, plan.also):
            check_named_columns(plan.tables, options, False)
    except InputError as error:  # all the rows may tell more than a sample does
        raise Unsupported(str(error)) from None
    for table_plan in plan.tables:
        _check_pairing(table_plan, join)
        if any(model.ranked for model in table_plan.models):
            raise unsupported(f"read the ranked classes in {table_plan.table.origin}")
    holder = plan.tables[0]
    assert holder.truth is not None
    truth = read_truth(holder.table, holder.truth, True, ())
    known = replace(truth, values=np.empty(0)) if isinstance(truth, Matrix) else replace(truth, codes=np.empty(0))
    ids = join.columns if join and not join.turns_within else ()
    plans = [_without_cells(table_plan, heads[table_plan.input], ids) for table_plan in plan.tables]
    plan = replace(plan, tables=list(plans))
    add_kept_columns(plans, options)
    return plan, Loader(heads, plans, known, plan.options, join is not None, ids)


def _check_pairing(plan: TablePlan, join: Join | None) -> None:
    split_by = {*plan.model_columns, *filter(None, [plan.run_column])}
    if split_by and join is None:
        raise Misaligned(f"{plan.table.origin} is a long table. Name the ids of its rows with --id.")
    if join is None or not join.turns_within:
        return
    if disputed := split_by ^ set(join.turns_within[plan.input]):
        raise unsupported(
            f"tell whether {quoted(min(disputed))} in {plan.table.origin} names a model in each row",
            "Name the ids with --id, or the models with --model-column.",
        )


def _without_cells(plan: TablePlan, head: Table, ids: Sequence[str]) -> TablePlan:
    planned = plan.table
    table = replace(without_cells(head), types=planned.types, made_from=planned.made_from, recipes=planned.recipes)
    roles = dict(plan.roles)
    if ids:
        roles["id"] = ids[plan.input]
    return replace(plan, table=table, source=replace(plan.source, table=table), roles=roles)
