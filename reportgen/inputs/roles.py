"""Decides what each column of a table is. Where two readings are possible, it stops and names the flag."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

import numpy as np

from reportgen.errors import InputError, nearest
from reportgen.inputs import cells, layouts, limits
from reportgen.inputs.layouts import COMMON, OURS, Layout
from reportgen.inputs.memory import VALUES
from reportgen.inputs.table import Table, normalised
from reportgen.options import Options
from reportgen.stats.arrays import Array
from reportgen.wording import quoted, sample

_SAMPLE = 2000  # rows that are enough to tell what kind of column this is
_AFFIXES = {"y", "score", "scores", "prob", "proba", "probability", "pred", "prediction", "predicted", "label", "class"}


@dataclass(frozen=True)
class ModelColumns:
    name: str | None = None  # None: the model is named after its file
    prediction: str | None = None
    score: str | None = None  # one score, or a list of them in each cell
    confidence: str | None = None
    class_scores: dict[str, str] = field(default_factory=dict)  # class to column
    label_predictions: dict[str, str] = field(default_factory=dict)  # multilabel
    parsed: cells.Numbers | None = None  # the scores, where finding the model has already read them


@dataclass
class Columns:
    """A table's columns, each of which can be given one role."""

    table: Table
    layout: Layout
    readings: dict[str, str] = field(default_factory=dict)

    @property
    def free(self) -> list[str]:
        aside = matching(self.table.names, "|".join(self.layout.aside))
        return [name for name in self.table.names if name not in self.readings and name not in aside]

    def claim(self, name: str, reading: str) -> str:
        self.readings.setdefault(name, reading)
        return name

    def known(self, role: str, flag: str) -> str | None:
        """The free column that is known by name to have this role."""
        for layout in (self.layout, OURS, COMMON):
            for pattern in getattr(layout, role):
                found = matching(self.free, pattern)
                if len(found) > 1:
                    raise InputError(
                        f"{self.table.origin}: {sample(found)} could each be the {role} column. Name the right one with"
                        f" {flag}."
                    )
                if found:
                    return found[0]
        return None

    def suffixes(self, prefix: str) -> dict[str, str]:
        """The free columns that start with a prefix, by the rest of their header."""
        pattern = re.compile(f"(?:{prefix.replace('_', r'[ _-]+')})(.+)", re.IGNORECASE | re.DOTALL)
        found: dict[str, str] = {}
        for name in self.free:
            if (match := pattern.fullmatch(name)) and found.setdefault(match[1], name) != name:
                raise InputError(
                    f"{self.table.origin}: {sample([found[match[1]], name])} both name {quoted(match[1])}. Remove one,"
                    " or name each model with --score."
                )
        return found

    def head(self, name: str) -> Array:
        return cells.parse_numbers(self.table.column(name)[:_SAMPLE], self.table.decimal_comma).values


def matching(names: Iterable[str], pattern: str) -> list[str]:
    compiled = re.compile(pattern)
    return [name for name in names if compiled.fullmatch(normalised(name))]


def recognise(table: Table, options: Options, truth_elsewhere: bool) -> Columns:
    for layout in layouts.LAYOUTS:
        if all(matching(table.names, mark) for mark in layout.marks):
            columns = Columns(table, layout)
            if not layout.needs_confident_scores or _is_predicted_label(columns, options, truth_elsewhere):
                return columns
    return Columns(table, OURS)


def _is_predicted_label(columns: Columns, options: Options, truth_elsewhere: bool) -> bool:
    """`label, score` may be the truth and a score, or a predicted label and the confidence in it."""
    table = columns.table
    label, score = (matching(table.names, mark)[0] for mark in columns.layout.marks)
    others = [name for name in table.names if name not in (label, score)]
    if options.score or options.prediction or matching(others, "|".join(OURS.prediction + COMMON.prediction)):
        return False
    if options.truth:
        truth_elsewhere = table.find(options.truth) != label
    elif matching(others, "|".join(OURS.truth + COMMON.truth[:1])):
        truth_elsewhere = True
    elif (label, score) == ("Label", "Score"):  # as PyCaret 2 appends them to the data
        truth_elsewhere |= len(matching(others, "|".join((*OURS.id, *COMMON.id, layouts.NOT_MODELS)))) < len(others)
    if not truth_elsewhere:
        return False
    confidence = cells.parse_numbers(table.column(score), table.decimal_comma).values
    return not ((confidence < 1 / max(len(cells.categories(table, label).names), 2)) | (confidence > 1)).any()


def has_fractions(values: Array) -> bool:
    finite = values[np.isfinite(values)]
    return bool((finite != np.round(finite)).any())


def find_models(
    columns: Columns, options: Options, classes: Collection[str], notices: list[str], shared: bool
) -> list[ModelColumns]:
    """`classes` holds the keys of the true labels. `shared` says that other files or a model column name the models."""
    if options.score or options.prediction:
        return _named_models(columns, options, shared)
    model = _bare_array(columns, classes) or _one_model(columns, classes)
    models = [model] if model else _wide_models(columns, notices)
    if not models:
        raise InputError(
            f"{columns.table.origin}: no column holds predictions; the columns are {sample(columns.table.names, 12)}. "
            "Name a model's scores with --score or its labels with --prediction, or call them y_score and y_pred."
        )
    return models


def _named_models(columns: Columns, options: Options, shared: bool) -> list[ModelColumns]:
    table = columns.table
    scores = list(dict.fromkeys(table.require(name, "--score") for name in options.score))
    predictions = list(dict.fromkeys(table.require(name, "--prediction") for name in options.prediction))
    for name in scores + predictions:
        if columns.readings.get(name) == "true labels":
            raise table.refusal(
                name,
                None,
                "it holds the true labels, so it cannot also be a model. Check --truth, --score and --prediction.",
            )
    if len(scores) <= 1 and len(predictions) <= 1:
        stems = [_stem(name) for name in scores + predictions]
        if len(set(filter(None, stems))) <= 1 or shared:
            return [_complete(columns, next(iter(scores), None), next(iter(predictions), None), shared)]
    models = []
    for score in scores:
        # forest_score and forest_pred are one model.
        twin = next((name for name in predictions if _stem(name) == _stem(score)), None)
        models.append(ModelColumns((_stem(score) if twin else "") or score, twin, score))
    paired = {model.prediction for model in models}
    return models + [ModelColumns(name, prediction=name) for name in predictions if name not in paired]


def _stem(name: str) -> str:
    return "_".join(word for word in re.split(r"[\s_]+", name) if word.lower() not in _AFFIXES)


def _complete(columns: Columns, score: str | None, prediction: str | None, shared: bool) -> ModelColumns:
    """One model from one flag. A flag that settles one half leaves the other half to be found by name."""
    given = score or prediction or ""
    generic = not _stem(given) or shared
    name = None if generic else _stem(given) if score and prediction else given
    columns.claim(given, "scores" if score else "predicted labels")
    if score and score in matching([score], "|".join(columns.layout.confidence)):
        return ModelColumns(None, prediction or columns.known("prediction", "--prediction"), confidence=score)
    if generic and score and not prediction:
        prediction = columns.known("prediction", "--prediction")
        prediction = None if prediction and has_fractions(columns.head(prediction)) else prediction
    return ModelColumns(name, prediction, score)


def _bare_array(columns: Columns, classes: Collection[str]) -> ModelColumns | None:
    table = columns.table
    if not table.in_memory or table.names[0] != VALUES:
        return None
    if cells.holds_lists(table.column(VALUES)) or _holds_scores(columns, VALUES, classes):
        return ModelColumns(score=VALUES)
    return ModelColumns(prediction=VALUES)


def _holds_scores(columns: Columns, name: str, classes: Collection[str]) -> bool:
    """Whether a column that could hold labels holds scores instead, as mljar's `prediction` does."""
    if not np.isfinite(columns.head(name)).any():
        return False
    values = cells.parse_numbers(columns.table.column(name), columns.table.decimal_comma).values
    if len(distinct := np.unique(values[: _SAMPLE * 50])) > limits.CLASSES:
        return True
    foreign = [value for value in distinct[np.isfinite(distinct)] if cells.label_key(str(value)) not in classes]
    if len(classes) <= 2 and len(foreign) > 2:
        return True
    return has_fractions(np.array(foreign)) or (
        len(values) > _SAMPLE * 50 and not has_fractions(distinct) and has_fractions(values)
    )


def _one_model(columns: Columns, classes: Collection[str]) -> ModelColumns | None:
    prediction = columns.known("prediction", "--prediction")
    scores_in_prediction = prediction and _holds_scores(columns, prediction, classes)
    if prediction:
        columns.claim(prediction, "scores" if scores_in_prediction else "predicted labels")
    class_scores = _class_columns(columns, classes)
    score = None if class_scores else columns.known("score", "--score")
    if scores_in_prediction:
        if score:
            raise InputError(
                f"{columns.table.origin}: {sample([prediction, score])} could each hold the scores. Name the right one"
                " with --score."
            )
        prediction, score = None, None if class_scores else prediction
    confidence = columns.known("confidence", "--score") if prediction and not class_scores else None
    if confidence and score in (None, confidence):
        return ModelColumns(prediction=prediction, confidence=confidence)
    return (
        ModelColumns(None, prediction, score, class_scores=class_scores)
        if prediction or score or class_scores
        else None
    )


def _class_columns(columns: Columns, classes: Collection[str]) -> dict[str, str]:
    for prefix in columns.layout.class_prefix + OURS.class_prefix:
        if found := columns.suffixes(prefix):
            return found
    # Other prefixes also start the names of models, so here the classes must bear them out.
    for prefix in "|".join(COMMON.class_prefix).split("|"):
        found = columns.suffixes(prefix)
        bound = {label: name for label, name in found.items() if cells.label_key(label) in classes}
        extra = {label: name for label, name in found.items() if label not in bound and _is_share(columns.head(name))}
        if bound and _adds_to_one(columns, bound):
            return bound
        if (bound or len(prefix) > 1) and extra and _adds_to_one(columns, bound | extra):
            return bound | extra
        if bound and (not extra or (not prefix and len(bound) == len(classes) > 1)):
            return bound
    return {}


def _is_share(values: Array) -> bool:
    return bool(np.isfinite(values).any()) and not ((values < 0) | (values > 1)).any()


def _adds_to_one(columns: Columns, found: dict[str, str]) -> bool:
    total = np.sum([columns.head(name) for name in found.values()], axis=0)
    return len(found) > 1 and bool(np.isfinite(total).any()) and not (np.abs(total - 1) > 0.02).any()


def _wide_models(columns: Columns, notices: list[str]) -> list[ModelColumns]:
    table = columns.table
    models: list[ModelColumns] = []
    never = matching(columns.free, layouts.NOT_MODELS)
    for name in columns.free:
        if name in never:
            continue
        head = columns.head(name)
        if np.count_nonzero((head < 0) | (head > 1)) > len(head) / 2 + 100:
            continue
        limits.check_memory(table.origin, limits.analysis_bytes(table.rows, len(models) + 1))
        parsed = cells.parse_numbers(table.column(name), table.decimal_comma)
        values = parsed.values
        inside, outside = (values >= 0) & (values <= 1), np.isfinite(values) & ((values < 0) | (values > 1))
        good, bad = int(np.count_nonzero(inside)), int(np.count_nonzero(outside))
        words = 0 if parsed.not_numbers is None else np.count_nonzero(parsed.not_numbers)
        if bad and bad <= max(good // 10, good >= 3) and has_fractions(values[inside]):
            row = cells.first(outside)
            raise table.refusal(
                name,
                row,
                f"{values[row]:g} lies outside 0 to 1, unlike the rest of the column. Correct it, or name the models"
                " with --score.",
            )
        if bad or good <= words:
            continue
        if not has_fractions(values[:_SAMPLE]) and not has_fractions(values):
            notices.append(
                f"{table.origin}: {quoted(name)} holds only 0 and 1, and is read as a model's scores. "
                "If it holds labels, name it with --prediction; if it is no model, name the models with --score."
            )
        models.append(ModelColumns(name, score=name, parsed=parsed))
        limits.check_count(table.origin, len(models), limits.MODELS, "models", "Name the models with --score.")
    return models


def find_multilabel_model(columns: Columns, labels: Collection[str]) -> ModelColumns:
    origin, by_key = columns.table.origin, {cells.label_key(label): label for label in labels}
    parts = []
    for prefix in (layouts.MULTILABEL_SCORE, layouts.MULTILABEL_PREDICTION):
        found = {
            label if label in labels else by_key.get(cells.label_key(label), label): name
            for label, name in columns.suffixes(prefix).items()
        }
        for label, name in found.items():
            if label not in labels:
                raise columns.table.refusal(
                    name, None, f"the truth has no label {quoted(label)}. {nearest(label, labels, 'labels')}"
                )
        if found and (lacking := [label for label in labels if label not in found]):
            raise InputError(
                f"{origin}: there is no {prefix.split('|')[0]}<label> column for {sample(lacking)}. Give one for each"
                " label."
            )
        parts.append({label: found[label] for label in labels if found})
    if not any(parts):
        raise InputError(
            f"{origin}: the truth has several labels, but no column holds predictions. Give proba_<label> or"
            " y_pred_<label> for each."
        )
    return ModelColumns(class_scores=parts[0], label_predictions=parts[1])
