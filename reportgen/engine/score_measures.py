"""The metrics that need scores or probabilities, for every task and design."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from reportgen.estimates import Measures
from reportgen.metrics import METRICS, PER_CLASS, form
from reportgen.metrics.kinds import FromTally, Loss, Recalibration
from reportgen.predictions import Model, Predictions
from reportgen.stats import areas
from reportgen.stats.areas import AreaKind
from reportgen.stats.arrays import Array, first_highest, indicator
from reportgen.stats.calibration import recalibration
from reportgen.stats.intervals import Measure, mean_of_rows, undefined
from reportgen.stats.tally import Ranked, Tally, rank
from reportgen.threads import in_parallel


@dataclass(frozen=True)
class Scored:
    """One model's scores, sorted once for each target class."""

    data: Predictions
    probability: bool
    scores: dict[int, Array]
    ranked: dict[int, Ranked]
    shared: Array | None  # every class's positive scores, where a micro average needs them
    _areas: dict[tuple[AreaKind, int], areas.Area] = field(default_factory=dict)

    def area(self, kind: AreaKind, at: int) -> areas.Area:
        """Kept, since each average and the class's own figures all need it."""
        if (kind, at) not in self._areas:
            self._areas[kind, at] = kind.of(self.ranked[at].tally, self.data.class_sizes[at])
        return self._areas[kind, at]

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


def sort_scores(
    data: Predictions,
    model: Model,
    micro: bool,
    marks: dict[int, float] | None = None,
    deals: Mapping[int, Callable[[Array], Array]] | None = None,
) -> Scored | None:
    if model.scores is None:
        return None
    scores = dict(zip(data.targets, model.scores, strict=True))
    shared = None
    if micro and data.positive is None:
        shared = np.unique(np.concatenate([values[data.actual(at)] for at, values in scores.items()]))

    def of_class(at: int) -> Ranked:
        mark = np.array([marks[at]]) if marks else None
        return rank(
            scores[at],
            data.actual(at),
            data.design.weights,
            mark,
            shared if data.pooled_classes[at] else None,
            (deals or {}).get(at),
        )

    ranked = dict(zip(data.targets, in_parallel(of_class, data.targets, data.rows), strict=True))
    return Scored(data, model.probability, scores, ranked, shared)


def measure_scores(scored: Scored | None, names: Collection[str], average: str, compared: Collection[str]) -> Measures:
    """Only the metrics in `compared` keep their spreads, which hold on to the rows."""
    names = [name for name in names if METRICS[name].needs != "labels"]
    measures = dict.fromkeys(names, missing_output(scored))
    if scored is None:
        return measures
    possible = [name for name in names if scored.probability or METRICS[name].needs == "scores"]
    fitted = [name for name in possible if isinstance(METRICS[name].compute, Recalibration)]
    forms = {name: form(name, average) for name in possible if name not in fitted}
    distinct, paired = list(dict.fromkeys(forms.values())), {form(name, average) for name in compared}

    def measure(key: tuple[str, str]) -> Measure:
        found = _overall(scored, *key)
        return found if key in paired else found.without_spread()

    known = dict(zip(distinct, in_parallel(measure, distinct, scored.data.rows), strict=True))
    measures |= {name: known[key] for name, key in forms.items()}
    return measures | (_recalibrated(fitted, *top_label(scored), scored.data) if fitted else {})


def _recalibrated(names: Collection[str], probability: Array, actual: Array, data: Predictions) -> Measures:
    slope, intercept = recalibration(probability, actual, data.design)
    return {name: slope if METRICS[name].compute == Recalibration("slope") else intercept for name in names}


def missing_output(scored: Scored | None) -> Measure:
    return undefined("the model has labels only, no scores" if scored is None else "the scores are not probabilities")


def measure_class(scored: Scored, at: int, with_recalibration: bool) -> Measures:
    """One class against the rest."""
    design, actual = scored.data.design, scored.data.actual(at)
    measures, fitted = {}, []
    for name in PER_CLASS:
        compute = METRICS[name].compute
        if isinstance(compute, FromTally):
            measures[name] = _area(scored, compute.area, at).without_spread()
        elif isinstance(compute, Loss) and scored.probability:
            losses = design.derived(compute.values, scored.scores[at], actual)
            measures[name] = mean_of_rows(losses, design, compute.ceiling).without_spread()
        elif isinstance(compute, Loss):
            measures[name] = missing_output(scored)
        elif isinstance(compute, Recalibration) and with_recalibration and scored.probability:
            fitted.append(name)
    return measures | (_recalibrated(fitted, scored.scores[at], actual, scored.data) if fitted else {})


def top_label(scored: Scored) -> tuple[Array, Array]:
    """A probability and whether it came true: the positive class's or, with more classes, the likeliest class's."""
    data = scored.data
    if data.positive is not None:
        return scored.scores[data.positive], data.actual(data.positive)
    highest, likeliest = scored.highest
    return highest, likeliest == data.truth


def _area(scored: Scored, kind: AreaKind, at: int) -> Measure:
    tally, data = scored.ranked[at].tally, scored.data
    if not tally.positives or (kind.compares_pairs and not tally.negatives):
        return undefined("no row is of this class" if not tally.positives else "every row is of this class")
    return areas.one_class(kind, scored.area(kind, at), scored.ranked[at], data.class_sizes[at], data.design)


def _overall(scored: Scored, name: str, average: str) -> Measure:
    data, design, compute = scored.data, scored.data.design, METRICS[name].compute
    if isinstance(compute, Loss):
        return _loss(scored, compute)
    assert isinstance(compute, FromTally)
    kind = compute.area
    if data.positive is not None:
        return _area(scored, kind, data.positive)
    usable = [at for at in scored.present if not kind.compares_pairs or scored.ranked[at].tally.negatives]
    if not usable:
        return undefined("the truth has only one class")
    if average == "samples" and METRICS[name].averaged:
        return areas.auc_within_rows(np.stack(list(scored.scores.values())), data.truth, design)
    usable = scored.in_pool if average == "micro" and not compute.over_pairs_of_classes else usable
    ranked, sizes = [scored.ranked[at] for at in usable], [data.class_sizes[at] for at in usable]
    if compute.over_pairs_of_classes:
        return areas.hand_till(ranked, sizes, data.truth, design)
    if average == "micro":
        return areas.pooled(kind, scored.pooled, ranked, sizes, design)
    found = [scored.area(kind, at) for at in usable]
    return areas.mean_over_classes(kind, found, ranked, design, weighted=average == "weighted")


def _loss(scored: Scored, loss: Loss) -> Measure:
    data, targets = scored.data, list(scored.scores)
    multiclass = data.task == "multiclass"

    def losses(truth: Array, *scores: Array) -> Array:
        if multiclass and loss.of_true_class:
            of_truth = np.empty(len(truth))
            for at, values in zip(targets, scores, strict=True):
                np.copyto(of_truth, values, where=truth == at)
            return loss.values(of_truth, np.ones(len(truth), bool))
        parts = (loss.values(values, indicator(truth, at)) for at, values in zip(targets, scores, strict=True))
        total = next(parts)
        for part in parts:
            total += part
        return total / len(targets) if data.task == "multilabel" else total

    column = data.design.derived(losses, data.truth, *scored.scores.values())
    return mean_of_rows(column, data.design, loss.ceiling * (2 if multiclass else 1))
