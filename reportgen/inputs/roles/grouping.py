"""Sorts the outputs of a table into models, by the words that their headers share."""

from collections.abc import Sequence
from dataclasses import replace

from reportgen.inputs import cells
from reportgen.inputs.plan import Basis, ModelColumns
from reportgen.inputs.profile import evidence
from reportgen.inputs.roles import layouts, words
from reportgen.inputs.roles.agreement import gives_labels, runs_against
from reportgen.inputs.roles.clues import Clues, question
from reportgen.inputs.roles.outputs import Output, has_too_few_scores, strength
from reportgen.inputs.table import matching


def groups_of(clues: Clues, outputs: Sequence[Output], one_model: bool) -> list[list[Output]]:
    """Return each model's labels and scores."""
    by_model = _by_model(clues, outputs)
    if unnamed := by_model.pop((), None):
        chosen = _best_of(clues, unnamed)
        others = [output for group in by_model.values() if not _has_both(group) for output in group]
        main = chosen if len(chosen) == 2 else with_partner(clues, chosen[0], others)
        if one_model or any(output.basis == Basis.TOOL for output in main):
            return [main]
        return _with_others(clues, main, list(by_model.values()))
    return _named_models(clues, [_best_of(clues, group) for group in by_model.values()])


def _named_models(clues: Clues, groups: Sequence[list[Output]]) -> list[list[Output]]:
    """Return the groups that are models, and no features or answers to another question."""
    answers = {
        group[0].names[0]: set(clues.answers(group[0].names[0])) - {""} for group in groups if _has_labels(group)
    }
    fitting = [name for name, labels in answers.items() if not labels.isdisjoint(clues.classes)]
    if not fitting and len(clues.classes) == 2:  # these will need --map
        fitting = [name for name, labels in answers.items() if cells.natural_positive(labels)]
    labelled = [group for group in groups if group[0].names[0] in fitting]
    candidates = [group for group in groups if not _is_a_feature(clues, group[0])]
    scored = [group for group in candidates if not _has_labels(group) and not has_too_few_scores(clues, group[0])]
    # Where several models saved their labels, and none calls anything a score, risk_score is a feature.
    if len(labelled) > 1 and all(group[-1].kind != "score" for group in labelled):
        scored = scored if any(group[0].kind != "score" for group in scored) else []
    return [group for group in groups if group in labelled or group in scored] or candidates


def _has_labels(group: Sequence[Output]) -> bool:
    return group[0].columns.prediction is not None


def plain_labels(clues: Clues, outputs: Sequence[Output]) -> list[Output]:
    """Return the labels in a column such as `label` or `forest`, where no other column has that model's."""
    scored = {_key(output) for output in outputs} | {()}
    scored -= {_key(output) for output in outputs if output.columns.prediction}
    labels = []
    for name in clues.free:
        header = words.parse(name)
        is_named = header.rest or matching([name], "labels?")
        if not (is_named and header.roles <= {"label", "filler"} and tuple(sorted(header.subject)) in scored):
            continue
        if clues.holds_classes(name) and not evidence.is_recoding(clues.columns[name], clues.truth):
            labels.append(Output(ModelColumns(prediction=name), "prediction", Basis.WEAK_NAME, header.rest))
    return labels


def _key(output: Output) -> tuple[str, ...]:
    """Return what the outputs of one model have in common: the words that name it, in any order."""
    return tuple(sorted(word.lower() for word in output.subject))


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


def _with_others(clues: Clues, main: list[Output], named: Sequence[Sequence[Output]]) -> list[list[Output]]:
    """Return a model that no header names, and the named ones beside it."""
    named = [group for group in named if not any(output in group for output in main)]
    if matching(main[-1].names, *layouts.OURS.score):  # our layout for one model, unless others are named in its way
        named = [group for group in named if matching(group[0].names, "y_.+")]
    others = [_best_of(clues, group) for group in named if any(_is_another(clues, output, main) for output in group)]
    if others and main[0].kind == "confidence":  # of no labels
        return others
    if main[-1].columns.prediction and len(others) == 1 and not others[0][0].columns.prediction:
        return [main]  # these scores do not give its labels, but are as likely to be its own as another model's
    return [main, *others]


def _is_another(clues: Clues, output: Output, main: Sequence[Output]) -> bool:
    """Return whether an output is neither a feature such as risk_score, nor the main model's in another form."""
    if output.basis != Basis.NAME:
        return False
    name = output.names[0]
    column = clues.columns[name]
    if output.columns.prediction:
        if not clues.holds_classes(name):
            return False
        values = (clues.answers(name) == next(iter(clues.classes))).astype(float)
    else:
        is_plain = output.kind in ("classes", "probability", "prediction", main[0].kind)
        is_usable = is_plain and column.probability and not has_too_few_scores(clues, output)
        if not (is_usable and evidence.signal(column, clues.truth) > evidence.CLEAR):
            return False
        values = column.values
    if main[-1].columns.prediction or len(clues.classes) > 2:
        return True
    scores = clues.columns[main[-1].names[0]]
    return not evidence.follows(scores, values) and not evidence.adds_to_one([scores, column])


def _has_both(outputs: Sequence[Output]) -> bool:
    """Return whether these are a model's labels and scores. A plain column beside its scores may be a feature."""
    return len({bool(output.columns.prediction) for output in outputs if output.basis > Basis.WEAK_NAME}) == 2


def _is_a_feature(clues: Clues, output: Output) -> bool:
    """Return whether a column such as credit_score holds points, where a model's score would have fractions."""
    column = clues.columns[output.names[0]]
    return output.kind == "score" and not column.fractions and not column.lists


def _best_of(clues: Clues, outputs: Sequence[Output]) -> list[Output]:
    """Return one model's labels and then its scores. Two equal claims that differ leave the role open."""
    labels = [output for output in outputs if output.columns.prediction]
    labels = [
        label for label in labels if label.basis == Basis.OUR_NAME or clues.holds_classes(label.names[0])
    ] or labels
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


def with_partner(clues: Clues, output: Output, others: Sequence[Output]) -> list[Output]:
    """Return an output with the other half of its model: one of the same name, or else one that its values allow."""
    halves = [other for other in others if bool(other.columns.prediction) != bool(output.columns.prediction)]
    halves.sort(key=lambda other: _key(other) != _key(output))
    if len(clues.classes) == 2:  # where two columns call the classes by other names, one may give the labels alone
        of_two = [half for half in halves if len(half.names) == 2]
        halves += [replace(half, columns=ModelColumns(score=name)) for half in of_two for name in half.names]
    pairs = [[output, half] if output.columns.prediction else [half, output] for half in halves]
    for labels, scores in pairs:
        if _key(labels) == _key(scores) or gives_labels(clues, scores.columns, labels.names[0]):
            return [labels, scores]
    return next((pair for pair in pairs if runs_against(clues, pair[1].columns.score, pair[0].names[0])), [output])
