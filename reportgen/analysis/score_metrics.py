"""The metrics that need scores or probabilities, for every task and design."""

import math
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from reportgen.analysis.estimates import Measures
from reportgen.metrics import METRICS, form
from reportgen.predictions import Model, Predictions
from reportgen.stats import areas
from reportgen.stats.arrays import Array, first_highest
from reportgen.stats.calibration import log_losses, recalibration, squared_errors
from reportgen.stats.intervals import Measure, mean_of_rows, undefined
from reportgen.stats.tally import Ranked, Tally, rank
from reportgen.threads import in_parallel

_LOSSES = {"brier": squared_errors, "log_loss": log_losses}
_RECALIBRATION = ("calibration_slope", "calibration_in_the_large")


@dataclass(frozen=True)
class Scored:
    """One model's scores, sorted once for each target class."""

    data: Predictions
    probability: bool
    scores: dict[int, Array]
    ranked: dict[int, Ranked]
    shared: Array | None  # every class's positive scores, where a micro average needs them
    _areas: dict[tuple[str, int], areas.Area] = field(default_factory=dict)

    def area(self, name: str, at: int) -> areas.Area:
        """Kept, since each average and the class's own figures all need it."""
        if (name, at) not in self._areas:
            self._areas[name, at] = areas.AREAS[name](self.ranked[at].tally, self.data.sides[at])
        return self._areas[name, at]

    @cached_property
    def present(self) -> list[int]:
        return [at for at, each in self.ranked.items() if each.tally.positives]

    @cached_property
    def in_pool(self) -> list[int]:
        return [at for at in self.ranked if self.data.pooled_classes[at]]

    @cached_property
    def highest(self) -> tuple[Array, Array]:
        return first_highest(list(self.scores.values()))

    @cached_property
    def pooled(self) -> Tally:
        assert self.shared is not None
        return areas.pooled_tally([self.ranked[at] for at in self.in_pool], self.shared, self.data.design)


def sort_scores(data: Predictions, model: Model, micro: bool, marks: dict[int, float] | None = None) -> Scored | None:
    if model.scores is None:
        return None
    scores = dict(zip(data.targets, model.scores, strict=True))
    shared = None
    if micro and data.positive is None:
        shared = np.unique(np.concatenate([values[data.actual(at)] for at, values in scores.items()]))

    def of_class(at: int) -> Ranked:
        mark = np.array([marks[at]]) if marks else None
        return rank(scores[at], data.actual(at), data.design.weights, mark, shared if data.pooled_classes[at] else None)

    ranked = dict(zip(data.targets, in_parallel(of_class, data.targets, data.rows), strict=True))
    return Scored(data, model.probability, scores, ranked, shared)


def measure_scores(scored: Scored | None, names: Collection[str], average: str, compared: Collection[str]) -> Measures:
    """Only the metrics in `compared` keep their spreads, which are as long as the data."""
    names = [name for name in names if METRICS[name].needs != "labels"]
    measures = dict.fromkeys(names, missing_output(scored))
    if scored is None:
        return measures
    possible = [name for name in names if scored.probability or METRICS[name].needs == "scores"]
    forms = {name: form(name, average) for name in possible if name not in _RECALIBRATION}
    distinct, paired = list(dict.fromkeys(forms.values())), {form(name, average) for name in compared}

    def measure(key: tuple[str, str]) -> Measure:
        found = _overall(scored, *key)
        return found if key in paired else found.light()

    known = dict(zip(distinct, in_parallel(measure, distinct, scored.data.rows), strict=True))
    measures |= {name: known[key] for name, key in forms.items()}
    if len(forms) < len(possible):
        measures |= zip(_RECALIBRATION, recalibration(*top_label(scored), scored.data.design), strict=True)
    return measures


def missing_output(scored: Scored | None) -> Measure:
    return undefined("the model has labels only, no scores" if scored is None else "the scores are not probabilities")


def measure_class(scored: Scored, at: int, with_recalibration: bool) -> Measures:
    """One class against the rest."""
    design, actual = scored.data.design, scored.data.actual(at)
    measures = {name: _area(scored, name, at).light() for name in areas.AREAS}
    for name, losses in _LOSSES.items():
        ceiling = 1.0 if name == "brier" else math.inf
        measures[name] = (
            mean_of_rows(losses(scored.scores[at], actual), design, ceiling).light()
            if scored.probability
            else missing_output(scored)
        )
    if with_recalibration and scored.probability:
        measures |= zip(_RECALIBRATION, recalibration(scored.scores[at], actual, design), strict=True)
    return measures


def top_label(scored: Scored) -> tuple[Array, Array]:
    """A probability and whether it came true: the positive class's or, with more classes, the likeliest class's."""
    data = scored.data
    if data.positive is not None:
        return scored.scores[data.positive], data.actual(data.positive)
    highest, likeliest = scored.highest
    return highest, likeliest == data.truth


def _area(scored: Scored, name: str, at: int) -> Measure:
    tally = scored.ranked[at].tally
    if not tally.positives or (name == "roc_auc" and not tally.negatives):
        return undefined("no row is of this class" if not tally.positives else "every row is of this class")
    return areas.one_class(name, scored.area(name, at), scored.ranked[at], scored.data.sides[at], scored.data.design)


def _overall(scored: Scored, name: str, average: str) -> Measure:
    data, design = scored.data, scored.data.design
    if name in _LOSSES:
        return _loss(scored, name)
    if data.positive is not None:
        return _area(scored, name, data.positive)
    usable = [at for at in scored.present if name == "average_precision" or scored.ranked[at].tally.negatives]
    if not usable:
        return undefined("the truth has only one class")
    if name == "roc_auc" and average == "samples":
        return areas.auc_within_rows(np.stack(list(scored.scores.values())), data.truth, design)
    usable = scored.in_pool if average == "micro" and name != "roc_auc_hand_till" else usable
    ranked, sizes = [scored.ranked[at] for at in usable], [data.sides[at] for at in usable]
    if name == "roc_auc_hand_till":
        return areas.hand_till(ranked, sizes, data.truth, design)
    if average == "micro":
        return areas.pooled(name, scored.pooled, ranked, sizes, design)
    return areas.mean_over_classes(
        name, [scored.area(name, at) for at in usable], ranked, design, weighted=average == "weighted"
    )


def _loss(scored: Scored, name: str) -> Measure:
    data = scored.data
    multiclass = data.task == "multiclass"
    if multiclass and name == "log_loss":
        of_truth = np.empty(data.rows)
        for at, values in scored.scores.items():
            np.copyto(of_truth, values, where=data.actual(at))
        return mean_of_rows(log_losses(of_truth, np.ones(data.rows, bool)), data.design, math.inf)
    parts = (_LOSSES[name](values, data.actual(at)) for at, values in scored.scores.items())
    losses = next(parts)
    for part in parts:
        losses += part
    if data.task == "multilabel":
        losses /= len(data.classes)
    return mean_of_rows(losses, data.design, math.inf if name == "log_loss" else 2.0 if multiclass else 1.0)
