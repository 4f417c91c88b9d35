"""Reads the cells of one table into blocks: the rows of one model, or of several side by side."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.errors import InputError, nearest
from reportgen.inputs import cells, layouts, limits, roles
from reportgen.inputs.roles import Columns, ModelColumns
from reportgen.inputs.table import Column, Place, Table
from reportgen.options import Options
from reportgen.predictions import Levels
from reportgen.stats.arrays import Array, in_any
from reportgen.wording import natural_key, quoted, sample

_YES, _NO = ("1", "yes"), ("0", "no")
_WEIGHTS = (1e-30, 1e30)  # fourth powers of their sums must stay within float64


@dataclass(frozen=True)
class Matrix:
    """One row of values for each class or label. `names` is None for a list whose classes are not named."""

    names: tuple[str, ...] | None
    values: Array


@dataclass(frozen=True)
class RawModel:
    name: str
    origin: str
    columns: ModelColumns
    labels: Levels | Matrix | None
    scores: Array | Matrix | None
    confidence: Array | None
    source: str = ""  # the name of its input, to tell two models of one name apart


@dataclass(frozen=True)
class Block:
    origin: str
    place: Place
    rows: int
    # By role: truth, id, fold, group, weight, saved index, and "slice <name>".
    shared: dict[str, Any]
    headers: dict[str, str]  # the column behind each role
    models: tuple[RawModel, ...] = ()
    index: Any = None


def take(value: Any, rows: Array) -> Any:
    """The given rows of any kind of column."""
    if value is None or isinstance(value, np.ndarray):
        return None if value is None else value[rows]
    if isinstance(value, Levels):
        return replace(value, codes=value.codes[rows])
    if isinstance(value, Matrix):
        return replace(value, values=value.values.take(rows, 1))
    if isinstance(value, RawModel):
        return replace(
            value,
            labels=take(value.labels, rows),
            scores=take(value.scores, rows),
            confidence=take(value.confidence, rows),
        )
    return value.take(rows)


def gaps(value: Any) -> Array:
    """The rows in which a column has no value."""
    if isinstance(value, Levels):
        return value.codes < 0
    if isinstance(value, Matrix):
        return in_any(np.isnan(value.values) if value.values.dtype.kind == "f" else value.values < 0)
    return np.isnan(value) if isinstance(value, np.ndarray) else cells.mask(value.is_null())


def subset(block: Block, rows: Array) -> Block:
    shared = {role: take(value, rows) for role, value in block.shared.items()}
    place = block.place
    return Block(
        block.origin,
        lambda row: place(int(rows[row])),
        len(rows),
        shared,
        block.headers,
        tuple(take(model, rows) for model in block.models),
    )


def read_shared(columns: Columns, options: Options, only_labels: bool = False) -> Block:
    """The columns that describe the rows rather than a model."""
    table, lenient = columns.table, options.drop_incomplete
    shared: dict[str, Any] = {}
    headers: dict[str, str] = {}
    named = {"id": options.id, "fold": options.fold, "group": options.group, "weight": options.weight}
    for role, wanted in (named | {f"slice {name}": name for name in options.slice}).items():
        if wanted and (name := table.find(wanted)):
            headers[role] = name
    reserved = [
        name
        for wanted in (*options.score, *options.prediction, options.model_column)
        if wanted and (name := table.find(wanted))
    ]
    # A slice may be the truth itself, so it is claimed last.
    candidates = replace(
        columns, readings=dict.fromkeys(reserved + [name for role, name in headers.items() if role in named], "")
    )
    if truth := _truth(candidates, options, only_labels):
        headers["truth"] = truth if isinstance(truth, str) else "y_true_<label>"
        shared["truth"] = _read_truth(table, truth, lenient)
        for name in [truth] if isinstance(truth, str) else truth.values():
            candidates.claim(columns.claim(name, "true labels"), "")
    candidates.readings = {name: "" for name in candidates.readings if name != headers.get("group")}
    if not options.id and (name := candidates.known("id", "--id")):
        headers["id"] = name
    if "id" not in headers and (saved := roles.matching(candidates.free, layouts.SAVED_INDEX)):
        shared["saved index"] = cells.flat(table.column(saved[0]))
    for role, name in headers.items():
        if role != "truth":
            columns.claim(
                name, {"id": "row ids", "fold": "folds", "group": "groups", "weight": "weights"}.get(role, "slice")
            )
            shared[role] = _read_role(columns, role, name, lenient)
    return Block(table.origin, table.place, table.rows, shared, headers, index=table.index)


def _truth(columns: Columns, options: Options, only_labels: bool) -> str | dict[str, str] | None:
    if options.truth:
        return columns.table.find(options.truth)
    if not columns.table.find("y_true") and (several := columns.suffixes(layouts.MULTILABEL_TRUTH)):
        return dict(sorted(several.items(), key=lambda item: natural_key(item[0])))
    for name in roles.matching(columns.free, "|".join(columns.layout.prediction)):
        columns.claim(name, "")
    if truth := columns.known("truth", "--truth"):
        return truth
    keys = "|".join((*layouts.OURS.id, *layouts.COMMON.id, layouts.NOT_MODELS))
    rest = [name for name in columns.free if not roles.matching([name], keys) and name not in options.slice]
    return rest[0] if only_labels and len(rest) == 1 else None


def _read_truth(table: Table, truth: str | dict[str, str], lenient: bool) -> Levels | Matrix:
    if not isinstance(truth, str):
        return _indicators(table, truth, lenient)
    head = cells.parse_numbers(table.column(truth)[:2000], table.decimal_comma).values
    distinct = len(np.unique(head[np.isfinite(head)]))
    if np.isfinite(head).mean() > 0.9 and (
        distinct > min(20, len(head) / 2) if roles.has_fractions(head) else distinct > max(100, 0.98 * len(head))
    ):
        raise table.refusal(
            truth,
            None,
            f"the true labels look continuous ({distinct:,} different numbers in the first {len(head):,} rows). "
            "reportgen compares classifiers: name the column of classes with --truth.",
        )
    levels = cells.labels(table, truth, lenient)
    limits.check_count(
        f"{table.origin}, column {quoted(truth)}",
        len(levels.names),
        limits.CLASSES,
        "classes",
        "Name the column of classes with --truth.",
    )
    return levels


def _indicators(table: Table, names: dict[str, str], lenient: bool) -> Matrix:
    """Yes-or-no columns as 1 and 0, with -1 for an empty cell."""
    values = np.empty((len(names), table.rows), np.int8)
    for at, name in enumerate(names.values()):
        levels = cells.labels(table, name, lenient)
        keys = [cells.label_key(text) for text in levels.names]
        for code, key in enumerate(keys):
            if key not in _YES + _NO:
                raise table.refusal(
                    name,
                    cells.first(levels.codes == code),
                    f"{quoted(levels.names[code])} is not 0 or 1. Mark each label with 0 or 1, or false or true.",
                )
        values[at] = np.array([key in _YES for key in keys] + [-1])[levels.codes]
    return Matrix(tuple(names), values)


def _read_role(columns: Columns, role: str, name: str, lenient: bool) -> Column | Array:
    table = columns.table
    if role == "weight":
        weights = cells.numbers(table, name, lenient).astype(float)
        if (wrong := (weights < 0) | (weights > _WEIGHTS[1]) | ((weights > 0) & (weights < _WEIGHTS[0]))).any():
            row = cells.first(wrong)
            cause = "is negative" if weights[row] < 0 else f"lies outside {_WEIGHTS[0]:g} to {_WEIGHTS[1]:g}"
            raise table.refusal(name, row, f"the weight {weights[row]:g} {cause}. Correct or rescale the weights.")
        if not (weights > 0).any():
            raise table.refusal(name, None, "every weight is 0. Give weights above 0, or leave out --weight.")
        return weights
    if role.startswith("slice"):
        return cells.flat(table.column(name))
    parts = roles.matching(table.names, "|".join(columns.layout.fold))
    if role == "fold" and name in parts and len(parts) > 1:
        return pc.binary_join_element_wise(
            *(cells.keys(table, columns.claim(part, "folds"), lenient).cast(pa.string()) for part in parts), "."
        )
    return cells.keys(table, name, lenient)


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
    if isinstance(truth, Matrix):
        if options.score or options.prediction:
            raise InputError(
                "--score and --prediction name one column, but a multilabel model has one for each label. Name them proba_<label> or y_pred_<label>."
            )
        found = [roles.find_multilabel_model(columns, truth.names or ())]
    else:
        classes = {cells.label_key(text) for text in truth.names}
        found = roles.find_models(columns, options, classes, notices, several_files or model_column is not None)
    if model_column and len(found) > 1:
        raise InputError(
            f"{table.origin}: {quoted(model_column)} names a model in each row, but {sample(model.name for model in found)} "
            "could each hold its scores. Name the right one with --score."
        )
    limits.check_memory(
        table.origin, limits.analysis_bytes(table.rows, sum(len(model.class_scores) or 1 for model in found))
    )
    own_name = len(found) == 1 and (named or several_files)
    lenient = options.drop_incomplete or model_column is not None
    models = tuple(
        _read_model(columns, model, name if own_name or not model.name else model.name, lenient) for model in found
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


def _read_model(columns: Columns, found: ModelColumns, name: str, lenient: bool) -> RawModel:
    table = columns.table
    labels: Levels | Matrix | None = None
    scores: Array | Matrix | None = None
    confidence = None
    if found.prediction:
        labels = cells.labels(table, columns.claim(found.prediction, "predicted labels"), lenient)
        limits.check_count(
            f"{table.origin}, column {quoted(found.prediction)}",
            len(labels.names),
            limits.CLASSES,
            "classes",
            "If these are scores, name them with --score.",
        )
    if found.label_predictions:
        labels = _indicators(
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


def no_such_column(wanted: str, flag: str, headers: dict[str, Collection[str]]) -> InputError:
    names = list(dict.fromkeys(name for each in headers.values() for name in each))
    return InputError(
        f"{next(iter(headers))}: there is no column {quoted(wanted)} ({flag}). {nearest(wanted, names, 'columns')}"
    )
