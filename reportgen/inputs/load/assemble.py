"""From a plan to Predictions: read the blocks, join them, settle the classes and order the rows."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pyarrow as pa

from reportgen._util.errors import InputError, nearest
from reportgen._util.wording import quoted
from reportgen.inputs import cells, limits
from reportgen.inputs.decide.policy import settle
from reportgen.inputs.load import vocabulary
from reportgen.inputs.load.align import agreed, align, disagreement
from reportgen.inputs.load.binding import Binding, bind, bind_multilabel, reverse
from reportgen.inputs.load.blocks import Block, Matrix, RawModel
from reportgen.inputs.load.canonical import fingerprint, in_canonical_order, key_hashes
from reportgen.inputs.load.classes import Classes, settle_classes
from reportgen.inputs.load.levels import slice_levels
from reportgen.inputs.load.model_columns import read_models
from reportgen.inputs.load.row_columns import read_shared
from reportgen.inputs.load.study_design import study_design
from reportgen.inputs.notes import Notes
from reportgen.inputs.plan import TablePlan
from reportgen.inputs.predictions import Levels, Model, Predictions
from reportgen.inputs.table import Table
from reportgen.options import Options, typed
from reportgen.stats.arrays import Array, in_any


def assemble(plans: list[TablePlan], options: Options, notes: Notes, test: Predictions | None) -> Predictions:
    """Empties `plans`, so that each table is let go once it is read. With `test`, these are its validation rows."""
    spare_labels = test is not None or bool(options.labels and options.validation and not options.drop_incomplete)
    aligned = align(read_blocks(plans, options, notes), options, notes, spare_labels)
    data = replace(_join(aligned.blocks, options, notes), dropped=aligned.dropped, spare_ids=aligned.spare_ids)
    aligned.blocks.clear()
    pa.default_memory_pool().release_unused()
    if test is not None and all(len({each.algorithm for each in side.models}) == 1 for side in (test, data)):
        renamed = (replace(each, name=test.models[0].algorithm) for each in data.models)
        data = replace(
            data, models=tuple(_as_run(each, each.run_of[1] if each.run_of else None, options) for each in renamed)
        )
    data = with_reversals(data, options, notes, strict=test is None)
    if wanted := bool(options.show_ids or options.validation or options.errors):
        data = replace(data, source_rows=np.arange(data.rows) if data.source_rows is None else data.source_rows)
    return in_canonical_order(data, wanted)


def with_reversals(data: Predictions, options: Options, notes: Notes, strict: bool = True) -> Predictions:
    names = list(dict.fromkeys(model.algorithm for model in data.models))
    for name in (name for name in options.reverse if name not in names and strict):
        raise InputError(f"--reverse: there is no model {quoted(name)}. {nearest(name, names, 'models')}")
    models = (
        reverse(each, data.design, len(data.targets) == 1, notes) if each.algorithm in options.reverse else each
        for each in data.models
    )
    return replace(data, models=tuple(models))


def read_blocks(plans: list[TablePlan], options: Options, notes: Notes, known: Levels | None = None) -> list[Block]:
    """The first plan holds the truth. The blocks come in the order of the inputs, those without models last.

    `known` names the true labels, for a batch that may lack some.
    """
    several = len({plan.source.name for plan in plans if plan.models}) > 1
    blocks: list[tuple[tuple[bool, int], Block]] = []
    while plans:
        plan = plans.pop(0)
        block = read_shared(plan, options.drop_incomplete, known.names if known else ())
        truth = known or (blocks[0][1] if blocks else block).shared["truth"]
        in_use = [*plan.truth_columns, *(name for model in plan.models for name in model.readings)]
        in_use += [name for role, name in plan.roles.items() if role.startswith("slice")]
        for code in options.missing:
            if any(cells.coded_rows(plan.table.column(name), code).any() for name in in_use):
                notes.used.add(typed("missing", code))
        block = read_models(plan, block, truth, options, notes, several) if plan.models else block
        blocks.append(((not plan.source.has_models, plan.position), block))
    return [block for _, block in sorted(blocks, key=lambda entry: entry[0])]


def truth_holders(blocks: list[Block]) -> list[Block]:
    return sorted((block for block in blocks if "truth" in block.shared), key=lambda block: bool(block.models))


def bind_to_classes(
    holders: list[Block], raw: list[RawModel], options: Options, notes: Notes
) -> tuple[Classes, list[Binding]]:
    """For one label in each row."""
    truth = holders[0].shared["truth"]
    notes.doubts += settle(doubt for model in raw for doubt in vocabulary.doubts(model, truth, options))
    classes = settle_classes(holders, raw, options, notes)
    bindings = [bind(model, classes, options, notes) for model in raw]
    for model, binding in zip(raw, bindings, strict=True):
        if binding.scorer is not None:  # the test rows come first
            notes.scorers.setdefault(model.name, (replace(model, labels=None, scores=None, confidence=None), binding))
    return classes, bindings


def one_truth(holders: list[Block], coded: list[Array]) -> Array:
    """Every input that has the true labels must have the same ones."""
    for block, other in zip(holders[1:], coded[1:], strict=True):
        if (differs := in_any(other != coded[0])).any():
            row = cells.first(differs)
            said = [
                ", ".join(np.array(truth.names)[truth.values[:, row] == 1])
                if isinstance(truth, Matrix)
                else truth.names[truth.codes[row]]
                for truth in (holders[0].shared["truth"], block.shared["truth"])
            ]
            raise disagreement(holders[0], block, "truth", differs, (said[0], said[1]))
    return coded[0]


def _join(blocks: list[Block], options: Options, notes: Notes) -> Predictions:
    notices = notes.notices
    raw, holders = named_models(blocks), truth_holders(blocks)
    truths = [block.shared["truth"] for block in holders]
    if any(isinstance(truth, Matrix) for truth in truths):
        for block, truth in zip(holders, truths, strict=True):
            if not isinstance(truth, Matrix) or truth.names != truths[0].names:
                raise InputError(
                    f"{block.origin} and {holders[0].origin} have different columns of true labels. Give both the same"
                    " y_true_<label> columns."
                )
        if options.positive is not None:
            raise InputError("--positive is for two classes; with several labels, 1 marks each of them. Leave it out.")
        names, keys, positive = truths[0].names, [cells.label_key(name) for name in truths[0].names], None
        coded, models = [truth.values == 1 for truth in truths], [bind_multilabel(model, options) for model in raw]
        if not coded[0].any():
            raise InputError(f"{holders[0].origin}: no row has any true label. Mark each row's labels with 1.")
        if (coded[0].sum(0) == 1).all() and len(names) > 1:
            notices.append(
                "Every row has exactly one true label, yet each label is judged as a yes or no of its own. If the"
                " labels are one-hot classes, give them as one column."
            )
    else:
        classes, bindings = bind_to_classes(holders, raw, options, notes)
        names, positive, keys = classes.names, classes.positive, classes.keys
        coded = [classes.codes(truth) for truth in truths]
        models = [binding.of(model) for binding, model in zip(bindings, raw, strict=True)]
    one_truth(holders, coded)
    keyed = next((block for block in blocks if "id" in block.shared), None)
    ids = keyed and keyed.shared["id"]
    design, folds, distinct = study_design(blocks, keyed, coded[0], options, notices)
    return Predictions(
        task="multilabel" if coded[0].ndim == 2 else "multiclass" if positive is None else "binary",
        classes=names,
        positive=positive,
        truth=coded[0],
        models=tuple(_as_run(model, source.run, options) for model, source in zip(models, raw, strict=True)),
        design=design,
        divisions={
            (option, name): slice_levels(
                slice_table(blocks, name), name, options.keep_case, notices, in_time=option == "time"
            )
            for option, name in options.divisions
        },
        folds=folds,
        ids=ids,
        source_rows=blocks[0].positions,
        kept={
            name: next(block.shared[role] for block in blocks if role in block.shared)
            for name in options.keep
            if options.errors
            for role in [f"keep {name}"]
        },
        has_ids=ids is not None,
        truth_elsewhere=not holders[-1].models,
        distinct_rows=distinct,
        fingerprint=fingerprint(coded[0], keys, None if ids is None else key_hashes(ids), design),
        fingerprint_without_ids=fingerprint(coded[0], keys, None, design) if options.previous else "",
    )


def _as_run(model: Model, run: str | None, options: Options) -> Model:
    """The engine measures each run as a model of its own, so each needs its own name."""
    return (
        model if run is None else replace(model, name=f"{model.name} ({options.run} {run})", run_of=(model.name, run))
    )


def named_models(blocks: list[Block]) -> list[RawModel]:
    models = [model for block in blocks for model in block.models]
    limits.check_count(models[0].origin, len(models), limits.MODELS, "models", "Compare fewer at a time.")
    counts = Counter((model.name, model.run) for model in models)
    renamed = [
        (
            replace(model, name=f"{model.source}/{model.name}")
            if counts[model.name, model.run] > 1 and model.source != model.name
            else model
        )
        for model in models
    ]
    for (name, _), count in Counter((model.name, model.run) for model in renamed).items():
        if count > 1:
            raise InputError(f"{count} models are named {quoted(name)}. Give each input its own name, as in NAME=PATH.")
    return renamed


def slice_table(blocks: list[Block], name: str) -> Table:
    role = f"slice {name}"
    column, block = agreed(blocks, role), next(block for block in blocks if role in block.shared)
    return Table(block.origin, {name: column.type}, block.rows, lambda _: column, block.place, partial=block.partial)
