"""Fits estimators fold by fold for cv=, and for their learning curves. Only this module needs scikit-learn."""

import importlib.util
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np

from reportgen._util.errors import InputError
from reportgen._util.wording import quoted
from reportgen.execution import progress
from reportgen.inputs.estimator_answers import ROW_OPTIONS, Answers, Given, ask, asking
from reportgen.inputs.formats import memory
from reportgen.stats.arrays import Array

Splits = list[tuple[Array, Array]]


def cross_validated(
    estimators: Mapping[str, Any], features: Any, given: Given, cv: Any
) -> tuple[dict[str, list[Answers]], Given]:
    """Return the answers for each fold, by copies that were fitted on the other rows, and the options for them."""
    if importlib.util.find_spec("sklearn") is None:
        raise InputError("cv= needs scikit-learn. Install it, or give out-of-fold predictions with fold=.")
    if "fold" in given or "validation" in given:
        raise InputError("cv= makes the folds and judges every row. Leave out fold= and validation=.")
    groups = _groups(features, given)
    splits = _splits(cv, features, given["truth"], groups)
    answers = {
        name: _out_of_fold(name, estimator, features, given, splits, groups) for name, estimator in estimators.items()
    }
    rows = np.concatenate([test for _, test in splits])
    fold_options = {
        role: _take(given[role], rows)
        for role in ROW_OPTIONS
        if role in given and not _names_columns(given[role], role)
    }
    fold_options["fold"] = np.repeat(np.arange(1, len(splits) + 1), [len(test) for _, test in splits])
    if len(np.unique(rows)) < len(rows):  # repeated folds show a row again
        fold_options.setdefault("id", rows)
    if given.get("learning_curves") is True:
        fold_options["learning_curves"] = {
            name: _curve(name, estimator, features, given, splits, groups) for name, estimator in estimators.items()
        }
    return answers, given | fold_options


def _out_of_fold(
    name: str, estimator: Any, features: Any, given: Given, splits: Splits, groups: Array | None
) -> list[Answers]:
    from sklearn.model_selection import cross_validate

    answers: list[Answers] = []

    def collect(fitted: Any, test_features: Any, _: Any) -> float:
        answers.append(ask(name, fitted, test_features, given))
        progress.stage(f"Fitted {name} in fold {len(answers)} of {len(splits)}")
        return 0.0

    progress.stage(f"Fitting {name}")
    with asking(name, "fit"), _fit_parameters(estimator, groups) as parameters:
        # One job, since the answers are collected in this process.
        cross_validate(
            estimator, features, given["truth"], cv=splits, scoring=collect, n_jobs=1, error_score="raise", **parameters
        )
    return answers


@contextmanager
def _fit_parameters(estimator: Any, groups: Array | None) -> Iterator[dict[str, Any]]:
    """Route the groups to any splitter inside the estimator that asks for them."""
    import sklearn

    parts = estimator.get_params().values()
    splitters = [part for part in parts if hasattr(part, "split") and hasattr(part, "get_metadata_routing")]
    if groups is not None and any(
        splitter.get_metadata_routing().consumes("split", ["groups"]) for splitter in splitters
    ):
        with sklearn.config_context(enable_metadata_routing=True):
            yield {"params": {"groups": groups}}
    else:
        yield {}


def _groups(features: Any, given: Given) -> Array | None:
    groups = given.get("group")
    if isinstance(groups, str):
        table = memory.as_table("features=", features)
        groups = table.column(table.require(groups, "group="))
    return None if groups is None else np.asarray(groups)


def _names_columns(value: object, role: str) -> bool:
    """Return whether an option holds names or constants, rather than a value for each row."""
    if isinstance(value, Mapping):
        items = list(value.values())
    elif isinstance(value, list | tuple) and role in ("slice", "protected"):
        items = list(value)
    else:
        items = [value]
    return all(isinstance(item, str | int | float) for item in items)


def _splits(cv: Any, features: Any, truth: Any, groups: Array | None) -> Splits:
    from sklearn import model_selection

    if isinstance(cv, int) and groups is not None:
        splitter = model_selection.StratifiedGroupKFold if np.ndim(truth) == 1 else model_selection.GroupKFold
        cv = splitter(max(cv, 2))
    try:
        splits = list(model_selection.check_cv(cv, truth, classifier=True).split(features, truth, groups))
    except (ValueError, TypeError) as error:
        raise InputError(
            f"cv=: {str(error).rstrip('.')}. Give a number of folds, or a splitter that suits these rows."
        ) from None
    if groups is None:
        return splits
    for fold, (train, test) in enumerate(splits, 1):
        shared = np.intersect1d(groups[train], groups[test])
        if shared.size:
            raise InputError(
                f"cv=: fold {fold} trains and tests on the group {quoted(shared[0])}, which flatters every model. Give"
                " a number of folds, or a splitter such as GroupKFold."
            )
    return splits


def _take(data: Any, rows: Array) -> Any:
    """Return some rows of an option's values. A pandas index is dropped, since rows may repeat."""
    from sklearn.utils import _safe_indexing  # public, despite its name

    if isinstance(data, Mapping):
        return {name: _take(values, rows) for name, values in data.items()}
    taken = _safe_indexing(data, rows)
    return taken.reset_index(drop=True) if hasattr(taken, "iloc") else taken


def _curve(name: str, estimator: Any, features: Any, given: Given, splits: Splits, groups: Array | None) -> Any:
    """Return an estimator's learning curve: of ROC AUC where it scores two classes, and otherwise of macro F1."""
    from sklearn.model_selection import learning_curve

    progress.stage(f"Fitting {name} on growing shares of the rows")
    truth = given["truth"]
    is_binary = np.ndim(truth) == 1 and len(np.unique(truth)) == 2
    has_auc = is_binary and (hasattr(estimator, "predict_proba") or hasattr(estimator, "decision_function"))
    with asking(name, "its learning curve"), _fit_parameters(estimator, groups) as parameters:
        return learning_curve(
            estimator,
            features,
            truth,
            cv=splits,
            scoring="roc_auc" if has_auc else "f1_macro",
            shuffle=True,
            random_state=given.get("seed", 0) % 2**32,
            **parameters,
        )
