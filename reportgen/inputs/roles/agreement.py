"""Says how a model's labels relate to the columns beside them: its scores, and marks of right and wrong."""

from dataclasses import replace

import numpy as np

from reportgen.inputs.plan import ModelColumns
from reportgen.inputs.profile import evidence
from reportgen.inputs.roles import words
from reportgen.inputs.roles.clues import Clues
from reportgen.stats.arrays import Array


def gives_labels(clues: Clues, scores: ModelColumns, prediction: str) -> bool:
    """Return whether the labels follow from these scores, or the scores can be the confidence in them."""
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
    is_constant = column.share and column.distinct == len(set(answers)) == 1
    return is_cut or is_constant or is_confidence_by_values(clues, name, prediction)


def _positives(clues: Clues) -> list[str]:
    return [clues.positive] if clues.positive else list(clues.classes)


def runs_against(clues: Clues, score: str | None, prediction: str) -> bool:
    """Return whether the positive label goes to just the rows below some threshold."""
    if score is None or len(clues.classes) != 2 or not clues.columns[score].numeric:
        return False
    flagged = clues.answers(prediction) == clues.positive
    return evidence.follows(clues.columns[score], flagged.astype(float)) < 0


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


def is_for_the_truth(clues: Clues, name: str, prediction: str) -> bool:
    """Return whether a column is the probability of each row's true class: under 0.5 just where the label errs."""
    column, is_wrong = clues.columns[name], clues.answers(prediction) != clues.truth
    has_each_kind = min(len(set(clues.truth[is_wrong])), len(set(clues.truth[~is_wrong]))) > 1
    if not column.probability or not has_each_kind or len(is_wrong) < 20:
        return False
    return bool(((column.values < 0.5) == is_wrong).all())


def without_marks(clues: Clues) -> Clues:
    """Set aside the columns that only mark where another is right, or wrong."""
    candidates = [name for name in clues.free[:200] if clues.columns[name].distinct <= len(clues.classes) + 1]
    marked = [name for name in candidates if set(clues.columns[name].labels) == {"0", "1"}]
    if not marked or len(candidates) < 2 or len(clues.truth) < 20:
        return clues
    answers = {name: clues.answers(name) for name in candidates}
    by_hits = {(labels == clues.truth).tobytes(): name for name, labels in answers.items()}

    # Of two classes, a model's labels also mark where its mark is right.
    def claim_to_be_the_model(name: str) -> tuple[bool, bool, bool, float]:
        header = words.parse(name)
        fit = evidence.kappa(answers[name], clues.truth)
        is_output = header.output is not None
        return is_output, "about" not in header.roles, is_output and not header.rest, fit

    marks = []
    for name in marked:
        sources = (by_hits.get((clues.columns[name].labels == mark).tobytes()) for mark in ("0", "1"))
        if any(claim_to_be_the_model(source) > claim_to_be_the_model(name) for source in sources if source):
            marks.append(name)
    return replace(clues, free=tuple(name for name in clues.free if name not in marks))


def decisions(clues: Clues, model: ModelColumns) -> Array | None:
    """Return the labels that a model gives the sampled rows, where that is plain."""
    if model.prediction:
        return clues.answers(model.prediction)
    if len(model.class_scores) > 1:
        highest = np.argmax([clues.columns[name].values for name in model.class_scores.values()], 0)
        return np.asarray(np.array([label.lower() for label in model.class_scores], object)[highest])
    if not model.score or len(clues.classes) != 2 or clues.positive not in clues.classes:
        return None
    scores = clues.columns[model.score]
    if not scores.probability:
        return None
    (negative,) = set(clues.classes) - {clues.positive}
    return np.where(scores.values >= 0.5, clues.positive, negative).astype(object)
