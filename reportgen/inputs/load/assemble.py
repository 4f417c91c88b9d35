"""Makes Predictions of a plan's tables, whether their rows are all in memory or come in batches."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Protocol

import numpy as np
import pyarrow as pa

from reportgen._util.errors import InputError, nearest
from reportgen._util.wording import counted, quoted, sample
from reportgen.execution.threads import for_each, lazily, together
from reportgen.inputs import cells
from reportgen.inputs.load.align import align, note_left_out
from reportgen.inputs.load.binding import reverse
from reportgen.inputs.load.blocks import Block, Matrix
from reportgen.inputs.load.canonical import fingerprint, in_canonical_order
from reportgen.inputs.load.columns import ColumnName, Columns, named_models, settle_columns, truth_holders
from reportgen.inputs.load.days import DAYS
from reportgen.inputs.load.features import CONSTANT, IDS, feature
from reportgen.inputs.load.levels import Kind, slice_levels, without_small_levels
from reportgen.inputs.load.model_columns import read_models
from reportgen.inputs.load.outputs import output_of
from reportgen.inputs.load.row_columns import read_shared
from reportgen.inputs.load.study_design import StudyDesign, study_design
from reportgen.inputs.notes import Notes
from reportgen.inputs.plan import TablePlan
from reportgen.inputs.predictions import MODEL_COLUMNS, Division, Feature, Levels, Model, Predictions
from reportgen.metrics.kinds import Task
from reportgen.options.values import Options, typed
from reportgen.stats.arrays import Array
from reportgen.stats.design import Column, Design


class RowSource(Protocol):
    """All that differs between rows in memory and streamed ones."""

    def column(self, name: ColumnName) -> Any:
        """Return a column by a name that `Columns.read` takes, or None where the inputs have none."""

    def study_design(self) -> StudyDesign: ...

    def levels(self, name: str, kind: Kind, design: Design, notices: list[str]) -> Division: ...

    def feature(self, name: str) -> Feature | str: ...


@dataclass(frozen=True)
class InMemory:
    blocks: list[Block]
    columns: Columns
    options: Options
    notes: Notes

    def column(self, name: ColumnName) -> Any:
        return self.columns.read(self.blocks, name)

    def study_design(self) -> StudyDesign:
        return study_design(self.blocks, self.column("truth"), self.options, self.notes.notices)

    def levels(self, name: str, kind: Kind, design: Design, notices: list[str]) -> Division:
        return slice_levels(self.column(f"slice {name}"), name, self.options.keep_case, notices, kind=kind)

    def feature(self, name: str) -> Feature | str:
        table = self.column(f"feature {name}")
        return feature(table, name, lambda codes_of: codes_of(table))


def assemble(blocks: list[Block], columns: Columns, source: RowSource, options: Options, notes: Notes) -> Predictions:
    """Make Predictions of the blocks.

    `blocks` hold all the rows, or else a sample that leads to the same reading.
    """
    classes, truth, raw_models = columns.classes, source.column("truth"), named_models(blocks)
    design, folds, distinct, ids = source.study_design()
    counting = design.unweighted()
    class_names = _reported_names(classes.names, options)

    def load_model(at: int) -> Model:
        raw, binding = raw_models[at], columns.bindings[at]
        model = replace(binding.described, **{kind: source.column((kind, at)) for kind in MODEL_COLUMNS})
        output = output_of(raw, binding, class_names)
        model = replace(model, has_default_labels=raw.columns.has_default_labels, output=output)
        if binding.stray and model.labels is not None:
            strays = round(counting.sum(counting.derived(partial(np.equal, len(classes.names)), model.labels)))
            model = replace(model, invalid={binding.stray: strays} if strays else {})
        return as_run(model, raw.run, options)

    def load_division(key: tuple[str, str]) -> tuple[Division, list[str]]:
        notices: list[str] = []  # kept apart, so that their order does not depend on the passes
        option, column = key
        in_time = option == "time"
        levels = source.levels(column, "time" if in_time else "slice", counting, notices)
        return without_small_levels(levels, column, in_time, counting, design.rows / distinct, notices), notices

    data = Predictions(
        _task(columns), class_names, classes.positive, truth, (), design, class_names=options.class_names
    )
    sizes, models, divisions, days, with_ids, without_ids = together(
        lambda: None if isinstance(truth, np.ndarray) else data.class_sizes,  # which would otherwise take a pass
        lambda: for_each(load_model, range(len(raw_models))),
        lambda: for_each(load_division, options.divisions),
        lambda: {DAYS: source.levels(options.time, "days", counting, [])} if options.time else {},
        lambda: fingerprint(truth, classes.keys, ids, design),
        lambda: fingerprint(truth, classes.keys, None, design) if options.previous else "",
    )
    notes.notices += [notice for _, notices in divisions for notice in notices]
    return replace(
        data,
        models=tuple(models),
        divisions={key: levels for key, (levels, _) in zip(options.divisions, divisions, strict=True)} | days,
        features=_features(blocks, source, notes),
        costs=_costs(data, source, options) if options.cost_columns else None,
        folds=folds,
        ids=None if ids is None else source.column("id"),
        source_rows=source.column("position"),
        kept={name: source.column(f"keep {name}") for name in options.keep if options.errors},
        has_ids=ids is not None,
        truth_elsewhere=not truth_holders(blocks)[-1].models,
        distinct_rows=distinct,
        fingerprint=with_ids,
        fingerprint_without_ids=without_ids,
        known_sizes=sizes,
    )


def _task(columns: Columns) -> Task:
    if columns.multilabel:
        return "multilabel"
    return "multiclass" if columns.classes.positive is None else "binary"


def _reported_names(classes: tuple[str, ...], options: Options) -> tuple[str, ...]:
    """Return the classes as the report calls them: one that was saved as a number gets its name."""
    by_number = {str(at): name for at, name in enumerate(options.class_names)}
    by_number |= {f"not {number}": f"not {name}" for number, name in by_number.items()}
    return tuple(by_number.get(cells.label_key(name), name) for name in classes)


def _costs(data: Predictions, source: RowSource, options: Options) -> Column:
    if data.positive is None:
        raise InputError(
            "A column of costs needs two classes. Give each cost as a number, or pick a class with --positive and"
            " --against-rest."
        )
    roles = list(options.cost_columns)
    fixed = {"cost_fp": options.cost_fp, "cost_fn": options.cost_fn}

    def cost_of_error(actual: Array, *columns: Array) -> Array:
        costs: dict[str, Any] = fixed | dict(zip(roles, columns, strict=True))
        return np.asarray(np.where(actual, costs["cost_fn"], costs["cost_fp"]))

    return data.design.column(cost_of_error, data.actual(data.positive), *map(source.column, roles))


def _features(blocks: list[Block], source: RowSource, notes: Notes) -> tuple[Feature, ...]:
    roles = {role for block in blocks for role in block.shared}
    names = sorted(role.removeprefix("feature ") for role in roles if role.startswith("feature "))
    outcomes = dict(zip(names, lazily(source.feature, names, blocks[0].rows, len(names)), strict=True))
    for reason in (IDS, CONSTANT):
        if left_out := [name for name in names if outcomes[name] == reason]:
            notes.notices.append(f"The search for segments leaves out {sample(left_out, 12)}: {reason}.")
    return tuple(outcome for outcome in outcomes.values() if isinstance(outcome, Feature))


def load_whole(plans: list[TablePlan], options: Options, notes: Notes, test: Predictions | None) -> Predictions:
    """Load all the rows into memory. With `test`, these are its validation rows.

    `plans` is emptied, to let each table go once it is read.
    """
    spare_labels = test is not None or bool(options.labels and options.validation and not options.drop_incomplete)
    blocks, left_out, spare_ids = align(read_blocks(plans, options, notes), options, notes, spare_labels)
    note_left_out(blocks[0].origin, blocks[0].rows, left_out, notes.notices)
    columns = settle_columns(blocks, options, notes)
    data = assemble(blocks, columns, InMemory(blocks, columns, options, notes), options, notes)
    data = replace(data, dropped=left_out.dropped, spare_ids=spare_ids, known=_known(blocks, notes))
    blocks.clear()
    pa.default_memory_pool().release_unused()
    if test is not None and _has_one_algorithm(test) and _has_one_algorithm(data):
        data = replace(data, models=tuple(_renamed(model, test.models[0].algorithm, options) for model in data.models))
    data = with_reversals(data, options, notes, strict=test is None)
    keep_source_rows = bool(options.show_ids or options.validation or options.errors)
    if keep_source_rows and data.source_rows is None:
        data = replace(data, source_rows=np.arange(data.rows))
    return in_canonical_order(data, keep_source_rows)


def _has_one_algorithm(data: Predictions) -> bool:
    return len({model.algorithm for model in data.models}) == 1


def _renamed(model: Model, algorithm: str, options: Options) -> Model:
    run = model.run_of[1] if model.run_of else None
    return as_run(replace(model, name=algorithm), run, options)


def _known(blocks: list[Block], notes: Notes) -> Array | None:
    """Return which labels are known in which rows, or None unless a multilabel truth has empty cells."""
    holder = truth_holders(blocks)[0]
    truth = holder.shared["truth"]
    if not isinstance(truth, Matrix):
        return None
    known = truth.values >= 0
    if known.all():
        return None
    for label, values in zip(truth.names or (), truth.values, strict=True):
        if (values < 0).any() and not (values == 0).any():
            raise InputError(
                f"{holder.origin}, {holder.place(cells.first(values < 0))}: the label {quoted(label)} is empty here and"
                " never 0, so an empty cell may mean no or unknown. Write 0 where a row does not have the label."
            )
    gaps = counted(int((~known).sum()), "true label")
    notes.notices.append(f"Each label is judged on the rows where it is known; {gaps} of {known.size:,} are empty.")
    return np.asarray(known)


def with_reversals(data: Predictions, options: Options, notes: Notes, strict: bool = True) -> Predictions:
    """Apply --reverse. With `strict`, a name that no model has is refused."""
    names = list(dict.fromkeys(model.algorithm for model in data.models))
    for name in options.reverse:
        if strict and name not in names:
            raise InputError(f"--reverse: there is no model {quoted(name)}. {nearest(name, names, 'models')}")
    models = (
        reverse(model, data.design, len(data.targets) == 1, notes) if model.algorithm in options.reverse else model
        for model in data.models
    )
    return replace(data, models=tuple(models))


def read_blocks(
    plans: list[TablePlan], options: Options, notes: Notes, known: Levels | Matrix | None = None
) -> list[Block]:
    """Read the cells of each plan's table.

    The first plan holds the truth. The blocks come in the order of the inputs, those without models last.

    `known` names the true labels, for a batch that may lack some.
    """
    several = len({plan.source.name for plan in plans if plan.models}) > 1
    known_names = known.names if known else None
    truth = known
    blocks: list[tuple[tuple[bool, int], Block]] = []  # each after its sort key
    while plans:
        plan = plans.pop(0)
        block = read_shared(plan, options.drop_incomplete, known_names or ())
        if truth is None:
            truth = block.shared["truth"]
        _note_missing_codes(plan, options, notes)
        if plan.models:
            block = read_models(plan, block, truth, options, notes, several)
        blocks.append(((not plan.source.has_models, plan.position), block))
    return [block for _, block in sorted(blocks, key=lambda entry: entry[0])]


def _note_missing_codes(plan: TablePlan, options: Options, notes: Notes) -> None:
    """Note which codes of --missing occur in the columns in use."""
    in_use = [*plan.truth_columns, *(name for model in plan.models for name in model.readings)]
    in_use += [name for role, name in plan.roles.items() if role.startswith(("slice", "feature"))]
    for code in options.missing:
        if any(cells.coded_rows(plan.table.column(name), code).any() for name in in_use):
            notes.used.add(typed("missing", code))


def as_run(model: Model, run: str | None, options: Options) -> Model:
    """Name a model after its run, since the engine measures each run as a model of its own."""
    if run is None:
        return model
    return replace(model, name=f"{model.name} ({options.run} {run})", run_of=(model.name, run))
