"""This module holds recognisers of the columns that hold the models' predicted labels and scores."""

import math
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

import numpy as np

from reportgen.inputs.plan import Basis, ModelColumns
from reportgen.inputs.profile import evidence
from reportgen.inputs.propose import names
from reportgen.inputs.propose.class_columns import class_columns
from reportgen.inputs.propose.proposal import Clues, Proposal
from reportgen.inputs.propose.relatives import relatives_of, without_relatives
from reportgen.inputs.propose.scales import scale_of
from reportgen.inputs.table import VALUES, matching
from reportgen.options.values import EVERY_COLUMN, typed

SOME_AGREEMENT = 0.2  # as kappa, below which a column of the classes passes for a feature
_AFFIXES = {"y", "score", "scores", "prob", "proba", "probability", "pred", "prediction", "predicted", "label", "class"}


def stem(name: str) -> str:
    return "_".join(word for word in re.split(r"[\s_]+", name) if word.lower() not in _AFFIXES)


def holds_classes(clues: Clues, name: str) -> bool:
    column = clues.columns[name]
    return not column.fractions and np.isin(clues.answers(name), list(clues.classes)).mean() > 0.5


def holds_scores(clues: Clues, name: str) -> bool:
    """Return whether a column that is named for labels holds scores instead, as mljar's `prediction` does."""
    column = clues.columns[name]
    if column.lists or not column.numeric or (column.fractions and column.distinct > 2 * len(clues.classes)):
        return column.lists or column.numeric
    foreign = column.values[~np.isin(clues.answers(name), list(clues.classes)) & np.isfinite(column.values)]
    many = len(clues.classes) <= 2 and len(set(foreign)) > 2 and len(foreign) > 0.2 * len(column.values)
    return many or bool((foreign != np.round(foreign)).any())


def outputs(clues: Clues) -> Iterator[Proposal]:
    """Return columns that are named as a model's answer, whether that is a label or a score."""
    yield from clues.named("prediction")
    if clues.columns.table.bare and VALUES in clues.free:
        yield Proposal(VALUES, (VALUES,), Basis.OUR_NAME, "")
    labelled = [name for name in clues.free if clues.columns.table.nameless and holds_classes(clues, name)]
    if len(labelled) == 1:
        yield Proposal(labelled[0], (labelled[0],), Basis.VALUES, "")


def scores(clues: Clues, prediction: str | None, named_outputs: list[Proposal]) -> Iterator[Proposal]:
    """Each reading is a tuple of models. `prediction` is the column of saved labels."""
    labels = clues.answers(prediction) if prediction else None
    yield from class_columns(clues, labels)
    for each in (*clues.named("score"), *named_outputs):
        usable = len(clues.classes) <= 2 or clues.options.against_rest or clues.columns[each.reading].lists
        yield replace(each, reading=(_scored(clues, each.reading, prediction),), flags=typed("score", each.reading),
                      basis=each.basis if usable else min(each.basis, Basis.COMMON_NAME))  # fmt: skip
    if labels is None:
        yield from _wide(clues)
    for name in matching(clues.free, *clues.layout.confidence) if labels is not None else []:
        basis = Basis.TOOL if len(clues.classes) <= 2 else Basis.COMMON_NAME
        yield Proposal((_scored(clues, name, prediction),), (name,), basis, typed("score", name), 9)
    for preference, name in enumerate(name for name in clues.free if not matching([name], names.NOT_MODELS)):
        column, as_output = clues.columns[name], bool(matching([name], names.OUTPUT))
        if column.lists and as_output:
            yield Proposal((ModelColumns(score=name),), (name,), Basis.HINT, typed("score", name), preference)
        elif labels is not None and len(clues.classes) == 2 and column.fractions and (column.share or as_output):
            flagged = labels == clues.positive  # so many that no column separates them by chance
            if math.comb(len(labels), int(flagged.sum())) > 10_000 and evidence.separates(column.values, flagged):
                basis = Basis.VALUES if column.share else Basis.HINT
                yield Proposal((ModelColumns(score=name),), (name,), basis, typed("score", name), preference)
            elif (as_output or clues.columns.table.nameless) and is_confidence_by_values(clues, name, prediction or ""):
                yield Proposal(
                    (_scored(clues, name, prediction),), (name,), Basis.HINT, typed("score", name), preference
                )
    scaled = [
        name
        for name in (clues.free if labels is None and len(clues.classes) == 2 else ())
        if (len(clues.free) == 1 or matching([name], names.OUTPUT, names.PERCENTAGE))
        and clues.columns[name].numeric
        and scale_of(clues, ModelColumns(score=name))
    ]
    if scaled:
        found = tuple(ModelColumns(name, score=name) for name in scaled)
        yield Proposal(found, tuple(scaled), Basis.HINT, typed("score", *scaled), -1)


def is_confidence_by_values(clues: Clues, score: str, prediction: str) -> bool:
    """Of two labels, both have high values, and so no threshold gives them."""
    column, labels = clues.columns[score], clues.answers(prediction)
    if len(clues.classes) != 2 or not column.probability or len(labels) < 20 or len(set(labels)) != 2:
        return False
    marked = labels == labels[0]
    separated = evidence.separates(column.values, marked) or evidence.separates(column.values, ~marked)
    return evidence.is_confidence(column, labels, 2) and not separated


def _scored(clues: Clues, score: str, prediction: str | None) -> ModelColumns:
    """A tool's confidence in the predicted label is taken for that if its values can be, and any other if they must."""
    by_values = prediction and not matching([score], *names.OURS.score)
    if by_values and is_confidence_by_values(clues, score, prediction or ""):
        return ModelColumns(prediction=prediction, confidence=score)
    if matching([score], *clues.layout.confidence) and (
        not prediction
        or evidence.is_confidence(clues.columns[score], clues.columns[prediction].labels, len(clues.classes))
    ):
        return ModelColumns(prediction=prediction, confidence=score)
    return ModelColumns(prediction=prediction, score=score)


def with_confidence(clues: Clues, model: ModelColumns, several: bool) -> ModelColumns:
    """Return the column that the flag names or, for labels without scores, one called confidence that can be that."""
    given, table = clues.options.confidence_column, clues.columns.table
    if not model.prediction or not (
        given or not (model.score or model.class_scores or model.ranked or model.confidence)
    ):
        return model
    wanted = given or "confidence"
    own = [f"{name}_{wanted}" for name in (model.prediction, stem(model.prediction))]
    name = next(filter(None, map(table.find, own if several else [wanted, *own])), None)
    if name is None or not (
        given
        or (
            name in clues.free
            and clues.columns.whole(name).share
            and np.isfinite(clues.columns.whole(name).values).all()
        )
    ):
        return model
    plausible = evidence.is_confidence(clues.columns[name], clues.columns[model.prediction].labels, len(clues.classes))
    return replace(model, confidence=name, gives_score=plausible and not (model.score or model.class_scores))


def _wide(clues: Clues) -> Iterator[Proposal]:
    """Return a model for each column that lies between 0 and 1 or, failing those, for each that holds the classes."""
    scored, labelled = [], []
    clues.columns.prepare(clues.free)
    for name in clues.free:
        column = clues.columns[name]
        if matching([name], names.NOT_MODELS) or evidence.is_recoding(column, clues.truth):
            continue
        inside = column.finite[(column.finite >= 0) & (column.finite <= 1)]
        # A few bad cells among fractions make a damaged model, which loading refuses.
        damaged = column.outside <= max(len(inside) // 10, len(inside) >= 3) and (inside != np.round(inside)).any()
        if (column.numeric and damaged) or (column.share and not column.words and clues.columns.whole(name).share):
            scored.append(name)
        if holds_classes(clues, name) and (name not in scored or len(clues.classes) > 2):
            labelled.append(name)
    stated = _with_confidences(clues, scored)
    taken = {name for model in stated for name in model.readings}
    scored, labelled = ([name for name in each if name not in taken] for each in (scored, labelled))
    stated = [
        each
        for each in stated
        if not any(each.prediction in relatives_of(clues, ModelColumns(score=name)) for name in scored)
    ]
    if EVERY_COLUMN in clues.options.features:
        scored = _without_features(clues, scored)
    if labelled and (len(clues.classes) > 2 or not any(clues.columns[name].fractions for name in scored)):
        scored = [name for name in scored if len(clues.classes) <= 2 and holds_classes(clues, name)]
    else:
        labelled = []
    if any(clues.columns[name].fractions for name in scored):
        scored = without_relatives(clues, [name for name in scored if not _is_a_flag(clues, name)])
    models = [ModelColumns(name, score=name, in_unit_range=True) for name in scored]
    models += [*(ModelColumns(name, prediction=name) for name in labelled), *stated]
    # p0 and p1, or pred_1 beside other models, may as well be classes: that ties with their reading as such.
    numbered = [name for name in scored + labelled if re.fullmatch(r"(?i)(p|(p|pred|prob|score)\w*_)?\d+", name)]
    basis = Basis.COMMON_NAME if numbered and len(models) > 1 and not any(clues.named("score")) else Basis.VALUES
    if models:
        flags = f"{typed('score', *scored)} {typed('prediction', *labelled)}".strip()
        yield Proposal(tuple(models), (*scored, *labelled, *sorted(taken)), basis, flags, 1)


def _with_confidences(clues: Clues, scored: Collection[str]) -> Sequence[ModelColumns]:
    """A column that never falls below a half may be how sure a model is of the labels in another."""
    high = [name for name in scored if clues.columns[name].fractions and clues.columns[name].finite.min() >= 0.5]
    if not high or len(clues.classes) != 2:
        return []
    actual, found = 1.0 * (clues.truth == clues.positive), []
    labelled = [
        name for name in clues.free if holds_classes(clues, name) and (clues.answers(name) != clues.truth).any()
    ]
    for name in high:
        values = clues.columns[name].values
        # It is higher where those labels are right, and more so than where the rows are positive.
        fits = {
            other: evidence.correlation(values, 1.0 * (clues.answers(other) == clues.truth))
            for other in labelled
            if is_confidence_by_values(clues, name, other) and evidence.kappa(clues.answers(other), clues.truth) > 0
        }
        best = max(fits, key=lambda other: (other[:4] == name[:4], fits[other]), default=None)
        if best and fits[best] > max(evidence.correlation(values, actual), 0):
            found.append(ModelColumns(best, prediction=best, confidence=name))
    return found


def _without_features(clues: Clues, scored: list[str]) -> list[str]:
    """A feature between 0 and 1 says much less than a model does, and is no probability of the positive class."""
    signals = {name: evidence.signal(clues.columns[name], clues.truth) for name in scored}
    actual, options = clues.truth == clues.positive, clues.options
    return [
        name
        for name in scored
        if signals[name] >= max(signals.values()) / 2
        or np.nanmean((clues.columns[name].values - actual) ** 2) < 1.02 * actual.var()
        or matching([name], names.OUTPUT, names.BASELINE)
        or name in (options.champion, options.candidate, *options.models)
    ]


def _is_a_flag(clues: Clues, name: str) -> bool:
    """Beside probabilities, a column of 0 and 1 that hardly agrees with the truth describes the rows."""
    column, options = clues.columns[name], clues.options
    if column.fractions or len(clues.truth) < 50 or matching([name], names.OUTPUT, names.BASELINE):
        return False
    named = name in (options.champion, options.candidate, *options.models)
    return not named and evidence.kappa(column.values == 1, clues.truth == clues.positive) < SOME_AGREEMENT


def flagged(clues: Clues, saved: str | None, one_model: bool) -> tuple[ModelColumns, ...]:
    """Return the models that --score and --prediction name.

    `saved` is the column that is known by name to hold labels.
    """
    table, options = clues.columns.table, clues.options
    given = [table.require(name, "--score") for name in options.score]
    scored, labelled = (
        dict.fromkeys(given),
        dict.fromkeys(table.require(name, "--prediction") for name in options.prediction),
    )
    stems = {stem(name) for name in (*scored, *labelled)} - {""}
    if len(scored) == 1 and len(labelled) <= 1 and (one_model or len(stems) <= 1):
        plain = one_model or not stem(given[0]) or bool(matching(given, *clues.layout.confidence))
        model = _scored(clues, given[0], next(iter(labelled), saved if plain else None))
        return (replace(model, name=None if plain else stem(given[0]) if labelled else given[0]),)
    # forest_score and forest_pred are one model.
    twins = {score: next((name for name in labelled if stem(name) == stem(score)), None) for score in scored}
    models = [ModelColumns((stem(score) if twin else "") or score, twin, score) for score, twin in twins.items()]
    return (*models, *(ModelColumns(name, prediction=name) for name in labelled if name not in twins.values()))
