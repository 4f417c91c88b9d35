"""Decides each model's labels, and measures it and the trivial baseline on all the rows."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from reportgen import progress
from reportgen.engine import labelling
from reportgen.engine.label_measures import LabelMeasures, disagreements, measure_labels, no_labels
from reportgen.engine.labelling import Labelling
from reportgen.engine.rechoosing import deviations, widen, with_thresholds
from reportgen.engine.score_measures import (
    Scored,
    measure_class,
    measure_scores,
    missing_output,
    sort_scores,
    top_label,
)
from reportgen.engine.summaries import Assessment, Cut, ModelSummary, Reliability, Result, Scores, goal_of
from reportgen.estimates import Measures
from reportgen.goals import parse_goal
from reportgen.metrics import METRICS, PER_CLASS
from reportgen.options import Options
from reportgen.predictions import Model, Predictions
from reportgen.record.core import MOST_DRAWN_CLASSES
from reportgen.stats.arrays import Array
from reportgen.stats.calibration import miscalibration_p, squared_errors
from reportgen.stats.compare import Comparison, compare
from reportgen.stats.goals import Goal
from reportgen.stats.intervals import Measure
from reportgen.stats.proportions import FN, FP, TP, Rate, count_cells, rate
from reportgen.stats.tally import Tally, rank
from reportgen.threads import in_parallel

# With two classes only the positive answer has any F1, so the commonest class is the best answer only for these.
_FAVOUR_THE_COMMONEST = ("accuracy", "specificity", "npv", "f1_macro", "f1_micro", "f1_weighted")


@dataclass(frozen=True)
class Labels:
    """The rows' labels as they were decided, which later questions need."""

    by_model: dict[str, Array]
    baseline: Array
    f1: dict[str | None, Measure]  # with their spreads; None is the baseline


@dataclass(frozen=True)
class _Tallies:
    scored: Scored
    cuts: dict[int, Cut]
    per_class: dict[int, Measures]

    @property
    def probability(self) -> bool:
        return self.scored.probability

    @property
    def tallies(self) -> dict[int, Tally]:
        return {at: ranked.tally for at, ranked in self.scored.ranked.items()}

    @property
    def pooled(self) -> Tally:
        return self.scored.pooled

    def for_each_class(self, function: Callable[[int], Result]) -> dict[int, Result]:
        data = self.scored.data
        return dict(zip(data.targets, in_parallel(function, data.targets, data.rows), strict=True))

    def reliability(self, target: int | None) -> Reliability:
        data, design = self.scored.data, self.scored.data.design
        if target is None:
            values, actual = top_label(self.scored)
            ranked = rank(values, actual, design.weights)
            brier = design.sum(design.derived(squared_errors, values, actual)) / design.total
        else:
            values, actual, ranked = self.scored.scores[target], data.actual(target), self.scored.ranked[target]
            brier = self.per_class[target]["brier"].value
        return Reliability(
            ranked.tally,
            None if design.weights is None else ranked.retallied(design.weights**2),
            1.0 if design.units is None else design.clustering(np.subtract(actual, values, dtype=float)),
            brier,
            lambda: miscalibration_p(values, actual, design),
        )


@dataclass(frozen=True)
class _FromScores:
    """Everything that needs the sorted scores, so that they can be let go before the next model's."""

    labelling: Labelling
    measures: Measures
    per_class: dict[int, Measures] = field(default_factory=dict)
    tuned: Array | None = None
    moves: dict[str, Array] = field(default_factory=dict)  # of each metric, as the thresholds are chosen again
    seen: dict[Any, Any] = field(default_factory=dict)


def assess(
    data: Predictions,
    validation: Predictions | None,
    options: Options,
    names: list[str],
    compared: Collection[str],
    look: Callable[[Scores], Any],
) -> tuple[Assessment, Labels]:
    progress.stage("Ranking the scores")
    split, goal = labelling.cross_fitting_split(data, options), goal_of(options)

    def from_scores(model: Model) -> _FromScores:
        cuts = labelling.cuts_known_in_advance(data, model, options, validation)
        marks = {at: cut.threshold for at, cut in cuts.items()}
        scored = sort_scores(data, model, micro=True, marks=marks, deals=split.deals if split else None)
        decided = labelling.label(data, model, scored, cuts, split, options)
        measures = measure_scores(scored, names, options.average, compared)
        if scored is None:
            return _FromScores(decided, measures)
        per_class = _class_measures(scored, measures)
        tuned = None if split is None else labelling.cross_fitted(scored, Goal("f1"), split)
        moves = deviations(scored, decided.rechosen, names, options) if decided.rechosen else {}
        return _FromScores(decided, measures, per_class, tuned, moves, look(_Tallies(scored, decided.cuts, per_class)))

    # With more classes than models, the threads go to the classes: they divide more evenly, in less memory.
    size = 0 if len(data.targets) > len(data.models) else data.rows * len(data.targets)
    studies = dict(zip((model.name for model in data.models), in_parallel(from_scores, data.models, size), strict=True))

    progress.stage("Counting and resampling")
    answer, constant = trivial_answer(data, options)
    labels = {name: study.labelling.labels for name, study in studies.items() if study.labelling.labels is not None}
    *each, trivial = measure_labels(data, [*labels.values(), constant], names, options, detailed=len(labels))
    counted = dict(zip(labels, each, strict=True))
    measures = {
        name: study.measures | (counted[name].overall if name in counted else no_labels(names, data))
        for name, study in studies.items()
    }
    models = [
        _summary(
            data,
            model,
            studies[model.name],
            counted.get(model.name),
            {name: measures[model.name][name] for name in names},
            options,
        )
        for model in data.models
    ]
    progress.stage("Comparing the models")
    baseline = {name: measure.without_spread() for name, measure in trivial.overall.items()}
    moves = [study.moves for study in studies.values()]
    comparisons = {
        name: with_thresholds(found, [each.get(name) for each in moves], goal)
        for name, found in _comparisons(data, measures, labels, compared).items()
    }
    f1 = {None: trivial.overall["f1"]} | {name: found["f1"] for name, found in measures.items()}
    return Assessment(models, answer, baseline, comparisons), Labels(labels, constant, f1)


def _class_measures(scored: Scored, overall: Measures) -> dict[int, Measures]:
    data = scored.data
    if data.positive is not None:
        return {data.positive: {name: measure.without_spread() for name, measure in overall.items()}}
    drawn = len(data.classes) <= MOST_DRAWN_CLASSES
    found = in_parallel(lambda at: measure_class(scored, at, with_recalibration=drawn), data.targets, data.rows)
    return dict(zip(data.targets, found, strict=True))


def _comparisons(
    data: Predictions, measures: dict[str, Measures], labels: dict[str, Array], compared: Collection[str]
) -> dict[str, Comparison]:
    labelled = [at for at, name in enumerate(measures) if name in labels]
    differing = np.zeros((len(measures), len(measures)), np.int64)
    differing[np.ix_(labelled, labelled)] = disagreements(data, list(labels.values()))
    return {
        metric: compare(
            [found[metric] for found in measures.values()], differing if METRICS[metric].needs == "labels" else None
        )
        for metric in compared
    }


def _summary(
    data: Predictions,
    model: Model,
    study: _FromScores,
    counted: LabelMeasures | None,
    measures: Measures,
    options: Options,
) -> ModelSummary:
    measures = {
        name: widen(measure, name, study.moves.get(name)).without_spread() for name, measure in measures.items()
    }
    of_classes = [name for name in PER_CLASS if name in measures]
    unscored = {
        name: missing_output(None) for name in of_classes if METRICS[name].needs == "scores" and model.scores is None
    }
    per_class = {}
    for at, name in enumerate(data.classes):
        found = counted.per_class[at] if counted else no_labels(of_classes, data)
        if at == data.positive:  # its figures are the model's own
            found = {metric: widen(measure, metric, study.moves.get(metric)) for metric, measure in found.items()}
        # The negative class of two has the same AUC as the positive.
        per_class[name] = found | {"roc_auc": measures["roc_auc"]} | study.per_class.get(at, {}) | unscored
    return ModelSummary(
        name=model.name,
        output="labels" if model.scores is None else "probabilities" if model.probability else "scores",
        source=study.labelling.source,
        cuts=study.labelling.cuts,
        measures=measures,
        per_class=per_class,
        cells=counted.cells if counted else [],
        tuned_f1=_tuned_f1(data, study, measures, options),
        invalid=model.invalid if study.labelling.labels is model.labels else {},  # a threshold replaces saved labels
        probability_sum=model.probability_sum,
        negated=model.negated,
        seen=study.seen,
    )


def _tuned_f1(data: Predictions, study: _FromScores, measures: Measures, options: Options) -> Measure | None:
    if (labels := study.tuned) is None:
        return None
    if study.moves and parse_goal(options.goal or "")[0] == "f1":
        return measures["f1"]
    if data.positive is None:
        return measure_labels(data, [labels], ["f1"], options)[0].overall["f1"].without_spread()
    cells = count_cells(data.actual(data.positive), labels == data.positive, data.design)
    return rate(cells, Rate((TP,), (FP, FN), as_f1=True))


def trivial_answer(data: Predictions, options: Options) -> tuple[list[str], Array]:
    flag_all = options.rank_by not in _FAVOUR_THE_COMMONEST or data.task == "multilabel"
    if by_cost := options.cost_decides:
        positives = float(data.support[data.targets].sum())
        negatives = data.design.total * len(data.targets) - positives
        flag_all = negatives * (options.cost_fp or 0) <= positives * (options.cost_fn or 0)
    if data.task == "multilabel":
        return list(data.classes) * flag_all, np.full_like(data.truth, flag_all)
    answer = int(np.argmax(data.support))
    if data.positive is not None and (flag_all or by_cost):
        answer = data.positive if flag_all else 1 - data.positive
    return [data.classes[answer]], np.full_like(data.truth, answer)
