"""The tuner finds each algorithm's best thresholds on one set of rows, and says what any thresholds give there.

All the runs of an algorithm share their thresholds, since any of them may be shipped.
"""

import math
import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial, reduce

import numpy as np

from reportgen.engine.aim import is_tunable
from reportgen.engine.from_counts import is_priced_by_row, of_all_targets, of_one_target
from reportgen.engine.labelling import Labelling
from reportgen.engine.runs import runs_of
from reportgen.engine.summaries import Sweep
from reportgen.execution.threads import begin, for_each, in_parallel, together
from reportgen.inputs.predictions import Model, Predictions
from reportgen.metrics.kinds import FromCounts
from reportgen.options.goals import Goal
from reportgen.options.values import Options
from reportgen.stats.arrays import Array, generator, indicator
from reportgen.stats.counts import Counts
from reportgen.stats.cut_tables import CutTable, cut_table, draw_pools
from reportgen.stats.design import Column
from reportgen.stats.intervals import TOO_FEW_UNITS, Measure, bounded, symmetric, undefined
from reportgen.stats.limits import Limit, sure_rates
from reportgen.stats.resampling import centred
from reportgen.stats.tuning import Constraint, Objective, Tuning, optimism, tune

_POOLS, _RESAMPLES = 256, 300
_SEED = 0  # --seed plays no part in tuning, so that it cannot move a threshold or pick a model
_OF_LABELS = np.array([2.0, 1.0, 0.0])  # as thresholds on labels of 0 and 1: none, those flagged, and all
Grids = dict[int, Array]  # for each target, the thresholds to try


@dataclass(frozen=True)
class _Tables:
    """One run's table for each target."""

    of_scores: list[CutTable]
    of_labels: list[CutTable]  # where it has labels that come from no threshold


class Tuner:
    def __init__(
        self, data: Predictions, grids: Mapping[str, Grids], fixed: Sequence[Mapping[str, Labelling]], options: Options
    ) -> None:
        """Begin to fill the tables.

        `grids` and each of `fixed` go by run. The tables will also hold the labels in `fixed`.
        """
        self.data, self.runs, self._options, self._fixed = data, runs_of(data), options, fixed
        is_wide = len(data.models) * len(data.targets) > 200  # many tables must be small
        pools, resamples = (_POOLS // 4, _RESAMPLES // 3) if is_wide else (_POOLS, _RESAMPLES)
        self._pools = draw_pools(data.design, pools, resamples, generator(_SEED, "pools"))
        self._grids = {name: self._shared_grids(list(runs.values()), grids) for name, runs in self.runs.items()}
        self._tables = {priced: begin(partial(self._count, priced)) for priced in {False, data.costs is not None}}
        self._tunings: dict[tuple[str, Goal], Callable[[], Tuning]] = {}

    def _shared_grids(self, runs: list[str], grids: Mapping[str, Grids]) -> Grids:
        """Return the first run's grids, with the fixed thresholds and with ends past every run's scores."""
        if not all(grids[run] for run in runs):
            return {}

        def grid(at: int) -> Array:
            cuts = [labellings[run].cuts for labellings in self._fixed for run in runs]
            ends = np.concatenate([grids[run][at][[0, -1]] for run in runs])
            extra = [ends.max(), ends.min(), *(cut[at].threshold for cut in cuts if cut)]
            return np.unique(np.concatenate([grids[runs[0]][at], extra]))[::-1]

        return {at: grid(at) for at in self.data.targets}

    def _count(self, priced: bool) -> dict[str, _Tables]:
        """Fill every run's tables. Where they are `priced`, each row counts as much as its error costs."""
        data = self.data

        def table(scores: Column, grid: Array, at: int) -> CutTable:
            factors: Column | None = None
            if priced:
                factors = data.costs
            elif data.known is not None:
                factors = data.known[at].astype(float)
            return cut_table(scores, data.actual(at), grid, self._pools, factors)

        def of_scores(model: Model) -> list[CutTable]:
            grids = self._grids[model.algorithm]
            scores = data.scores_of(model) if grids else {}
            return for_each(lambda at: table(scores[at], grids[at], at), grids)

        def of_labels(model: Model) -> list[CutTable]:
            given = self._fixed[0][model.name]
            labels = given.labels
            if given.cuts or labels is None:
                return []
            flags = {at: data.design.derived(partial(_flags, at), labels) for at in data.targets}
            return for_each(lambda at: table(flags[at], _OF_LABELS, at), flags)

        def of_model(model: Model) -> _Tables:
            return _Tables(*together(partial(of_scores, model), partial(of_labels, model)))

        tables = in_parallel(of_model, data.models, data.rows)
        return dict(zip((model.name for model in data.models), tables, strict=True))

    def _by_run(self, algorithm: str, metric: str | None = None) -> dict[str, _Tables]:
        priced = metric is not None and is_priced_by_row(self._options.metrics[metric], self._options)
        return {run: self._tables[priced]()[run] for run in self.runs[algorithm].values()}

    def _summed(self, algorithm: str, metric: str | None = None) -> list[CutTable]:
        by_run = (tables.of_scores for tables in self._by_run(algorithm, metric).values())
        return [reduce(operator.add, tables) for tables in zip(*by_run, strict=True)]

    def can_tune(self, algorithm: str) -> bool:
        return bool(self._grids[algorithm]) and is_tunable(self.data)

    def objective(self, name: str) -> Objective:
        """Return a metric as a function of the counts, with more for better."""
        metric, options = self._options.metrics[name], self._options
        one, overall = of_one_target(metric, self.data, options), of_all_targets(metric, self.data, options)
        is_micro = isinstance(metric.compute, FromCounts) and options.form(name)[1] in ("micro", "samples")
        pooled = is_micro and self.data.positive is None
        sign = metric.direction
        return Objective(lambda counts: sign * one(counts), lambda counts: sign * overall(counts), pooled)

    def tuning(self, algorithm: str, goal: Goal) -> Tuning:
        if (algorithm, goal) not in self._tunings:
            constraint = partial(self._within_limits, algorithm, goal.limits) if goal.limits else None
            self._tunings[algorithm, goal] = begin(partial(self._tune, algorithm, goal.metric, constraint))
        return self._tunings[algorithm, goal]()

    def matching(self, algorithm: str, metric: str, rate: str, reference: Counts) -> Tuning:
        """Tune for a metric, with a rate no worse than in `reference`, as `counts` gives it for another model."""
        tables, limit = self._summed(algorithm), Limit(rate, 0.0)

        def constraint(label: int) -> Constraint:
            wanted = np.nan_to_num(limit.rate(reference.at(..., [label])))
            slack = limit.slack(limit.rate(tables[label].counts(self._pools.resamples)) - wanted)
            return Constraint(slack, slack[0])

        return self._tune(algorithm, metric, constraint)

    def _tune(self, algorithm: str, metric: str, constraint: Callable[[int], Constraint] | None) -> Tuning:
        tables = self._summed(algorithm, metric)
        return tune(tables, self.objective(metric), self._pools, partial(self._draws, tables), constraint)

    def _draws(self, tables: Sequence[CutTable], label: int) -> Counts:
        """Return the resamples that choose a threshold. Groups and costs by row vary as only the pools can show."""
        if self.data.design.units is not None or self.data.costs is not None:
            return tables[label].counts(self._pools.resamples)
        size = self.data.class_sizes[self.data.targets[label]]
        return tables[label].redrawn(size, len(self._pools.resamples), generator(_SEED, "draws"))

    def _within_limits(self, algorithm: str, limits: Sequence[Limit], label: int) -> Constraint:
        counts = self._summed(algorithm)[label].counts(self._pools.resamples)
        in_resamples = np.min([limit.slack(limit.rate(counts)) for limit in limits], 0)
        with_margin = np.min([limit.slack(self.sure_rates(algorithm, limit, label)) for limit in limits], 0)
        return Constraint(in_resamples, np.where(counts.tp[0] > 0, with_margin, -2.0))  # it must catch something

    def sure_rates(self, algorithm: str, limit: Limit, label: int) -> Array:
        """Return, for each threshold, the rate that these rows can promise of every run."""
        design, size = self.data.design, self.data.class_sizes[self.data.targets[label]]
        df = None if design.units is None else design.df
        by_run = [
            sure_rates(limit, tables.of_scores[label].by_pool, size, self._options.confidence, df)
            for tables in self._by_run(algorithm).values()
        ]
        return np.asarray(limit.sign * np.min(limit.sign * np.array(by_run), 0))

    def grids(self, algorithm: str) -> Grids:
        return self._grids[algorithm]

    def optimism(self, algorithm: str, tuning: Tuning, metric: str | None = None) -> Array:
        """Return, by target, what tuning adds to the recall and takes from the false alarm rate.

        For a `metric` that prices each row, the rates are shares of the costs.
        """
        tables = self._summed(algorithm, metric)
        by_target = [optimism(self._draws(tables, label), picks) for label, picks in enumerate(tuning.picks)]
        return np.array(by_target).T

    def counts(self, algorithm: str, labellings: Mapping[str, Labelling], metric: str | None = None) -> Counts:
        """Return the shares of the rows that its labels give, by resample and by target, as a mean of its runs."""
        by_run = []
        for run, tables in self._by_run(algorithm, metric).items():
            cuts = labellings[run].cuts.values()
            places = [
                (table, table.position(cut.threshold)) for table, cut in zip(tables.of_scores, cuts, strict=False)
            ]
            if not places:  # its labels come from no threshold, and the flagged rows are second in _OF_LABELS
                places = [(table, 1) for table in tables.of_labels]
            by_run.append(Counts.stacked([table.counts_at(at, self._pools.resamples) for table, at in places]))
        return reduce(operator.add, by_run).scaled(1 / len(by_run))

    def counts_at(self, algorithm: str, positions: Sequence[int], metric: str | None = None) -> Counts:
        """Return `counts` for a position in each target's grid."""
        places = zip(self._summed(algorithm, metric), positions, strict=True)
        return Counts.stacked([table.counts_at(at, self._pools.resamples) for table, at in places])

    @property
    def df(self) -> float:
        """The degrees of freedom of a variance between resamples. Few pools or few events leave it rough."""
        sizes = [self.data.class_sizes[at] for at in self.data.targets]
        scarcer = min(sum(size.positive_units for size in sizes), sum(size.negative_units for size in sizes))
        return max(min(self.data.design.df, self._pools.count / 3, scarcer - 1), 1.0)

    def measure(self, name: str, value: float, resampled: Array) -> Measure:
        """Give a metric's value the interval that these resamples of it imply."""
        metric = self._options.metrics[name]
        if not math.isfinite(value):
            return undefined("no threshold gives it a value")
        if self._pools.count < 2:
            return Measure(value, reason=TOO_FEW_UNITS)
        spread = centred(resampled)
        variance = float(spread @ spread)
        interval = symmetric(value, variance, self.df)
        if math.isfinite(metric.span):
            step = 1 / max(sum(self.data.class_sizes[at].positive_units for at in self.data.targets), 1)
            interval = bounded(value, variance, step, self.df, (metric.low, metric.high))
        return Measure(value, variance, "bootstrap, with thresholds", interval, df=self.df)

    def sweep(self, algorithm: str, run: str, metric: str, labelling: Labelling) -> Sweep | None:
        if self.data.positive is None or not self._grids[algorithm]:
            return None
        [table] = self._by_run(algorithm)[run].of_scores
        [priced] = self._by_run(algorithm, metric)[run].of_scores
        formula = of_one_target(self._options.metrics[metric], self.data, self._options)
        values = formula(priced.counts(self._pools.resamples))
        se = np.array([np.linalg.norm(centred(resampled)) for resampled in values[1:].T])
        in_use = next((table.position(cut.threshold) for cut in labelling.cuts.values()), None)
        return Sweep(table.thresholds, table.counts(self._pools.resamples[0]), values[0], se, in_use)


def _flags(at: int, labels: Array) -> Array:
    return indicator(labels, at).astype(np.float32)
