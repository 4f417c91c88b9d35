"""Reads the columns that hold the models' labels and scores."""

from dataclasses import replace

import numpy as np

from reportgen.errors import InputError
from reportgen.inputs import cells, limits, roles
from reportgen.inputs.blocks import Block, Matrix, RawModel, gaps, subset
from reportgen.inputs.model_roles import ModelColumns, find_models, find_multilabel_model
from reportgen.inputs.roles import Columns
from reportgen.inputs.row_columns import indicators
from reportgen.inputs.table import Table
from reportgen.options import Options
from reportgen.predictions import Levels
from reportgen.stats.arrays import Array
from reportgen.wording import natural_key, quoted, sample


def read_models(
    columns: Columns,
    block: Block,
    truth: Levels | Matrix,
    options: Options,
    name: str,
    named: bool,
    several_files: bool,
    notices: list[str],
) -> list[Block]:
    """Add the table's models to its shared columns. A long table gives one block for each model."""
    table = columns.table
    model_column = _model_column(columns, options)
    classes = {cells.label_key(text) for text in truth.names or ()}
    if isinstance(truth, Matrix):
        if options.score or options.prediction:
            raise InputError(
                "--score and --prediction name one column, but a multilabel model has one for each label. Name them"
                " proba_<label> or y_pred_<label>."
            )
        found = [find_multilabel_model(columns, truth.names or ())]
    else:
        found = find_models(columns, options, classes, notices, several_files or model_column is not None)
    if model_column and len(found) > 1:
        raise InputError(
            f"{table.origin}: {quoted(model_column)} names a model in each row, but"
            f" {sample(model.name for model in found)} could each hold its scores. Name the right one with --score."
        )
    limits.check_memory(
        table.origin, limits.analysis_bytes(table.rows, sum(len(model.class_scores) or 1 for model in found))
    )
    own_name = len(found) == 1 and (named or several_files)
    lenient = options.drop_incomplete or model_column is not None
    models = tuple(
        _read_model(columns, model, name if own_name or not model.name else model.name, classes, lenient)
        for model in found
    )
    block = replace(block, models=tuple(replace(model, source=name) for model in models))
    if model_column is None:
        return [block]
    return _split_by_model(table, model_column, block, name if named else None, options.drop_incomplete)


def _model_column(columns: Columns, options: Options) -> str | None:
    if options.model_column:
        return columns.claim(columns.table.require(options.model_column, "--model-column"), "model names")
    name = columns.known("model", "--model-column")
    if name is None or name in [columns.table.find(wanted) for wanted in options.score + options.prediction]:
        return None
    values = columns.head(name)
    if (
        np.isfinite(values).mean() > 0.5
        and not (values > 1).any()
        and not any(columns.known(role, f"--{role}") for role in ("score", "prediction"))
    ):
        others = [other for other in columns.free if other != name]
        if not options.score and not options.prediction and not roles.matching(others, "proba_.+"):
            return None  # a wide file's model that happens to be called "model"
    return columns.claim(name, "model names")


def _read_model(columns: Columns, found: ModelColumns, name: str, classes: set[str], lenient: bool) -> RawModel:
    table = columns.table
    labels: Levels | Matrix | None = None
    scores: Array | Matrix | None = None
    confidence = None
    if found.prediction:
        labels = cells.labels(table, columns.claim(found.prediction, "predicted labels"), lenient, classes)
        limits.check_count(
            f"{table.origin}, column {quoted(found.prediction)}",
            len(labels.names),
            limits.CLASSES,
            "classes",
            "If these are scores, name them with --score.",
        )
    if found.label_predictions:
        labels = indicators(
            table,
            {label: columns.claim(column, "predicted labels") for label, column in found.label_predictions.items()},
            lenient,
        )
    if found.score and not found.parsed and cells.holds_lists(table.column(found.score)):
        scores = Matrix(None, cells.number_lists(table, columns.claim(found.score, "a score for each class"), lenient))
    elif found.score:
        scores = cells.numbers(table, columns.claim(found.score, "scores"), lenient, found.parsed)
    elif found.class_scores:
        scores = _class_scores(columns, found.class_scores, lenient)
    if found.confidence:
        confidence = cells.numbers(
            table, columns.claim(found.confidence, "probability of the predicted class"), lenient
        )
        if (outside := (confidence < 0) | (confidence > 1)).any():
            raise table.refusal(found.confidence, cells.first(outside), "this is not a probability. Correct the cell.")
    return RawModel(name, table.origin, replace(found, parsed=None), labels, scores, confidence)


def _class_scores(columns: Columns, names: dict[str, str], lenient: bool) -> Matrix:
    values = np.empty((0, 0))
    for at, name in enumerate(names.values()):
        scores = cells.numbers(columns.table, columns.claim(name, "class scores"), lenient)
        if at == 0:
            values = np.empty((len(names), len(scores)), scores.dtype)
        values = values.astype(np.promote_types(values.dtype, scores.dtype), copy=False)
        values[at] = scores
    return Matrix(tuple(names), values)


def _split_by_model(table: Table, column: str, block: Block, given_name: str | None, lenient: bool) -> list[Block]:
    levels = cells.categories(table, column)
    if (unnamed := levels.codes < 0).any():
        raise table.refusal(column, cells.first(unnamed), "the cell is empty. Name the model of each row.")
    levels = cells.recode(levels, [name.strip() for name in levels.names])
    limits.check_count(
        table.origin, len(levels.names), limits.MODELS, "models", "Name the right column with --model-column."
    )
    blocks = []
    for name, rows in sorted(
        zip(levels.names, levels.rows_by_level(), strict=True), key=lambda item: natural_key(item[0])
    ):
        part = subset(block, rows)
        shared = {role: value for role, value in part.shared.items() if role != "saved index"}
        name = given_name if given_name and len(levels.names) == 1 else name
        origin = f"{table.origin} (model {quoted(name)})"
        model = _without_empty_outputs(replace(part.models[0], name=name, origin=origin))
        if not lenient:
            _refuse_gaps(table, model, rows)
        blocks.append(replace(part, origin=origin, shared=shared, models=(model,)))
    return blocks


def _without_empty_outputs(model: RawModel) -> RawModel:
    """In a long table, a model that has only labels leaves its scores empty, and the other way round."""
    if model.labels is not None and model.scores is not None:
        if gaps(model.scores).all():
            return replace(model, scores=None)
        if gaps(model.labels).all():
            return replace(model, labels=None)
    return model


def _refuse_gaps(table: Table, model: RawModel, rows: Array) -> None:
    found = model.columns
    outputs = (
        (model.labels, [found.prediction, *found.label_predictions.values()]),
        (model.scores, [found.score, *found.class_scores.values()]),
        (model.confidence, [found.confidence]),
    )
    for value, names in outputs:
        if value is not None and gaps(value).any():
            for at, name in enumerate(filter(None, names)):
                several = isinstance(value, Matrix) and value.names
                empty = np.zeros(table.rows, bool)
                empty[rows] = gaps(Matrix(None, value.values[at : at + 1]) if several else value)  # type: ignore[union-attr]
                if empty.any():
                    raise cells.incomplete(table, name, empty)
