"""One loader makes Predictions of a plan's tables, whether their rows are all in memory or come in batches."""

from collections.abc import Hashable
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
from reportgen.inputs.load.columns import Columns, named_models, settle_columns, truth_holders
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

    def column(self, name: Hashable) -> Any:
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

    def column(self, name: Hashable) -> Any:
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
    classes, truth, raw = columns.classes, source.column("truth"), named_models(blocks)
    design, folds, distinct, ids = source.study_design()
    counting = design.unweighted()

    def model(at: int) -> Model:
        binding = columns.bindings[at]
        found = replace(binding.described, **{kind: source.column((kind, at)) for kind in MODEL_COLUMNS})
        output = output_of(raw[at], binding, named)
        found = replace(found, has_default_labels=raw[at].columns.has_default_labels, output=output)
        if binding.stray and found.labels is not None:
            strays = round(counting.sum(counting.derived(partial(np.equal, len(classes.names)), found.labels)))
            found = replace(found, invalid={binding.stray: strays} if strays else {})
        return as_run(found, raw[at].run, options)

    def division(key: tuple[str, str]) -> tuple[Division, list[str]]:
        notices: list[str] = []  # kept apart, so that their order does not depend on the passes
        column, in_time = key[1], key[0] == "time"
        levels = source.levels(column, "time" if in_time else "slice", counting, notices)
        return without_small_levels(levels, column, in_time, counting, design.rows / distinct, notices), notices

    task: Task = "multilabel" if columns.multilabel else "multiclass" if classes.positive is None else "binary"
    by_number = {str(at): name for at, name in enumerate(options.class_names)}
    by_number |= {f"not {number}": f"not {name}" for number, name in by_number.items()}
    named = tuple(by_number.get(cells.label_key(name), name) for name in classes.names)
    data = Predictions(task, named, classes.positive, truth, (), design, class_names=options.class_names)
    sizes, models, divisions, days, with_ids, without_ids = together(
        lambda: None if isinstance(truth, np.ndarray) else data.class_sizes,  # which would otherwise take a pass
        lambda: for_each(model, range(len(raw))),
        lambda: for_each(division, options.divisions),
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


def _costs(data: Predictions, source: RowSource, options: Options) -> Column:
    if data.positive is None:
        raise InputError(
            "A column of costs needs two classes. Give each cost as a number, or pick a class with --positive and"
            " --against-rest."
        )
    named, fixed = list(options.cost_columns), {name: getattr(options, name) for name in ("cost_fp", "cost_fn")}

    def of_rows(actual: Array, *columns: Array) -> Array:
        costs = fixed | dict(zip(named, columns, strict=True))
        return np.where(actual, costs["cost_fn"], costs["cost_fp"])

    return data.design.column(of_rows, data.actual(data.positive), *map(source.column, named))


def _features(blocks: list[Block], source: RowSource, notes: Notes) -> tuple[Feature, ...]:
    named = sorted({role[8:] for block in blocks for role in block.shared if role.startswith("feature ")})
    found = dict(zip(named, lazily(source.feature, named, blocks[0].rows, len(named)), strict=True))
    for reason in (IDS, CONSTANT):
        if left := [name for name in named if found[name] == reason]:
            notes.notices.append(f"The search for segments leaves out {sample(left, 12)}: {reason}.")
    return tuple(each for each in found.values() if isinstance(each, Feature))


def load_whole(plans: list[TablePlan], options: Options, notes: Notes, test: Predictions | None) -> Predictions:
    """Empty `plans`, to let each table go once it is read. With `test`, these are its validation rows."""
    spare_labels = test is not None or bool(options.labels and options.validation and not options.drop_incomplete)
    blocks, left_out, spare_ids = align(read_blocks(plans, options, notes), options, notes, spare_labels)
    note_left_out(blocks[0].origin, blocks[0].rows, left_out, notes.notices)
    columns = settle_columns(blocks, options, notes)
    data = assemble(blocks, columns, InMemory(blocks, columns, options, notes), options, notes)
    data = replace(data, dropped=left_out.dropped, spare_ids=spare_ids, known=_known(blocks, notes))
    blocks.clear()
    pa.default_memory_pool().release_unused()
    if test is not None and all(len({model.algorithm for model in side.models}) == 1 for side in (test, data)):
        renamed = (replace(model, name=test.models[0].algorithm) for model in data.models)
        data = replace(
            data, models=tuple(as_run(each, each.run_of[1] if each.run_of else None, options) for each in renamed)
        )
    data = with_reversals(data, options, notes, strict=test is None)
    if wanted := bool(options.show_ids or options.validation or options.errors):
        data = replace(data, source_rows=np.arange(data.rows) if data.source_rows is None else data.source_rows)
    return in_canonical_order(data, wanted)


def _known(blocks: list[Block], notes: Notes) -> Array | None:
    holder = truth_holders(blocks)[0]
    if not isinstance(truth := holder.shared["truth"], Matrix) or (known := truth.values >= 0).all():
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
    names = list(dict.fromkeys(model.algorithm for model in data.models))
    for name in (name for name in options.reverse if name not in names and strict):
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
    blocks: list[tuple[tuple[bool, int], Block]] = []
    while plans:
        plan = plans.pop(0)
        block = read_shared(plan, options.drop_incomplete, known.names or () if known else ())
        truth = known or (blocks[0][1] if blocks else block).shared["truth"]
        in_use = [*plan.truth_columns, *(name for model in plan.models for name in model.readings)]
        in_use += [name for role, name in plan.roles.items() if role.startswith(("slice", "feature"))]
        for code in options.missing:
            if any(cells.coded_rows(plan.table.column(name), code).any() for name in in_use):
                notes.used.add(typed("missing", code))
        block = read_models(plan, block, truth, options, notes, several) if plan.models else block
        blocks.append(((not plan.source.has_models, plan.position), block))
    return [block for _, block in sorted(blocks, key=lambda entry: entry[0])]


def as_run(model: Model, run: str | None, options: Options) -> Model:
    """Name a model after its run, since the engine measures each run as a model of its own."""
    return (
        model if run is None else replace(model, name=f"{model.name} ({options.run} {run})", run_of=(model.name, run))
    )
