"""The engine answers the sections' questions by passes over the rows, whoever runs those: this process or Spark."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import copy
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa

from reportgen.engine import (
    assessment,
    costs,
    counting,
    error_rows,
    labelling,
    levels,
    outputs,
    runs,
    segments,
    selective,
    suspects,
    yardstick,
)
from reportgen.engine.facts import facts_of
from reportgen.engine.label_measures import Labelled, measure_labels
from reportgen.engine.labelling import Labelling
from reportgen.engine.score_measures import shift_of, with_cutoffs
from reportgen.engine.study import study_all
from reportgen.engine.summaries import (
    Asked,
    Assessment,
    Cut,
    ErrorCounts,
    Facts,
    Level,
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
from reportgen.engine.threshold_variation import AT_AN_OPTIMUM, widen, with_thresholds
from reportgen.engine.tuner import Tuner
from reportgen.execution.threads import begin, for_each
from reportgen.inputs.predictions import Division, Model, Predictions, Validation
from reportgen.options.values import Options
from reportgen.record.core import Decision, LabelSource
from reportgen.stats import standardised
from reportgen.stats.arrays import Array, indicator
from reportgen.stats.capacity import Capacity
from reportgen.stats.compare import Comparison, compare, count_disagreements
from reportgen.stats.counts import Counts
from reportgen.stats.design import Column, as_array
from reportgen.stats.goals import Goal
from reportgen.stats.intervals import Measure, Measures, moved
from reportgen.stats.resampling import centred
from reportgen.stats.shift import Shift
from reportgen.stats.standardised import Excess


class Engine:
    """Questions name algorithms. With --run, what cannot be averaged over the runs is that of the median one."""

    def __init__(
        self, data: Predictions, validation: Validation | None, options: Options, ask: Callable[[Facts], Asked]
    ) -> None:
        self._options, self.facts = options, facts_of(data, validation)
        self._asked = asked = ask(self.facts)
        self._data = data = with_cutoffs(data, map(options.metrics.__getitem__, asked.names), options)
        self._held = validation.data if validation else None
        self._models, self._runs = {model.name: model for model in data.models}, runs.runs_of(data)
        self.error_bounds = {"roc_auc": 0.0, "average_precision": 0.0}  # from binning, over all measured so far
        self._level_scores: levels.Known = {}
        self._doubts = begin(lambda: suspects.doubts(data, options))
        self._studies = studies = study_all(data, self._held, options, asked)
        self._tuner = None if data.task == "multiclass" else Tuner(data, self._held, studies, self._runs, options)
        self._of_scores = begin(lambda: assessment.compare_scores(studies, asked, options))
        self._first_alike = begin(lambda: outputs.first_alike(data))
        aim = (
            "expected_cost"
            if options.cost_decides
            else options.rank_by or (options.goal_metric if options.goal_metric in options.metrics.own else None)
        )
        self._label({name: study.labelling for name, study in studies.items()}, aim)
        self._medians = begin(lambda: runs.median_runs(self._counted().assessment, self._runs, options))
        constant = assessment.trivial_answer(data, aim, options)[1]
        self._traits = {
            each.name: begin(partial(outputs.traits, data, each, studies[each.name].labelling.labels, constant))
            for each in data.models
        }

    def _label(self, labellings: dict[str, Labelling], aim: str | None) -> None:
        self._labellings = labellings
        self._by_model = {name: each.labels for name, each in labellings.items() if each.labels is not None}
        self._counted = begin(
            lambda: assessment.count(self._data, self._studies, labellings, self._asked, aim, self._options)
        )

    def relabelled(self, thresholds: Mapping[str, dict[int, float]], aim: str) -> "Engine":
        """The same rows are asked about with these algorithms at these thresholds, and the baseline best by `aim`.

        Cross-fitted labels give way to those of the threshold that would be shipped.
        """

        def of_model(model: Model) -> Labelling:
            own = self._labellings[model.name]
            if model.algorithm in thresholds:
                cuts = {at: Cut(each, Decision("tuned", each)) for at, each in thresholds[model.algorithm].items()}
            elif own.source == "cross_fitted":
                cuts = own.cuts
            else:
                return own
            source: LabelSource = "tuned" if model.algorithm in thresholds else own.source
            return Labelling(
                source, labelling.at_cuts(self._data, self._data.scores_of(model), cuts), cuts, pinned=own.pinned
            )

        found = copy(self)
        found._label({each.name: of_model(each) for each in self._data.models}, aim)
        return found

    def assessment(self) -> Assessment:
        found = self._counted().assessment
        self._note_errors(each for model in found.models for each in (model.measures, *model.per_class.values()))
        comparisons = found.comparisons | self._of_scores()
        return self._over_runs(replace(found, comparisons={name: comparisons[name] for name in self._asked.compared}))

    def _over_runs(self, found: Assessment) -> Assessment:
        return runs.combined(found, self._runs, self._medians(), self._options)

    @property
    def _median(self) -> dict[str, str]:
        return {name: self._runs[name][run] for name, run in self._medians().items()}

    def _note_errors(self, found: Iterable[Measures]) -> None:
        for name, measure in (entry for measures in found for entry in measures.items() if entry[1].error):
            for kind in filter(name.startswith, self.error_bounds):
                self.error_bounds[kind] = max(self.error_bounds[kind], measure.error)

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
        """`challenge` names a leader, and the metric on which to look for its rival in each level."""
        options, partitions = self._options, [each for each in self.facts.partitions if each.kind == kind]
        coded, paired = list(map(self._coded, partitions)), None if options.run else challenge
        found = levels.measure(self._data, self._by_model, coded, names, paired, options, self._level_scores)
        self._note_errors(each for own in found for level in own for each in level.measures.values())

        def over_runs(level: Level) -> Level:
            level = replace(level, measures=runs.means_by_algorithm(level.measures, self._runs, options))
            return replace(level, rival=challenge and runs.rival(level, challenge[0], options.metrics[challenge[1]]))

        return {
            each: list(map(over_runs, own)) if options.run else own for each, own in zip(partitions, found, strict=True)
        }

    def excess_errors(self, partition: Partition, model: str, of_class: int | None = None) -> dict[str, list[Excess]]:
        """For each kind of error, or one class's misses, this sets each level against what its classes predict."""
        data, coded, own = self._data, self._coded(partition), self._runs[model]
        kinds = {"error rate": True} if data.task == "multiclass" else {"miss rate": True, "false alarm rate": False}
        kinds, targets = (kinds, data.targets) if of_class is None else ({"miss rate": True}, [of_class])

        def has(column: Column, at: int, side: bool) -> Column:
            return data.design.derived(lambda codes: indicator(codes, at) == side, column)

        def of_run(side: bool, name: str) -> list[Excess]:
            members = data.truth if side or data.known is None else as_array(data.truth) | ~data.known
            strata = ((has(members, at, side), has(self._by_model[name], at, not side)) for at in targets)
            return standardised.excess_errors(strata, coded.codes, len(coded.names), data.design)

        def of_kind(side: bool) -> list[Excess]:
            found = for_each(partial(of_run, side), own.values())
            return [runs.worst_run(dict(zip(own, level, strict=True))) for level in zip(*found, strict=True)]

        return dict(zip(kinds, for_each(of_kind, kinds.values()), strict=True))

    def excess_positives(self, partition: Partition, of_class: int | None = None) -> list[Excess]:
        """This sets each level's share of positives against the others', and then its share of negatives."""
        design, coded = self._data.design, self._coded(partition)
        actual = self._data.actual(self._data.targets[0] if of_class is None else of_class)

        def excess(rows: Column) -> list[Excess]:
            strata = [(design.derived(np.ones_like, actual), rows)]
            return standardised.excess_errors(strata, coded.codes, len(coded.names), design)

        return [each for side in for_each(excess, (actual, design.derived(np.logical_not, actual))) for each in side]

    def outcomes(self, partition: Partition) -> list[Outcomes]:
        """The selection rate is that of the favourable class, and the rest is of the positive one if there is one."""
        return [
            replace(level, measures=runs.means_by_algorithm(level.measures, self._runs, self._options))
            for level in levels.outcomes(self._data, self._by_model, self._coded(partition))
        ]

    def _yardstick(self, model: str, aim: str) -> yardstick.Yardstick:
        data, run, metric = self._data, self._median[model], self._options.metrics[aim]
        cells = next(each.cells for each in self._counted().assessment.models if each.name == run)
        counts = Counts(*np.array([each.sums for each in cells], float).T)
        if data.positive is None:
            return yardstick.of_classes(data, counts)
        swept, merit = self.sweep(model, aim), self._tuning.objective(metric).of_target
        own = counts.at([data.positive])
        return yardstick.of_two_classes(data.positive, own, merit, swept)

    def segments(self, models: Sequence[str], aim: str, names: Sequence[str]) -> Search:
        """The search is for where the first model fails, or is behind the second."""
        runs = {self._median[name]: name for name in models}
        labels = {run: self._by_model[run] for run in runs}
        found = segments.find(self._data, labels, self._yardstick(models[0], aim), names, self._options)

        def named(level: Level) -> Level:
            return replace(level, measures={runs[run]: own for run, own in level.measures.items()})

        return replace(
            found,
            segments=[
                replace(each, there=named(each.there), elsewhere=named(each.elsewhere)) for each in found.segments
            ],
        )

    def harm_by_level(self, partition: Partition, model: str, aim: str) -> list[float]:
        labels = self._by_model[self._median[model]]
        return segments.harm_by_level(self._data, labels, self._yardstick(model, aim), self._coded(partition))

    def noise(self) -> Noise | None:
        return self._doubts().noise

    def without_suspects(self, model: str, metric: str) -> Level:
        """All models are measured here without the rows whose label is more likely wrong than right."""
        doubts, design = self._doubts(), self._data.design
        kept = Division(("kept",), design.in_pieces(doubts.suspected, self._data.truth, *doubts.outputs))
        paired = None if self._options.run else (model, metric)
        [[found]] = levels.measure(self._data, self._by_model, [kept], [metric], paired, self._options, {})
        return replace(found, measures=runs.means_by_algorithm(found.measures, self._runs, self._options))

    def shift(self, model: str) -> Shift | None:
        return shift_of(self._data, self._shown(model))

    def swap(self, model: str, against: str) -> Swap:
        return counting.swap(self._labelled([model, against]), self.facts)

    def selective(self, model: str) -> Selective | None:
        """The answer is None where nothing says how sure the model is."""
        shown = self._shown(model)
        return selective.selective(
            self._data, shown, self._by_model[shown.name], self._labellings[shown.name].cuts, self._held, self._options
        )

    def stated_reliability(self, model: str) -> Reliability | None:
        return selective.stated_reliability(self._data, self._shown(model))

    def quadratic_kappas(self, models: Sequence[str]) -> tuple[list[float], Comparison]:
        """These are for classes that only look as if they had an order."""
        found = measure_labels(self._data, self._labelled(models), ["quadratic_kappa"], self._options)
        kappas = [each.overall["quadratic_kappa"] for each in found]
        return [each.value for each in kappas], compare(kappas, self.discordant(models))

    def error_rows(self) -> pa.Table:
        """This table is for --errors, and never for the record."""
        return error_rows.table(self._data, self._by_model, self._doubts())

    def confusion(self, model: str) -> Array:
        """Actual classes are in rows, and the last column holds the answers that are no class."""
        return counting.confusion(self._labelled([model]), self.facts)

    def error_counts(self, models: Sequence[str], paired: int) -> ErrorCounts:
        return counting.error_counts(self._labelled(models), paired, self.facts)

    def discordant(self, models: Sequence[str]) -> Array:
        """For each two models, this counts the rows that only one of them gets right."""
        rows = self._labelled(models)
        if self._data.task == "multilabel":  # there a row can hold several errors
            return count_disagreements([rows.wrong(at) for at in range(len(models))], rows.design)
        return np.asarray(self._counted().disagreements[np.ix_(*[self._positions(models)] * 2)])

    def most_confident_errors(self, count: int) -> list[tuple[str, str, float | None]]:
        """Each is a row that every model gets wrong: its id, its true label, and the mean confidence."""
        return error_rows.most_confident(self._data, self._by_model, count)

    def traits(self, model: str) -> Traits:
        """The name may also be that of one run."""
        return self._traits[self._median.get(model, model)]()

    def same_output(self, first: str, second: str) -> bool:
        ours, theirs = ([self._first_alike()[each] for each in self._runs[name].values()] for name in (first, second))
        return ours == theirs

    def against_baseline(self, model: str, metric: str) -> Comparison:
        counted, pair = self._counted(), [*self._positions([model]), -1]
        measures = [counted.paired[each][metric] for each in (self._median[model], None)]
        return compare(measures, counted.disagreements[np.ix_(pair, pair)])

    @property
    def sources(self) -> dict[str, LabelSource]:
        return {name: self._labellings[next(iter(own.values()))].source for name, own in self._runs.items()}

    def has_scores(self, model: str) -> bool:
        return all(each.scores is not None for each in self._data.models if each.algorithm == model)

    def can_tune(self, model: str) -> bool:
        return self._tuner is not None and self._tuner.can_tune(model)

    @property
    def _tuning(self) -> Tuner:
        assert self._tuner is not None
        return self._tuner

    def tuned(self, model: str, metric: str) -> Tuned:
        return self._tuning.tuned(model, self._options.metrics[metric], self._labellings)

    def shares(self, model: str, thresholds: dict[int, float] | None) -> Counts:
        """These are the four counts of each target as shares of the rows, at these thresholds or under its labels."""
        cuts = {at: Cut(each, Decision("tuned")) for at, each in (thresholds or {}).items()}
        own = dict.fromkeys(self._labellings, Labelling("tuned", None, cuts)) if cuts else self._labellings
        found = self._tuning.counts(model, own, False)
        assert found is not None
        return found.at(0)

    def thresholds_meeting(self, model: str, goals: Sequence[Goal]) -> dict[int, float]:
        return self._tuning.meeting(model, goals)

    def filling(self, model: str, capacity: Capacity) -> dict[int, float]:
        return {self._data.targets[0]: self._shown(model).cutoffs[capacity].threshold}

    def saving(self, model: str, against: str | None) -> Measure:
        """For two classes, this is the cost that a model saves on another's labels, or on flagging nothing."""
        data, fixed = self._data, self._options.fixed_costs
        assert data.positive is not None
        if fixed:
            data = replace(data, costs=data.design.derived(np.array(fixed).take, data.actual(data.positive)))
        nothing = data.design.derived(partial(np.full_like, fill_value=1 - data.targets[0]), data.truth)
        others = self._by_model[self._median[against]] if against else nothing
        return costs.saving(data, self._by_model[self._median[model]], others)

    def sweep(self, model: str, metric: str) -> Sweep | None:
        run = self._median[model]
        return self._tuner.sweep(run, self._options.metrics[metric], self._labellings[run]) if self._tuner else None

    def on_new_rows(self, name: str) -> Assessment:
        """Where thresholds were tuned for this metric, its values lose what they owe to having chosen them."""
        found, metric = self._counted().assessment, self._options.metrics[name]
        tunings = [
            self._tuning.tuning(each.algorithm, metric) if self._labellings[each.name].source == "tuned" else None
            for each in self._data.models
        ]
        offsets = [-metric.direction * each.optimism if each else 0.0 for each in tunings]
        moves = [centred(metric.direction * each.if_rechosen[1:]) if each else None for each in tunings]
        measures = [
            widen(moved(model.measures[name], offset, (metric.low, metric.high)), metric, own)
            for model, offset, own in zip(found.models, offsets, moves, strict=True)
        ]
        return self._with(
            name, measures, with_thresholds(found.comparisons[name].shifted(np.array(offsets)), moves, AT_AN_OPTIMUM)
        )

    def at_limits(self, name: str, goals: Sequence[Goal]) -> Assessment:
        """Every model is judged where it just meets the goals, so that none gains by raising more alarms."""
        measures = [self._tuning.at_limits(each, self._options.metrics[name], goals) for each in self._models]
        sizes = [self._data.class_sizes[at] for at in self._data.targets]
        units = np.full((len(measures),) * 2, sum(each.positive_units for each in sizes))
        return self._with(name, measures, replace(compare(measures, units), rows_only=False))

    def _with(self, name: str, measures: Sequence[Measure], comparison: Comparison) -> Assessment:
        found = self._counted().assessment
        models = [
            replace(each, measures=each.measures | {name: own})
            for each, own in zip(found.models, measures, strict=True)
        ]
        return self._over_runs(replace(found, models=models, comparisons={name: comparison}))
