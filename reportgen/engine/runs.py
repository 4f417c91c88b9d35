"""Makes one model of an algorithm's training runs. Its figures are means, and its intervals cover rows and runs."""

import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from reportgen.analysis.estimates import Measures, merit
from reportgen.engine.summaries import (
    Assessment,
    Engine,
    ErrorCounts,
    Facts,
    Level,
    ModelSummary,
    Outcomes,
    Partition,
    Reliability,
    Retuned,
    Scores,
    Selective,
    Swap,
    Traits,
)
from reportgen.metrics import METRICS
from reportgen.options import Options
from reportgen.stats.arrays import Array
from reportgen.stats.compare import Comparison
from reportgen.stats.goals import Goal
from reportgen.stats.intervals import Measure, mean_of_runs
from reportgen.stats.shift import Shift
from reportgen.stats.standardised import Excess, p_of_independent


class RunsEngine:
    """Wraps an engine that takes each run for a model. What cannot be averaged comes from the median run."""

    _median: dict[str, str]

    def __init__(self, inner: Engine, runs: dict[str, dict[str, str]], options: Options) -> None:
        """`runs` maps each algorithm, and then each of its runs, to the inner engine's model."""
        self._inner, self._runs, self._options = inner, runs, options

    @cached_property
    def facts(self) -> Facts:
        return replace(self._inner.facts, models=len(self._runs))

    def assess(self, names: list[str], compared: Collection[str], look: Callable[[Scores], Any]) -> Assessment:
        found = self._inner.assess(names, compared, look)
        by_name = {each.name: each for each in found.models}
        models = [
            self._combined(name, {run: by_name[inner] for run, inner in runs.items()})
            for name, runs in self._runs.items()
        ]
        self._median = {model.name: self._runs[model.name][model.median_run or ""] for model in models}
        members = [[list(by_name).index(inner) for inner in runs.values()] for runs in self._runs.values()]
        comparisons = {
            metric: comparison.of_means(members, np.array([each.measures[metric].value for each in found.models]))
            for metric, comparison in found.comparisons.items()
        }
        return replace(found, models=models, comparisons=comparisons)

    def _combined(self, name: str, runs: dict[str, ModelSummary]) -> ModelSummary:
        options, all_runs = self._options, list(runs.values())
        deciding = options.rank_by or options.goal_metric or "f1"

        def order(run: str) -> list[float]:
            return [merit(runs[run].measures[metric], metric) for metric in (deciding, "roc_auc")]

        median = sorted(runs, key=order)[len(runs) // 2]
        tuned = [each.tuned_f1 for each in all_runs if each.tuned_f1]
        return replace(
            runs[median],
            name=name,
            measures=_means([each.measures for each in all_runs]),
            per_class={label: _means([each.per_class[label] for each in all_runs]) for label in all_runs[0].per_class},
            tuned_f1=mean_of_runs(tuned, (0, 1)) if len(tuned) == len(runs) else None,
            runs={run: each for run, each in runs.items() if run},
            median_run=median or None,
        )

    def error_bounds(self) -> dict[str, float]:
        return self._inner.error_bounds()

    def by_level(
        self, partition: Partition, names: Sequence[str], challenge: tuple[str, str] | None = None
    ) -> list[Level]:
        levels = []
        for level in self._inner.by_level(partition, names):
            measures = {
                name: _means([level.measures[inner] for inner in runs.values()]) for name, runs in self._runs.items()
            }
            rival = (
                _rival({name: found[challenge[1]] for name, found in measures.items()}, *challenge)
                if challenge
                else None
            )
            levels.append(replace(level, measures=measures, rival=rival))
        return levels

    def excess_errors(self, partition: Partition, model: str, of_class: int | None = None) -> dict[str, list[Excess]]:
        """Any one run may be shipped, so a level is judged by its worst, with Bonferroni's adjustment."""
        found = {run: self._inner.excess_errors(partition, inner, of_class) for run, inner in self._runs[model].items()}

        def worst(kind: str, level: int) -> Excess:
            run = min(found, key=lambda run: found[run][kind][level].p)
            excess = found[run][kind][level]
            return replace(excess, p=min(excess.p * len(found), 1.0), run=run if len(found) > 1 else None)

        kinds = next(iter(found.values()))
        return {kind: [worst(kind, level) for level in range(len(partition.levels))] for kind in kinds}

    def excess_positives(self, partition: Partition, of_class: int | None = None) -> list[Excess]:
        return self._inner.excess_positives(partition, of_class)

    def outcomes(self, partition: Partition) -> list[Outcomes]:
        def means(level: Outcomes) -> dict[str, Measures]:
            return {
                name: _means([level.measures[inner] for inner in runs.values()]) for name, runs in self._runs.items()
            }

        return [replace(level, measures=means(level)) for level in self._inner.outcomes(partition)]

    def shift(self, model: str) -> Shift | None:
        return self._inner.shift(self._median[model])

    def swap(self, model: str, against: str) -> Swap:
        return self._inner.swap(self._median[model], self._median[against])

    def selective(self, model: str) -> Selective | None:
        return self._inner.selective(self._median[model])

    def stated_reliability(self, model: str) -> Reliability | None:
        return self._inner.stated_reliability(self._median[model])

    def were_classes_ordered(self, models: Sequence[str]) -> tuple[list[float], Comparison]:
        return self._inner.were_classes_ordered([self._median[name] for name in models])

    def error_rows(self) -> Any:
        return self._inner.error_rows()

    def confusion(self, model: str) -> Array:
        return self._inner.confusion(self._median[model])

    def error_counts(self, models: Sequence[str], paired: int) -> ErrorCounts:
        return self._inner.error_counts([self._median[name] for name in models], paired)

    def discordant(self, models: Sequence[str]) -> Array:
        return self._inner.discordant([self._median[name] for name in models])

    def most_confident_errors(self, count: int) -> list[tuple[str, str, float | None]]:
        return self._inner.most_confident_errors(count)

    def traits(self, model: str) -> Traits:
        return self._inner.traits(self._median.get(model, model))

    def same_output(self, first: str, second: str) -> bool:
        ours, theirs = (list(self._runs[name].values()) for name in (first, second))
        return len(ours) == len(theirs) and all(map(self._inner.same_output, ours, theirs))

    def p_against_baseline(self, model: str) -> float:
        return self._inner.p_against_baseline(self._median[model])

    def retuned(self, model: str, goal: Goal, metric: str) -> Retuned | None:
        return self._inner.retuned(self._median[model], goal, metric)


def _means(runs: Sequence[Measures]) -> Measures:
    shared = (name for name in runs[0] if all(name in each for each in runs))
    spans = {name: (METRICS[name].low, METRICS[name].high) if name in METRICS else (-1, 1) for name in shared}
    return {name: mean_of_runs([each[name] for each in runs], span) for name, span in spans.items()}


def _rival(found: dict[str, Measure], leader: str, metric: str) -> tuple[str, float] | None:
    best = min(found, key=lambda name: (merit(found[name], metric), name != leader, name))
    if best == leader or math.isnan(found[leader].value):
        return None
    return best, p_of_independent(found[leader], found[best])  # cautious, since the two share their rows
