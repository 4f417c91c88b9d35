"""Runs the stages on one set of inputs, and notes what was read."""

from collections.abc import Collection, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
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
from reportgen.inputs.plan import Input, Plan, TablePlan, explained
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
        table = spread_maps(table)
        self.notes.notices.extend(table.notices)
        return table

    def digest(self, source: Source) -> Future[str] | None:
        """Start hashing a source's file, once, in the background."""
        if source.path is None:
            return None
        if source.path not in self.hashes:
            self.hashes[source.path] = submit(self.hasher, files.sha256, on_disk(self.base, source.path))
        return self.hashes[source.path]

    def note(
        self,
        source: Source,
        role: str,
        rows: int,
        digest: Future[str] | None,
        columns: dict[str, str],
        layout: str = "",
        bases: dict[str, str] | None = None,
    ) -> None:
        """Add a source to the record's list of inputs."""
        entry = InputFile(
            path=None if source.path is None else readable(source.path),
            sha256=None,
            rows=rows,
            role=role,
            name=source.name,
            named=source.named,
            columns=columns,
            layout=layout,
            bases=bases or {},
        )
        self.files.append((entry, digest))


def read_predictions(
    sources: list[Source], given: dict[str, Any], reading: Reading, test: Predictions | None = None
) -> Predictions:
    """Read some sources into memory.

    `given` holds the arrays that Python passed as options. With `test`, these are the validation rows for it.
    """
    options, side = _options_for(reading.options, given, test)
    labels = labels_source(options, given)
    is_test = test is None
    for source in sources:
        reading.digest(source)  # started now, so that it runs beside the reading
    if options.labels and is_test:
        reading.digest(labels)
    inputs = [Input(memory.side_table(side, options.classes), "", False, has_models=False)] if side else []
    if options.labels:
        inputs.append(Input(_open_labels(labels, reading), labels.name, False, has_models=False))
    first_model = len(inputs)
    label_names = _label_names(inputs, options)
    tables = [reading.open(source, known_headers(options), label_names) for source in sources]
    sources, tables = logs.of_one_task(sources, tables, pairs(options, "where"))
    if not options.run and any(EPOCH in table.types for table in tables):
        options = replace(options, run=EPOCH)
    sizes = [table.rows for table in tables]
    inputs += _model_inputs(sources, tables, options, reading.notes)
    del tables
    if is_test:
        options = with_files_as_folds(options, inputs)
    elif first_model > 0 and _have_truth(inputs[first_model:], options):
        inputs, options = inputs[first_model:], replace(options, labels=None)
    inputs = [replace(source, table=replace(source.table, missing=options.missing)) for source in inputs]
    label_rows = inputs[first_model - 1].table.rows if first_model > 0 else 0
    plan = make_plan(expanded(keep_rows(inputs, options, reading.notes, is_test), options, is_test), options)
    del inputs
    read = [(labels, "labels", label_rows)] if options.labels and is_test else []
    role = "predictions" if is_test else "validation"
    read += [(source, role, rows) for source, rows in zip(sources, sizes, strict=True)]
    note_plan(plan, read, reading)
    with explained(plan.doubts, plan.also):
        check_named_columns(plan.tables, options, not is_test)
        add_kept_columns(plan.tables, options)
        return load_whole(plan.tables, plan.options, reading.notes, test)


def _have_truth(inputs: Sequence[Input], options: Options) -> bool:
    """Return whether the models' tables bring their own true labels."""
    return bool(make_plan(inputs, replace(options, labels=None)).tables[0].truth)


def with_files_as_folds(options: Options, inputs: Sequence[Input]) -> Options:
    is_stacked = options.run != selection.FILE_FOLD and any(
        selection.FILE_FOLD in source.table.types for source in inputs
    )
    return replace(options, fold=selection.FILE_FOLD) if is_stacked and not options.fold else options


def add_kept_columns(plans: list[TablePlan], options: Options) -> None:
    """Add the columns of --keep, after the planning, so that they change no reading."""
    if not options.errors:
        return
    for wanted in options.keep:
        for index, plan in enumerate(plans):
            if name := plan.table.find(wanted):
                plans[index] = replace(plan, roles=plan.roles | {f"keep {wanted}": name})
                break
        else:
            raise no_such_column(wanted, "--keep", [plan.table for plan in plans])


def labels_source(options: Options, given: dict[str, Any]) -> Source:
    return Source("labels", False, None if "labels" in given else options.labels, given.get("labels"))


def note_plan(plan: Plan, read: Sequence[tuple[Source, str, int]], reading: Reading) -> None:
    """Note how each source was read. `read` holds each with its role and its rows."""
    for source, role, rows in read:
        tables = [
            table
            for table in plan.tables
            if table.source.name == source.name and table.source.has_models == (role != "labels")
        ]
        columns, bases = _column_readings(tables, reading.options)
        reading.note(source, role, rows, reading.digest(source), columns, tables[0].layout, bases)
    reading.notes.doubts.extend(plan.doubts)
    reading.notes.notices += [notice for table in plan.tables for notice in table.notices]
    _, last_role, _ = read[-1]
    if last_role != "validation":
        reading.notes.pin(plan.tables)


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
    keep: tuple[str, ...] = ()
    if given.get("saving"):
        keep = tuple(name for name in (options.weight, options.group, *options.cost_columns.values()) if name)
    options = replace(
        options,
        slice=(),
        features=(),
        keep=keep,
        protected=(),
        time=None,
        fold=None,
        positive=positive,
        class_names=test.class_names,
    )
    return options, side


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


def _label_names(label_inputs: list[Input], options: Options) -> Sequence[str] | None:
    """Return the labels of multilabel data, in the order that a model's bare matrix follows."""
    if not label_inputs:
        return None
    drafts, _ = plan_rows(label_inputs, options)
    holder, _ = drafts[0]
    if holder.table.made_from or not isinstance(holder.truth, dict):
        return None
    return options.classes if set(options.classes) == set(holder.truth) else list(holder.truth)


def _model_inputs(sources: list[Source], tables: list[Table], options: Options, notes: Notes) -> list[Input]:
    by_name: dict[str, list[Table]] = {}
    for source, table in zip(sources, tables, strict=True):
        by_name.setdefault(source.name, []).append(table)
    named = {source.name: source.named for source in sources}
    if options.stack and len(by_name) == len(sources):
        notes.notices.append(IDLE_STACK)
    folds = [sorted(group, key=lambda table: natural_key(table.origin)) for group in by_name.values()]
    inputs = []
    for name, group, fold_names in zip(by_name, folds, selection.fold_names(folds), strict=True):
        table = selection.stacked(group, fold_names) if len(group) > 1 else group[0]
        inputs.append(Input(table, name, named[name]))
    return inputs


def keep_rows(inputs: list[Input], options: Options, notes: Notes, strict: bool) -> list[Input]:
    """Keep the rows that --where selects.

    A table without its column follows one that has it, by id or position.
    """
    conditions = pairs(options, "where")
    if not conditions:
        return inputs
    tables = [source.table for source in inputs]
    if strict:
        for column, _ in conditions:
            if not any(table.find(column) for table in tables):
                raise no_such_column(column, "--where", tables)
    columns_by_table = [[column for column, _ in conditions if table.find(column)] for table in tables]
    id_columns = {}
    if any(columns != columns_by_table[0] for columns in columns_by_table):
        drafts, _ = plan_rows(inputs, options)
        id_columns = {plan.input: plan.roles.get("id") for plan, _ in drafts}
    selected = []
    for source, kept in zip(inputs, selection.kept_rows(tables, conditions, id_columns, strict), strict=True):
        if not kept.any():
            raise InputError(
                f"{source.table.origin}: --where leaves none of its rows. Check the value, or leave it out."
            )
        selected.append(source if kept.all() else replace(source, table=source.table.take(np.flatnonzero(kept))))
    before = sum(source.table.rows for source in inputs if source.has_models)
    after = sum(source.table.rows for source in selected if source.has_models)
    notes.notices.append(where_notice(before, after, options, "" if strict else "validation "))
    return selected


def where_notice(before: int, after: int, options: Options, which: str = "") -> str:
    if after < before:
        return f"--where kept {after:,} of {counted(before, f'{which}row')}: {listed(options.where)}."
    return f"--where has no effect on the {which}predictions: it leaves out none of their rows."


def _column_readings(plans: list[TablePlan], options: Options) -> tuple[dict[str, str], dict[str, str]]:
    """Return what each saved column of one input was read as, and what that reading rests on."""
    readings = {name: reading for plan in plans for name, reading in plan.readings.items()}
    for option, column in options.divisions:
        name = plans[0].roles.get(f"slice {column}")
        if name is not None and column not in options.slice and readings.get(name) == "slice":
            readings[name] = "time" if option == "time" else "protected attribute"
    table = plans[0].table
    if options.count and (counts := table.find(options.count)):
        readings[counts] = "counts"
    bases = {name: basis.words for plan in plans for name, basis in plan.bases.items() if name in readings}
    saved_readings: dict[str, str] = {}
    saved_bases = {}
    for name in table.names:
        if name == UNNAMED_INDEX and name not in readings:
            continue
        for saved in table.made_from.get(name, [name]):
            if name in readings:
                saved_readings[saved] = readings[name]
            else:
                saved_readings.setdefault(saved, "left aside")
            if name in bases:
                saved_bases[saved] = bases[name]
    return saved_readings, saved_bases
