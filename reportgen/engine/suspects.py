"""How doubtful each true label is, by the calibrated probabilities that the models give together."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import scipy

from reportgen.engine.outputs import output_kind
from reportgen.engine.samples import gathered, shares_of_rows
from reportgen.engine.summaries import Noise
from reportgen.inputs.predictions import Predictions
from reportgen.options.values import Options
from reportgen.stats.arrays import Array, first_highest, generator
from reportgen.stats.design import Column
from reportgen.stats.intervals import critical
from reportgen.stats.label_noise import Floors, floors, stacking_weights

_MOST_MODELS, _MOST_ROWS, _MOST_CELLS, _MOST_FITTED, _MOST_COUNTED = 12, 30_000, 6_000_000, 400_000, 30
_SUREST = 1e-7


@dataclass(frozen=True)
class _Question:
    """Which class a row has or, with several labels, whether it has one of them."""

    classes: int
    target: int | None  # the class that a lone score speaks for
    kinds: Sequence[str]  # of each model's output
    scales: Sequence[tuple[float, float]]  # the mean and the spread of raw scores
    weights: Array
    floors: Floors | None = None

    def evidence(self, outputs: Sequence[Array]) -> Array:
        """Return the models' evidence, by model, class and row."""
        lines = len(outputs) + 1 if self.classes == 2 else len(outputs)
        by_model = np.zeros((lines, self.classes, outputs[0].shape[-1]), np.float32)
        for of_model, kind, (mean, spread), values in zip(by_model, self.kinds, self.scales, outputs, strict=False):
            if kind == "labels":
                of_model[:] = 2 * (values == np.arange(self.classes)[:, None])
                continue
            if kind == "scores":
                values = np.nan_to_num((values - mean) / spread).clip(-8, 8)
            elif self.target is None:
                values = np.log(np.maximum(values, _SUREST))
            else:
                values = scipy.special.logit(values.astype(float).clip(_SUREST, 1 - _SUREST))
            if self.target is None:
                of_model[:] = values
            else:
                of_model[self.target] = values
        by_model[len(outputs) :, 1] = 1  # for the base rate
        return by_model

    def margins(self, truth: Array, outputs: Sequence[Array]) -> tuple[Array, Array, Array, Array]:
        """Return the log-odds of an event, whether the label says so, the other class, and the label's chance."""
        logits = np.tensordot(self.weights.astype(np.float32), self.evidence(outputs), 1).astype(float)
        if self.classes == 2:
            margins = logits[1] - logits[0]
            return margins, truth == 1, 1 - truth, scipy.special.expit(np.where(truth == 1, margins, -margins))
        highest, top = first_highest(logits)
        odds = np.exp(logits - highest)
        total = odds.sum(0)
        return -np.log(np.maximum(total - 1, 1e-12)), top == truth, top, odds[truth, np.arange(len(truth))] / total


@dataclass(frozen=True)
class Doubts:
    outputs: Sequence[Column]
    questions: Sequence[_Question]
    noise: Noise | None

    def of_rows(self, truth: Array, *outputs: Array) -> Array:
        """Return how strongly the models speak against each true label, from 0 to 1, by question and row."""
        chances = []
        for question, (labels, its_outputs) in zip(self.questions, _split(truth, outputs), strict=True):
            *_, chance = question.margins(labels, its_outputs)
            chances.append(chance)
        return np.asarray(1 - np.array(chances))

    def suspected(self, truth: Array, *outputs: Array) -> Array:
        """Mark the labels that are more likely wrong than right."""
        marks = np.zeros(truth.shape[-1], bool)
        for question, (labels, its_outputs) in zip(self.questions, _split(truth, outputs), strict=True):
            if question.floors:
                margins, labelled, _, _ = question.margins(labels, its_outputs)
                marks |= question.floors.wrong(margins, labelled) > 0.5
        return marks


def _split(truth: Array, outputs: Sequence[Array]) -> list[tuple[Array, list[Array]]]:
    """Return the truth and the models' outputs for each question."""
    if truth.ndim == 1:
        return [(truth.astype(np.intp), list(outputs))]
    return [(of_label.astype(np.intp), [output[at] for output in outputs]) for at, of_label in enumerate(truth)]


def doubts(data: Predictions, options: Options) -> Doubts:
    """Fit the models' joint opinion on a sample of the rows, and estimate how many true labels are wrong."""
    by_output = sorted(data.models, key=lambda model: (not model.probability, model.scores is None, model.name))
    models = by_output[:_MOST_MODELS]  # probabilities first, then scores, then labels
    kinds = [output_kind(model) for model in models]
    outputs = [model.own_labels if model.scores is None else model.scores for model in models]
    size = min(data.rows, _MOST_ROWS, max(_MOST_CELLS // len(models) // len(data.classes), 500))
    counting = data.design.unweighted()
    known = [] if data.known is None else [data.known]
    (marks,) = shares_of_rows(counting, [size], generator(options.seed, "suspects"))
    truth, *sample = gathered(counting, marks, data.truth, *outputs, *known)
    multilabel = data.task == "multilabel"
    classes, target = (2, 1) if multilabel else (len(data.classes), data.positive)
    # Labels alone never say how sure a model is, so they show no floor.
    can_count = set(kinds) != {"labels"} and not (multilabel and len(data.classes) > _MOST_COUNTED)
    questions = []
    pairs: dict[tuple[int, int], float] = {}
    shares = np.zeros(3)
    for at, (labels, its_outputs) in enumerate(_split(truth, sample[: len(models)])):
        rows = np.flatnonzero(sample[-1][at]) if known else np.arange(len(labels))
        labels, its_outputs = labels[rows], [output.take(rows, -1) for output in its_outputs]
        scales = list(map(_scale, its_outputs, kinds))
        question = _fitted(_Question(classes, target, kinds, scales, np.empty(0)), labels, its_outputs)
        if can_count and len(rows) >= 100:
            margins, labelled, other, _ = question.margins(labels, its_outputs)
            its_floors = floors(margins, labelled, critical(options.confidence), classes == 2)
            question = replace(question, floors=its_floors)
            wrong = its_floors.wrong(margins, labelled) * data.rows / truth.shape[-1]
            keys, places = np.unique(labels * classes + other, return_inverse=True)
            for key, total in zip(keys.tolist(), np.bincount(places, wrong).tolist(), strict=True):
                given, likelier = divmod(key, classes)
                pair = (at, given) if multilabel else (given, likelier)
                pairs[pair] = total
            # With more classes the floor shows among the rows whose likeliest class is right, and holds for all.
            chance = 1.0 if classes == 2 else float(its_floors.chance(margins).mean())
            shares += np.minimum(its_floors.shares / max(chance, 0.5), 0.5) * len(rows) / truth.shape[-1]
        questions.append(question)
    is_estimated = any(question.floors for question in questions)
    return Doubts(outputs, questions, Noise((shares * data.rows).tolist(), pairs) if is_estimated else None)


def _scale(values: Array, kind: str) -> tuple[float, float]:
    finite = values[np.isfinite(values)].astype(float) if kind == "scores" else np.empty(0)
    low, middle, high = np.quantile(finite, [0.1, 0.5, 0.9]).tolist() if len(finite) else (0.0, 0.0, 0.0)
    return middle, (high - low) / 4 or 1.0


def _fitted(question: _Question, truth: Array, outputs: Sequence[Array]) -> _Question:
    count = min(len(truth), max(_MOST_FITTED // len(outputs) // question.classes, 200))
    rows = np.linspace(0, len(truth) - 1, count).astype(np.intp)
    weights = stacking_weights(question.evidence([output.take(rows, -1) for output in outputs]), truth[rows])
    return replace(question, weights=weights)
