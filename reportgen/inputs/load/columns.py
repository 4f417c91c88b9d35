"""Settles the classes and the models' bindings once, and with them turns any blocks into the columns of Predictions."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from reportgen._util.errors import InputError
from reportgen._util.wording import quoted
from reportgen.inputs import cells, limits
from reportgen.inputs.load import vocabulary
from reportgen.inputs.load.align import agreed, disagreement
from reportgen.inputs.load.binding import Binding, bind, bind_multilabel
from reportgen.inputs.load.blocks import Block, Matrix, RawModel
from reportgen.inputs.load.classes import Classes, Spelling, settle_classes
from reportgen.inputs.notes import Notes
from reportgen.inputs.plan import settle
from reportgen.inputs.predictions import Levels
from reportgen.inputs.table import Table
from reportgen.options.values import Options
from reportgen.stats.arrays import Array, in_any

ColumnName = str | tuple[str, int]  # a role, or one of MODEL_COLUMNS with the number of a model


@dataclass(frozen=True)
class Columns:
    classes: Classes
    bindings: Sequence[Binding]
    multilabel: bool

    def read(self, blocks: list[Block], name: ColumnName) -> Any:
        """Return a column of the blocks, or None where they have none. Its type depends on the name."""
        if isinstance(name, tuple):
            kind, at = name
            models = [model for block in blocks for model in block.models]
            return getattr(self.bindings[at], kind)(models[at])
        if name == "position":
            return blocks[0].positions
        if name == "truth":
            holders = truth_holders(blocks)
            return one_truth(holders, [self.classes.codes(block.shared["truth"]) for block in holders])
        if name.startswith(("slice ", "feature ")):
            return one_column(blocks, name)
        if name == "id" or name.startswith("keep "):
            return next((block.shared[name] for block in blocks if name in block.shared), None)
        return agreed(blocks, name)


def settle_columns(blocks: list[Block], options: Options, notes: Notes) -> Columns:
    raw, holders = named_models(blocks), truth_holders(blocks)
    truth = holders[0].shared["truth"]
    if any(isinstance(block.shared["truth"], Matrix) for block in holders):
        classes = _labels(holders, options, notes)
        return Columns(classes, [bind_multilabel(model, classes, options) for model in raw], True)
    notes.doubts += settle(doubt for model in raw for doubt in vocabulary.doubts(model, truth, options))
    classes = settle_classes(holders, raw, options, notes)
    bindings = [bind(model, classes, options, notes) for model in raw]
    for model, binding in zip(raw, bindings, strict=True):
        if binding.scorer is not None:  # the test rows come first
            notes.scorers.setdefault(model.name, (replace(model, labels=None, scores=None, confidence=None), binding))
    return Columns(classes, bindings, False)


def _labels(holders: list[Block], options: Options, notes: Notes) -> Classes:
    truth = holders[0].shared["truth"]
    for block in holders:
        other = block.shared["truth"]
        if not isinstance(other, Matrix) or other.names != truth.names:
            raise InputError(
                f"{block.origin} and {holders[0].origin} have different columns of true labels. Give both the same"
                " y_true_<label> columns."
            )
    if options.positive is not None:
        raise InputError("--positive is for two classes; with several labels, 1 marks each of them. Leave it out.")
    if not (truth.values == 1).any():
        raise InputError(f"{holders[0].origin}: no row has any true label. Mark each row's labels with 1.")
    if ((truth.values == 1).sum(0) == 1).all() and len(truth.names) > 1:
        notes.notices.append(
            "Every row has exactly one true label, yet each label is judged as a yes or no of its own. If the"
            " labels are one-hot classes, give them as one column."
        )
    return Classes(truth.names, {}, None, Spelling(options.keep_case, frozenset()), "")


def truth_holders(blocks: list[Block]) -> list[Block]:
    """Return the blocks that have true labels, those without models first."""
    return sorted((block for block in blocks if "truth" in block.shared), key=lambda block: bool(block.models))


def one_truth(holders: list[Block], coded: list[Array]) -> Array:
    """Return the true labels, on which every input that has them must agree."""
    for block, other in zip(holders[1:], coded[1:], strict=True):
        if (differs := in_any(other != coded[0])).any():
            row = cells.first(differs)
            labels = _label_in_row(holders[0].shared["truth"], row), _label_in_row(block.shared["truth"], row)
            raise disagreement(holders[0], block, "truth", differs, labels)
    return coded[0]


def _label_in_row(truth: Levels | Matrix, row: int) -> str:
    if isinstance(truth, Matrix):
        return ", ".join(np.array(truth.names)[truth.values[:, row] == 1])
    return truth.names[int(truth.codes[row])]


def named_models(blocks: list[Block]) -> list[RawModel]:
    """Return all the models. Those that share a name get their input's name in front."""
    models = [model for block in blocks for model in block.models]
    limits.check_count(models[0].origin, len(models), limits.MODELS, "models", "Compare fewer at a time.")
    counts = Counter((model.name, model.run) for model in models)
    renamed = []
    for model in models:
        if counts[model.name, model.run] > 1 and model.source != model.name:
            renamed.append(replace(model, name=f"{model.source}/{model.name}"))
        else:
            renamed.append(model)
    for (name, _), count in Counter((model.name, model.run) for model in renamed).items():
        if count > 1:
            raise InputError(f"{count} models are named {quoted(name)}. Give each input its own name, as in NAME=PATH.")
    return renamed


def one_column(blocks: list[Block], role: str) -> Table:
    """Return the column that has one role.

    Inputs must agree on a slice. Of a feature, the first is taken.
    """
    block = next(block for block in blocks if role in block.shared)
    kind, _, name = role.partition(" ")
    column = agreed(blocks, role) if kind == "slice" else block.shared[role]
    return Table(block.origin, {name: column.type}, block.rows, lambda _: column, block.place, partial=block.partial)
