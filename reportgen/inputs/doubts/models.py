"""This module holds doubts about which columns are the truth and the models."""

import math
from collections.abc import Iterator

import numpy as np

from reportgen._util.wording import agree, quoted, sample
from reportgen.inputs import cells
from reportgen.inputs.doubts.rows import FEWEST_ROWS
from reportgen.inputs.plan import Basis, Doubt, ModelColumns, TablePlan
from reportgen.inputs.profile import evidence
from reportgen.inputs.propose import models, names, relatives, scales
from reportgen.inputs.propose.class_columns import class_columns
from reportgen.inputs.propose.proposal import Clues
from reportgen.inputs.table import matching
from reportgen.options.values import typed
from reportgen.stats.arrays import Array

_BY_PRODUCT = r".*(loss|err|resid|entropy|confidence|uncertain|weight|correct).*"  # of a model, so no model itself


def _decisions(clues: Clues, model: ModelColumns) -> Array | None:
    """Return the labels that a model gives the sampled rows, where that is plain."""
    if model.prediction:
        return clues.answers(model.prediction)
    if len(model.class_scores) > 1:
        highest = np.argmax([clues.columns[name].values for name in model.class_scores.values()], 0)
        return np.asarray(np.array([label.lower() for label in model.class_scores], object)[highest])
    if not model.score or len(clues.classes) != 2 or clues.positive not in clues.classes:
        return None
    scores, (negative,) = clues.columns[model.score], set(clues.classes) - {clues.positive}
    return np.where(scores.values >= 0.5, clues.positive, negative).astype(object) if scores.probability else None


def other_truth(plan: TablePlan, clues: Clues) -> Iterator[Doubt]:
    truth = plan.truth
    if not isinstance(truth, str) or plan.bases[truth] == Basis.FLAG or not plan.models:
        return
    model, decided = plan.models[0], _decisions(clues, plan.models[0])
    if decided is None or len(decided) < FEWEST_ROWS:
        return
    own, canonical = evidence.kappa(decided, clues.truth), plan.bases[truth] >= Basis.OUR_NAME
    labels = {name: clues.columns[name].labels for name in clues.free if models.holds_classes(clues, name)}
    fits = {name: evidence.kappa(decided, found) for name, found in labels.items() if (found != decided).any()}
    rival = max((name for name in fits if fits[name] > 0.3), key=fits.__getitem__, default=None)
    at_some_threshold = model.score and evidence.separates(
        clues.columns[model.score].values, clues.truth == clues.positive
    )
    if not model.prediction and ((own == 1 and not canonical) or (rival and (own == 1 or at_some_threshold))):
        yield Doubt(
            f"{quoted(truth)} was read as the truth, but on every row it is what the scores decide, like a prediction.",
            f"Name the truth, as in {typed('truth', rival or truth)}.",
        )
    for name in (name for name in fits if fits[name] > own + 0.1):
        recoded = evidence.is_recoding(clues.columns[name], clues.truth)
        if recoded or (name == rival and own < 0.2 and matching([name], *names.COMMON.truth, *names.WEAK.truth)):
            yield Doubt(
                f"the predictions follow {quoted(name)} more closely than {quoted(truth)}, which is read as the truth.",
                f"Name the truth, with {typed('truth', name)} or {typed('truth', truth)}.",
                settles=recoded and not canonical,
            )


def left_aside(plan: TablePlan, clues: Clues) -> Iterator[Doubt]:
    if not plan.models or not clues.classes or any(plan.bases[name] == Basis.FLAG for name in plan.models[0].readings):
        return
    others = set(matching(clues.free, names.NOT_MODELS, _BY_PRODUCT, *clues.layout.score, *clues.layout.confidence))
    others |= set(plan.relatives)
    # Tools also save the features.
    candidates = [
        name for name in clues.free if name not in others and (not plan.layout or matching([name], names.OUTPUT))
    ]
    labelled = [name for name in candidates if models.holds_classes(clues, name)]
    found = [name for name in candidates if (_like_labels if name in labelled else _like_scores)(plan, clues, name)]
    if not found:
        return
    wide = bool(plan.models[0].name)
    scores = [model.score for model in plan.models if model.score and (wide or clues.columns[model.score].share)]
    # Labels of 0 and 1 can pass for scores, which keeps them a model of their own unless these scores give them.
    own = [
        name
        for name in labelled
        if len(scores) == 1
        and evidence.separates(clues.columns[scores[0]].values, clues.columns[name].labels == clues.positive)
    ]
    scores += [
        name for name in found if name not in labelled or (scores and clues.columns[name].share and name not in own)
    ]
    labels = [
        *filter(None, (model.prediction for model in plan.models)),
        *(name for name in found if name not in scores),
    ]
    flags = f"{typed('score', *scores)} {typed('prediction', *labels)}".strip()
    cure = f"Name the columns to compare, as in {flags}."
    if len(scores) == len(labels) == 1:
        cure = f"If it is this model's, pass {flags}; if it is another's, save it in a file of its own."
    if any(model.class_scores or model.ranked or model.confidence for model in plan.models):
        cure = "Save each model in a file of its own."  # since flags would lose those that are read now
    verbs = agree(len(found), "was left aside, but looks like a model", "were left aside, but look like models")
    yield Doubt(f"{sample(found)} {verbs}.", cure)


def families_left_aside(plan: TablePlan, clues: Clues) -> Iterator[Doubt]:
    """Unused columns hold a score for each class, and their highest is not the answer of any model in use."""
    if not plan.models or len(clues.classes) < 3 or len(clues.free) < 3:
        return
    decided = [_decisions(clues, model) for model in plan.models]
    for model in (model for found in class_columns(clues, None) for model in found.reading if model.class_scores):
        own, columns = _decisions(clues, model), list(model.class_scores.values())
        is_new = all(each is not None and np.mean(each == own) < 0.98 for each in decided)
        if own is not None and is_new and clues.columns[columns[0]].fractions:
            yield Doubt(
                f"{sample(columns)} were left aside, but look like another model.",
                "If they are, save them in a file of their own.",
            )
            return


def _like_labels(plan: TablePlan, clues: Clues, name: str) -> bool:
    answers, decided = clues.answers(name), _decisions(clues, plan.models[0])
    if decided is not None and not plan.models[0].name and (answers == decided).all():
        return False
    fit = evidence.kappa(answers, clues.truth)
    if not cells.natural_positive(clues.classes) and not any(map(cells.is_whole, clues.classes)):
        return fit < 1 and set(answers) == set(clues.classes)  # no feature has the classes' own words
    if plan.models[0].name and matching([name], names.ALGORITHM):  # a weak model's labels look like a feature's
        return 0 < fit < 1
    if matching([name], names.OUTPUT):
        return fit > 0.1
    # In a table of several models, a column is more likely to be another, above all in a code that features lack.
    unusual = len(clues.classes) == 2 and set(answers) == set(clues.classes) != {"0", "1"}
    least = 0.5 if not plan.models[0].name else 0 if unusual else models.SOME_AGREEMENT
    return least < fit < 1 and fit * math.sqrt(len(answers)) > 3


def _like_scores(plan: TablePlan, clues: Clues, name: str) -> bool:
    column = clues.columns[name]
    if len(clues.classes) != 2 or not column.numeric or column.distinct <= 2:
        return False
    as_odds = 0.5 + np.tanh(column.values / 2) / 2
    if column.fractions and (
        scales.scale_of(clues, ModelColumns(score=name))
        or (column.finite.min() < 0 and scales.are_about_right(as_odds, clues))
        or (column.share and scales.are_about_right(column.values, clues))
    ):
        return not any(evidence.separates(column.values, clues.truth == label) for label in clues.classes)
    if not (plan.models[0].name or column.share or matching([name], names.OUTPUT)):
        return False
    if column.outside and any(evidence.separates(column.values, clues.truth == label) for label in clues.classes):
        return False  # a residual
    needed = max(evidence.SOME if column.fractions else 3.5, 0.15 * math.sqrt(len(clues.truth)))
    if not matching([name], names.OUTPUT):  # features go with the truth too, but less than a model made from them
        read = [clues.columns[other] for model in plan.models[:20] for other in model.readings]
        best = max(evidence.signal(each, clues.truth) for each in read)
        needed = max(needed, evidence.CLEAR, best * (0.6 if column.fractions else 0.85))
    return evidence.signal(column, clues.truth) > needed


def scores_against_labels(plan: TablePlan, clues: Clues) -> Iterator[Doubt]:
    model = plan.models[0] if len(plan.models) == 1 and len(clues.classes) == 2 else ModelColumns()
    # Under our own names, labels_contradict_scores says the same.
    if not model.prediction or not model.score or min(plan.bases[name] for name in model.readings) >= Basis.OUR_NAME:
        return
    if models.is_confidence_by_values(clues, model.score, model.prediction):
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


def unrelated_columns(plan: TablePlan, clues: Clues) -> Iterator[Doubt]:
    guessed = {
        model.name or "": model for model in plan.models if plan.bases.get(model.name or "", Basis.FLAG) < Basis.FLAG
    }
    if len(guessed) < 2 or len(clues.truth) < FEWEST_ROWS:
        return
    signals = {name: evidence.signal(clues.columns[name], clues.truth) for name in guessed}
    unmarked = [
        name
        for name in guessed
        if not clues.columns[name].fractions and not matching([name], names.OUTPUT, names.BASELINE, names.ALGORITHM)
    ]
    odd_ones = unmarked if len(unmarked) < len(guessed) else []
    idle = [
        name
        for name in signals
        if _is_idle(clues, name, signals[name]) or (name in odd_ones and not _clearly_agrees(clues, name))
    ]
    if idle and max(signals.values()) > evidence.CLEAR:
        flags = [
            typed("score" if model.score else "prediction", name) for name, model in guessed.items() if name not in idle
        ]
        verbs = agree(len(idle), "was read as a model, but has", "were read as models, but have")
        yield Doubt(
            f"{sample(idle)} {verbs} no clearer link with the truth than an ordinary column may have.",
            f"Name the models; without {agree(len(idle), 'it', 'them')}, that is {' '.join(flags) or 'none'}.",
        )


def _agreement(clues: Clues, name: str) -> float:
    if models.holds_classes(clues, name):
        return evidence.kappa(clues.answers(name), clues.truth)
    return evidence.kappa(clues.columns[name].values == 1, clues.truth == clues.positive)


def _clearly_agrees(clues: Clues, name: str) -> bool:
    """On few rows, chance can lift a feature of 0 and 1 to the agreement of a weak model."""
    return _agreement(clues, name) > models.SOME_AGREEMENT + 3 / math.sqrt(len(clues.truth))


def _is_idle(clues: Clues, name: str, signal: float) -> bool:
    """On few rows a weak model shows no clear link either, but it still does about as well as the base rate."""
    actual, column = clues.truth == clues.positive, clues.columns[name]
    if not column.fractions and len(actual) >= 200 and not matching([name], names.OUTPUT, names.BASELINE):
        return signal < 3 or _agreement(clues, name) < models.SOME_AGREEMENT * (len(clues.classes) == 2)
    if matching([name], names.BASELINE) or len(actual) >= 200:
        return signal < 3 and not matching([name], names.BASELINE)
    return signal < evidence.CLEAR and not (
        column.share and np.nanmean((column.values - actual) ** 2) < 1.1 * actual.var()
    )


def unread_cuts(plan: TablePlan, clues: Clues) -> Iterator[Doubt]:
    """A cut of the scores in other words than the classes, or one of several, may be the labels in use."""
    if len(plan.models) != 1 or clues.options.threshold or clues.options.asks_for_thresholds:
        return
    model, score = plan.models[0], relatives.positive_score(clues, plan.models[0])
    if not score or plan.bases[score] == Basis.FLAG or not (cuts := relatives.other_cuts(clues, model)):
        return
    name, above = next(iter(cuts.items()))
    words = [clues.columns[name].column[cells.first(side)] for side in (above, ~above)]
    classes = sorted(clues.classes, key=lambda key: key != clues.positive)
    renames = [
        f"{old}={clues.classes[new]}"
        for old, new in zip(words, classes, strict=True)
        if cells.label_key(str(old)) != new
    ]
    flags = f"{typed('score', score)} {typed('prediction', name)} {typed('map', *renames)}".strip()
    yield Doubt(
        f"{quoted(name)} was left aside, but is {quoted(score)} cut at a threshold of its own.",
        f"If it holds the labels in use, pass {flags}; if not, {typed('score', score)}.",
    )


def no_probabilities(plan: TablePlan, clues: Clues) -> Iterator[Doubt]:
    """Only its range made this column a probability, and it lies on one side of 0.5 and far from the base rate."""
    model, options = plan.models[0] if len(plan.models) == 1 else ModelColumns(), clues.options
    if (
        not model.score
        or model.prediction
        or plan.bases[model.score] > Basis.COMMON_NAME
        or options.threshold
        or options.asks_for_thresholds
    ):
        return
    column, actual = clues.columns[model.score], clues.truth == clues.positive
    if (
        not column.probability
        or len(clues.classes) != 2
        or len(actual) < FEWEST_ROWS
        or matching([model.score], ".*prob.*")
    ):
        return
    above = np.mean(column.finite >= 0.5)
    if not 0.05 < above < 0.95 and abs(column.finite.mean() - actual.mean()) > 0.15 and actual.any():
        yield Doubt(
            f"{quoted(model.score)} was read as probabilities, but {above:.0%} of it is 0.5 or more, where"
            f" {actual.mean():.0%} of the rows are positive.",
            f"If it is another kind of score, pass {typed('optimize', 'f1')} or give its threshold; if not,"
            f" {typed('score', model.score)}.",
        )
