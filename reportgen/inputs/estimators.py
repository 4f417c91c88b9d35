"""Puts predictions in the place of any estimators among the inputs of `evaluate`."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from reportgen._util.errors import InputError
from reportgen.inputs.cross_validation import cross_validated
from reportgen.inputs.estimator_answers import METHODS, ROW_OPTIONS, Answers, Given, answers_table, ask
from reportgen.inputs.formats import memory

_MOST_FEATURES = 200


def is_estimator(data: object) -> bool:
    """Return whether something has a method that predicts. A frame with a column called predict does not count."""
    return not memory.is_table(data) and any(callable(getattr(data, name, None)) for name in METHODS)


def as_predictions(inputs: Any, given: Given, cv: Any) -> tuple[Any, Given]:
    """Return the inputs and the options, with predictions in place of any estimators."""
    items = inputs if isinstance(inputs, list | tuple) else [inputs]
    if items and all(map(is_estimator, items)):
        inputs = _by_name(items)
    estimators = {}
    if isinstance(inputs, Mapping):
        estimators = {name: model for name, model in inputs.items() if is_estimator(model)}
    if given.get("learning_curves") is False:
        given = {name: value for name, value in given.items() if name != "learning_curves"}
    only_estimators = bool(estimators) and len(estimators) == len(inputs)
    if (cv is not None and not only_estimators) or (given.get("learning_curves") is True and cv is None):
        raise InputError(
            "cv= needs an estimator for every model, and learning_curves=True needs cv=. Give those, or leave it out."
        )
    if not estimators:
        return inputs, _with_validation(given, inputs, estimators)
    features = given.get("features")
    if features is None or isinstance(features, str) or isinstance(given.get("truth", ""), str):
        raise InputError("Estimators need rows to predict, and their true labels. Give features=X and truth=y.")
    _check_indexes(given)
    given = _with_validation(given, inputs, estimators)
    given = _with_searchable_features(given, features)
    if cv is not None:
        answers, given = cross_validated(estimators, features, given, cv)
    else:
        answers = {name: [ask(name, estimator, features, given)] for name, estimator in estimators.items()}
    tables = {name: answers_table(parts) for name, parts in answers.items()}
    return {**inputs, **tables}, _with_thresholds(given, answers)


def _by_name(estimators: Sequence[object]) -> dict[str, object]:
    """Name estimators after their classes or, where two share one, by their repr."""
    names = [type(estimator).__name__ for estimator in estimators]
    if len(set(names)) < len(names):
        names = [" ".join(repr(estimator).split()) for estimator in estimators]
    if len(set(names)) < len(names):
        raise InputError("Two of the estimators look the same. Give a dict from a name to each.")
    return dict(zip(names, estimators, strict=True))


def _check_indexes(given: Given) -> None:
    """Refuse pandas objects whose rows may not correspond, since they are paired by position from here on."""
    indexes = []
    for role in ROW_OPTIONS:
        values = given[role].values() if isinstance(given.get(role), Mapping) else [given.get(role, ())]
        indexes += [(role, value.index) for value in values if hasattr(value, "iloc")]
    if not indexes:
        return
    first_role, first_index = indexes[0]
    for role, index in indexes[1:]:
        if len(index) == len(first_index) and not index.equals(first_index):
            raise memory.unequal_indexes(f"{first_role}=", f"{role}=")


def _with_thresholds(given: Given, answers: Mapping[str, list[Answers]]) -> Given:
    """Fix the threshold of each estimator that states its own."""
    added: dict[str, object] = {}
    for name, parts in answers.items():
        thresholds = {part.threshold for part in parts}
        if len(thresholds) == 1 and None not in thresholds and not given.keys() & {"optimize", "validation"}:
            added[name] = thresholds.pop()
    stated = given.get("threshold", ())
    if isinstance(stated, Mapping):
        stated = [f"{name}={value}" for name, value in stated.items()]
    texts = list(map(str, stated if isinstance(stated, list | tuple) else [stated]))
    fixed = {text.rpartition("=")[0] for text in texts}
    if not added or "" in fixed:  # a threshold without a name is for every model
        return given
    return given | {"threshold": [*texts, *(f"{name}={value}" for name, value in added.items() if name not in fixed)]}


def _with_validation(given: Given, inputs: object, estimators: Mapping[str, object]) -> Given:
    """Split validation= into the predictions and the columns beside them, such as the truth.

    It may be a pair, of predictions or features and their truth, or one flat dict.
    """
    validation, side = given.get("validation"), {}
    if (
        isinstance(validation, tuple)
        and len(validation) == 2
        and np.ndim(validation[1])
        and not isinstance(validation[0], str)
    ):
        validation, side["truth"] = validation
        if estimators and not isinstance(validation, Mapping):
            features = validation
            validation = {
                name: answers_table([ask(name, estimator, features, given)]) for name, estimator in estimators.items()
            }
    if isinstance(validation, Mapping) and isinstance(inputs, Mapping) and validation.keys() & inputs.keys():
        roles = {"y_true": "truth"} | {role: role for role in ("truth", "id", "weight", "group", "cost_fp", "cost_fn")}
        predictions = {}
        for key, values in validation.items():
            if key in roles and key not in inputs:
                side[roles[key]] = values
            else:
                predictions[key] = values
        validation = predictions
    if not side:
        return given
    return given | {"validation": validation, "validation_side": side}


def _with_searchable_features(given: Given, features: object) -> Given:
    """Drop features= unless it is a table to search. Texts, images, and sparse or very wide matrices are not."""
    shape: tuple[int, ...] = getattr(features, "shape", ())
    if len(shape) == 2 and shape[1] <= _MOST_FEATURES and not hasattr(features, "toarray"):
        return given
    return {name: value for name, value in given.items() if name != "features"}
