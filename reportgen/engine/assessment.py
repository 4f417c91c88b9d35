"""Decides each model's labels, and measures it and the trivial baseline on all the rows."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from reportgen.engine import labelling, outputs
from reportgen.engine.label_measures import Labelled, LabelMeasures, disagreements, labelled, measure_labels, no_labels
from reportgen.engine.labelling import Labelling
from reportgen.engine.ranking import Scored, sort_scores
from reportgen.engine.score_measures import measure_class, measure_losses, measure_scores, missing_output
from reportgen.engine.selective import reliability
from reportgen.engine.summaries import Assessment, Cut, Keys, ModelSummary, Reliability, Result, Scores, Traits, goal_of
from reportgen.engine.threshold_variation import deviations, widen, with_thresholds
from reportgen.execution import progress
from reportgen.execution.streamed import StreamedDesign
from reportgen.execution.threads import for_each, in_parallel, together
from reportgen.inputs.predictions import Model, Predictions
from reportgen.metrics.registry import PER_CLASS
from reportgen.options.values import Options
from reportgen.record.core import MOST_DRAWN_CLASSES
from reportgen.stats.arrays import Array, indicator
from reportgen.stats.bands import Bands, bands
from reportgen.stats.compare import compare
from reportgen.stats.design import Column
from reportgen.stats.goals import Goal
from reportgen.stats.intervals import Measure, Measures
from reportgen.stats.proportions import FN, FP, TP, Rate, count_cells, rate
from reportgen.stats.tally import Tally

# With two classes only the positive answer has any F1, so the commonest class is the best answer only for these.
_FAVOUR_THE_COMMONEST = ("accuracy", "specificity", "npv", "f1_macro", "f1_micro", "f1_weighted")
_KEPT_SCORES = 20_000_000


@dataclass(frozen=True)
class Labels:
    """The rows' labels as they were decided, and what else later questions need."""

    by_model: dict[str, Column]
    rows: Labelled  # those of `by_model`, and then the baseline's
    disagreements: Array  # between them
    scored: dict[str, Scored]  # kept where there is room, to spare ranking them again
    f1: dict[str | None, Measure]  # with their spreads; None is the baseline
    traits: dict[str, Traits]
    cuts: dict[str, dict[int, Cut]]
    first_alike: dict[str, str]  # for each model, the first one with the same output


@dataclass(frozen=True)
class _Tallies:
    scored: Scored
    cuts: dict[int, Cut]
    per_class: dict[int, Measures]
    bands: Bands | None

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
        scored, data = self.scored, self.scored.data
        if target is None:
            return reliability(*scored.top_label, data.design)
        brier = self.per_class[target]["brier"].value
        return reliability(scored.scores[target], data.actual(target), scored.ranked[target], data.design, brier)


@dataclass(frozen=True)
class _FromScores:
    """Everything that needs the sorted scores, so that they can be let go before the next model's."""

    labelling: Labelling
    measures: Measures
    per_class: dict[int, Measures] = field(default_factory=dict)
    tuned_f1: Measure | None = None
    moves: dict[str, Array] = field(default_factory=dict)  # of each metric, as the thresholds are chosen again
    tallied: Keys = field(default_factory=dict)
    scored: Scored | None = None


def assess(
    data: Predictions,
    validation: Predictions | None,
    options: Options,
    names: list[str],
    compared: Collection[str],
    from_tallies: Callable[[Scores], Keys],
) -> tuple[Assessment, Labels]:
    progress.stage("Ranking the scores")
    declared = [options.metrics[name] for name in names]
    split, goal = labelling.cross_fitting_split(data, options), goal_of(options)

    keep = isinstance(data.design, StreamedDesign) or data.rows * len(data.targets) * len(data.models) <= _KEPT_SCORES

    def from_scores(model: Model) -> _FromScores:
        cuts = labelling.cuts_known_in_advance(data, model, options, validation)
        marks = {at: cut.threshold for at, cut in cuts.items()}
        scored, losses = together(
            lambda: sort_scores(data, model, True, marks, split),
            lambda: measure_losses(data, model, declared, compared),
        )
        decided = labelling.label(data, model, scored, cuts, split, options)
        if scored is None:
            return _FromScores(decided, measure_scores(None, declared, options.average, compared))
        same_goal = decided.rechosen and goal and goal.kind == "f1"  # then its F1 is the tuned one already
        measures, per_class, tuned, banded = together(
            lambda: measure_scores(scored, declared, options.average, compared) | losses,
            lambda: _class_measures(scored),
            lambda: None if split is None or same_goal else _tuned_f1(scored, options),
            lambda: _bands(scored),
        )
        if data.positive is not None:
            per_class = {data.positive: {name: measure.without_spread() for name, measure in measures.items()}}
        moves = deviations(scored, decided.rechosen, names, options) if decided.rechosen else {}
        tallied = from_tallies(_Tallies(scored, decided.cuts, per_class, banded))
        return _FromScores(decided, measures, per_class, tuned, moves, tallied, scored if keep and split else None)

    # With more classes than models, the threads go to the classes: they divide more evenly, in less memory.
    size = 0 if len(data.targets) > len(data.models) else data.rows * len(data.targets)
    studies = dict(zip((model.name for model in data.models), in_parallel(from_scores, data.models, size), strict=True))

    progress.stage("Counting and resampling")
    answer, constant = trivial_answer(data, options)
    labels = {name: study.labelling.labels for name, study in studies.items() if study.labelling.labels is not None}
    of_scores = [name for name in compared if options.metrics[name].needs != "labels"]

    def count() -> tuple[Any, ...]:
        rows = labelled(data, [*labels.values(), constant])
        return rows, *together(
            lambda: measure_labels(data, rows, names, options, len(labels)), lambda: disagreements(rows)
        )

    def of_outputs(model: Model) -> Traits:
        return outputs.traits(data, model, labels.get(model.name), constant)

    (rows, (*each, trivial), differing), by_scores, traits, twins = together(
        count,
        lambda: for_each(lambda name: compare([study.measures[name] for study in studies.values()]), of_scores),
        lambda: for_each(of_outputs, data.models),
        lambda: outputs.first_alike(data),
        size=size,
    )
    counted = dict(zip(labels, each, strict=True))
    measures = {
        name: study.measures | (counted[name].overall if name in counted else no_labels(declared, data))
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
    with_labels = [at for at, name in enumerate(measures) if name in labels]
    between = np.zeros((len(measures), len(measures)), np.int64)
    between[np.ix_(with_labels, with_labels)] = differing[:-1, :-1]
    of_labels = [name for name in compared if name not in of_scores]
    by_labels = for_each(lambda name: compare([found[name] for found in measures.values()], between), of_labels)
    found = dict(zip([*of_scores, *of_labels], [*by_scores, *by_labels], strict=True))
    comparisons = {name: with_thresholds(found[name], [each.get(name) for each in moves], goal) for name in compared}
    f1 = {None: trivial.overall["f1"]} | {name: own["f1"] for name, own in measures.items()}
    kept = {name: study.scored for name, study in studies.items() if study.scored}
    return Assessment(models, answer, baseline, comparisons), Labels(
        labels,
        rows,
        differing,
        kept,
        f1,
        dict(zip(studies, traits, strict=True)),
        {each.name: each.cuts for each in models},
        twins,
    )


def _bands(scored: Scored) -> Bands | None:
    if scored.data.positive is None:
        return None
    scores, actual, ranked = scored.top_label
    return bands(ranked, scores, actual, scored.data.design) if ranked.tally.has_both_classes else None


def _class_measures(scored: Scored) -> dict[int, Measures]:
    """Of more than two classes."""
    data = scored.data
    targets, drawn = data.targets if data.positive is None else [], len(data.classes) <= MOST_DRAWN_CLASSES
    found = in_parallel(lambda at: measure_class(scored, at, with_recalibration=drawn), targets, data.rows)
    return dict(zip(targets, found, strict=True))


def _summary(
    data: Predictions,
    model: Model,
    study: _FromScores,
    counted: LabelMeasures | None,
    measures: Measures,
    options: Options,
) -> ModelSummary:
    measures = {
        name: widen(measure, options.metrics[name], study.moves.get(name)).without_spread()
        for name, measure in measures.items()
    }
    of_classes = [name for name in PER_CLASS if name in measures]
    unscored = {
        name: missing_output(None)
        for name in of_classes
        if options.metrics[name].needs == "scores" and model.scores is None
    }
    per_class = {}
    for at, name in enumerate(data.classes):
        found = counted.per_class[at] if counted else no_labels([options.metrics[each] for each in of_classes], data)
        if at == data.positive:  # its figures are the model's own
            found = {
                metric: widen(measure, options.metrics[metric], study.moves.get(metric))
                for metric, measure in found.items()
            }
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
        tuned_f1=study.tuned_f1 or (measures["f1"] if study.moves else None),
        invalid=model.invalid if study.labelling.labels is model.labels else {},  # a threshold replaces saved labels
        mends=model.mends,
        probability_sum=model.probability_sum,
        negated=model.negated,
        tallied=study.tallied,
    )


def _tuned_f1(scored: Scored, options: Options) -> Measure:
    data, labels = scored.data, labelling.cross_fitted(scored, Goal("f1"))
    if data.positive is None:
        return measure_labels(data, labelled(data, [labels]), ["f1"], options)[0].overall["f1"].without_spread()
    flagged = data.design.derived(partial(indicator, index=data.positive), labels)
    return rate(count_cells(data.actual(data.positive), flagged, data.design), Rate((TP,), (FP, FN), as_f1=True))


def trivial_answer(data: Predictions, options: Options) -> tuple[list[str], Column]:
    flag_all = options.rank_by not in _FAVOUR_THE_COMMONEST or data.task == "multilabel"
    if by_cost := options.cost_decides:
        positives = float(data.support[data.targets].sum())
        negatives = data.design.total * len(data.targets) - positives
        flag_all = negatives * (options.cost_fp or 0) <= positives * (options.cost_fn or 0)
    if data.task == "multilabel":
        return list(data.classes) * flag_all, data.design.column(partial(np.full_like, fill_value=flag_all), data.truth)
    answer = int(np.argmax(data.support))
    if data.positive is not None and (flag_all or by_cost):
        answer = data.positive if flag_all else 1 - data.positive
    return [data.classes[answer]], data.design.column(partial(np.full_like, fill_value=answer), data.truth)
