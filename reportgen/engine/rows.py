"""Answers the sections' questions by passes over the rows, whoever runs those: this process, its threads or Spark."""

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any

import numpy as np

from reportgen.analysis.estimates import Measures
from reportgen.engine import assessment, counting, error_rows, labelling, levels, selective, threshold_variation
from reportgen.engine.label_measures import Labelled, measure_labels
from reportgen.engine.ranking import sort_scores
from reportgen.engine.score_measures import shift_of
from reportgen.engine.summaries import (
    Assessment,
    ErrorCounts,
    Facts,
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
from reportgen.execution.threads import for_each, remembered
from reportgen.inputs.predictions import Levels, Predictions, Validation
from reportgen.options import Options
from reportgen.stats import standardised
from reportgen.stats.arrays import Array, indicator
from reportgen.stats.compare import Comparison, compare, count_disagreements
from reportgen.stats.design import Column
from reportgen.stats.goals import Goal
from reportgen.stats.shift import Shift
from reportgen.stats.standardised import Excess


class RowsEngine:
    _labels: assessment.Labels

    def __init__(self, data: Predictions, validation: Validation | None, options: Options) -> None:
        self._data, self._validation, self._options = data, validation, options
        self._models = {model.name: model for model in data.models}
        self._error: dict[str, float] = {"roc_auc": 0.0, "average_precision": 0.0}

    @remembered
    def facts(self) -> Facts:
        data, design, validation = self._data, self._data.design, self._validation
        partitions = [Partition(*division, found.names) for division, found in data.divisions.items()]
        partitions += [Partition("fold", "", data.folds.names)] if data.folds else []
        return Facts(
            models=len(data.models),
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

    def assess(self, names: list[str], compared: Collection[str], look: Callable[[Scores], Any]) -> Assessment:
        held = self._validation.data if self._validation else None
        found, self._labels = assessment.assess(self._data, held, self._options, names, compared, look)
        self._note_errors(each for model in found.models for each in (model.measures, *model.per_class.values()))
        return found

    def _note_errors(self, found: Iterable[Measures]) -> None:
        for name, measure in (entry for measures in found for entry in measures.items() if entry[1].error):
            for kind in filter(name.startswith, self._error):
                self._error[kind] = max(self._error[kind], measure.error)

    def error_bounds(self) -> dict[str, float]:
        return dict(self._error)

    def _coded(self, partition: Partition) -> Levels:
        coded = self._data.folds if partition.kind == "fold" else self._data.divisions[partition.kind, partition.column]
        assert coded is not None
        return coded

    def by_level(
        self, partition: Partition, names: Sequence[str], challenge: tuple[str, str] | None = None
    ) -> list[Level]:
        found = levels.measure(
            self._data, self._labels.by_model, self._coded(partition), names, challenge, self._options
        )
        self._note_errors(each for level in found for each in level.measures.values())
        return found

    def excess_errors(self, partition: Partition, model: str, of_class: int | None = None) -> dict[str, list[Excess]]:
        data, labels, coded = self._data, self._labels.by_model[model], self._coded(partition)
        kinds = {"error rate": True} if data.task == "multiclass" else {"miss rate": True, "false alarm rate": False}
        kinds, targets = (kinds, data.targets) if of_class is None else ({"miss rate": True}, [of_class])

        def has(column: Column, at: int, side: bool) -> Column:
            return data.design.derived(lambda codes: indicator(codes, at) == side, column)

        def excess(side: bool) -> list[Excess]:
            strata = ((has(data.truth, at, side), has(labels, at, not side)) for at in targets)
            return standardised.excess_errors(strata, coded.codes, len(coded.names), data.design)

        return dict(zip(kinds, for_each(excess, kinds.values()), strict=True))

    def excess_positives(self, partition: Partition, of_class: int | None = None) -> list[Excess]:
        design, coded = self._data.design, self._coded(partition)
        actual = self._data.actual(self._data.targets[0] if of_class is None else of_class)

        def excess(rows: Column) -> list[Excess]:
            strata = [(design.derived(np.ones_like, actual), rows)]
            return standardised.excess_errors(strata, coded.codes, len(coded.names), design)

        return [each for side in for_each(excess, (actual, design.derived(np.logical_not, actual))) for each in side]

    def _positions(self, models: Sequence[str]) -> list[int]:
        return [list(self._labels.by_model).index(name) for name in models]

    def _labelled(self, models: Sequence[str]) -> Labelled:
        return self._labels.rows.among(self._positions(models))

    def outcomes(self, partition: Partition) -> list[Outcomes]:
        return levels.outcomes(self._data, self._labels.by_model, self._coded(partition))

    def shift(self, model: str) -> Shift | None:
        return shift_of(self._data, self._models[model])

    def swap(self, model: str, against: str) -> Swap:
        return counting.swap(self._labelled([model, against]), self.facts)

    def selective(self, model: str) -> Selective | None:
        labels, held = self._labels, self._validation.data if self._validation else None
        return selective.selective(
            self._data, self._models[model], labels.by_model[model], labels.cuts[model], held, self._options
        )

    def stated_reliability(self, model: str) -> Reliability | None:
        return selective.stated_reliability(self._data, self._models[model])

    def were_classes_ordered(self, models: Sequence[str]) -> tuple[list[float], Comparison]:
        found = measure_labels(self._data, self._labelled(models), ["quadratic_kappa"], self._options)
        kappas = [each.overall["quadratic_kappa"] for each in found]
        return [each.value for each in kappas], compare(kappas, self.discordant(models))

    def error_rows(self) -> Any:
        return error_rows.table(self._data, self._labels.by_model)

    def confusion(self, model: str) -> Array:
        return counting.confusion(self._labelled([model]), self.facts)

    def error_counts(self, models: Sequence[str], paired: int) -> ErrorCounts:
        return counting.error_counts(self._labelled(models), paired, self.facts)

    def discordant(self, models: Sequence[str]) -> Array:
        rows = self._labelled(models)
        if self._data.task == "multilabel":  # there a row can hold several errors
            return count_disagreements([rows.wrong(at) for at in range(len(models))], rows.design)
        return np.asarray(self._labels.disagreements[np.ix_(*[self._positions(models)] * 2)])

    def most_confident_errors(self, count: int) -> list[tuple[str, str, float | None]]:
        return error_rows.most_confident(self._data, self._labels.by_model, count)

    def traits(self, model: str) -> Traits:
        return self._labels.traits[model]

    def same_output(self, first: str, second: str) -> bool:
        return self._labels.first_alike[first] == self._labels.first_alike[second]

    def p_against_baseline(self, model: str) -> float:
        labels, pair = self._labels, [*self._positions([model]), -1]
        comparison = compare([labels.f1[model], labels.f1[None]], labels.disagreements[np.ix_(pair, pair)])
        return float(comparison.p_values()[0, 1])

    def retuned(self, model: str, goal: Goal, metric: str) -> Retuned | None:
        scored = self._labels.scored.get(model)
        if scored is None and (split := labelling.cross_fitting_split(self._data, self._options)):
            scored = sort_scores(self._data, self._models[model], micro=False, split=split)
        labels = self._labels.by_model[model]
        return None if scored is None else threshold_variation.retuned(scored, labels, goal, metric, self._options)
