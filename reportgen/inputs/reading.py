"""Runs the stages on one set of inputs, and notes what was read."""

from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from reportgen._util.errors import InputError
from reportgen._util.paths import on_disk, readable
from reportgen._util.wording import counted, listed, natural_key
from reportgen.execution.threads import submit
from reportgen.inputs import cells, selection
from reportgen.inputs.counts import expanded
from reportgen.inputs.formats import files, logs, memory
from reportgen.inputs.formats.headers import Hints
from reportgen.inputs.formats.nested import spread_maps
from reportgen.inputs.load.assemble import load_whole
from reportgen.inputs.load.required import check_named_columns, no_such_column
from reportgen.inputs.notes import Notes
from reportgen.inputs.plan import Input, Plan, TablePlan
from reportgen.inputs.planner import make_plan, plan_rows
from reportgen.inputs.predictions import Predictions
from reportgen.inputs.roles import layouts
from reportgen.inputs.sources import Source
from reportgen.inputs.table import EPOCH, UNNAMED_INDEX, VALUES, Table, normalised
from reportgen.options.values import Options, pairs
from reportgen.record.core import InputFile

IDLE_STACK = "--stack has no effect, since no folder holds several files."
SIDE_ROLES = (
    "truth",
    "id",
    "weight",
    "count",
    "group",
    "fold",
    "slice",
    "protected",
    "time",
    "features",
    "cost_fp",
    "cost_fn",
)


@dataclass(frozen=True)
class Reading:
    """What one run reads with, and where it notes what it read."""

    options: Options
    base: Path
    hasher: ThreadPoolExecutor
    notes: Notes = field(default_factory=Notes)
    files: list[tuple[InputFile, Future[str] | None]] = field(default_factory=list)  # each with its hash
    hashes: dict[str, Future[str]] = field(default_factory=dict)  # by path

    def open(self, source: Source, known: Collection[str], labels: Sequence[str] | None = None) -> Table:
        """Open a source as a table. `labels` names the columns of a bare multilabel matrix."""
        if source.path is None:
            return spread_maps(memory.as_model(source.origin, source.data, labels))
        table = files.read_table(
            source.origin, on_disk(self.base, source.path), self.options, hints_for(self.options, known), labels
        )
        self.notes.notices.extend(table.notices)
        return spread_maps(table)

    def digest(self, source: Source) -> Future[str] | None:
        if source.path is None:
            return None
        if source.path not in self.hashes:
            self.hashes[source.path] = submit(self.hasher, files.sha256, on_disk(self.base, source.path))
        return self.hashes[source.path]

    def note(self, source: Source, role: str, rows: int, digest: Future[str] | None, **how: Any) -> None:
        path = None if source.path is None else readable(source.path)
        entry = InputFile(path=path, sha256=None, rows=rows, role=role, name=source.name, named=source.named, **how)
        self.files.append((entry, digest))


def read_predictions(
    sources: list[Source], given: dict[str, Any], reading: Reading, test: Predictions | None = None
) -> Predictions:
    """Read some sources into memory.

    `given` holds the arrays that Python passed as options. With `test`, these are the validation rows for it.
    """
    options, side = _options_for(reading.options, given, test)
    labels = labels_source(options, given)
    for source in [*sources, *([labels] if (options.labels and test is None) else [])]:
        reading.digest(source)  # started now, so that it runs beside the reading
    inputs = [Input(memory.side_table(side, options.classes), "", False, has_models=False)] if side else []
    if options.labels:
        inputs.append(Input(_open_labels(labels, reading), labels.name, False, has_models=False))
    described, label_names = len(inputs), _label_names(inputs, options)
    tables = [reading.open(source, known_headers(options), label_names) for source in sources]
    sources, tables = logs.of_one_task(sources, tables, pairs(options, "where"))
    if not options.run and any(EPOCH in table.types for table in tables):
        options = replace(options, run=EPOCH)
    sizes = [table.rows for table in tables]
    inputs += _model_inputs(sources, tables, options, reading.notes)
    del tables
    options = with_files_as_folds(options, inputs) if test is None else options
    if test is not None and described and make_plan(inputs[described:], replace(options, labels=None)).tables[0].truth:
        inputs, options = inputs[described:], replace(options, labels=None)  # they bring their own true labels
    inputs = [replace(each, table=replace(each.table, missing=options.missing)) for each in inputs]
    label_rows = inputs[described - 1].table.rows if described else 0
    plan = make_plan(expanded(keep_rows(inputs, options, reading.notes, test is None), options, test is None), options)
    del inputs
    read = [(labels, "labels", label_rows)] if options.labels and test is None else []
    read += [
        (source, "predictions" if test is None else "validation", rows)
        for source, rows in zip(sources, sizes, strict=True)
    ]
    note_plan(plan, read, reading)
    with explained_by(plan):
        check_named_columns(plan.tables, options, test is not None)
        add_kept_columns(plan.tables, options)
        return load_whole(plan.tables, plan.options, reading.notes, test)


def with_files_as_folds(options: Options, inputs: Sequence[Input]) -> Options:
    is_stacked = options.run != selection.FILE_FOLD and any(
        selection.FILE_FOLD in source.table.types for source in inputs
    )
    return replace(options, fold=selection.FILE_FOLD) if is_stacked and not options.fold else options


def add_kept_columns(plans: list[TablePlan], options: Options) -> None:
    """Add the columns of --keep, after the planning, so that they change no reading."""
    for wanted in options.keep if options.errors else ():
        at = next((at for at, plan in enumerate(plans) if plan.table.find(wanted)), None)
        if at is None:
            raise no_such_column(wanted, "--keep", [plan.table for plan in plans])
        plans[at] = replace(
            plans[at], roles=plans[at].roles | {f"keep {wanted}": plans[at].table.require(wanted, "--keep")}
        )


def labels_source(options: Options, given: dict[str, Any]) -> Source:
    return Source("labels", False, None if "labels" in given else options.labels, given.get("labels"))


def note_plan(plan: Plan, read: Sequence[tuple[Source, str, int]], reading: Reading) -> None:
    """Note how each source was read. `read` holds each with its role and its rows."""
    for source, role, rows in read:
        own = [
            table
            for table in plan.tables
            if table.source.name == source.name and table.source.has_models == (role != "labels")
        ]
        reading.note(source, role, rows, reading.digest(source), **_how(own, reading.options))
    reading.notes.doubts.extend(plan.doubts)
    reading.notes.notices += [notice for table in plan.tables for notice in table.notices]
    if read[-1][1] != "validation":
        reading.notes.pin(plan.tables)


@contextmanager
def explained_by(plan: Plan) -> Iterator[None]:
    """Add the plan's doubts to a refusal, since they are often its cause."""
    try:
        yield
    except InputError as error:
        hints = "".join(f"\nThis may be why. {doubt.cause} {doubt.cure}" for doubt in plan.doubts[:2])
        raise type(error)(f"{error}{hints}") from None


def named_columns(options: Options, given: dict[str, Any], test: Predictions | None = None) -> Options:
    return _options_for(options, given, test)[0]


def _options_for(options: Options, given: dict[str, Any], test: Predictions | None) -> tuple[Options, dict[str, Any]]:
    """Return the options with a column's name in place of each array, and those arrays."""
    side = {role: given[role] for role in SIDE_ROLES if role in given}
    columns: dict[str, Any] = {role: None if role == "truth" else role for role in side}
    for role in side.keys() & ("slice", "protected", "features"):
        columns[role] = tuple(name for name, _ in memory.slice_columns(side[role], role, [*side, "y_true"]))
    options = replace(options, **columns)
    if test is None:
        return options, side
    side = given.get("validation_side", {})
    columns = {role: None if role == "truth" else role for role in side}
    options = replace(options, **columns)
    positive = None if test.positive is None else test.classes[test.positive]
    return replace(
        options,
        slice=(),
        features=(),
        keep=tuple(filter(None, (options.weight, options.group, *options.cost_columns.values())))
        * given.get("saving", False),
        protected=(),
        time=None,
        fold=None,
        positive=positive,
        class_names=test.class_names,
    ), side


def hints_for(options: Options, known: Collection[str]) -> Hints:
    return Hints(known, [name.strip() for name in options.names.split(",")] if options.names else (), options.records)


def known_headers(options: Options) -> frozenset[str]:
    single = (options.truth, options.id, options.weight, options.count, options.group, options.fold, options.run)
    given = (
        *single,
        *options.model_column,
        *options.score,
        *options.prediction,
        *options.named_features,
        *options.cost_columns.values(),
        *(name for _, name in options.divisions),
    )
    return layouts.HEADERS | {normalised(name) for name in given if name}


def _open_labels(source: Source, reading: Reading) -> Table:
    if source.path is None:
        return memory.as_table("labels=", source.data)
    table = reading.open(source, known_headers(reading.options))
    if table.bare and cells.holds_lists(table.column(VALUES)):  # a matrix, with a column for each label
        matrix = cells.number_lists(table, VALUES, False).T
        return replace(memory.side_table({"truth": matrix}, reading.options.classes), origin=table.origin)
    return table


def _label_names(described: list[Input], options: Options) -> Sequence[str] | None:
    # For multilabel data, the labels in the order that a model's bare matrix follows.
    holder = plan_rows(described, options)[0][0][0] if described else None
    if holder is None or holder.table.made_from or not isinstance(truth := holder.truth, dict):
        return None
    return options.classes if set(options.classes) == set(truth) else list(truth)


def _model_inputs(sources: list[Source], tables: list[Table], options: Options, notes: Notes) -> list[Input]:
    by_name: dict[str, list[Table]] = {}
    for source, table in zip(sources, tables, strict=True):
        by_name.setdefault(source.name, []).append(table)
    named = {source.name: source.named for source in sources}
    if options.stack and len(by_name) == len(sources):
        notes.notices.append(IDLE_STACK)
    folds = [sorted(group, key=lambda table: natural_key(table.origin)) for group in by_name.values()]
    return [
        Input(selection.stacked(group, own) if len(group) > 1 else group[0], name, named[name])
        for name, group, own in zip(by_name, folds, selection.fold_names(folds), strict=True)
    ]


def keep_rows(inputs: list[Input], options: Options, notes: Notes, strict: bool) -> list[Input]:
    """Keep the rows that --where selects.

    A table without its column follows one that has it, by id or position.
    """
    conditions = pairs(options, "where")
    if not conditions:
        return inputs
    for column, _ in conditions if strict else ():
        if not any(source.table.find(column) for source in inputs):
            raise no_such_column(column, "--where", [source.table for source in inputs])
    named = [[column for column, _ in conditions if source.table.find(column)] for source in inputs]
    drafts = [] if all(own == named[0] for own in named) else plan_rows(inputs, options)[0]
    ids = {plan.input: plan.roles.get("id") for plan, _ in drafts}
    selected, masks = [], selection.kept_rows([source.table for source in inputs], conditions, ids, strict)
    for each, kept in zip(inputs, masks, strict=True):
        if not kept.any():
            raise InputError(f"{each.table.origin}: --where leaves none of its rows. Check the value, or leave it out.")
        selected.append(each if kept.all() else replace(each, table=each.table.take(np.flatnonzero(kept))))
    before, after = (sum(each.table.rows for each in side if each.has_models) for side in (inputs, selected))
    notes.notices.append(where_notice(before, after, options, "" if strict else "validation "))
    return selected


def where_notice(before: int, after: int, options: Options, which: str = "") -> str:
    if after < before:
        return f"--where kept {after:,} of {counted(before, f'{which}row')}: {listed(options.where)}."
    return f"--where has no effect on the {which}predictions: it leaves out none of their rows."


def _how(plans: list[TablePlan], options: Options) -> dict[str, Any]:
    """Return how one input's columns were read, for the record."""
    readings = {name: reading for plan in plans for name, reading in plan.readings.items()}
    for option, column in options.divisions:
        if column not in options.slice and readings.get(name := plans[0].roles.get(f"slice {column}", "")) == "slice":
            readings[name] = "time" if option == "time" else "protected attribute"
    table = plans[0].table
    if options.count and (counts := table.find(options.count)):
        readings[counts] = "counts"
    bases = {name: basis.words for plan in plans for name, basis in plan.bases.items() if name in readings}
    columns = [name for name in table.names if name != UNNAMED_INDEX or name in readings]
    saved = [(source, name) for name in columns for source in table.made_from.get(name, [name])]
    return {
        "columns": {source: "left aside" for source, _ in saved}
        | {source: readings[name] for source, name in saved if name in readings},
        "layout": plans[0].layout,
        "bases": {source: bases[name] for source, name in saved if name in bases},
    }
