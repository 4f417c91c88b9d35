"""The wide layout, in which no header names a model: each column between 0 and 1, or of classes, is one."""

import numpy as np

from reportgen.inputs import cells
from reportgen.inputs.plan import ModelColumns
from reportgen.inputs.profile import evidence
from reportgen.inputs.roles import layouts, words
from reportgen.inputs.roles.clues import Clues, question
from reportgen.inputs.table import matching

SOME_AGREEMENT = 0.2  # as kappa, below which a column of 0 and 1 is hardly better than chance


def wide_models(clues: Clues) -> tuple[ModelColumns, ...]:
    if clues.columns.table.nameless:
        return ()
    clues.columns.prepare(clues.free)
    if any(_is_an_unread_answer(clues, name) for name in clues.free):
        return ()
    free = [name for name in clues.free if can_be_a_model(clues, name) and not clues.columns[name].is_free_text]
    # Beside other data, columns of classes are as likely to be features.
    if all(clues.holds_classes(name) or words.is_key(name) for name in free):
        labels = [name for name in free if clues.holds_classes(name) and "key" not in words.parse(name).roles]
        if len(labels) == 1 and _may_be_the_prediction(clues):
            return ()
        return tuple(ModelColumns(name, prediction=name) for name in labels)
    inside = [name for name in free if _lies_in_unit_range(clues, name)]
    scores = [name for name in inside if clues.columns[name].fractions]
    scores = [name for name in scores if not _is_shown_again(clues, name, scores)]
    if not scores:
        return ()
    marks = [name for name in inside if not clues.columns[name].fractions and len(clues.classes) <= 2]
    marks = [name for name in marks if _beats_chance(clues, name)]
    _refuse_cuts(clues, scores, marks)
    return tuple(ModelColumns(name, score=name, in_unit_range=True) for name in inside if name in (*scores, *marks))


def _is_an_unread_answer(clues: Clues, name: str) -> bool:
    """Return whether a column that is named for a prediction holds one, though another of its words ruled it out."""
    roles = words.parse(name).roles
    return "prediction" in roles and "about" not in roles and clues.holds_classes(name)


def _may_be_the_prediction(clues: Clues) -> bool:
    """Return whether the truth has only a name such as `class`, so that the other column could as well be the truth."""
    is_here = clues.truth_name in clues.columns.table.types
    return is_here and not clues.options.truth and "truth" not in words.parse(clues.truth_name).roles


def can_be_a_model(clues: Clues, name: str) -> bool:
    header = words.parse(name)
    is_other = matching([name], layouts.NOT_MODELS) or (header.roles & {"key", "about"} and not header.rest)
    return not is_other and not evidence.is_recoding(clues.columns[name], clues.truth)


def _lies_in_unit_range(clues: Clues, name: str) -> bool:
    column = clues.columns[name]
    inside = column.finite[(column.finite >= 0) & (column.finite <= 1)]
    # A few bad cells among fractions make a damaged model, which loading refuses.
    tolerated = max(len(inside) // 10, 1) if len(inside) >= 3 else 0
    if column.numeric and column.outside <= tolerated and cells.has_fractions(inside):
        return True
    return column.share and not column.words and clues.columns.whole(name).share


def _is_shown_again(clues: Clues, name: str, scores: list[str]) -> bool:
    """Return whether a column such as "60.04%" only shows another's numbers for a reader."""
    column = clues.columns[name]
    if not str(column.column[0]).endswith("%"):
        return False
    return any(np.allclose(column.values, clues.columns[other].values, atol=5e-3) for other in scores if other != name)


def _beats_chance(clues: Clues, name: str) -> bool:
    options = clues.options
    if len(clues.truth) < 50 or name in (options.champion, options.candidate, *options.models):
        return True
    return evidence.kappa(clues.columns[name].values == 1, clues.truth == clues.positive) >= SOME_AGREEMENT


def _refuse_cuts(clues: Clues, scores: list[str], marks: list[str]) -> None:
    """Refuse a column of 0 and 1 that is a model's scores at some threshold, since it is no model of its own."""
    for name in marks:
        for score in scores:
            if evidence.follows(clues.columns[score], clues.columns[name].values):
                cure = "One is a cut of the other. Name scores with --score, and labels with --prediction."
                raise question(clues.columns.table.origin, "a model", [score, name], cure)
