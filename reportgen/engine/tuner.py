"""The tuner finds each algorithm's best thresholds for a metric, and judges them on rows that did not choose them.

All the runs of an algorithm share their thresholds, since any of them may be shipped.
"""

import math
import operator
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial, reduce
from typing import Any

import numpy as np

from reportgen.engine.from_counts import is_priced_by_row, needs_rows, of_all_targets, of_one_target, of_rows
from reportgen.engine.labelling import Labelling
from reportgen.engine.runs import Runs
from reportgen.engine.study import Study
from reportgen.engine.summaries import Sweep, Tuned
from reportgen.execution.threads import begin, for_each, in_parallel, together
from reportgen.inputs.predictions import Model, Predictions
from reportgen.metrics.kinds import FromCounts, Metric
from reportgen.options.values import Options
from reportgen.stats.arrays import Array, generator, indicator
from reportgen.stats.counts import Counts
from reportgen.stats.design import Column
from reportgen.stats.goals import Goal
from reportgen.stats.intervals import TOO_FEW_UNITS, Measure, bounded, symmetric, undefined
from reportgen.stats.resampling import centred
from reportgen.stats.tally import in_precision
from reportgen.stats.tuning import CutTable, Objective, Pools, Tuning, at_limit, cut_table, draw_pools, tune

_POOLS, _RESAMPLES = 256, 300
_OF_LABELS = np.array([2.0, 1.0, 0.0])  # as thresholds on labels of 0 and 1: none, those flagged, and all


def _table(data: Predictions, at: int, scores: Column, grid: Array, pools: Pools, priced: bool) -> CutTable:
    factors = data.costs if priced else None if data.known is None else data.known[at] * 1.0
    return cut_table(scores, data.actual(at), grid, pools, factors)


class Tuner:
    def __init__(
        self, data: Predictions, validation: Predictions | None, studies: dict[str, Study], runs: Runs, options: Options
    ) -> None:
        self._data, self._validation, self._studies, self._runs, self._options = (
            data,
            validation,
            studies,
            runs,
            options,
        )
        self._pools = self._draw(data)
        self._tunings: dict[tuple[str, str], Callable[[], Tuning]] = {}
        self._grids = {name: self._shared_grids(list(own.values())) for name, own in runs.items()}
        self._tables = {priced: begin(partial(self._count, priced)) for priced in {False, data.costs is not None}}

    def _draw(self, data: Predictions) -> Pools:
        few = len(data.models) * len(data.targets) > 200  # many tables must be small
        rng = generator(self._options.seed, "tuning")
        return draw_pools(data.design, _POOLS // (1 + 3 * few), _RESAMPLES // (1 + 2 * few), rng)

    def _shared_grids(self, names: list[str]) -> dict[int, Array]:
        """They hold the thresholds in use too, and reach past every run's highest and lowest score."""
        studies = [self._studies[name] for name in names]
        if not all(study.grids for study in studies):
            return {}

        def grid(at: int) -> Array:
            in_use = [study.labelling.cuts[at].threshold for study in studies if study.labelling.cuts]
            ends = np.concatenate([study.grids[at][[0, -1]] for study in studies])
            return np.unique(np.concatenate([studies[0].grids[at], [ends.max(), ends.min()], in_use]))[::-1]

        return {at: grid(at) for at in self._data.targets}

    def _by_threshold(self, model: Model, data: Predictions, pools: Pools, priced: bool) -> list[CutTable]:
        grids, scores = self._grids[model.algorithm], data.scores_of(model) if model.scores is not None else {}
        return for_each(lambda at: _table(data, at, scores[at], grids[at], pools, priced), grids)

    def _count(self, priced: bool) -> dict[str, tuple[list[CutTable], list[CutTable]]]:
        """Each run gets tables of its scores, and of its labels where those come from no threshold.

        Where they are `priced`, each row counts as much as its error costs.
        """
        data = self._data

        def of_labels(labels: Column, at: int) -> CutTable:
            flags = data.design.derived(lambda part: indicator(part, at).astype(np.float32), labels)
            return _table(data, at, flags, _OF_LABELS, self._pools, priced)

        def of_model(model: Model) -> Any:
            labels = None if (decided := self._studies[model.name].labelling).cuts else decided.labels
            return together(
                lambda: self._by_threshold(model, data, self._pools, priced),
                lambda: [] if labels is None else for_each(partial(of_labels, labels), data.targets),
            )

        return dict(
            zip((each.name for each in data.models), in_parallel(of_model, data.models, data.rows), strict=True)
        )

    def can_tune(self, algorithm: str) -> bool:
        present = [size for at, size in enumerate(self._data.class_sizes) if at in self._data.targets]
        return bool(self._grids[algorithm]) and any(size.positive_rows and size.negative_rows for size in present)

    def objective(self, metric: Metric) -> Objective:
        one, overall = (make(metric, self._data, self._options) for make in (of_one_target, of_all_targets))
        pooled = isinstance(metric.compute, FromCounts) and metric.form(self._options.average)[1] in (
            "micro",
            "samples",
        )
        sign = metric.direction
        return Objective(lambda c: sign * one(c), lambda c: sign * overall(c), pooled and self._data.positive is None)

    def _summed(self, algorithm: str, priced: bool = False) -> list[CutTable]:
        own = (self._tables[priced]()[name][0] for name in self._runs[algorithm].values())
        return [reduce(operator.add, tables) for tables in zip(*own, strict=True)]

    def tuning(self, algorithm: str, metric: Metric) -> Tuning:
        if (algorithm, metric.name) not in self._tunings:
            self._tunings[algorithm, metric.name] = begin(partial(self._tune, algorithm, metric))
        return self._tunings[algorithm, metric.name]()

    def _tune(self, algorithm: str, metric: Metric) -> Tuning:
        objective, chosen, priced = self.objective(metric), None, is_priced_by_row(metric, self._options)
        held = [each for each in (self._validation.models if self._validation else ()) if each.algorithm == algorithm]
        if self._validation and held and all(each.scores is not None for each in held):
            pools = self._draw(self._validation)
            own = [self._by_threshold(each, self._validation, pools, priced) for each in held]
            chosen = tune([reduce(operator.add, tables) for tables in zip(*own, strict=True)], objective, pools).chosen
        found = tune(self._summed(algorithm, priced), objective, self._pools, chosen)
        if chosen is None and needs_rows(metric, self._data, self._options):
            return replace(found, optimism=self._optimism_by_rows(algorithm, metric, found))
        return found

    def _optimism_by_rows(self, algorithm: str, metric: Metric, found: Tuning) -> float:
        data, design, values = self._data, self._data.design, of_rows(metric, self._data, self._options)
        grids, fold = list(self._grids[algorithm].values()), self._pools.held_out[0].argmax(0)
        chosen = np.array([[grid[at]] for grid, at in zip(grids, found.chosen, strict=True)])
        by_pool = np.array([grid[picks[fold]] for grid, picks in zip(grids, found.by_fold, strict=True)])

        def gaps(truth: Array, scores: Array, pool: Array) -> Array:
            assert values is not None
            own, other = (
                values(truth, scores >= in_precision(cuts, scores.dtype)) for cuts in (chosen, by_pool[:, pool])
            )
            return np.asarray(np.subtract(own, other, dtype=float))

        def of_run(model: Model) -> float:
            return (
                design.sum(design.derived(gaps, data.truth, data.judged_scores(model), self._pools.of_rows))
                / design.total
            )

        return max(
            metric.direction
            * float(np.mean(for_each(of_run, (each for each in data.models if each.algorithm == algorithm)))),
            0.0,
        )

    def thresholds(self, algorithm: str, positions: Sequence[int]) -> dict[int, float]:
        return {at: float(grid[own]) for (at, grid), own in zip(self._grids[algorithm].items(), positions, strict=True)}

    def counts(self, algorithm: str, labellings: dict[str, Labelling], priced: bool) -> Counts | None:
        """These are the shares that its labels give, by resample and by target."""
        found = []
        for name in self._runs[algorithm].values():
            (of_scores, of_labels), cuts = self._tables[priced]()[name], labellings[name].cuts
            tables = of_scores if cuts else of_labels
            if not tables:
                return None
            at = [table.position(cut.threshold) for table, cut in zip(tables, cuts.values(), strict=False)] or [
                1
            ] * len(tables)
            found.append(
                Counts.stacked(
                    [
                        each.only(own).counts(self._pools.resamples).at(..., 0)
                        for each, own in zip(tables, at, strict=True)
                    ]
                )
            )
        return reduce(operator.add, found).scaled(1 / len(found))

    def tuned(self, algorithm: str, metric: Metric, labellings: dict[str, Labelling]) -> Tuned:
        found, counts = (
            self.tuning(algorithm, metric),
            self.counts(algorithm, labellings, is_priced_by_row(metric, self._options)),
        )
        now = found.at_best * math.nan if counts is None else self.objective(metric).overall(counts)
        value, moved = float(found.at_chosen[0]) - found.optimism, centred(found.if_rechosen[1:])
        gain = centred((found.at_chosen - now)[1:])
        variance = float(gain @ gain + moved @ moved)
        return Tuned(
            self.thresholds(algorithm, found.chosen),
            self._measure(metric, metric.direction * np.append(value, found.at_best[1:])),
            Measure(
                value - float(now[0]),
                variance,
                "paired bootstrap",
                symmetric(value - float(now[0]), variance, self._df),
            ),
            np.nan_to_num(found.at_best - now)[1:],
        )

    @property
    def _df(self) -> float:
        """Few pools and few resamples each leave a variance rough."""
        sizes = [self._data.class_sizes[at] for at in self._data.targets]
        scarcer = min(sum(each.positive_units for each in sizes), sum(each.negative_units for each in sizes))
        return max(min(self._data.design.df, self._pools.count / 3, scarcer - 1), 1.0)

    def _measure(self, metric: Metric, values: Array) -> Measure:
        """The first value is the sample's, and the others are the resamples'."""
        if not math.isfinite(value := float(values[0])):
            return undefined("no threshold gives it a value")
        if self._pools.count < 2:
            return Measure(value, reason=TOO_FEW_UNITS)
        spread = centred(values[1:])
        step = 1 / max(sum(self._data.class_sizes[at].positive_units for at in self._data.targets), 1)
        variance, span = float(spread @ spread), (metric.low, metric.high)
        bounds = (
            bounded(value, variance, step, self._df, span)
            if math.isfinite(metric.span)
            else symmetric(value, variance, self._df)
        )
        return Measure(
            value,
            variance,
            "bootstrap, with thresholds",
            bounds,
            spread,
            self._df,
            step=step * math.isfinite(metric.span),
        )

    def at_limits(self, run: str, metric: Metric, goals: Sequence[Goal]) -> Measure:
        """This is the metric where one run just meets each target's constraint. Each resample finds that anew."""
        of_scores, of_labels = self._tables[False]()[run]
        own = (
            at_limit(each.counts(self._pools.resamples), goal)[0]
            for each, goal in zip(of_scores or of_labels, goals, strict=True)
        )
        return self._measure(metric, of_all_targets(metric, self._data, self._options)(Counts.stacked(list(own))))

    def meeting(self, algorithm: str, goals: Sequence[Goal]) -> dict[int, float]:
        whole, tables = self._pools.resamples[:1], self._summed(algorithm)
        positions = [int(at_limit(each.counts(whole), goal)[1][0]) for each, goal in zip(tables, goals, strict=True)]
        return self.thresholds(algorithm, positions)

    def sweep(self, run: str, metric: Metric, labelling: Labelling) -> Sweep | None:
        if self._data.positive is None or not (tables := self._tables[False]()[run][0]):
            return None
        counts = tables[0].counts(self._pools.resamples)
        priced = (
            self._tables[True]()[run][0][0].counts(self._pools.resamples)
            if is_priced_by_row(metric, self._options)
            else counts
        )
        values = of_one_target(metric, self._data, self._options)(priced)
        se = np.array([np.linalg.norm(centred(each)) for each in values[1:].T])
        in_use = next((tables[0].position(cut.threshold) for cut in labelling.cuts.values()), None)
        return Sweep(tables[0].thresholds, counts.at(0), values[0], se, in_use)
