"""The models of a table: the flags name them, or else their headers' words pair their columns, or else it is wide."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from reportgen.inputs import cells
from reportgen.inputs.plan import Basis, ModelColumns
from reportgen.inputs.profile import evidence
from reportgen.inputs.roles import layouts, words
from reportgen.inputs.roles.clues import Clues, question
from reportgen.inputs.roles.outputs import Output, outputs_of, single, strength
from reportgen.inputs.roles.wide import wide_models
from reportgen.inputs.table import matching

Found = tuple[tuple[ModelColumns, ...], dict[str, Basis]]  # the models, and what each of their columns rests on


def models_of(clues: Clues, one_model: bool, answer: str | None = None) -> Found:
    """Return a table's models. `answer` is a column that has the truth's name but holds a prediction."""
    options, table = clues.options, clues.columns.table
    if options.score or len(options.prediction) > 1:
        return _flagged(clues, one_model)
    outputs = outputs_of(clues)
    if options.prediction:
        name = table.require(options.prediction[0], "--prediction")
        labels = Output(ModelColumns(prediction=name), "prediction", Basis.FLAG, words.parse(name).rest)
        chosen = _with_partner(clues, labels, [output for output in outputs if name not in output.names])
        return _found(clues, [chosen], None if one_model or not labels.subject else name)
    if answer:
        outputs.append(single(clues, answer, "prediction", Basis.WEAK_NAME))
    if groups := _groups(clues, [*outputs, *_plain_labels(clues, outputs)], one_model):
        return _found(clues, groups)
    wide = wide_models(clues)
    return wide, {name: Basis.PLACE for model in wide for name in model.readings}


def _key(output: Output) -> tuple[str, ...]:
    return tuple(sorted(word.lower() for word in output.subject))


def _plain_labels(clues: Clues, outputs: Sequence[Output]) -> list[Output]:
    """Return the labels in a column such as `label` or `forest`, where no other column has that model's."""
    scored = {_key(output) for output in outputs} | {()}
    scored -= {_key(output) for output in outputs if output.columns.prediction}
    found = []
    for name in clues.free:
        header = words.parse(name)
        is_named = header.rest or matching([name], "labels?")
        if not (is_named and header.roles <= {"label", "filler"} and tuple(sorted(header.subject)) in scored):
            continue
        if clues.holds_classes(name) and not evidence.is_recoding(clues.columns[name], clues.truth):
            found.append(Output(ModelColumns(prediction=name), "prediction", Basis.WEAK_NAME, header.rest))
    return found


def _groups(clues: Clues, outputs: Sequence[Output], one_model: bool) -> list[list[Output]]:
    """Return each model's labels and scores.

    A header that names no model makes the table that of one model, but for the labels that name another.
    """
    by_model: dict[tuple[str, ...], list[Output]] = {}
    for output in sorted(outputs, key=lambda each: clues.columns.table.names.index(each.names[0])):
        by_model.setdefault(_key(output), []).append(output)
    if unnamed := by_model.pop((), None):
        chosen = _best_of(clues, unnamed)
        others = [each for each in outputs if _key(each) and not _has_both(by_model[_key(each)])]
        main = chosen if len(chosen) == 2 else _with_partner(clues, chosen[0], others)
        if one_model or not _is_named_for_labels(clues, chosen[0]):
            return [main]
        further = [own for own in by_model.values() if any(_is_named_for_labels(clues, each) for each in own)]
        return [main, *(_best_of(clues, own) for own in further)]
    groups = [_best_of(clues, own) for own in by_model.values()]
    plausible = [group for group in groups if _is_plausible(clues, group)]
    return plausible or [group for group in groups if not _is_a_feature(clues, group[0])]


def _is_named_for_labels(clues: Clues, output: Output) -> bool:
    """Return whether the words of a header, and no tool's layout, make a column of classes a prediction."""
    labels = output.columns.prediction
    return output.basis == Basis.NAME and labels is not None and clues.holds_classes(labels)


def _has_both(outputs: Sequence[Output]) -> bool:
    """Return whether these are a model's labels and scores. A plain column beside its scores may be a feature."""
    return len({bool(output.columns.prediction) for output in outputs if output.basis > Basis.WEAK_NAME}) == 2


def _is_a_feature(clues: Clues, output: Output) -> bool:
    """Return whether a column such as credit_score holds points, where a model's score would have fractions."""
    column = clues.columns[output.names[0]]
    return output.kind == "score" and not column.fractions and not column.lists


def _is_plausible(clues: Clues, group: Sequence[Output]) -> bool:
    if prediction := group[0].columns.prediction:
        return bool(np.isin(clues.answers(prediction), list(clues.classes)).any())
    return not _is_a_feature(clues, group[0]) and not strength(clues, group[0])[0]


def _best_of(clues: Clues, outputs: Sequence[Output]) -> list[Output]:
    """Return one model's labels and then its scores. Two equal claims that differ leave the role open."""
    labels = [output for output in outputs if output.columns.prediction]
    labels = [label for label in labels if label.basis > Basis.NAME or clues.holds_classes(label.names[0])] or labels
    scores = [output for output in outputs if not output.columns.prediction]
    chosen = []
    for claims, role, flag in ((labels, "the predicted labels", "--prediction"), (scores, "the scores", "--score")):
        if not claims:
            continue
        best = min(claims, key=lambda each: strength(clues, each))
        equal = [claim.names[0] for claim in claims if strength(clues, claim) == strength(clues, best)]
        if len({tuple(clues.columns[name].labels) for name in equal}) > 1 and not strength(clues, best)[0]:
            raise question(clues.columns.table.origin, role, equal, f"Name it with {flag}, once for each model.")
        chosen.append(best)
    return chosen


def _with_partner(clues: Clues, output: Output, others: Sequence[Output]) -> list[Output]:
    """Return an output with the other half of its model: one of the same name, or else one that its values allow."""
    halves = [each for each in others if bool(each.columns.prediction) != bool(output.columns.prediction)]
    for half in sorted(halves, key=lambda each: _key(each) != _key(output)):
        labels, scores = (output, half) if output.columns.prediction else (half, output)
        if _key(half) == _key(output) or gives_labels(clues, scores.columns, labels.names[0]):
            return [labels, scores]
    return [output]


def gives_labels(clues: Clues, scores: ModelColumns, prediction: str) -> bool:
    answers = clues.answers(prediction)
    if scores.class_scores:
        keys = (cells.label_key(cells.renamed(label, clues.options)) for label in scores.class_scores)
        values = (clues.columns[name].values for name in scores.class_scores.values())
        return evidence.reproduces(dict(zip(keys, values, strict=True)), answers)
    name = scores.score or next(iter(scores.readings))
    column = clues.columns[name]
    if len(clues.classes) > 2:
        return column.lists or (column.probability and evidence.is_confidence(column, answers, len(clues.classes)))
    is_cut = column.numeric and any(evidence.separates(column.values, answers == key) for key in _positives(clues))
    return is_cut or is_confidence_by_values(clues, name, prediction)


def _positives(clues: Clues) -> list[str]:
    return [clues.positive] if clues.positive else list(clues.classes)


def _found(clues: Clues, groups: Sequence[Sequence[Output]], lone_name: str | None = None) -> Found:
    models = []
    for group in groups:
        prediction, scores = group[0].columns.prediction, group[-1]
        model = replace(scores.columns, prediction=prediction)
        if model.score:
            model = _scored(clues, model.score, prediction, scores.kind == "confidence")
        name = "_".join(group[0].subject) if len(model.readings) > 1 else None
        is_named = len(groups) > 1 or (len(group) == 1 and group[0].subject)
        models.append(
            replace(model, name=(name or group[0].names[0]) if is_named and group[0].basis < Basis.FLAG else lone_name)
        )
    return tuple(models), {name: each.basis for group in groups for each in group for name in each.names}


def is_confidence_by_values(clues: Clues, score: str, prediction: str) -> bool:
    """Return whether a score is high for both of two labels, so that no threshold gives them."""
    column, labels = clues.columns[score], clues.answers(prediction)
    if len(clues.classes) != 2 or not column.probability or len(labels) < 20:
        return False
    if len(set(labels)) == 1:
        return clues.positive not in (None, labels[0]) and bool(column.finite.min() >= 0.5)
    marked = labels == labels[0]
    separated = evidence.separates(column.values, marked) or evidence.separates(column.values, ~marked)
    return evidence.is_confidence(column, labels, 2) and not separated


def _scored(clues: Clues, score: str, prediction: str | None, is_called_confidence: bool) -> ModelColumns:
    """Return a model with one column of numbers, whose values say if they are for a class or for the answer."""
    column, as_score = clues.columns[score], ModelColumns(prediction=prediction, score=score)
    if prediction is None:
        is_high = column.share and column.finite.min() >= 1 / max(len(clues.classes), 2)
        return ModelColumns(confidence=score) if is_called_confidence and is_high else as_score
    if matching([score], *layouts.OURS.score) or column.lists:
        return as_score
    answers, as_confidence = clues.answers(prediction), ModelColumns(prediction=prediction, confidence=score)
    is_coarse = column.numeric and column.distinct <= 11 and len(answers) >= 20 and not is_called_confidence
    if is_coarse and (answers != clues.truth).any() and evidence.separates(column.values, answers == clues.truth):
        return ModelColumns(prediction=prediction)  # a grader's mark
    if is_confidence_by_values(clues, score, prediction):
        return as_confidence
    if len(clues.classes) > 2 and not clues.options.against_rest:
        whole = clues.columns.whole(score)
        return as_confidence if whole.share and np.isfinite(whole.values).all() else as_score
    if not is_called_confidence:
        return as_score
    if evidence.is_confidence(column, clues.columns[prediction].labels, len(clues.classes)):
        return as_confidence
    if clues.layout.confidence or gives_labels(clues, as_score, prediction):
        return as_score
    whole = clues.columns.whole(score)
    is_usable = whole.share and np.isfinite(whole.values).all()
    return replace(as_confidence, gives_score=False) if is_usable else ModelColumns(prediction=prediction)


def with_confidence(clues: Clues, model: ModelColumns, several: bool) -> ModelColumns:
    """Add the column that --confidence-column names or, to labels that --prediction names, one called confidence."""
    given, table = clues.options.confidence_column, clues.columns.table
    has_numbers = model.score or model.class_scores or model.ranked
    if not model.prediction or (not given and (has_numbers or model.confidence)):
        return model
    wanted = given or "confidence"
    own = [f"{name}_{wanted}" for name in (model.prediction, words.stem(model.prediction))]
    name = next(filter(None, map(table.find, own if several else [wanted, *own])), None)
    if name is None:
        return model
    whole = clues.columns.whole(name)
    if not given and not (name in clues.free and whole.share and np.isfinite(whole.values).all()):
        return model
    plausible = evidence.is_confidence(clues.columns[name], clues.columns[model.prediction].labels, len(clues.classes))
    return replace(model, confidence=name, gives_score=plausible and not has_numbers)


def _flagged(clues: Clues, one_model: bool) -> Found:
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
            name = words.stem(score) if twin else ""
            models.append(replace(_scored(clues, score, twin, False), name=name or score))
        twins = [model.prediction for model in models]
        models += [ModelColumns(name, prediction=name) for name in labelled if name not in twins]
    return tuple(models), {name: Basis.FLAG for model in models for name in model.readings}


def _one_flagged(clues: Clues, score: str, prediction: str | None, one_model: bool) -> ModelColumns:
    is_called_confidence = bool(matching([score], *clues.layout.confidence))
    is_plain = one_model or is_called_confidence or (words.is_output(score) and not words.stem(score))
    name = None if is_plain else words.stem(score) if prediction else score
    if prediction is None:
        given = Output(ModelColumns(score=score), "score", Basis.FLAG, () if is_plain else words.parse(score).rest)
        labels = [each for each in outputs_of(clues) if each.columns.prediction not in (None, score)]
        prediction = _with_partner(clues, given, labels)[0].columns.prediction
    return replace(_scored(clues, score, prediction, is_called_confidence), name=name)
