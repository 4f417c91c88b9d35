"""The engine answers the sections' questions by passes over the rows, whoever runs those: this process or Spark."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa

from reportgen._util.caching import remembered
from reportgen.engine import assessment, counting, error_rows, labelling, levels, runs, selective, threshold_variation
from reportgen.engine.label_measures import Labelled, measure_labels
from reportgen.engine.ranking import sort_scores
from reportgen.engine.score_measures import shift_of
from reportgen.engine.summaries import (
    Assessment,
    ErrorCounts,
    Facts,
    Keys,
    Level,
    Outcomes,
    Partition,
    Reliability,
    Retuned,
    Scores,
    Selective,
    Swap,
    Traits,
)
from reportgen.execution.threads import for_each
from reportgen.inputs.predictions import Division, Model, Predictions, Validation
from reportgen.options.values import Options
from reportgen.stats import standardised
from reportgen.stats.arrays import Array, indicator
from reportgen.stats.compare import Comparison, compare, count_disagreements
from reportgen.stats.design import Column, as_array
from reportgen.stats.goals import Goal
from reportgen.stats.intervals import Measures
from reportgen.stats.shift import Shift
from reportgen.stats.standardised import Excess


class Engine:
    """Questions name algorithms. With --run, what cannot be averaged over the runs is that of the median one."""

    _labels: assessment.Labels
    _median: dict[str, str]

    def __init__(self, data: Predictions, validation: Validation | None, options: Options) -> None:
        self._data, self._validation, self._options = data, validation, options
        self._held = validation.data if validation else None
        self._models, self._runs = {model.name: model for model in data.models}, runs.runs_of(data)
        self.error_bounds = {"roc_auc": 0.0, "average_precision": 0.0}  # from binning, over all measured so far

    @remembered
    def facts(self) -> Facts:
        data, design, validation = self._data, self._data.design, self._validation
        partitions = [Partition(*division, found.names, found.ranges) for division, found in data.divisions.items()]
        partitions += [Partition("fold", "", data.folds.names)] if data.folds else []
        return Facts(
            models=len(self._runs),
            has_invalid_answers=any(model.invalid for model in data.models),
            has_reference=any(model.reference for model in data.models),
            has_steps=data.steps is not None,
            task=data.task,
            classes=data.classes,
            positive=data.positive,
            targets=data.targets,
            rows=data.rows,
            distinct_rows=data.distinct_rows,
            dropped=data.dropped,
            support=data.support,
            class_sizes=data.class_sizes,
            weighted=design.is_weighted,
            total_weight=design.total,
            effective_rows=design.effective_rows,
            units=None if design.units is None else design.unit_count,
            df=design.df,
            partitions=tuple(partitions),
            fingerprints=(data.fingerprint, data.fingerprint_without_ids),
            has_ids=data.has_ids,
            validation_rows=validation.data.rows if validation else 0,
            validation_overlap=validation.overlap if validation else 0,
            references=data.protected.references if data.protected else {},
            favourable=data.protected.favourable if data.protected else None,
            class_factors=data.class_factors,
            sampled_weights=(data.as_sampled or design).is_weighted,
        )

    def assess(self, names: list[str], compared: Collection[str], from_tallies: Callable[[Scores], Keys]) -> Assessment:
        """This comes first, since it decides the labels that every other question is about."""
        found, self._labels = assessment.assess(self._data, self._held, self._options, names, compared, from_tallies)
        self._note_errors(each for model in found.models for each in (model.measures, *model.per_class.values()))
        found = runs.combined(found, self._runs, self._options) if self._options.run else found
        self._median = {model.name: self._runs[model.name][model.median_run or ""] for model in found.models}
        return found

    def _note_errors(self, found: Iterable[Measures]) -> None:
        for name, measure in (entry for measures in found for entry in measures.items() if entry[1].error):
            for kind in filter(name.startswith, self.error_bounds):
                self.error_bounds[kind] = max(self.error_bounds[kind], measure.error)

    def _coded(self, partition: Partition) -> Division:
        coded = self._data.folds if partition.kind == "fold" else self._data.divisions[partition.kind, partition.column]
        assert coded is not None
        return coded

    def _positions(self, models: Sequence[str]) -> list[int]:
        return [list(self._labels.by_model).index(self._median[name]) for name in models]

    def _labelled(self, models: Sequence[str]) -> Labelled:
        return self._labels.rows.among(self._positions(models))

    def _shown(self, model: str) -> Model:
        return self._models[self._median[model]]

    def by_level(
        self, kind: str, names: Sequence[str], challenge: tuple[str, str] | None = None
    ) -> dict[Partition, list[Level]]:
        """`challenge` names a leader, and the metric on which to look for its rival in each level."""
        options, partitions = self._options, [each for each in self.facts.partitions if each.kind == kind]
        coded, paired = list(map(self._coded, partitions)), None if options.run else challenge
        found = levels.measure(self._data, self._labels.by_model, coded, names, paired, options)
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
            strata = ((has(data.truth, at, side), has(self._labels.by_model[name], at, not side)) for at in targets)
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
            for level in levels.outcomes(self._data, self._labels.by_model, self._coded(partition))
        ]

    def shift(self, model: str) -> Shift | None:
        return shift_of(self._data, self._shown(model))

    def swap(self, model: str, against: str) -> Swap:
        return counting.swap(self._labelled([model, against]), self.facts)

    def selective(self, model: str) -> Selective | None:
        """The answer is None where nothing says how sure the model is."""
        shown, labels = self._shown(model), self._labels
        return selective.selective(
            self._data, shown, labels.by_model[shown.name], labels.cuts[shown.name], self._held, self._options
        )

    def stated_reliability(self, model: str) -> Reliability | None:
        return selective.stated_reliability(self._data, self._shown(model))

    def quadratic_kappas(self, models: Sequence[str]) -> tuple[list[float], Comparison]:
        """These are for classes that only look as if they had an order."""
        found = measure_labels(self._data, self._labelled(models), ["quadratic_kappa"], self._options)
        kappas = [each.overall["quadratic_kappa"] for each in found]
        return [each.value for each in kappas], compare(kappas, self.discordant(models))

    @property
    def _arrays(self) -> dict[str, Array]:
        return {name: as_array(labels) for name, labels in self._labels.by_model.items()}

    def error_rows(self) -> pa.Table:
        """This table is for --errors, and never for the record."""
        return error_rows.table(self._data, self._arrays)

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
        return np.asarray(self._labels.disagreements[np.ix_(*[self._positions(models)] * 2)])

    def most_confident_errors(self, count: int) -> list[tuple[str, str, float | None]]:
        """Each is a row that every model gets wrong: its id, its true label, and the mean confidence."""
        return error_rows.most_confident(self._data, self._arrays, count)

    def traits(self, model: str) -> Traits:
        """The name may also be that of one run."""
        return self._labels.traits[self._median.get(model, model)]

    def same_output(self, first: str, second: str) -> bool:
        ours, theirs = (
            [self._labels.first_alike[each] for each in self._runs[name].values()] for name in (first, second)
        )
        return ours == theirs

    def p_against_baseline(self, model: str) -> float:
        """The test is two-sided, on F1."""
        labels, pair = self._labels, [*self._positions([model]), -1]
        comparison = compare(
            [labels.f1[self._median[model]], labels.f1[None]], labels.disagreements[np.ix_(pair, pair)]
        )
        return float(comparison.p_values()[0, 1])

    def retuned(self, model: str, goal: Goal, metric: str) -> Retuned | None:
        """The answer is None where there are no scores, too few rows to cross-fit, or plainly no difference."""
        shown = self._shown(model)
        scored = self._labels.scored.get(shown.name)
        if scored is None and (split := labelling.cross_fitting_split(self._data, self._options)):
            scored = sort_scores(self._data, shown, micro=False, split=split)
        labels = self._labels.by_model[shown.name]
        return None if scored is None else threshold_variation.retuned(scored, labels, goal, metric, self._options)
