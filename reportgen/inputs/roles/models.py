"""Finds the models of a table: by the flags, or else by the words of its headers, or else by the wide layout."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from reportgen.inputs.plan import Basis, ModelColumns
from reportgen.inputs.profile import evidence
from reportgen.inputs.profile.columns import Profile
from reportgen.inputs.roles import layouts, words
from reportgen.inputs.roles.clues import Clues, question
from reportgen.inputs.roles.outputs import Output, has_too_few_scores, outputs_of, single, strength
from reportgen.inputs.roles.wide import wide_models
from reportgen.inputs.table import matching

ModelsAndBases = tuple[
    tuple[ModelColumns, ...], dict[str, Basis]
]  # the models, and what each of their columns rests on


def models_of(clues: Clues, one_model: bool, answer: str | None = None) -> ModelsAndBases:
    """Return a table's models. `answer` is a column that has the truth's name but holds a prediction."""
    options, table = clues.options, clues.columns.table
    if options.score or len(options.prediction) > 1:
        return _flagged(clues, one_model)
    outputs = outputs_of(clues)
    if options.prediction:
        name = table.require(options.prediction[0], "--prediction")
        labels = Output(ModelColumns(prediction=name), "prediction", Basis.FLAG, words.parse(name).rest)
        chosen = _with_partner(clues, labels, [output for output in outputs if name not in output.names])
        return _as_models(clues, [chosen], lone_name=name if labels.subject and not one_model else None)
    if answer:
        outputs.append(single(clues, answer, "prediction", Basis.WEAK_NAME))
    if groups := _groups(clues, [*outputs, *_plain_labels(clues, outputs)], one_model):
        return _as_models(clues, groups)
    wide = wide_models(clues)
    return wide, {name: Basis.PLACE for model in wide for name in model.readings}


def _key(output: Output) -> tuple[str, ...]:
    """Return what the outputs of one model have in common: the words that name it, in any order."""
    return tuple(sorted(word.lower() for word in output.subject))


def _plain_labels(clues: Clues, outputs: Sequence[Output]) -> list[Output]:
    """Return the labels in a column such as `label` or `forest`, where no other column has that model's.

    Beside a truth that is called one, forest_label needs no scores if nothing else is a model.
    """
    scored = {_key(output) for output in outputs} | {()}
    scored -= {_key(output) for output in outputs if output.columns.prediction}
    stands_alone = not outputs and "truth" in words.parse(clues.truth_name).roles
    labels = []
    for name in clues.free:
        header = words.parse(name)
        is_named = header.rest or matching([name], "labels?")
        is_wanted = tuple(sorted(header.subject)) in scored or (stands_alone and matching([name], ".+_labels?"))
        if not (is_named and is_wanted and header.roles <= {"label", "filler"}):
            continue
        if clues.holds_classes(name) and not evidence.is_recoding(clues.columns[name], clues.truth):
            labels.append(Output(ModelColumns(prediction=name), "prediction", Basis.WEAK_NAME, header.rest))
    return labels


def _groups(clues: Clues, outputs: Sequence[Output], one_model: bool) -> list[list[Output]]:
    """Return each model's labels and scores."""
    by_model = _by_model(clues, outputs)
    if unnamed := by_model.pop((), None):
        chosen = _best_of(clues, unnamed)
        others = [output for group in by_model.values() if not _has_both(group) for output in group]
        main = chosen if len(chosen) == 2 else _with_partner(clues, chosen[0], others)
        return [main] if one_model else [main, *_beside(clues, main, list(by_model.values()))]
    groups = [_best_of(clues, group) for group in by_model.values()]
    groups = [group for group in groups if group[0].basis > Basis.PLACE] or groups
    plausible = [group for group in groups if _is_plausible(clues, group)]
    return plausible or [group for group in groups if not _is_a_feature(clues, group[0])]


def _by_model(clues: Clues, outputs: Sequence[Output]) -> dict[tuple[str, ...], list[Output]]:
    """Return the outputs by the words that name their model. Scores may have more of them, as forest_prob_spam has."""
    by_model: dict[tuple[str, ...], list[Output]] = {}
    for output in sorted(outputs, key=lambda output: clues.columns.table.names.index(output.names[0])):
        by_model.setdefault(_key(output), []).append(output)
    unscored = [key for key, group in by_model.items() if key and all(output.columns.prediction for output in group)]
    unlabelled = [key for key, group in by_model.items() if not any(output.columns.prediction for output in group)]
    for key in unscored:
        longer = [other for other in unlabelled if other in by_model and set(key) < set(other)]
        if len(longer) == 1 and gives_labels(clues, by_model[longer[0]][0].columns, by_model[key][0].names[0]):
            by_model[key] += by_model.pop(longer[0])
    return by_model


def _beside(clues: Clues, main: Sequence[Output], named: Sequence[Sequence[Output]]) -> list[list[Output]]:
    """Return the named models beside one that no header names.

    Such a table is mostly that one model's, with its features. So another counts only if its labels are named like the
    first one's, or if it is one of several probabilities.
    """
    with_labels = []
    if not main[0].subject and _is_named_for_labels(clues, main[0]):
        with_labels = [group for group in named if any(_is_named_for_labels(clues, output) for output in group)]
    if main[-1].basis > Basis.NAME and not main[-1].columns.prediction:
        return [_best_of(clues, group) for group in with_labels]
    probable = [group for group in named if any(_is_named_for_probabilities(clues, output) for output in group)]
    distinct = [group for group in probable if main[-1] in group or not _repeats(clues, group, main[-1])]
    further = with_labels + distinct if len(distinct) > 1 else with_labels
    return [_best_of(clues, group) for group in named if group in further and not any(part in group for part in main)]


def _is_named_for_probabilities(clues: Clues, output: Output) -> bool:
    is_named = output.basis == Basis.NAME and output.kind in ("probability", "classes")
    return is_named and clues.columns[output.names[0]].probability and not has_too_few_scores(clues, output)


def _repeats(clues: Clues, group: Sequence[Output], scores: Output) -> bool:
    """Return whether some outputs are these scores again: on another scale, or for the other class."""
    if scores.columns.prediction:
        return False
    column = clues.columns[scores.names[0]]
    others = [clues.columns[output.names[0]] for output in group if not output.columns.prediction]
    return any(evidence.follows(column, other.values) or evidence.adds_to_one([column, other]) for other in others)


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
    return not _is_a_feature(clues, group[0]) and not has_too_few_scores(clues, group[0])


def _best_of(clues: Clues, outputs: Sequence[Output]) -> list[Output]:
    """Return one model's labels and then its scores. Two equal claims that differ leave the role open."""
    labels = [output for output in outputs if output.columns.prediction]
    labels = [label for label in labels if label.basis > Basis.NAME or clues.holds_classes(label.names[0])] or labels
    scores = [output for output in outputs if not output.columns.prediction]
    chosen = []
    for claims, role, flag in ((labels, "the predicted labels", "--prediction"), (scores, "the scores", "--score")):
        if not claims:
            continue
        best = min(claims, key=lambda claim: strength(clues, claim))
        equal = [claim.names[0] for claim in claims if strength(clues, claim) == strength(clues, best)]
        if len({tuple(clues.columns[name].labels) for name in equal}) > 1 and not has_too_few_scores(clues, best):
            raise question(clues.columns.table.origin, role, equal, f"Name it with {flag}, once for each model.")
        chosen.append(best)
    return chosen


def _with_partner(clues: Clues, output: Output, others: Sequence[Output]) -> list[Output]:
    """Return an output with the other half of its model: one of the same name, or else one that its values allow."""
    halves = [other for other in others if bool(other.columns.prediction) != bool(output.columns.prediction)]
    halves.sort(key=lambda other: _key(other) != _key(output))
    if len(clues.classes) == 2:  # where two columns call the classes by other names, one may give the labels alone
        pairs = [half for half in halves if len(half.names) == 2]
        halves += [replace(pair, columns=ModelColumns(score=name)) for pair in pairs for name in pair.names]
    for half in halves:
        labels, scores = (output, half) if output.columns.prediction else (half, output)
        if _key(half) == _key(output) or gives_labels(clues, scores.columns, labels.names[0]):
            return [labels, scores]
    return [output]


def gives_labels(clues: Clues, scores: ModelColumns, prediction: str) -> bool:
    answers = clues.answers(prediction)
    if scores.class_scores:
        keys = (clues.key_of(label) for label in scores.class_scores)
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


def _as_models(clues: Clues, groups: Sequence[Sequence[Output]], lone_name: str | None = None) -> ModelsAndBases:
    """Make a model of each group of outputs. One that its headers do not name is called `lone_name`."""
    models, bases = [], {}
    for group in groups:
        first, scores = group[0], group[-1]
        prediction = first.columns.prediction
        model = replace(scores.columns, prediction=prediction)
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
        prediction = _with_partner(clues, given, labels)[0].columns.prediction
    return replace(_scored(clues, score, prediction, is_called_confidence), name=name)
