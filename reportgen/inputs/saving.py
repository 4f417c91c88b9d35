"""Turns what was read from memory into one long table, from which the same report can be built and verified."""

from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from reportgen.inputs.predictions import Model, Predictions
from reportgen.inputs.table import DEFAULT_LABELS
from reportgen.options.table import OptionTable
from reportgen.options.values import Options
from reportgen.stats.design import as_array
from reportgen.stats.learning_curves import CurveRuns

# The table is written as these options would have it read, so it needs none of them.
_SPENT = (
    *("truth", "score", "prediction", "labels", "count", "names", "records", "against_rest", "where", "map", "stack"),
    *("drop_incomplete", "encoding", "sheet"),
)


def long_table(data: Predictions, options: Options) -> pa.Table:
    """Return the predictions as one long table, with the rows in the order in which they came."""
    order, truth = np.argsort(as_array(data.source_rows)), as_array(data.truth)
    shared: dict[str, Any] = {} if data.ids is None else {"id": data.ids}
    if truth.ndim == 1:
        shared["y_true"] = pa.array(data.classes).take(truth)
    else:
        unknown = np.zeros_like(truth) if data.known is None else ~data.known
        shared |= {
            f"y_true_{name}": pa.array(actual.astype(int), mask=gaps)
            for name, actual, gaps in zip(data.classes, truth, unknown, strict=True)
        }
    tables = []
    for model in data.models:
        names = {model_column(data): model.algorithm}
        if options.run and model.run_of:
            _, names[options.run] = model.run_of
        columns = {name: pa.repeat(value, data.rows) for name, value in names.items()} | shared | _outputs(data, model)
        headers = [*columns, *(name for name in data.kept if name not in columns)]
        tables.append(pa.table(data.kept | columns).select(headers).take(order))
    return pa.concat_tables(tables, promote_options="permissive")


def model_column(data: Predictions) -> str:
    return "model" if "model" not in data.kept else "name of the model"


def _outputs(data: Predictions, model: Model) -> dict[str, Any]:
    columns: dict[str, Any] = {}
    if model.labels is not None and not (model.argmax and data.positive is None):
        labels = as_array(model.labels)
        if labels.ndim == 1:
            columns["y_pred"] = pa.array([*data.classes, "(no class)"]).take(labels)
        else:
            columns |= {f"y_pred_{name}": row.astype(int) for name, row in zip(data.classes, labels, strict=True)}
    if model.has_default_labels:
        columns[DEFAULT_LABELS] = np.ones(data.rows, bool)
    if model.scores is not None:
        prefix = "proba" if model.probability or data.task == "multilabel" else "score"
        names = ["y_score"] if data.positive is not None else [f"{prefix}_{name}" for name in data.classes]
        columns |= dict(zip(names, as_array(model.scores), strict=True))
    elif model.confidence is not None:
        columns["confidence"] = model.confidence
    return columns


def options_for(data: Predictions, options: Options) -> Options:
    """Return the options that read the long table. Columns that Python gave as arrays have their names in `options`."""
    spent: dict[str, Any] = {name: getattr(OptionTable, name) for name in _SPENT}
    has_confidence = any(model.confidence is not None and model.scores is None for model in data.models)
    return replace(
        options,
        **spent,
        id="id" if data.ids is not None else None,
        model_column=(model_column(data),),
        classes=data.classes if options.ordinal else (),
        positive=None if data.positive is None else data.classes[data.positive],
        confidence_column="confidence" if has_confidence else None,
    )


def curves_table(curves: list[CurveRuns]) -> pa.Table:
    lines = []
    for curve in curves:
        for (index, fold), value in np.ndenumerate(curve.validation):
            if np.isnan(value):
                continue
            line = {
                "model": curve.model,
                curve.axis: float(curve.steps[index]),
                "fold": fold,
                f"validation_{curve.measure}": float(value),
            }
            if curve.train is not None:
                line[f"train_{curve.measure}"] = float(curve.train[index, fold])
            lines.append(line)
    return pa.Table.from_pylist(lines)
