"""Frames, Arrow tables, arrays and lists from Python, as Tables. They are read, never changed."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from reportgen._util.errors import InputError
from reportgen._util.wording import quoted, sample
from reportgen.inputs.formats.nested import as_map
from reportgen.inputs.table import VALUES, Column, Table, from_arrow
from reportgen.stats.arrays import Array

_NamedColumns = list[tuple[str, Any]]  # the cells are in whatever container the caller gave


def is_table(data: object) -> bool:
    return isinstance(data, Mapping) or hasattr(data, "collect") or hasattr(data, "columns")


def is_spark(data: object) -> bool:
    return any(
        kind.__module__.startswith("pyspark.sql") and kind.__name__ == "DataFrame" for kind in type(data).__mro__
    )


def as_table(origin: str, data: object) -> Table:
    if not is_table(data):
        raise InputError(
            f"{origin}: a {type(data).__name__} is not a table. Give a path, a DataFrame, an Arrow table or a dict of"
            " columns; true labels alone go in truth=."
        )
    return _from_columns(origin, _columns(data), _index_of(data))


def as_model(origin: str, data: Any, labels: Sequence[str] | None) -> Table:
    """Return one model's output. `labels` names the columns of a multilabel matrix."""
    if callable(getattr(data, "predict", None)):  # a frame may have a column of that name
        raise InputError(f"{origin}: this is a model, not its predictions. Give them here, or (X, y) as validation=.")
    if hasattr(data, "label_ids") and isinstance(data, tuple):  # from Trainer.predict; hidden states follow the logits
        outputs, truth = data[0], data[1]
        data = {"logits": outputs[0] if isinstance(outputs, tuple) else outputs}
        if truth is not None:
            data["label_ids"] = truth
    data = _from_a_pipeline(data)
    if is_table(data):
        columns = _columns(data)
        if labels is None or {name for name, _ in columns} != set(labels):
            return _from_columns(origin, columns, _index_of(data))
        labels = [name for name, _ in columns]
        matrix = np.column_stack([_matrix(origin, cells) for _, cells in columns])
    elif labels is None:
        return replace(_from_columns(origin, [(VALUES, data)], _index_of(data)), bare=True)
    else:
        matrix = _matrix(origin, data)
    if matrix.ndim == 3 and matrix.shape[2] == 2:  # MultiOutputClassifier gives one n-by-2 array for each label
        matrix = matrix[:, :, 1].T
    if matrix.ndim != 2 or matrix.shape[1] != len(labels):
        raise InputError(
            f"{origin}: its shape is {matrix.shape}, but the truth has {len(labels)} labels. Give one column for each"
            " label."
        )
    prefix = "y_pred_" if matrix.dtype.kind != "f" or np.isin(matrix, (0, 1)).all() else "proba_"
    columns = [(prefix + label, cells) for label, cells in zip(labels, matrix.T, strict=True)]
    return _from_columns(origin, columns, _index_of(data))


def _from_a_pipeline(data: Any) -> Any:
    """Return the output of a Transformers pipeline as columns, and anything else as it is."""
    if not isinstance(data, list) or not data or not isinstance(data[0], list | dict):
        return data
    rows = [row if isinstance(row, list) else [row] for row in data]
    if not all(isinstance(entry, dict) and entry.keys() == {"label", "score"} for row in rows for entry in row):
        return data
    scores = [{entry["label"]: entry["score"] for entry in row} for row in rows if row]
    classes = list(dict.fromkeys(label for row in scores for label in row))
    if len(scores) < len(rows):
        return data
    if len(classes) > 1 and all(len(row) == len(classes) for row in scores):
        return {f"proba_{label}": [row[label] for row in scores] for label in classes}
    # The likeliest few classes give no score for the others.
    return {
        "y_pred": [max(row, key=row.__getitem__) for row in scores],
        "confidence": [max(row.values()) for row in scores],
    }


def side_table(given: Mapping[str, object], classes: Sequence[str]) -> Table:
    """Return the arrays given as truth=, id=, weight=, group=, fold= and slice=, as one table."""
    columns: _NamedColumns = []
    for role, data in given.items():
        if role == "truth":
            columns += _truth_columns(data, classes)
        elif role in ("slice", "protected", "features"):
            columns += slice_columns(data, role, [*given, "y_true"])
        else:
            columns.append((role, data))
    if {"protected", "features"} & given.keys():  # the same column may be a slice too
        columns = list(dict(columns).items())
    return _from_columns(" and ".join(f"{role}=" for role in given), columns, _index_of(given.get("truth")))


def slice_columns(data: object, role: str, taken: Collection[str]) -> _NamedColumns:
    """Return the named columns in what Python gave.

    A feature is renamed where an array has `taken` its name, as weight= does.
    """
    if is_table(data):
        if role == "features":
            return [(f"{name} (feature)" if name in taken else name, cells) for name, cells in _columns(data)]
        return _columns(data)
    if role == "features":
        matrix = _matrix("features=", data)
        if matrix.ndim == 2:
            return [(f"x{at}", cells) for at, cells in enumerate(matrix.T)]
    return [(str(getattr(data, "name", None) or role), data)]


def label_names(truth: object, classes: Sequence[object]) -> list[str]:
    """Return the labels of a multilabel truth, in the order of its columns."""
    return [name.removeprefix("y_true_") for name, _ in _truth_columns(truth, list(map(str, classes)))]


def _truth_columns(data: object, classes: Sequence[str]) -> _NamedColumns:
    if is_table(data):
        columns = _columns(data)
    elif hasattr(data, "toarray") or _matrix("truth=", data).ndim == 2:
        matrix = _matrix("truth=", data)
        if classes and matrix.shape[1] not in (1, len(classes)):
            raise InputError(
                f"truth= has {matrix.shape[1]} columns, but classes= names {len(classes)}. Name each column."
            )
        columns = list(zip(classes or map(str, range(matrix.shape[1])), matrix.T, strict=False))
    else:
        return [("y_true", data)]
    if len(columns) == 1:
        return [("y_true", columns[0][1])]
    return [(name if name.startswith("y_true_") else f"y_true_{name}", cells) for name, cells in columns]


def _columns(data: Any) -> _NamedColumns:
    if hasattr(data, "items"):
        return [(str(name), cells) for name, cells in data.items()]
    if is_spark(data):  # validation rows, which every engine holds in memory
        data = data.toArrow()
    if not isinstance(data, pa.Table | pa.RecordBatch):
        data = pa.table(data.collect() if hasattr(data, "collect") else data)
    return list(zip(data.column_names, data.columns, strict=True))


def _index_of(data: Any) -> Any:
    """Return the index of a pandas object, and None for anything else."""
    return data.index if hasattr(data, "iloc") else None


def _from_columns(origin: str, columns: _NamedColumns, index: Any) -> Table:
    for name, cells in columns:
        column_index = _index_of(cells)
        if index is None:
            index = column_index
        elif column_index is not None and not column_index.equals(index):
            raise unequal_indexes(origin, f"its column {quoted(name)}")
    if index is not None:  # a named index, such as id, is a column like any other
        taken = {name for name, _ in columns}
        columns = columns + [
            (str(name), index.get_level_values(name)) for name in index.names if name and str(name) not in taken
        ]
    arrays = [_arrow(origin, name, cells) for name, cells in columns]
    lengths = {len(array) for array in arrays}
    if len(lengths) > 1:
        raise InputError(
            f"{origin}: the columns have different lengths ({sample(sorted(lengths))}). Give one value for each row."
        )
    if not any(lengths):
        raise InputError(f"{origin}: there are no rows. Give at least one prediction.")
    table = from_arrow(origin, pa.table(arrays, names=[name for name, _ in columns]))
    return replace(table, index=index, in_memory=True)


def unequal_indexes(first: str, second: str) -> InputError:
    return InputError(
        f"{first} and {second} carry different pandas indexes, so their rows may not correspond. "
        "Align them with .loc or .reindex, or pass .to_numpy() to pair them by position."
    )


def _matrix(origin: str, data: object) -> Array:
    try:
        return np.asarray(data.toarray() if hasattr(data, "toarray") else data)
    except (ValueError, TypeError, RuntimeError) as error:
        raise InputError(
            f"{origin}: this is not a rectangular array ({error}). Give the same number of values for each row."
        ) from None


def _arrow(origin: str, name: str, cells: Any) -> Column:
    if isinstance(cells, pa.Array | pa.ChunkedArray):
        return cells
    if hasattr(cells, "to_arrow"):
        return cells.to_arrow()
    flat_list = isinstance(cells, list | tuple) and not any(np.ndim(cell) for cell in cells[:1])
    if isinstance(cells, list) and cells and isinstance(cells[0], list) and as_map(cells[0]):
        cells, flat_list = [as_map(cell) for cell in cells], True
    if not flat_list and not hasattr(cells, "isna"):
        cells = _matrix(origin, cells)
        if cells.ndim == 2 and cells.shape[1] == 1:
            cells = cells[:, 0]
        if cells.ndim == 2 and cells.size:
            return pa.FixedSizeListArray.from_arrays(_arrow(origin, name, cells.ravel()), cells.shape[1])
        if cells.ndim != 1:
            raise InputError(
                f"{origin}: {quoted(name)} has the shape {cells.shape}. Give one value, or one list of probabilities,"
                " for each row."
            )
    try:
        return pa.array(cells, from_pandas=True)
    except (pa.ArrowException, OverflowError, TypeError):  # mixed types, which read as they would from a CSV file
        import pandas as pd

        return pa.array([None if pd.isna(cell) is True else str(cell) for cell in cells], pa.string())
