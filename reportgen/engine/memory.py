"""The engine for rows that are all in memory. Its tallies come from sorting, so every result is exact."""

import itertools
from collections.abc import Callable, Collection, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from reportgen.engine import assessment, levels, outputs, rechoosing
from reportgen.engine.label_measures import compare_labels, wrong_rows
from reportgen.engine.summaries import Assessment, ErrorCounts, Facts, Level, Partition, Retuned, Scores, Traits
from reportgen.options import Options
from reportgen.predictions import Levels, Predictions, Validation
from reportgen.stats import standardised
from reportgen.stats.arrays import Array, indicator
from reportgen.stats.compare import count_disagreements
from reportgen.stats.design import Design
from reportgen.stats.goals import Goal
from reportgen.stats.standardised import Excess


class MemoryEngine:
    _labels: assessment.Labels

    def __init__(self, data: Predictions, validation: Validation | None, options: Options) -> None:
        self._data, self._validation, self._options = data, validation, options
        self._models = {model.name: model for model in data.models}
        self._traits: dict[str, Traits] = {}

    @cached_property
    def facts(self) -> Facts:
        data, design, validation = self._data, self._data.design, self._validation
        partitions = [Partition("slice", column, found.names) for column, found in data.slices.items()]
        partitions += [Partition("fold", "", data.folds.names)] if data.folds else []
        return Facts(
            models=len(data.models),
            has_invalid_answers=any(model.invalid for model in data.models),
            task=data.task,
            classes=data.classes,
            positive=data.positive,
            targets=data.targets,
            rows=data.rows,
            distinct_rows=data.distinct_rows,
            dropped=data.dropped,
            support=data.support,
            class_sizes=data.class_sizes,
            weighted=design.weights is not None,
            total_weight=design.total,
            effective_rows=design.effective_rows,
            units=None if design.units is None else design.unit_count,
            df=design.df,
            partitions=tuple(partitions),
            fingerprints=(data.fingerprint, data.fingerprint_without_ids),
            has_ids=data.has_ids,
            validation_rows=validation.data.rows if validation else 0,
            validation_overlap=validation.overlap if validation else 0,
        )

    def assess(self, names: list[str], compared: Collection[str], look: Callable[[Scores], Any]) -> Assessment:
        held = self._validation.data if self._validation else None
        found, self._labels = assessment.assess(self._data, held, self._options, names, compared, look)
        return found

    def _coded(self, partition: Partition) -> Levels:
        coded = self._data.folds if partition.kind == "fold" else self._data.slices[partition.column]
        assert coded is not None
        return coded

    def by_level(
        self, partition: Partition, names: Sequence[str], challenge: tuple[str, str] | None = None
    ) -> list[Level]:
        return levels.measure(
            self._data, self._labels.by_model, self._coded(partition), names, challenge, self._options
        )

    def excess_errors(self, partition: Partition, model: str, of_class: int | None = None) -> dict[str, list[Excess]]:
        data, labels, coded = self._data, self._labels.by_model[model], self._coded(partition)
        kinds = {"error rate": True} if data.task == "multiclass" else {"miss rate": True, "false alarm rate": False}
        found, targets = {}, data.targets if of_class is None else [of_class]
        for kind, side in (kinds if of_class is None else {"miss rate": True}).items():
            strata = ((data.actual(at) == side, indicator(labels, at) != side) for at in targets)
            found[kind] = standardised.excess_errors(strata, coded.codes, len(coded.names), data.design)
        return found

    def excess_positives(self, partition: Partition, of_class: int | None = None) -> list[Excess]:
        data, coded = self._data, self._coded(partition)
        actual = data.actual(data.targets[0] if of_class is None else of_class)
        sides = ([(np.ones_like(actual), rows)] for rows in (actual, ~actual))
        return [
            each
            for side in sides
            for each in standardised.excess_errors(side, coded.codes, len(coded.names), data.design)
        ]

    def confusion(self, model: str) -> Array:
        design, count = self._data.design, len(self._data.classes)
        cells = design.derived(
            lambda truth, labels: truth.astype(np.intp) * (count + 1) + labels,
            self._data.truth,
            self._labels.by_model[model],
        )
        return design.sums(cells, count * (count + 1)).reshape(count, -1)

    def _wrong(self, models: Sequence[str]) -> list[Array]:
        return [wrong_rows(self._data, self._labels.by_model[name]) for name in models]

    def error_counts(self, models: Sequence[str], paired: int) -> ErrorCounts:
        design, wrong = self._data.design, self._wrong(models)

        def both(batch: Design, *marks: Array) -> Array:
            sums = np.zeros((len(marks), len(marks)), int if batch.weights is None else float)
            for a, b in itertools.combinations_with_replacement(range(len(marks)), 2):
                rows = marks[a] & marks[b]
                sums[a, b] = sums[b, a] = np.count_nonzero(rows) if batch.weights is None else batch.weights @ rows
            return sums

        wrong_by = design.derived(lambda *marks: np.sum(marks, 0, dtype=np.int16), *wrong)
        return ErrorCounts(
            design.sums(wrong_by, len(wrong) + 1).tolist(), design.add_up(both, *wrong[:paired]).tolist()
        )

    def discordant(self, models: Sequence[str]) -> Array:
        return count_disagreements(self._wrong(models), self._data.design)

    def most_confident_errors(self, count: int) -> list[tuple[str, str, float | None]]:
        rows = np.flatnonzero(np.all(self._wrong(list(self._labels.by_model)), 0))
        return outputs.most_confident(self._data, rows, count)

    def traits(self, model: str) -> Traits:
        if model not in self._traits:
            labels = self._labels
            self._traits[model] = outputs.traits(
                self._data, self._models[model], labels.by_model.get(model), labels.baseline
            )
        return self._traits[model]

    def same_output(self, first: str, second: str) -> bool:
        a, b = self._models[first], self._models[second]
        return outputs.same(a.scores, b.scores) and outputs.same(a.labels, b.labels)

    def p_against_baseline(self, model: str) -> float:
        labels = self._labels
        comparison = compare_labels(
            self._data, [labels.f1[model], labels.f1[None]], [labels.by_model[model], labels.baseline]
        )
        return float(comparison.p_values()[0, 1])

    def retuned(self, model: str, goal: Goal, metric: str) -> Retuned | None:
        return rechoosing.retuned(
            self._data, self._models[model], self._labels.by_model[model], goal, metric, self._options
        )
