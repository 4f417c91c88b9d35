"""Estimators are asked for their predictions here, by duck typing. Only cross-validation needs scikit-learn."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np

from reportgen._util.errors import InputError
from reportgen._util.wording import quoted
from reportgen.execution import progress
from reportgen.inputs import cells
from reportgen.inputs.formats import memory
from reportgen.stats.arrays import Array

_METHODS = ("predict_proba", "decision_function", "predict")
_OF_ROWS = ("truth", "id", "weight", "group", "slice", "protected", "time", "features", "cost_fp", "cost_fn")
_MOST_FEATURES = 200
Given = dict[str, Any]


def is_estimator(data: Any) -> bool:
    """A frame may have a column of such a name."""
    return not memory.is_table(data) and any(callable(getattr(data, name, None)) for name in _METHODS)


def as_predictions(inputs: Any, given: Given, cv: Any) -> tuple[Any, Given]:
    """The inputs and the options come back with predictions in place of any estimators."""
    several = inputs if isinstance(inputs, list | tuple) else [inputs]
    if several and all(map(is_estimator, several)):
        kinds = [type(each).__name__ for each in several]
        names = kinds if len(set(kinds)) == len(kinds) else [" ".join(repr(each).split()) for each in several]
        if len(set(names)) < len(names):
            raise InputError("Two of the estimators look the same. Give a dict from a name to each.")
        inputs = dict(zip(names, several, strict=True))
    fitted = {name: each for name, each in inputs.items() if is_estimator(each)} if isinstance(inputs, Mapping) else {}
    if given.get("learning_curves") is False:
        given = {name: value for name, value in given.items() if name != "learning_curves"}
    if (cv is not None and not (fitted and len(fitted) == len(inputs))) or (
        given.get("learning_curves") is True and cv is None
    ):
        raise InputError(
            "cv= needs an estimator for every model, and learning_curves=True needs cv=. Give those, or leave it out."
        )
    if not fitted:
        return inputs, _with_validation(given, inputs, fitted)
    features = given.get("features")
    if features is None or isinstance(features, str) or isinstance(given.get("truth", ""), str):
        raise InputError("Estimators need rows to predict, and their true labels. Give features=X and truth=y.")
    given = _with_searchable_features(_with_validation(given, inputs, fitted), features)
    if cv is not None:
        return _cross_validated(fitted, features, given, cv)
    return inputs | {name: _predicted(name, each, features, given) for name, each in fitted.items()}, given


def _with_validation(given: Given, inputs: Any, fitted: Mapping[str, Any]) -> Given:
    """The validation rows may be a pair, of predictions or features and their truth, or one flat dict."""
    held, side = given.get("validation"), {}
    if isinstance(held, tuple) and len(held) == 2 and np.ndim(held[1]) and not isinstance(held[0], str):
        held, side = held[0], {"truth": held[1]}
        if fitted and not isinstance(held, Mapping):
            held = {name: _predicted(name, each, held, given) for name, each in fitted.items()}
    if isinstance(held, Mapping) and isinstance(inputs, Mapping) and held.keys() & inputs.keys():
        roles = {"y_true": "truth"} | {role: role for role in ("truth", "id", "weight", "group", "cost_fp", "cost_fn")}
        side |= {roles[key]: held[key] for key in held if key in roles and key not in inputs}
        held = {key: each for key, each in held.items() if key not in roles or key in inputs}
    return given | {"validation": held, "validation_side": side} if side else given


def _with_searchable_features(given: Given, features: Any) -> Given:
    """Texts, images, and sparse or very wide matrices are for the estimators alone."""
    shape: Any = getattr(features, "shape", ())
    if len(shape) == 2 and shape[1] <= _MOST_FEATURES and not hasattr(features, "toarray"):
        return given
    return {name: value for name, value in given.items() if name != "features"}


@contextmanager
def _asking(name: str, what: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        cure = (
            "Fit it first, or give cv=."
            if type(error).__name__ == "NotFittedError"
            else "Check that the features suit it."
        )
        said = " ".join(str(error).split())[:300].rstrip(".")
        raise InputError(f"{quoted(name)}: {what} raised {type(error).__name__}: {said}. {cure}") from error


def _predicted(name: str, estimator: Any, features: Any, given: Given) -> Any:
    method = next(each for each in _METHODS if callable(getattr(estimator, each, None)))
    with _asking(name, method):
        output = getattr(estimator, method)(features)
    if np.ndim(truth := given["truth"]) == 2 and np.shape(truth)[1] > 1:  # several labels
        matrix = np.asarray(output.toarray() if hasattr(output, "toarray") else output)
        return matrix[:, :, -1].T if matrix.ndim == 3 else matrix
    output, classes = np.asarray(output), [str(each) for each in getattr(estimator, "classes_", ())]
    if method == "predict" or not classes:
        return {"y_pred": output} if method == "predict" and classes else output
    if output.ndim == 1 and len(classes) == 2:  # a score for the second class
        keys = list(map(cells.label_key, classes))
        positive = cells.label_key(str(given["positive"])) if "positive" in given else cells.natural_positive(keys)
        opposite = 1 - output if method == "predict_proba" else -output
        return {"y_score": opposite if positive == keys[0] else output}
    if output.shape[1:] != (len(classes),):
        raise InputError(
            f"{quoted(name)}: {method} gives the shape {output.shape} for {len(classes)} classes. Give its"
            " predictions instead."
        )
    prefix = "proba" if method == "predict_proba" else "score"
    return {f"{prefix}_{label}": column for label, column in zip(classes, output.T, strict=True)}


def _cross_validated(estimators: Mapping[str, Any], features: Any, given: Given, cv: Any) -> tuple[Any, Given]:
    """Each fold is predicted by copies that were fitted on the other rows."""
    try:
        from sklearn.base import clone
    except ImportError:
        raise InputError("cv= needs scikit-learn. Install it, or give out-of-fold predictions with fold=.") from None
    if "fold" in given or "validation" in given:
        raise InputError("cv= makes the folds and judges every row. Leave out fold= and validation=.")
    truth, splits = given["truth"], _splits(cv, features, given)
    found: dict[str, list[Any]] = {name: [] for name in estimators}
    for name, estimator in estimators.items():
        for at, (train, test) in enumerate(splits, 1):
            progress.stage(f"Fitting {name} in fold {at} of {len(splits)}")
            with _asking(name, f"fit, in fold {at},"):
                copy = clone(estimator)
                copy.fit(_take(features, train), _take(truth, train))
            found[name].append(_predicted(name, copy, _take(features, test), given))
    rows = np.concatenate([test for _, test in splits])
    own = {
        role: _take(given[role], rows) for role in _OF_ROWS if role in given and not _names_columns(given[role], role)
    }
    own["fold"] = np.repeat(np.arange(1, len(splits) + 1), [len(test) for _, test in splits])
    if len(np.unique(rows)) < len(rows):  # repeated folds show a row again
        own.setdefault("id", rows)
    if given.get("learning_curves") is True:
        own["learning_curves"] = {
            name: _curve(name, each, features, given, splits) for name, each in estimators.items()
        }
    return {name: _stacked(parts) for name, parts in found.items()}, given | own


def _names_columns(value: Any, role: str) -> bool:
    several = (
        list(value.values())
        if isinstance(value, Mapping)
        else value
        if isinstance(value, list | tuple) and role in ("slice", "protected")
        else [value]
    )
    return all(isinstance(each, str | int | float) for each in several)


def _splits(cv: Any, features: Any, given: Given) -> list[tuple[Array, Array]]:
    from sklearn import model_selection

    truth, groups = given["truth"], given.get("group")
    if isinstance(groups, str):
        table = memory.as_table("features=", features)
        groups = table.column(table.require(groups, "group="))
    groups = None if groups is None else np.asarray(groups)
    if isinstance(cv, int) and groups is not None:
        cv = (model_selection.StratifiedGroupKFold if np.ndim(truth) == 1 else model_selection.GroupKFold)(max(cv, 2))
    try:
        splits = list(model_selection.check_cv(cv, truth, classifier=True).split(features, truth, groups))
    except (ValueError, TypeError) as error:
        raise InputError(
            f"cv=: {str(error).rstrip('.')}. Give a number of folds, or a splitter that suits these rows."
        ) from None
    for at, (train, test) in enumerate(splits if groups is not None else (), 1):
        if groups is not None and (shared := np.intersect1d(groups[train], groups[test])).size:
            raise InputError(
                f"cv=: fold {at} trains and tests on the group {quoted(shared[0])}, which flatters every model. Give a"
                " number of folds, or a splitter such as GroupKFold."
            )
    return splits


def _take(data: Any, rows: Array) -> Any:
    """A pandas index is dropped, since rows may repeat."""
    if isinstance(data, Mapping):
        return {name: _take(each, rows) for name, each in data.items()}
    if hasattr(data, "iloc"):
        return data.iloc[rows].reset_index(drop=True)
    if isinstance(data, list | tuple):
        return [data[at] for at in rows]
    return (
        data.tocsr()[rows]
        if hasattr(data, "tocsr")
        else data.take(rows)
        if hasattr(data, "to_pandas") and hasattr(data, "take")
        else data[rows]
    )


def _stacked(parts: list[Any]) -> Any:
    """A class that a fold never saw has no chance there."""
    if not isinstance(parts[0], dict):
        return np.concatenate(parts)
    names = dict.fromkeys(name for part in parts for name in part)

    def column(part: dict[str, Array], name: str) -> Array:
        others = next(iter(part.values()))
        return part[name] if name in part else np.full(len(others), 0.0 if name.startswith("proba") else -1e9)

    return {name: np.concatenate([column(part, name) for part in parts]) for name in names}


def _curve(name: str, estimator: Any, features: Any, given: Given, splits: list[tuple[Array, Array]]) -> Any:
    """The score is one that needs no threshold, where the estimator has one."""
    from sklearn.model_selection import learning_curve

    progress.stage(f"Fitting {name} on growing shares of the rows")
    truth = given["truth"]
    ranks = (
        np.ndim(truth) == 1 and len(np.unique(truth)) == 2 and any(hasattr(estimator, each) for each in _METHODS[:2])
    )
    with _asking(name, "its learning curve"):
        return learning_curve(
            estimator,
            features,
            truth,
            cv=splits,
            scoring="roc_auc" if ranks else "f1_macro",
            shuffle=True,
            random_state=given.get("seed", 0) % 2**32,
        )
