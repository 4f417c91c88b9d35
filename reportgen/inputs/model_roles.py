"""Decides which columns are models, and which of them hold labels, scores or class probabilities."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field

import numpy as np

from reportgen.errors import InputError, nearest
from reportgen.inputs import cells, layouts, limits
from reportgen.inputs.class_columns import classes_or_models, loose_class_columns, sure_class_columns
from reportgen.inputs.layouts import OURS
from reportgen.inputs.memory import VALUES
from reportgen.inputs.roles import SAMPLE, Columns, has_fractions, matching
from reportgen.options import Options
from reportgen.wording import quoted, sample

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


def find_models(
    columns: Columns, options: Options, classes: Collection[str], notices: list[str], shared: bool
) -> list[ModelColumns]:
    """`classes` holds the keys of the true labels. `shared` says that other files or a model column name the models."""
    if options.score or options.prediction:
        return _named_models(columns, options, classes, shared)
    model = _bare_array(columns, classes) or _one_model(columns, options, classes)
    models = [model] if model else _wide_models(columns, notices)
    if not models:
        raise InputError(
            f"{columns.table.origin}: no column holds predictions; the columns are {sample(columns.table.names, 12)}. "
            "Name a model's scores with --score or its labels with --prediction, or call them y_score and y_pred."
        )
    return models


def _named_models(columns: Columns, options: Options, classes: Collection[str], shared: bool) -> list[ModelColumns]:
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
    if not scores and len(predictions) == 1 and (shared or not _stem(predictions[0])):
        return [_with_scores(columns, options, classes, columns.claim(predictions[0], "predicted labels"))]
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
    """One model from one flag of each kind at most. A plain score's labels are found by name."""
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
    if len(distinct := np.unique(values[: SAMPLE * 50])) > limits.CLASSES:
        return True
    foreign = [value for value in distinct[np.isfinite(distinct)] if cells.label_key(str(value)) not in classes]
    if len(classes) <= 2 and len(foreign) > 2:
        return True
    return has_fractions(np.array(foreign)) or (
        len(values) > SAMPLE * 50 and not has_fractions(distinct) and has_fractions(values)
    )


def _one_model(columns: Columns, options: Options, classes: Collection[str]) -> ModelColumns | None:
    prediction = columns.known("prediction", "--prediction")
    if prediction and _holds_scores(columns, prediction, classes):
        columns.claim(prediction, "scores")
        model = _with_scores(columns, options, classes, None)
        if model.score:
            raise InputError(
                f"{columns.table.origin}: {sample([prediction, model.score])} could each hold the scores. Name the"
                " right one with --score."
            )
        return model if model.class_scores else ModelColumns(score=prediction)
    model = _with_scores(columns, options, classes, prediction and columns.claim(prediction, "predicted labels"))
    return model if model != ModelColumns() else None


def _with_scores(columns: Columns, options: Options, classes: Collection[str], prediction: str | None) -> ModelColumns:
    """The file's own layout and our names come first: beside them, a column with a common name is a feature."""
    for prefix in columns.layout.class_prefix + OURS.class_prefix:
        if found := columns.suffixes(prefix):
            return ModelColumns(None, prediction, class_scores=found)
    confidence = columns.known("confidence", "--score") if prediction else None
    score = columns.known("score", "--score", common=False)
    if (len(classes) > 2 or not (score or confidence)) and (found := sure_class_columns(columns, options, classes)):
        return ModelColumns(None, prediction, class_scores=found)
    if confidence and score in (None, confidence):
        return ModelColumns(prediction=prediction, confidence=confidence)
    if score:
        return ModelColumns(None, prediction, score)
    score, found = columns.known("score", "--score"), loose_class_columns(columns, classes, prediction is None)
    if score and found:
        raise classes_or_models(columns, score, *found.values())
    return ModelColumns(None, prediction, score, class_scores=found)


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
        if not has_fractions(values[:SAMPLE]) and not has_fractions(values):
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
