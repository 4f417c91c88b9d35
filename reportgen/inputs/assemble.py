"""From sources to Predictions: join the blocks, settle the classes and order the rows."""

from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from reportgen.errors import InputError
from reportgen.inputs import cells, limits, memory
from reportgen.inputs.align import agreed, align, disagreement
from reportgen.inputs.blocks import Block, Matrix, RawModel
from reportgen.inputs.canonical import fingerprint, in_canonical_order
from reportgen.inputs.classes import bind, bind_multilabel, settle_classes
from reportgen.inputs.levels import slice_levels
from reportgen.inputs.reading import Reading, read_blocks
from reportgen.inputs.sources import Source
from reportgen.inputs.study_design import study_design
from reportgen.inputs.table import Table
from reportgen.options import Options
from reportgen.predictions import Levels, Predictions
from reportgen.stats.arrays import in_any
from reportgen.wording import quoted

SIDE_ROLES = ("truth", "id", "weight", "group", "fold", "slice")


def assemble(
    sources: list[Source], given: dict[str, Any], reading: Reading, test: Predictions | None = None
) -> Predictions:
    """`given` holds the arrays that Python passed as options. With `test`, these are the validation rows for it."""
    options = reading.options
    side = {role: given[role] for role in SIDE_ROLES if role in given}
    names: dict[str, Any] = {role: None if role == "truth" else role for role in side}
    if "slice" in side:
        names["slice"] = tuple(name for name, _ in memory.slice_columns(side["slice"]))
    options = replace(options, **names)
    if test is not None:
        side = {}
        options = replace(
            options, slice=(), fold=None, positive=None if test.positive is None else test.classes[test.positive]
        )
    role = "predictions" if test is None else "validation"
    spare_labels = test is not None or bool(options.labels and options.validation and not options.drop_incomplete)
    aligned = align(
        read_blocks(sources, side, given.get("labels"), options, reading, role), options, reading.notices, spare_labels
    )
    data = replace(
        _join(aligned.blocks, options, reading.notices), dropped=aligned.dropped, spare_ids=aligned.spare_ids
    )
    aligned.blocks.clear()
    pa.default_memory_pool().release_unused()
    return in_canonical_order(data, options.show_ids or bool(options.validation))


def _join(blocks: list[Block], options: Options, notices: list[str]) -> Predictions:
    raw = _distinct_names([model for block in blocks for model in block.models])
    holders = sorted((block for block in blocks if "truth" in block.shared), key=lambda block: bool(block.models))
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
        coded, models = [truth.values == 1 for truth in truths], [bind_multilabel(model) for model in raw]
        if not coded[0].any():
            raise InputError(f"{holders[0].origin}: no row has any true label. Mark each row's labels with 1.")
        if (coded[0].sum(0) == 1).all() and len(names) > 1:
            notices.append(
                "Every row has exactly one true label, yet each label is judged as a yes or no of its own. If the"
                " labels are one-hot classes, give them as one column."
            )
    else:
        classes = settle_classes(holders, raw, options, notices)
        names, keys, positive = classes.names, list(classes.index), classes.positive
        coded, models = (
            [classes.codes(truth) for truth in truths],
            [bind(model, classes, options, notices) for model in raw],
        )
    for block, other in zip(holders[1:], coded[1:], strict=True):
        if (differs := in_any(other != coded[0])).any():
            row = cells.first(differs)
            said = [
                names[each[row]] if each.ndim == 1 else ", ".join(np.array(names)[each[:, row]])
                for each in (coded[0], other)
            ]
            raise disagreement(holders[0], block, "truth", differs, (said[0], said[1]))
    keyed = next((block for block in blocks if "id" in block.shared), None)
    ids = keyed and keyed.shared["id"]
    design, folds, distinct = study_design(blocks, keyed, coded[0], options, notices)
    return Predictions(
        task="multilabel" if coded[0].ndim == 2 else "multiclass" if positive is None else "binary",
        classes=names,
        positive=positive,
        truth=coded[0],
        models=tuple(models),
        design=design,
        slices={name: _slice(blocks, name, options, notices) for name in options.slice},
        folds=folds,
        ids=ids,
        has_ids=ids is not None,
        truth_elsewhere=not holders[-1].models,
        distinct_rows=distinct,
        fingerprint=fingerprint(coded[0], keys, ids),
    )


def _distinct_names(models: list[RawModel]) -> list[RawModel]:
    limits.check_count(models[0].origin, len(models), limits.MODELS, "models", "Compare fewer at a time.")
    counts = Counter(model.name for model in models)
    renamed = [
        (
            replace(model, name=f"{model.source}/{model.name}")
            if counts[model.name] > 1 and model.source != model.name
            else model
        )
        for model in models
    ]
    for name, count in Counter(model.name for model in renamed).items():
        if count > 1:
            raise InputError(f"{count} models are named {quoted(name)}. Give each input its own name, as in NAME=PATH.")
    return renamed


def _slice(blocks: list[Block], name: str, options: Options, notices: list[str]) -> Levels:
    role = f"slice {name}"
    column, block = agreed(blocks, role), next(block for block in blocks if role in block.shared)
    return slice_levels(
        Table(block.origin, (name,), block.rows, lambda _: column, block.place), name, options.keep_case, notices
    )
