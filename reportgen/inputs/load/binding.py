"""Binds each model's labels and scores to the classes, by name.

The binding is decided once, and fits any rows.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from reportgen._util.errors import InputError
from reportgen._util.wording import quoted, sample
from reportgen.inputs.load.blocks import BLANK, Matrix, RawModel
from reportgen.inputs.load.classes import Classes, column_classes, counts_of
from reportgen.inputs.notes import Notes
from reportgen.inputs.plan import Doubt
from reportgen.inputs.predictions import Levels, Model
from reportgen.options.values import Options, thresholds, typed
from reportgen.stats.arrays import Array, code_type, first_highest
from reportgen.stats.design import Design

Scorer = Callable[[Array, Array | None], Array]  # from the saved scores and the labels, one row for each target class


@dataclass(frozen=True)
class Binding:
    """How one model's saved outputs become class codes and scores. It has a method for each of MODEL_COLUMNS."""

    described: Model  # without its rows
    classes: Classes
    scorer: Scorer | None = None
    by_highest: Array | None = None  # the class of each column of scores, where the highest gives the labels
    stray: str | None = None  # what the answer is called when the highest score is that of no class
    ends: tuple[float, float] | None = None  # what stands for the infinite scores
    order: tuple[int, ...] = ()  # the class of each column of scores
    is_difference: bool = False  # the score is that of two raw ones

    def labels(self, model: RawModel) -> Array | None:
        if self.by_highest is not None:
            highest = first_highest(_finite(saved_scores(model), self.ends))[1]
            return np.asarray(self.by_highest[highest])
        return None if model.labels is None else self.classes.codes(model.labels)

    def scores(self, model: RawModel) -> Array | None:
        if self.scorer is None:
            return None
        scores = _finite(saved_scores(model), self.ends)
        labels = None if model.confidence is None else self.labels(model)
        return self.scorer(scores, labels)

    def confidence(self, model: RawModel) -> Array | None:
        return model.confidence

    def mended(self, model: RawModel) -> Array | None:
        if not self.described.mends or not isinstance(model.labels, Levels):
            return None
        names = tuple(self.described.mends.get(text, text) for text in model.labels.names)
        return self.classes.codes(replace(model.labels, names=names))


def bind(model: RawModel, classes: Classes, options: Options, notes: Notes) -> Binding:
    invalid = {}
    if isinstance(model.labels, Levels):
        answers = sorted(counts_of(model.labels).items(), key=lambda entry: (-entry[1], entry[0]))
        invalid = {text: count for text, count in answers if classes.find(text) == len(classes.names)}
    ends = None if model.scores is None else _ends(saved_scores(model), options)
    mends = _mends(invalid, classes.names)
    described = Model(model.name, None, None, saved_as=model.columns.saved_as, invalid=invalid, mends=mends)
    bare = Binding(described, classes, ends=ends)
    if isinstance(model.scores, Matrix):
        return _bind_columns(model, _finite(model.scores.values, ends), bare, options, notes)
    return _bind_score(model, bare, notes)


def _mends(answers: Iterable[str], classes: Sequence[str]) -> dict[str, str]:
    """Return the class that each answer differs from only by punctuation or markup."""

    def bare(text: str) -> str:
        words = re.findall(r"(?:(?<![\w-])-(?=\d))?[^\W_]+(?:\.\d+)?", re.sub(r"</?\w+>", " ", text))
        return " ".join(words).casefold()

    alike = Counter(map(bare, classes))
    known = {bare(name): name for name in classes if alike[bare(name)] == 1 and bare(name)}
    return {text: known[bare(text)] for text in answers if bare(text) in known and text != BLANK}


def saved_scores(model: RawModel) -> Array:
    """Return the saved numbers that the model's scores come from: its confidence, or else its scores."""
    if model.confidence is not None and (
        model.scores is None or (model.columns.gives_score and not isinstance(model.scores, Matrix))
    ):
        return model.confidence
    assert model.scores is not None
    return model.scores.values if isinstance(model.scores, Matrix) else model.scores


def _ends(scores: Array, options: Options) -> tuple[float, float] | None:
    """Return stand-ins for infinite scores, below and above every other score and every given threshold."""
    if not np.isinf(scores).any():
        return None
    known = np.append(scores[np.isfinite(scores)], [0, *thresholds(options).values()])
    step = max(1.0, float(np.ptp(known)) / 20)
    return known.min() - step, known.max() + step


def _finite(scores: Array, ends: tuple[float, float] | None) -> Array:
    return scores if ends is None else np.nan_to_num(scores, neginf=ends[0], posinf=ends[1])


def bind_multilabel(model: RawModel, classes: Classes, options: Options) -> Binding:
    if not isinstance(model.scores, Matrix):
        return Binding(Model(model.name, None, None), classes)
    ends = _ends(model.scores.values, options)
    described = Model(model.name, None, None, _in_unit_range(_finite(model.scores.values, ends)))
    return Binding(described, classes, lambda scores, _: scores, ends=ends)


def reverse(model: Model, design: Design, one_target: bool, notes: Notes) -> Model:
    """Turn the scores of a model whose lower ones mean positive. Saved labels are its answers, and stay."""
    if model.scores is None:
        notes.notices.append(f"--reverse has no effect on {quoted(model.name)}, which has labels only.")
        return model
    labels = None if model.argmax else model.labels
    if model.probability and one_target:
        notes.notices.append(f"The scores of {quoted(model.name)} are taken as 1 minus those saved, thresholds too.")
        return replace(model, scores=design.column(complement, model.scores), labels=labels, argmax=False)
    notes.notices.append(f"For {quoted(model.name)}, a score at or below a threshold is positive.")
    return replace(
        model,
        scores=design.column(partial(np.subtract, 0), model.scores),
        labels=labels,
        probability=False,
        argmax=False,
        negated=True,
    )


def _bind_score(model: RawModel, bare: Binding, notes: Notes) -> Binding:
    """Bind a model that has at most one score in each row."""
    classes = bare.classes
    count, positive = len(classes.index), classes.positive
    if positive is None or (count > 2 and model.confidence is not None and model.scores is None):
        column = quoted(model.columns.score or model.columns.confidence)
        if model.labels is None:
            cure = "Name its labels with --prediction, or give a proba_<class> column for each"
            if not classes.suspects_a_gap:
                cure += ", or name the class that it is for with --positive"
                if count > 2:
                    cure += " and add --against-rest"
            raise InputError(
                f"{model.origin}, column {column}: one score cannot describe {count} classes ({sample(classes.names)})."
                f"{classes.hint} {cure}."
            )
        if model.scores is not None:
            notes.notices.append(
                f"{model.origin}: {column} is not used, since one score cannot describe {count} classes."
            )
        return bare
    if model.confidence is not None and model.columns.gives_score:
        if model.labels is None:
            raise InputError(
                f"{model.origin}: {quoted(model.columns.confidence)} is the probability of the predicted class, which"
                " is not saved. Name it with --prediction."
            )
        if bare.described.invalid:
            notes.notices.append(
                f"{model.origin}: {quoted(model.columns.confidence)} gives no AUC, since some answers are no class."
            )
            return bare
        return replace(
            bare,
            described=replace(bare.described, probability=True),
            scorer=lambda confidence, labels: np.where(labels == positive, confidence, complement(confidence))[None],
        )
    if model.scores is None:
        return bare
    described = replace(bare.described, probability=_in_unit_range(saved_scores(model)))
    return replace(bare, described=described, scorer=lambda scores, _: scores[None])


def _bind_columns(model: RawModel, values: Array, bare: Binding, options: Options, notes: Notes) -> Binding:
    """Bind a model that has a score for each class."""
    classes = bare.classes
    named = column_classes(model, options)
    if not named and isinstance(model.labels, Levels):
        _check_list_order(model, model.labels, values, classes)
    named = named or list(classes.index)
    if len(named) != len(values) or len({classes.spelling.key(name) for name in named}) < len(named):
        raise InputError(
            f"{model.origin}: each row has {len(values)} scores, for the classes {sample(named, 10)}. Give exactly one"
            " for each class."
        )
    order = [classes.find(name) for name in named]
    probability, total = _in_unit_range(values), None
    if len(values) > 1:
        sums = values.sum(0, dtype=float)
        worst, allowed = float(sums[np.argmax(np.abs(sums - 1))]), _rounding_allowance(values)
        if abs(worst - 1) > allowed and (probability or np.median(np.abs(sums - 1)) <= allowed):
            probability, total = False, worst
    if model.labels is not None:
        argmax = False
    elif len(values) > 2:
        argmax = True
    elif classes.positive is None:
        argmax = probability
    else:  # two probabilities have a threshold of 0.5 instead
        argmax = len(values) == 2 and not _in_unit_range(values)
    described = replace(bare.described, probability=probability, argmax=argmax, probability_sum=total)
    bound = replace(
        bare,
        described=described,
        order=tuple(order),
        by_highest=np.array(order, code_type(len(classes.names))) if argmax else None,
    )
    if classes.positive is None:
        if values.min() < 0:
            notes.notices.append(
                f"{model.origin}: each class's AUC uses its own raw score. If the scores are logits, put that word in"
                " their header, and they are read as probabilities."
            )
        return replace(bound, scorer=_of_each_class(model, order, probability, classes, notes))
    if extra := [name for name, at in zip(named, order, strict=True) if at == len(classes.names)]:
        cause = f"{model.origin}: it scores {sample(extra)}, which no row is, so that answer counts as wrong."
        notes.doubts.append(
            Doubt(cause, f"If the task has more than two classes, pass {typed('classes', *named[:12])}.")
        )
        if argmax:
            bound = replace(bound, stray=" or ".join(extra[:3]))
    if classes.positive in order and len(values) == 2 and not _in_unit_range(values) and _are_logits(values):
        notes.notices.append(
            f"{model.origin}: its two columns are raw scores, such as logits, so its score is the positive class's"
            " minus the other's."
        )
        at = order.index(classes.positive)
        return replace(bound, is_difference=True, scorer=lambda saved, _: saved[[at]] - saved[[1 - at]])
    return replace(bound, scorer=_of_positive(model, values, order, probability, classes, notes))


def _check_list_order(model: RawModel, labels: Levels, values: Array, classes: Classes) -> None:
    # A list is taken to follow the sorted classes. The saved labels may show another order.
    highest = first_highest(values)[1]
    answers = [np.unique(labels.codes[highest == at]) for at in range(min(len(values), 100))]
    if all(len(codes) == 1 for codes in answers):
        order = [labels.names[codes[0]] for codes in answers]
        keys = [classes.spelling.key(name) for name in order]
        if sorted(keys) == sorted(classes.index) and keys != list(classes.index):
            raise InputError(
                f"{model.origin}: the saved labels show that {quoted(model.columns.score)} does not list the classes"
                f" in sorted order. If they are right, pass {typed('classes', *order)}."
            )


def _of_positive(
    model: RawModel, values: Array, order: list[int], probability: bool, classes: Classes, notes: Notes
) -> Scorer:
    assert classes.positive is not None
    if classes.positive in order:
        at = order.index(classes.positive)
        return lambda saved, _: saved[[at]]
    other = next(iter(model.columns.class_scores), "another class")
    if not probability or len(values) > 1 or len(classes.index) > 2:
        raise InputError(
            f"{model.origin}: its scores are for {quoted(other)}, not for the positive class. Save the positive"
            " class's, or change --positive."
        )
    notes.notices.append(
        f"{model.origin}: the probability of {quoted(classes.names[classes.positive])} is taken as 1 minus that of"
        f" {quoted(other)}."
    )
    return lambda saved, _: complement(saved)


def _of_each_class(model: RawModel, order: list[int], probability: bool, classes: Classes, notes: Notes) -> Scorer:
    count = len(classes.names)
    if order == list(range(count)):
        return lambda saved, _: saved
    scored = set(order)
    if lacking := [classes.names[at] for at in range(count) if at not in scored]:
        if not probability or len(order) == 1:
            raise InputError(
                f"{model.origin}: there is no probability column for {sample(lacking)}.{classes.hint} Give a column"
                " for each class."
            )
        notes.notices.append(
            f"{model.origin}: there is no probability column for {sample(lacking)}; the others add up to 1, so it is"
            " taken as 0."
        )

    def arrange(saved: Array, _: Array | None) -> Array:
        arranged = np.zeros((count, saved.shape[1]), saved.dtype)
        arranged[order] = saved
        return arranged

    return arrange


def _in_unit_range(values: Array) -> bool:
    return bool(values.min() >= 0 and values.max() <= 1)


def complement(probability: Array) -> Array:
    """Return 1 - p, without the dust that would put 1 - 0.9 below a threshold of 0.1."""
    rest = 1 - probability
    short = np.round(rest.astype(float), np.finfo(rest.dtype).precision).astype(rest.dtype)
    return np.where(np.abs(short - rest) <= np.finfo(rest.dtype).eps / 4, short, rest)


def _are_logits(values: Array) -> bool:
    """Return whether two columns of raw scores vary apart from each other, as logits do.

    Percentages, log probabilities, or a margin and its negative do not: there either column tells all.
    """
    are_log_probabilities = np.abs(np.logaddexp(*values)) < 0.02
    return bool(_spread(values.sum(0)) > 0.05 * _spread(values[0]) and are_log_probabilities.mean() < 0.9)


def _spread(values: Array) -> np.floating:
    high, low = np.quantile(values, [0.9, 0.1])
    spread: np.floating = high - low
    return spread


def _rounding_allowance(values: Array) -> float:
    """Return how far from 1 a row may add up: half a unit in the last saved decimal for each class, within reason."""
    head = values[:, :200].astype(float)
    digits = next((digits for digits in (2, 3, 4, 5) if np.allclose(head, head.round(digits), rtol=0, atol=1e-7)), 6)
    return min(max(len(values) * 0.5 * 10.0**-digits, 0.01), 0.1) + 1e-6
