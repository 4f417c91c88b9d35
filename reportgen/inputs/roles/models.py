"""Finds the models of a table: by the flags, or else by the words of its headers, or else by the wide layout."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from reportgen.inputs.plan import Basis, ModelColumns
from reportgen.inputs.profile import evidence
from reportgen.inputs.profile.columns import Profile
from reportgen.inputs.roles import layouts, words
from reportgen.inputs.roles.agreement import gives_labels, is_confidence_by_values, is_for_the_truth, without_marks
from reportgen.inputs.roles.clues import Clues
from reportgen.inputs.roles.grouping import groups_of, plain_labels, with_partner
from reportgen.inputs.roles.outputs import Output, outputs_of, single
from reportgen.inputs.roles.wide import wide_models
from reportgen.inputs.table import matching
from reportgen.stats.arrays import Array

ModelsAndBases = tuple[
    tuple[ModelColumns, ...], dict[str, Basis]
]  # the models, and what each of their columns rests on


def models_of(clues: Clues, one_model: bool, answer: str | None = None) -> ModelsAndBases:
    """Return a table's models. `answer` is a column that has the truth's name but holds a prediction."""
    options, table = clues.options, clues.columns.table
    if options.score or len(options.prediction) > 1:
        return _flagged(clues, one_model)
    clues = without_marks(clues)
    outputs = outputs_of(clues)
    if options.prediction:
        name = table.require(options.prediction[0], "--prediction")
        labels = Output(ModelColumns(prediction=name), "prediction", Basis.FLAG, words.parse(name).rest)
        chosen = with_partner(clues, labels, [output for output in outputs if name not in output.names])
        return _as_models(clues, [chosen], lone_name=name if labels.subject and not one_model else None)
    if answer:
        outputs.append(single(clues, answer, "prediction", Basis.WEAK_NAME))
    if groups := groups_of(clues, [*outputs, *plain_labels(clues, outputs)], one_model):
        return _as_models(clues, groups)
    wide = wide_models(clues)
    return wide, {name: Basis.PLACE for model in wide for name in model.readings}


def _as_models(clues: Clues, groups: Sequence[Sequence[Output]], lone_name: str | None = None) -> ModelsAndBases:
    """Make a model of each group of outputs. One that its headers do not name is called `lone_name`."""
    models, bases = [], {}
    for group in groups:
        first, scores = group[0], group[-1]
        prediction = first.columns.prediction
        model = replace(scores.columns, prediction=prediction)
        is_one_named = len(scores.names) == 1 and scores.basis == Basis.NAME
        if prediction and is_one_named and is_for_the_truth(clues, scores.names[0], prediction):
            model = ModelColumns(prediction=prediction)
        if model.score:
            model = _scored(clues, model.score, prediction, scores.kind == "confidence")
        needs_name = len(groups) > 1 or (len(group) == 1 and bool(first.subject))
        if not needs_name or first.basis == Basis.FLAG:
            name = lone_name
        elif (first.subject or scores.subject) and len(model.readings) > 1:
            name = "_".join(first.subject or scores.subject)
        else:
            name = first.names[0]
        models.append(replace(model, name=name))
        for output in group:
            bases.update(dict.fromkeys(output.names, output.basis))
    return tuple(models), bases


def _scored(clues: Clues, score: str, prediction: str | None, is_called_confidence: bool) -> ModelColumns:
    """Return a model with one column of numbers, whose values say if they are for a class or for the answer."""
    column, as_score = clues.columns[score], ModelColumns(prediction=prediction, score=score)
    if prediction is None:
        is_high = column.share and column.finite.min() >= 1 / max(len(clues.classes), 2)
        return ModelColumns(confidence=score) if is_called_confidence and is_high else as_score
    if matching([score], *layouts.OURS.score) or column.lists:
        return as_score
    answers, as_confidence = clues.answers(prediction), ModelColumns(prediction=prediction, confidence=score)
    if is_called_confidence and not clues.layout.confidence and _is_often_no_number(clues, column, answers):
        return ModelColumns(prediction=prediction)
    is_coarse = column.numeric and column.distinct <= 11 and len(answers) >= 20 and not is_called_confidence
    if is_coarse and (answers != clues.truth).any() and evidence.separates(column.values, answers == clues.truth):
        return ModelColumns(prediction=prediction)  # a grader's mark
    if is_confidence_by_values(clues, score, prediction):
        return as_confidence
    if len(clues.classes) > 2 and not clues.options.against_rest:
        return as_confidence if _has_share_in_every_row(clues.columns.whole(score)) else as_score
    if not is_called_confidence:
        return as_score
    if evidence.is_confidence(column, clues.columns[prediction].labels, len(clues.classes)):
        return as_confidence
    if clues.layout.confidence or gives_labels(clues, as_score, prediction):
        return as_score
    if _has_share_in_every_row(clues.columns.whole(score)):
        return replace(as_confidence, gives_score=False)
    return ModelColumns(prediction=prediction)


def _is_often_no_number(clues: Clues, confidence: Profile, answers: Array) -> bool:
    """Return whether a confidence is missing just where the model gave no answer, or is text in many rows."""
    gaps = np.isnan(confidence.values)
    goes_with_answers = gaps.any() and (answers[gaps] == "").all() and not clues.options.drop_incomplete
    return bool(goes_with_answers) or confidence.words > len(answers) / 10


def _has_share_in_every_row(column: Profile) -> bool:
    return column.share and bool(np.isfinite(column.values).all())


def with_confidence(clues: Clues, model: ModelColumns, several: bool) -> ModelColumns:
    """Add the column that --confidence-column names or, to labels that --prediction names, one called confidence."""
    given, table = clues.options.confidence_column, clues.columns.table
    has_numbers = model.score or model.class_scores or model.ranked
    if not model.prediction or (not given and (has_numbers or model.confidence)):
        return model
    wanted = given or "confidence"
    prefixed = [f"{name}_{wanted}" for name in (model.prediction, words.stem(model.prediction))]
    candidates = prefixed if several else [wanted, *prefixed]
    name = next(filter(None, map(table.find, candidates)), None)
    if name is None:
        return model
    whole = clues.columns.whole(name)
    if not given and not (name in clues.free and _has_share_in_every_row(whole)):
        return model
    plausible = evidence.is_confidence(clues.columns[name], clues.columns[model.prediction].labels, len(clues.classes))
    return replace(model, confidence=name, gives_score=plausible and not has_numbers)


def _flagged(clues: Clues, one_model: bool) -> ModelsAndBases:
    """Return the models that --score and --prediction name."""
    table, options = clues.columns.table, clues.options
    scored = list(dict.fromkeys(table.require(name, "--score") for name in options.score))
    labelled = list(dict.fromkeys(table.require(name, "--prediction") for name in options.prediction))
    stems = {words.stem(name) for name in (*scored, *labelled)} - {""}
    if len(scored) == 1 and len(labelled) <= 1 and (one_model or len(stems) <= 1):
        models = [_one_flagged(clues, scored[0], next(iter(labelled), None), one_model)]
    else:  # forest_score and forest_pred are one model
        models = []
        for score in scored:
            twin = next((name for name in labelled if words.stem(name) == words.stem(score)), None)
            stem = words.stem(score)
            model = _scored(clues, score, twin, is_called_confidence=False)
            models.append(replace(model, name=stem if twin and stem else score))
        twins = [model.prediction for model in models]
        models += [ModelColumns(name, prediction=name) for name in labelled if name not in twins]
    return tuple(models), {name: Basis.FLAG for model in models for name in model.readings}


def _one_flagged(clues: Clues, score: str, prediction: str | None, one_model: bool) -> ModelColumns:
    is_called_confidence = bool(matching([score], *clues.layout.confidence))
    is_plain = one_model or is_called_confidence or (words.is_output(score) and not words.stem(score))
    if is_plain:
        name = None
    elif prediction:
        name = words.stem(score)
    else:
        name = score
    if prediction is None:
        given = Output(ModelColumns(score=score), "score", Basis.FLAG, () if is_plain else words.parse(score).rest)
        labels = [output for output in outputs_of(clues) if output.columns.prediction not in (None, score)]
        prediction = with_partner(clues, given, labels)[0].columns.prediction
    return replace(_scored(clues, score, prediction, is_called_confidence), name=name)
