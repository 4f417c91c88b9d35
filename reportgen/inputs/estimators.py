"""Asks estimators for their predictions, by duck typing. Only cross-validation needs scikit-learn."""

import importlib.util
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from reportgen._util.errors import InputError
from reportgen._util.wording import quoted
from reportgen.execution import progress
from reportgen.inputs import cells
from reportgen.inputs.formats import memory
from reportgen.inputs.table import DEFAULT_LABELS, VALUES
from reportgen.stats.arrays import Array

_METHODS = ("predict_proba", "decision_function", "predict")
_OF_ROWS = ("truth", "id", "weight", "group", "slice", "protected", "time", "features", "cost_fp", "cost_fn")
_USUAL_CUTS = {"predict_proba": 0.5, "decision_function": 0.0}
_MOST_FEATURES = 200
Given = dict[str, Any]  # the keyword arguments of `evaluate`, not yet checked
Splits = list[tuple[Array, Array]]


@dataclass(frozen=True)
class Answers:
    """What an estimator gives for some rows, as columns under the headers that the readers know."""

    scores: dict[str, Array]
    labels: dict[str, Array]
    adds_labels: bool = True  # the scores alone would not give them
    is_usual: bool = False  # they are only a probability cut at 0.5, or a margin at 0
    threshold: float | None = None  # of the estimator's own, which gives them


def is_estimator(data: object) -> bool:
    """Return whether something has a method that predicts. A frame with a column called predict does not count."""
    return not memory.is_table(data) and any(callable(getattr(data, name, None)) for name in _METHODS)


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
        answers, given = _cross_validated(estimators, features, given, cv)
    else:
        answers = {name: [_ask(name, estimator, features, given)] for name, estimator in estimators.items()}
    tables = {name: _as_table(parts) for name, parts in answers.items()}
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
    for role in _OF_ROWS:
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
                name: _as_table([_ask(name, estimator, features, given)]) for name, estimator in estimators.items()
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


@contextmanager
def _asking(name: str, what: str) -> Iterator[None]:
    """Turn whatever an estimator raises into an InputError."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        if type(error).__name__ == "NotFittedError":
            cure = "Fit it first, or give cv=."
        else:
            cure = "Check that the features suit it."
        message = " ".join(str(error).split())[:300].rstrip(".")
        raise InputError(f"{quoted(name)}: {what} raised {type(error).__name__}: {message}. {cure}") from error


def _ask(name: str, estimator: Any, features: Any, given: Given) -> Answers:
    outputs = {}
    for method in _METHODS:
        if callable(getattr(estimator, method, None)):
            with _asking(name, method):
                output = getattr(estimator, method)(features)
            outputs[method] = output.toarray() if hasattr(output, "toarray") else output
    if np.ndim(given["truth"]) == 2 and np.shape(given["truth"])[1] > 1:
        return _of_labels(estimator, outputs, memory.label_names(given["truth"], given.get("classes", ())))
    arrays = {method: np.asarray(output) for method, output in outputs.items()}
    classes = list(map(str, getattr(estimator, "classes_", ())))
    method, scores = next(iter(arrays.items()))
    if not classes:  # as with a booster, whose predict gives scores
        return Answers({VALUES: scores}, {}, adds_labels=False)
    labels = {"y_pred": arrays["predict"]} if "predict" in arrays else {}
    if method == "predict":
        return Answers({}, labels)
    if len(classes) == 2 and scores.shape[1:] in ((), (2,)):
        return _of_two_classes(estimator, arrays, classes, given)
    scores_each_class = scores.shape[1:] == (len(classes),)
    is_highest = np.ones(1, bool)
    if labels and scores_each_class:
        is_highest = np.array(classes)[scores.argmax(1)] == labels["y_pred"].ravel().astype(str)
    if labels and method == "decision_function" and (not scores_each_class or is_highest.mean() < 0.9):
        return Answers({}, labels)  # the margins are between pairs of classes, and score no class
    if not scores_each_class:
        raise InputError(
            f"{quoted(name)}: {method} gives the shape {scores.shape} for {len(classes)} classes. Give its"
            " predictions instead."
        )
    return Answers(_by_class(method, classes, scores), labels, adds_labels=not is_highest.all())


def _by_class(method: str, classes: list[str], scores: Array) -> dict[str, Array]:
    prefix = "proba" if method == "predict_proba" else "score"
    return {f"{prefix}_{label}": column for label, column in zip(classes, scores.T, strict=True)}


def _of_two_classes(estimator: Any, outputs: dict[str, Array], classes: list[str], given: Given) -> Answers:
    keys = list(map(cells.label_key, classes))
    positive = cells.label_key(str(given["positive"])) if "positive" in given else cells.natural_positive(keys)
    side = 0 if positive == keys[0] else 1
    of_positive = {}
    for method, output in outputs.items():
        if method == "predict":
            continue
        if output.ndim == 2:
            of_positive[method] = output[:, side]
        else:  # a score for the second class
            of_positive[method] = output if side else 2 * _USUAL_CUTS[method] - output
    method, scores = next(iter(of_positive.items()))
    columns = _by_class(method, classes, outputs[method]) if outputs[method].ndim == 2 else {"y_score": scores}
    if "predict" not in outputs:
        return Answers(columns, {}, adds_labels=False)
    labels = {"y_pred": outputs["predict"].ravel()}
    flagged = labels["y_pred"].astype(str) == classes[side]
    threshold = getattr(estimator, "best_threshold_", getattr(estimator, "threshold", None))
    if isinstance(threshold, float | np.floating):
        gives_labels = np.array_equal(scores >= threshold, flagged)
        return Answers(columns, labels, threshold=float(threshold) if gives_labels else None)
    is_plain = method == "predict_proba" and np.array_equal(scores >= 0.5, flagged)
    return Answers(columns, labels, adds_labels=not is_plain, is_usual=_is_usual_cut(of_positive, flagged))


def _is_usual_cut(scores: Mapping[str, Array], flagged: Array) -> bool:
    """Return whether some method's usual cut gives these labels, however it breaks ties."""
    margins = (values - _USUAL_CUTS[method] for method, values in scores.items())
    return any((((margin > 0) == flagged) | (np.abs(margin) < 1e-12)).all() for margin in margins)


def _of_labels(estimator: Any, outputs: dict[str, Any], names: list[str]) -> Answers:
    """Return a multilabel estimator's answers."""

    def columns(prefix: str, matrix: Array) -> dict[str, Array]:
        if matrix.shape[1:] != (len(names),):
            raise InputError(f"An estimator's output has the shape {matrix.shape}, for {len(names)} labels. Refit it.")
        return {f"{prefix}_{name}": column for name, column in zip(names, matrix.T, strict=True)}

    method, scores = next(iter(outputs.items()))
    if isinstance(scores, list):  # for each label a column for each of its values, of which a constant label has one
        classes_by_label = getattr(estimator, "classes_", [np.arange(2)] * len(scores))
        scores = np.column_stack(
            [matrix @ (np.asarray(classes) == 1) for matrix, classes in zip(scores, classes_by_label, strict=True)]
        )
    scores = np.asarray(scores)
    if method == "predict" and np.isin(scores, (0, 1)).all():
        return Answers({}, columns("y_pred", scores.astype(int)))
    if method == "predict" or "predict" not in outputs:
        return Answers(columns("proba", scores), {}, adds_labels=False)
    flagged = np.asarray(outputs["predict"]) == 1
    is_plain = method == "predict_proba" and np.array_equal(scores >= 0.5, flagged)
    is_usual = _is_usual_cut({method: scores}, flagged)
    return Answers(columns("proba", scores), columns("y_pred", flagged.astype(int)), not is_plain, is_usual)


def _cross_validated(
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
        role: _take(given[role], rows) for role in _OF_ROWS if role in given and not _names_columns(given[role], role)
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
        answers.append(_ask(name, fitted, test_features, given))
        progress.stage(f"Fitted {name} in fold {len(answers)} of {len(splits)}")
        return 0.0

    progress.stage(f"Fitting {name}")
    with _asking(name, "fit"), _fit_parameters(estimator, groups) as parameters:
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


def _as_table(parts: list[Answers]) -> Array | dict[str, Array]:
    """Join the answers for several folds. A class that a fold never saw has no chance there."""
    with_labels, with_scores = any(part.adds_labels for part in parts), all(part.scores for part in parts)
    tables = [(part.scores if with_scores else {}) | (part.labels if with_labels else {}) for part in parts]

    def column(table: dict[str, Array], name: str) -> Array:
        if name in table:
            return table[name]
        rows = len(next(iter(table.values())))
        return np.full(rows, 0.0 if name.startswith("proba") else -1e9)

    names = dict.fromkeys(name for table in tables for name in table)
    joined = {name: np.concatenate([column(table, name) for table in tables]) for name in names}
    if with_labels and all(part.is_usual for part in parts):
        joined[DEFAULT_LABELS] = np.ones(len(next(iter(joined.values()))), bool)
    return joined.get(VALUES, joined)


def _curve(name: str, estimator: Any, features: Any, given: Given, splits: Splits, groups: Array | None) -> Any:
    """Return an estimator's learning curve: of ROC AUC where it scores two classes, and otherwise of macro F1."""
    from sklearn.model_selection import learning_curve

    progress.stage(f"Fitting {name} on growing shares of the rows")
    truth = given["truth"]
    is_binary = np.ndim(truth) == 1 and len(np.unique(truth)) == 2
    has_auc = is_binary and (hasattr(estimator, "predict_proba") or hasattr(estimator, "decision_function"))
    with _asking(name, "its learning curve"), _fit_parameters(estimator, groups) as parameters:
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
