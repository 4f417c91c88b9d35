"""Reads learning curves from a table, or as scikit-learn's `learning_curve` returns them."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from reportgen._util.errors import InputError
from reportgen._util.wording import natural_key, quoted, sample
from reportgen.inputs import cells, limits
from reportgen.inputs.table import Table, matching
from reportgen.stats.arrays import Array
from reportgen.stats.learning_curves import CurveRuns

HEADERS = frozenset(
    {"model", "train_size", "epoch", "fold", "train_score", "validation_score", "train_error", "validation_error"}
)
_MEASURES = {"score": "score", "error": "error|loss"}
_MOST_STEPS = 100_000


def curves_from_table(table: Table, only_model: str | None) -> tuple[list[CurveRuns], dict[str, str]]:
    """Return the curves, and how each column was read."""
    step_column = _required_column(table, "train_size|epoch", "train_size or epoch")
    validation = _required_column(table, "(validation|val)_(score|error|loss)", "validation_score or validation_error")
    measure = "score" if matching([validation], ".*score") else "error"
    train = _column(table, "train_(score|error|loss)")
    model = _column(table, "model") if only_model else _required_column(table, "model", "model")
    fold = _column(table, "fold")
    if train and not matching([train], f"train_({_MEASURES[measure]})"):
        raise InputError(
            f"{table.origin}: {sample([train, validation])} measure different things. Give two scores or two errors."
        )
    axis = "epoch" if matching([step_column], "epoch") else "train_size"
    steps, validation_values = cells.numbers(table, step_column, False), cells.numbers(table, validation, False)
    wrong = steps < 0 if axis == "epoch" else steps <= 0
    if wrong.any():
        raise table.refusal(step_column, cells.first(wrong), "this must be above 0. Correct the cell.")
    train_values = cells.numbers(table, train, True) if train else None
    if model is None:
        names = np.array([only_model] * table.rows)
    else:
        names = np.array(cells.keys(table, model, False).to_pylist()).astype(str)
    folds = np.zeros(table.rows, int) if fold is None else cells.key_codes(cells.keys(table, fold, False))
    curves = []
    for name in sorted(set(names.tolist()), key=natural_key):
        rows = np.flatnonzero(names == name)
        rows = rows[np.lexsort((validation_values[rows], folds[rows], steps[rows]))]
        distinct, starts, step_index = np.unique(steps[rows], return_index=True, return_inverse=True)
        # Without a fold column, the rows of one step are repeated runs that cannot be paired across steps.
        run = np.unique(folds[rows], return_inverse=True)[1] if fold else np.arange(len(rows)) - starts[step_index]
        limits.check_count(
            table.origin, len(distinct) * (int(run.max()) + 1), _MOST_STEPS, "points on one curve", "Keep every tenth."
        )
        twice = np.append(False, (np.diff(step_index) == 0) & (np.diff(run) == 0))
        if twice.any():
            raise table.refusal(
                step_column,
                int(rows[cells.first(twice)]),
                f"{quoted(name)} has this step twice in one fold. Remove one row.",
            )
        train_grid = None if train_values is None else _grid(train_values[rows], step_index, run)
        validation_grid = _grid(validation_values[rows], step_index, run)
        assert validation_grid is not None
        curves.append(CurveRuns(name, axis, measure, distinct, train_grid, validation_grid, paired=fold is not None))
    used = {
        step_column: "steps",
        validation: f"validation {measure}",
        train: f"training {measure}",
        model: "model names",
        fold: "folds",
    }
    return curves, {name: reading for name, reading in used.items() if name}


def _column(table: Table, pattern: str) -> str | None:
    names = matching(table.names, pattern)
    if len(names) > 1:
        raise InputError(f"{table.origin}: {sample(names)} cannot both describe one learning curve. Keep one of them.")
    return names[0] if names else None


def _required_column(table: Table, pattern: str, description: str) -> str:
    name = _column(table, pattern)
    if name is None:
        raise InputError(
            f"{table.origin}: a learning curve needs a column {description}; the columns are {sample(table.names, 12)}."
            " Rename or add it."
        )
    return name


def _grid(values: Array, step: Array, run: Array) -> Array | None:
    """Return the values as a step-by-run matrix, or None if some step has none."""
    grid = np.full((step.max() + 1, run.max() + 1), np.nan)
    grid[step, run] = values
    return None if np.isnan(grid).all(1).any() else grid


def curves_from_arrays(given: Mapping[Any, Any]) -> list[CurveRuns]:
    curves = []
    for name, returned in given.items():
        try:
            sizes, train, validation = (np.asarray(part, float) for part in tuple(returned)[:3])
            train, validation = train.reshape(len(sizes), -1), validation.reshape(len(sizes), -1)
            if not (sizes > 0).all() or len(np.unique(sizes)) < len(sizes):
                raise ValueError("the sizes must be different and above 0")
            if not all(np.isfinite(part).any(1).all() and not np.isinf(part).any() for part in (train, validation)):
                raise ValueError("a size has no finite score")
        except (TypeError, ValueError) as error:
            raise InputError(
                f"learning_curves[{quoted(name)}]: {error}. Give (train_sizes, train_scores, test_scores), as"
                " learning_curve returns them."
            ) from None
        order = np.argsort(sizes)
        curves.append(
            CurveRuns(str(name), "train_size", "score", sizes[order], train[order], validation[order], paired=True)
        )
    return curves
