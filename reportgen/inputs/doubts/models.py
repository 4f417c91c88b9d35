"""Doubts about which columns are the models, and what they hold."""

import itertools
import math
import re
from collections.abc import Iterator

import numpy as np

from reportgen._util.wording import agree, quoted, sample
from reportgen.inputs import cells
from reportgen.inputs.doubts.rows import FEWEST_ROWS
from reportgen.inputs.plan import Basis, Doubt, TablePlan
from reportgen.inputs.profile import evidence
from reportgen.inputs.roles import agreement, scales, wide, words
from reportgen.inputs.roles.clues import Clues
from reportgen.inputs.roles.features import positive_scores
from reportgen.inputs.table import matching
from reportgen.options.values import typed

_NAME_THE_MODELS = "Name each model's scores with --score, or its labels with --prediction."


def left_aside(plan: TablePlan, clues: Clues) -> Iterator[Doubt]:
    """Doubt a reading that leaves aside a column with all the marks of a model."""
    if not plan.models or not clues.classes or len(clues.truth) < FEWEST_ROWS:
        return
    if any(plan.bases[name] == Basis.FLAG for name in plan.models[0].readings):
        return
    if plan.layout:  # tools also save the features, and more forms of their own output
        return
    free = [name for name in clues.free if _could_be_overlooked(clues, name)]
    if len(plan.models) == 1 and len(plan.models[0].readings) > 1:
        # Beside one model's labels and scores, plain numbers and marks of yes or no are features.
        has_word_classes = not cells.natural_positive(clues.classes)
        free = [name for name in free if words.is_output(name) or (has_word_classes and clues.columns[name].words)]
    overlooked = [name for name in free if _like_a_model(plan, clues, name)]
    if overlooked:
        verbs = agree(
            len(overlooked), "was left aside, but looks like a model", "were left aside, but look like models"
        )
        # Beside linear_pred, forest_class and focal_loss_pred are named as much for a model as for anything else.
        open_roles = {"label", "about"} if plan.models[0].prediction else {"about"}
        is_open = bool(plan.models[0].name) and any(words.parse(name).roles & open_roles for name in overlooked)
        yield Doubt(f"{sample(overlooked)} {verbs}.", _NAME_THE_MODELS, settles=is_open)


def _could_be_overlooked(clues: Clues, name: str) -> bool:
    header = words.parse(name)
    if "about" not in header.roles:
        return not header.roles & {"truth", "confidence"} and wide.can_be_a_model(clues, name)
    # The word may be part of a model's name, as in focal_loss_pred, unlike in prediction_time.
    last_word = words.parse(re.split(r"[\W_]", name)[-1])
    is_named = last_word.output in ("prediction", "probability") and not matching([name], ".*(correct|wrong).*")
    return is_named and not evidence.is_recoding(clues.columns[name], clues.truth)


def perfect_columns(plan: TablePlan, clues: Clues) -> Iterator[Doubt]:
    """Doubt a wide table's column that equals the truth. Among the labels of models it may as well be one more."""
    if not plan.models or any(plan.bases[name] != Basis.PLACE for name in plan.models[0].readings):
        return
    unnamed = [name for name in clues.free if not words.parse(name).roles & {"truth", "label"}]
    perfect = [name for name in unnamed if (clues.answers(name) == clues.truth).all()]
    if perfect:
        yield Doubt(
            f"{sample(perfect)} {agree(len(perfect), 'equals', 'equal')} the truth, as a copy of it would, or a model"
            " that makes no error.",
            _NAME_THE_MODELS,
            settles=plan.models[0].prediction is not None,
        )


def _like_a_model(plan: TablePlan, clues: Clues, name: str) -> bool:
    if clues.holds_classes(name):
        return _like_labels(plan, clues, name)
    return _like_scores(plan, clues, name)


def _like_labels(plan: TablePlan, clues: Clues, name: str) -> bool:
    answers = clues.answers(name)
    decided = (agreement.decisions(clues, model) for model in plan.models[:20])
    if any(labels is not None and (answers == labels).all() for labels in decided):
        return False
    fit = evidence.kappa(answers, clues.truth)
    if words.is_output(name) or set(clues.classes) not in ({"0", "1"}, {"no", "yes"}):
        return 0.2 < fit < 1  # a feature is seldom named so, or written in these classes
    if plan.models[0].name and 0.3 < fit < 1:  # in a table of named models, it is likely to be one more
        return True
    in_use = positive_scores(clues, plan.models[:20])
    is_positive = (answers == clues.positive).astype(float)
    return fit < 1 and any(evidence.follows(scores, is_positive) for scores in in_use)


def _like_scores(plan: TablePlan, clues: Clues, name: str) -> bool:
    column = clues.columns[name]
    if len(clues.classes) != 2 or not column.fractions:
        return False
    in_use = positive_scores(clues, plan.models[:20])
    if any(evidence.follows(scores, column.values) or evidence.follows(column, scores.values) for scores in in_use):
        return False  # a model again, on another scale
    if any(evidence.separates(column.values, clues.truth == label) for label in clues.classes):
        return False  # a residual
    if column.share:
        return scales.are_about_right(column.values, clues)
    if not plan.models[0].name or not in_use:
        return False
    as_shares = (column.values / 100, np.exp(column.values.clip(max=1)), 0.5 + np.tanh(column.values / 2) / 2)
    if any(scales.are_about_right(shares, clues) for shares in as_shares):
        return True  # percentages, logarithms or logits
    if not plan.models[0].in_unit_range:
        return False
    # In a wide file, raw scores say about as much as the models beside them, and features less.
    best = max(evidence.signal(scores, clues.truth) for scores in in_use)
    share_of_best = 0.45 if len(clues.free) <= 2 else 0.75
    return evidence.signal(column, clues.truth) > max(evidence.CLEAR, share_of_best * best)


def scores_against_labels(plan: TablePlan, clues: Clues) -> Iterator[Doubt]:
    """Doubt a lone binary model whose scores do not give its labels."""
    if len(plan.models) != 1 or len(clues.classes) != 2:
        return
    model = plan.models[0]
    # Under our own names, labels_contradict_scores says the same.
    if not model.prediction or not model.score or min(plan.bases[name] for name in model.readings) >= Basis.OUR_NAME:
        return
    if agreement.is_confidence_by_values(clues, model.score, model.prediction):
        yield Doubt(
            f"{quoted(model.score)} was read as the probability of the positive class, but is high for both labels.",
            f"If it is the confidence in the label, pass {typed('confidence_column', model.score)}.",
        )
    column, labels = clues.columns[model.score], clues.answers(model.prediction)
    marked = (labels == labels[0]).astype(float)
    exact = math.sqrt(3 * marked.var())  # the rank correlation of scores that give these labels
    if column.numeric and abs(evidence.correlation(column.values, marked)) < exact / 2:
        cure = "If one of them is something else, remove it or give it another name."
        cause = (
            f"{sample([model.prediction, model.score])} were read as one model, but the scores do not give those"
            " labels."
        )
        yield Doubt(cause, cure)


def reversed_scores(plan: TablePlan, clues: Clues) -> Iterator[Doubt]:
    """Refuse scores that their own labels show to be the other class's. Under our own names, a finding says so."""
    against = {}
    for model in plan.models:
        name = model.name or plan.model_name or plan.source.name
        is_reversed = not {name, plan.source.name, f"{plan.source.name}/{name}"}.isdisjoint(clues.options.reverse)
        if is_reversed or not model.prediction or not model.score or plan.bases[model.score] != Basis.NAME:
            continue
        if agreement.runs_against(clues, model.score, model.prediction):
            against[name] = model.score
    if against:
        yield Doubt(
            f"the positive label goes with low values of {sample(against.values())}, not with high ones.",
            f"If low scores stand for the positive class, pass {typed('reverse', *against)}, and likewise for any other"
            " such model; if the other class is the one to find, name it with --positive.",
            settles=True,
        )


def unrelated_columns(plan: TablePlan, clues: Clues) -> Iterator[Doubt]:
    """Doubt a model that could be a feature and is no better than chance, beside one that is.

    Refuse the wide layout where most of its columns are unlike probabilities, and stand among other measurements.
    """
    named = (clues.options.champion, *clues.options.models)
    wide_scores = [model.score for model in plan.models if model.score and model.in_unit_range]
    lone_scores = [model.score for model in plan.models if model.score and not model.prediction]
    firsts = [name for model in plan.models for name in list(model.readings)[:1]]
    has_unnamed = any(not words.stem(name) for name in firsts)
    by_name = [
        name for name in lone_scores if plan.bases[name] == Basis.NAME and (has_unnamed or _is_called_score(name))
    ]
    suspects = [name for name in wide_scores + by_name if name not in named]
    if not suspects:
        return
    signals = {name: evidence.signal(clues.columns[name], clues.truth) for name in firsts}
    idle = [name for name in suspects if signals[name] < evidence.CLEAR and clues.columns[name].distinct > 1]
    unlike = [name for name in suspects if name in wide_scores and (name in idle or _is_off_the_base_rate(clues, name))]
    can_tell = len(clues.truth) >= 50 and len(set(clues.truth)) > 1
    if can_tell and len(unlike) > max(len(wide_scores) / 2, 1) and _has_measurements(clues):
        cause = f"no header names a model, and {sample(unlike)} look like features."
        yield Doubt(cause, _NAME_THE_MODELS, settles=True)
    elif idle and max(signals.values()) > 2 * evidence.CLEAR:
        verbs = agree(len(idle), "was read as a model, but has", "were read as models, but have")
        yield Doubt(f"{sample(idle)} {verbs} no clear link with the truth.", "Name each model with --score.")


def _is_called_score(name: str) -> bool:
    return words.parse(name).roles - {"filler"} == {"score"}


def _has_measurements(clues: Clues) -> bool:
    return any(clues.columns[name].fractions and wide.can_be_a_model(clues, name) for name in clues.free)


def _is_off_the_base_rate(clues: Clues, name: str) -> bool:
    """Return whether a column lies on one side of 0.5, and far from the share of positive rows."""
    column, actual = clues.columns[name], clues.truth == clues.positive
    if not column.probability or len(clues.classes) != 2 or len(actual) < FEWEST_ROWS or not actual.any():
        return False
    return bool(not 0.05 < np.mean(column.finite >= 0.5) < 0.95 and abs(column.finite.mean() - actual.mean()) > 0.15)


def both_classes(plan: TablePlan, clues: Clues) -> Iterator[Doubt]:
    """Refuse two models whose scores add up to 1, since they are the two classes of one."""
    scores = [model.score for model in plan.models[:20] if model.score and plan.bases[model.score] < Basis.FLAG]
    for pair in itertools.combinations(scores, 2):
        first, second = (clues.columns[name] for name in pair)
        if not (first.probability and first.distinct > 2 and evidence.adds_to_one([first, second])):
            continue
        if evidence.correlation(first.values, second.values) < -0.9:  # and not two models that stay near 0.5
            cause = f"{sample(pair)} add up to 1, so they are the two classes of one model."
            yield Doubt(cause, "Name the positive class's column with --score.", settles=True)


def no_probabilities(plan: TablePlan, clues: Clues) -> Iterator[Doubt]:
    """Doubt that a column holds probabilities.

    Only its range made this column a probability, and it lies on one side of 0.5 and far from the base rate.
    """
    if len(plan.models) != 1 or clues.options.threshold or clues.options.asks_for_thresholds:
        return
    model = plan.models[0]
    if not model.score or model.prediction:
        return
    if plan.bases[model.score] > Basis.NAME or matching([model.score], ".*prob.*"):
        return
    if _is_off_the_base_rate(clues, model.score):
        above, actual = np.mean(clues.columns[model.score].finite >= 0.5), clues.truth == clues.positive
        yield Doubt(
            f"{quoted(model.score)} was read as probabilities, but {above:.0%} of it is 0.5 or more, where"
            f" {actual.mean():.0%} of the rows are positive.",
            f"If it is another kind of score, pass {typed('optimize', 'f1')} or give its threshold; if not,"
            f" {typed('score', model.score)}.",
        )
