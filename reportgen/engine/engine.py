"""The engine answers the sections' questions by passes over the rows, whoever runs those: this process or Spark."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa

from reportgen.engine import (
    assessment,
    costs,
    counting,
    error_rows,
    expectation,
    levels,
    outputs,
    runs,
    segments,
    selective,
    suspects,
    yardstick,
)
from reportgen.engine.label_measures import Labelled, measure_labels
from reportgen.engine.score_measures import shift_of
from reportgen.engine.study import Study
from reportgen.engine.summaries import (
    Aim,
    Asked,
    Assessment,
    ErrorCounts,
    Facts,
    Level,
    ModelSummary,
    Noise,
    Outcomes,
    Partition,
    Reliability,
    Search,
    Selective,
    Swap,
    Sweep,
    Traits,
    Tuned,
)
from reportgen.engine.thresholds import Thresholds
from reportgen.engine.tuner import Tuner
from reportgen.execution.threads import begin, for_each
from reportgen.inputs.predictions import Division, Model, Predictions
from reportgen.options.goals import Goal
from reportgen.options.values import Options
from reportgen.record.decision_file import ANSWER, Line
from reportgen.stats import standardised
from reportgen.stats.arrays import Array, indicator
from reportgen.stats.compare import Comparison, compare, count_disagreements
from reportgen.stats.design import Column, as_array
from reportgen.stats.intervals import Measure, Measures, symmetric
from reportgen.stats.platt import better_line
from reportgen.stats.resampling import centred
from reportgen.stats.shift import Shift
from reportgen.stats.standardised import Excess
from reportgen.stats.tuning import on_new_rows


class Engine:
    """Answers questions about the measured models.

    Questions name algorithms. With --run, what cannot be averaged over the runs is that of the median one.
    """

    def __init__(
        self,
        data: Predictions,
        validation: Predictions | None,
        facts: Facts,
        studies: dict[str, Study],
        thresholds: Thresholds,
        aim: Aim,
        asked: Asked,
        options: Options,
    ) -> None:
        self.facts, self.aim = facts, aim
        self.reference, self.margins = thresholds.reference, thresholds.margins
        self._data, self._held, self._asked, self._options = data, validation, asked, options
        self._thresholds, self._labellings = thresholds, thresholds.labellings
        self._models, self._runs = {model.name: model for model in data.models}, runs.runs_of(data)
        self._by_model = {
            name: labelling.labels for name, labelling in self._labellings.items() if labelling.labels is not None
        }
        self.error_bounds = {"roc_auc": 0.0, "average_precision": 0.0}  # from binning, over all measured so far
        # These begin now, so that on streamed rows they share their passes.
        count = partial(assessment.count, data, studies, asked=asked, aim=aim.metric, options=options)
        self._counted = begin(partial(count, thresholds.labellings))
        is_tuned = any(self._labellings[name] is not given for name, given in thresholds.as_given.items())
        self._as_given = begin(partial(count, thresholds.as_given)) if is_tuned else self._counted
        self._expected = begin(lambda: expectation.expected(self._counted().assessment, thresholds, aim, options))
        self._medians = begin(lambda: runs.median_runs(self._expected(), self._runs, aim.metric, options))
        self._doubts = begin(lambda: suspects.doubts(data, options))
        self._of_scores = begin(lambda: assessment.compare_scores(studies, asked, options))
        self._first_alike = begin(lambda: outputs.first_alike(data))
        constant = assessment.trivial_answer(data, aim.metric, options)[1]
        self._traits = {
            model.name: begin(partial(outputs.traits, data, model, self._labellings[model.name].labels, constant))
            for model in data.models
        }

    def assessment(self) -> Assessment:
        """Return every model's figures for new rows, and their comparisons."""
        expected = self._expected()
        for model in expected.models:
            self._note_errors([model.measures, *model.per_class.values()])
        comparisons = expected.comparisons | self._of_scores()
        in_order = {name: comparisons[name] for name in self._asked.compared}
        return self._over_runs(replace(expected, comparisons=in_order))

    def as_given(self) -> dict[str, ModelSummary]:
        """Return every model's figures before tuning."""
        untuned = self._over_runs(replace(self._as_given().assessment, comparisons={}))
        return {model.name: model for model in untuned.models}

    def _over_runs(self, by_run: Assessment) -> Assessment:
        return runs.combined(by_run, self._runs, self._medians(), self._options)

    @property
    def _median(self) -> dict[str, str]:
        """The name of each algorithm's median run."""
        return {name: self._runs[name][run] for name, run in self._medians().items()}

    def _note_errors(self, measured: Iterable[Measures]) -> None:
        """Raise `error_bounds` to the largest binning errors among these measures."""
        for measures in measured:
            for name, measure in measures.items():
                for kind, bound in self.error_bounds.items():
                    if measure.error and name.startswith(kind):
                        self.error_bounds[kind] = max(bound, measure.error)

    def _coded(self, partition: Partition) -> Division:
        coded = self._data.folds if partition.kind == "fold" else self._data.divisions[partition.kind, partition.column]
        assert coded is not None
        return coded

    def _positions(self, models: Sequence[str]) -> list[int]:
        return [list(self._by_model).index(self._median[name]) for name in models]

    def _labelled(self, models: Sequence[str]) -> Labelled:
        return self._counted().rows.among(self._positions(models))

    def _shown(self, model: str) -> Model:
        return self._models[self._median[model]]

    def by_level(
        self, kind: str, names: Sequence[str], challenge: tuple[str, str] | None = None
    ) -> dict[Partition, list[Level]]:
        """Measure the models in each level of one kind of column.

        `challenge` names a leader, and the metric on which to look for its rival in each level.
        """
        data, options = self._data, self._options
        partitions = [partition for partition in self.facts.partitions if partition.kind == kind]
        divisions = [self._coded(partition) for partition in partitions]
        if kind == "time" and data.by_row:  # a period is judged as it was, not as a sample of days
            data = replace(data, design=data.by_row)
        paired = None if options.run else challenge

        def over_runs(level: Level) -> Level:
            level = replace(level, measures=runs.means_by_algorithm(level.measures, self._runs, options))
            if challenge is None:
                return level
            leader, metric = challenge
            return replace(level, rival=runs.rival(level, leader, options.metrics[metric]))

        measured = levels.measure(data, self._by_model, divisions, names, paired, options)
        by_partition = {}
        for partition, its_levels in zip(partitions, measured, strict=True):
            for level in its_levels:
                self._note_errors(level.measures.values())
            by_partition[partition] = [over_runs(level) for level in its_levels] if options.run else its_levels
        return by_partition

    def excess_errors(self, partition: Partition, model: str, of_class: int | None = None) -> dict[str, list[Excess]]:
        """Set each level's errors of each kind, or one class's misses, against what its classes predict."""
        data, coded, run_names = self._data, self._coded(partition), self._runs[model]
        targets = data.targets if of_class is None else [of_class]
        # Each kind of error is counted among the rows that are of the class (True), or among the others.
        if of_class is not None:
            kinds = {"miss rate": True}
        elif data.task == "multiclass":
            kinds = {"error rate": True}
        else:
            kinds = {"miss rate": True, "false alarm rate": False}

        def where_class(column: Column, at: int, side: bool) -> Column:
            return data.design.derived(lambda codes: indicator(codes, at) == side, column)

        def of_run(side: bool, name: str) -> list[Excess]:
            members = data.truth if side or data.known is None else as_array(data.truth) | ~data.known
            strata = (
                (where_class(members, at, side), where_class(self._by_model[name], at, not side)) for at in targets
            )
            return standardised.excess_errors(strata, coded.codes, len(coded.names), data.design)

        def of_kind(side: bool) -> list[Excess]:
            by_run = for_each(partial(of_run, side), run_names.values())
            return [runs.worst_run(dict(zip(run_names, level, strict=True))) for level in zip(*by_run, strict=True)]

        return dict(zip(kinds, for_each(of_kind, kinds.values()), strict=True))

    def excess_positives(self, partition: Partition, of_class: int | None = None) -> list[Excess]:
        """Set each level's share of positives against the others', and then its share of negatives."""
        design, coded = self._data.design, self._coded(partition)
        actual = self._data.actual(self._data.targets[0] if of_class is None else of_class)

        def excess(rows: Column) -> list[Excess]:
            strata = [(design.derived(np.ones_like, actual), rows)]
            return standardised.excess_errors(strata, coded.codes, len(coded.names), design)

        of_positives, of_negatives = for_each(excess, (actual, design.derived(np.logical_not, actual)))
        return of_positives + of_negatives

    def outcomes(self, partition: Partition) -> list[Outcomes]:
        """Measure the outcomes in each protected level.

        The selection rate is that of the favourable class, and the rest is of the positive one if there is one.
        """
        return [
            replace(level, measures=runs.means_by_algorithm(level.measures, self._runs, self._options))
            for level in levels.outcomes(self._data, self._by_model, self._coded(partition))
        ]

    def _yardstick(self, model: str, aim: str) -> yardstick.Yardstick:
        data, run = self._data, self._median[model]
        counts = next(summary.counted for summary in self._counted().assessment.models if summary.name == run)
        if data.positive is None:
            return yardstick.of_classes(data, counts)
        swept, merit = self.sweep(model, aim), self._tuner.objective(aim).of_target
        of_positive = counts.at([data.positive])
        return yardstick.of_two_classes(data.positive, of_positive, merit, swept)

    def segments(self, models: Sequence[str], aim: str, names: Sequence[str]) -> Search:
        """Search for where the first model fails, or is behind the second."""
        algorithm_of = {self._median[name]: name for name in models}
        labels = {run: self._by_model[run] for run in algorithm_of}
        search = segments.find(self._data, labels, self._yardstick(models[0], aim), names, self._options)

        def by_algorithm(level: Level) -> Level:
            return replace(level, measures={algorithm_of[run]: measures for run, measures in level.measures.items()})

        renamed = [
            replace(segment, there=by_algorithm(segment.there), elsewhere=by_algorithm(segment.elsewhere))
            for segment in search.segments
        ]
        return replace(search, segments=renamed)

    def harm_by_level(self, partition: Partition, model: str, aim: str) -> list[float]:
        labels = self._by_model[self._median[model]]
        return segments.harm_by_level(self._data, labels, self._yardstick(model, aim), self._coded(partition))

    def noise(self) -> Noise | None:
        return self._doubts().noise

    def without_suspects(self, model: str, metric: str) -> Level:
        """Measure all the models without the rows whose label is more likely wrong than right."""
        doubts, design = self._doubts(), self._data.design
        kept = Division(("kept",), design.in_pieces(doubts.suspected, self._data.truth, *doubts.outputs))
        paired = None if self._options.run else (model, metric)
        [[level]] = levels.measure(self._data, self._by_model, [kept], [metric], paired, self._options)
        return replace(level, measures=runs.means_by_algorithm(level.measures, self._runs, self._options))

    def shift(self, model: str) -> Shift | None:
        return shift_of(self._data, self._shown(model))

    def swap(self, model: str, against: str) -> Swap:
        return counting.swap(self._labelled([model, against]), self.facts)

    def selective(self, model: str) -> Selective | None:
        """Return accuracy against coverage, or None where nothing says how sure the model is."""
        shown = self._shown(model)
        return selective.selective(
            self._data, shown, self._by_model[shown.name], self._labellings[shown.name].cuts, self._held, self._options
        )

    def stated_reliability(self, model: str) -> Reliability | None:
        return selective.stated_reliability(self._data, self._shown(model))

    def calibration(self, model: str) -> dict[str, Line]:
        """Return the curves that would make a model's probabilities right, as the decision file holds them."""
        data, shown = self._data, self._shown(model)
        labels = self._by_model.get(shown.name)
        if shown.probability and data.task != "multiclass":
            scores = data.scores_of(shown)
            problems = {data.classes[at]: data.where_known(at, scores[at], data.actual(at)) for at in data.targets}
        elif labels is None:
            return {}
        else:
            confidence = selective.confidence_of(data, shown, labels)
            if confidence is None:
                return {}
            problems = {ANSWER: (data.design, confidence, data.design.derived(np.equal, labels, data.truth))}

        def fit(name: str) -> tuple[float, float] | None:
            design, probability, actual = problems[name]
            return better_line(probability, actual, design)

        return {name: Line(*line) for name, line in zip(problems, for_each(fit, problems), strict=True) if line}

    def quadratic_kappas(self, models: Sequence[str]) -> tuple[list[float], Comparison]:
        """Measure and compare the quadratic kappas, for classes that only look as if they had an order."""
        by_model = measure_labels(self._data, self._labelled(models), ["quadratic_kappa"], self._options)
        kappas = [measures.overall["quadratic_kappa"] for measures in by_model]
        return [kappa.value for kappa in kappas], compare(kappas, self.discordant(models))

    def error_rows(self) -> pa.Table:
        """Return the table for --errors, which never enters the record."""
        return error_rows.table(self._data, self._by_model, self._doubts())

    def confusion(self, model: str, as_given: bool = False) -> Array:
        """Return a model's confusion matrix.

        Actual classes are in rows, and the last column holds the answers that are no class.
        """
        counted = self._as_given() if as_given else self._counted()
        labelled = [summary.name for summary in counted.assessment.models if summary.has_labels]
        return counting.confusion(counted.rows.among([labelled.index(self._median[model])]), self.facts)

    def error_counts(self, models: Sequence[str], paired: int) -> ErrorCounts:
        return counting.error_counts(self._labelled(models), paired, self.facts)

    def discordant(self, models: Sequence[str]) -> Array:
        """Count, for each two models, the rows that only one of them gets right."""
        rows = self._labelled(models)
        if self._data.task == "multilabel":  # there a row can hold several errors
            return count_disagreements([rows.wrong(at) for at in range(len(models))], rows.design)
        positions = self._positions(models)
        return np.asarray(self._counted().disagreements[np.ix_(positions, positions)])

    def most_confident_errors(self, count: int) -> list[tuple[str, str, float | None]]:
        """Return the id, true label and mean confidence of the surest rows that every model gets wrong."""
        return error_rows.most_confident(self._data, self._by_model, count)

    def traits(self, model: str) -> Traits:
        """Return what the output of a model, or of one run, is like."""
        return self._traits[self._median.get(model, model)]()

    def same_output(self, first: str, second: str) -> bool:
        """Return whether two models saved the same scores and labels, run for run."""
        first_alike = self._first_alike()
        ours = [first_alike[run] for run in self._runs[first].values()]
        theirs = [first_alike[run] for run in self._runs[second].values()]
        return ours == theirs

    def against_baseline(self, model: str, metric: str) -> Comparison:
        counted, pair = self._counted(), [*self._positions([model]), -1]
        measures = [counted.paired[name][metric] for name in (self._median[model], None)]
        return compare(measures, counted.disagreements[np.ix_(pair, pair)])

    def can_tune(self, model: str) -> bool:
        return self._thresholds.tuner is not None and self._tuner.can_tune(model)

    @property
    def _tuner(self) -> Tuner:
        assert self._thresholds.tuner is not None
        return self._thresholds.tuner

    def tuned(self, model: str, goal: Goal) -> Tuned:
        """Return what the model would give at the best thresholds for a goal, beside the labels that it has."""
        tuner, metric = self._tuner, self._options.metrics[goal.metric]
        tuning, merit = tuner.tuning(model, goal), tuner.objective(metric.name).overall
        counts = tuner.counts_at(model, tuning.chosen, metric.name)
        value = float(merit(on_new_rows(counts.at(0), *tuner.optimism(model, tuning, metric.name))))
        if self._median[model] in self._by_model:
            now = merit(tuner.counts(model, self._labellings, metric.name))
        else:
            now = tuning.at_best * np.nan  # it has no labels
        spread = np.concatenate([centred((merit(counts) - now)[1:]), centred(tuning.if_rechosen[1:])])
        grids = zip(tuner.grids(model).items(), tuning.chosen, strict=True)
        return Tuned(
            thresholds={at: float(grid[position]) for (at, grid), position in grids},
            value=tuner.measure(metric.name, metric.direction * value, metric.direction * tuning.at_best[1:]),
            gain=self._paired(value - float(now[0]), float(spread @ spread)),
            losses=np.nan_to_num(tuning.at_best - now),
        )

    def gain_on_champion(self, model: str, champion: str, metric: str, difference: float, retraining: float) -> Measure:
        """Give an interval to the difference between a model and the champion's labels as given.

        `retraining` is the variance between their runs.
        """
        tuner, merit = self._tuner, self._tuner.objective(metric).overall
        new = merit(tuner.counts(model, self._labellings, metric))
        old = merit(tuner.counts(champion, self._thresholds.as_given, metric))
        spread = centred((new - old)[1:])
        if tuning := self._thresholds.tunings.get(model):
            spread = np.concatenate([spread, centred(tuning.if_rechosen[1:])])
        return self._paired(difference, float(spread @ spread) + retraining)

    def _paired(self, difference: float, variance: float) -> Measure:
        return Measure(difference, variance, "paired bootstrap", symmetric(difference, variance, self._tuner.df))

    def saving(self, model: str, against: str | None) -> Measure:
        """Return the cost that a two-class model saves on another's labels as given, or on flagging nothing."""
        data, fixed = self._data, self._options.fixed_costs
        assert data.positive is not None
        if fixed:
            data = replace(data, costs=data.design.derived(np.array(fixed).take, data.actual(data.positive)))
        nothing = data.design.derived(partial(np.full_like, fill_value=1 - data.targets[0]), data.truth)
        others = self._thresholds.as_given[self._median[against]].labels if against else nothing
        assert others is not None
        return costs.saving(data, self._by_model[self._median[model]], others)

    def sweep(self, model: str, metric: str) -> Sweep | None:
        """Return a two-class model's counts and metric at each threshold, or None if it has no thresholds."""
        run = self._median[model]
        return self._tuner.sweep(model, run, metric, self._labellings[run]) if self._thresholds.tuner else None
