"""An algorithm's training runs become one model here. Its figures are means, and its intervals cover rows and runs."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from reportgen.engine.summaries import Assessment, Level, ModelSummary
from reportgen.inputs.predictions import Predictions
from reportgen.metrics.kinds import Metric
from reportgen.options.values import Options
from reportgen.stats.counts import Counts
from reportgen.stats.intervals import Measures, mean_of_runs
from reportgen.stats.standardised import Excess, p_of_independent

Runs = dict[str, dict[str, str]]  # by algorithm and then by run, the model that was measured; one unnamed run as a rule


def runs_of(data: Predictions) -> Runs:
    runs: Runs = {}
    for model in data.models:
        runs.setdefault(model.algorithm, {})[model.run_of[1] if model.run_of else ""] = model.name
    return runs


def median_runs(found: Assessment, runs: Runs, deciding: str, options: Options) -> dict[str, str]:
    by_name = {model.name: model for model in found.models}

    def order(entry: tuple[str, str]) -> list[float]:
        return [options.metrics[metric].merit(by_name[entry[1]].measures[metric]) for metric in (deciding, "roc_auc")]

    return {name: sorted(own.items(), key=order)[len(own) // 2][0] for name, own in runs.items()}


def combined(found: Assessment, runs: Runs, medians: dict[str, str], options: Options) -> Assessment:
    if not options.run:
        return found
    by_name = {model.name: model for model in found.models}
    members = [[list(by_name).index(name) for name in own.values()] for own in runs.values()]
    return replace(
        found,
        models=[
            _as_one(name, {run: by_name[each] for run, each in own.items()}, medians[name], options)
            for name, own in runs.items()
        ],
        comparisons={
            metric: comparison.of_means(members, np.array([model.measures[metric].value for model in found.models]))
            for metric, comparison in found.comparisons.items()
        },
    )


def _as_one(name: str, runs: dict[str, ModelSummary], median: str, options: Options) -> ModelSummary:
    """What cannot be averaged comes from the median run."""
    all_runs = list(runs.values())
    return replace(
        runs[median],
        name=name,
        measures=_means([each.measures for each in all_runs], options),
        per_class={
            label: _means([each.per_class[label] for each in all_runs], options) for label in all_runs[0].per_class
        },
        runs={run: each for run, each in runs.items() if run},
        median_run=median or None,
        expected=_mean_counts(all_runs),
    )


def means_by_algorithm(measures: dict[str, Measures], runs: Runs, options: Options) -> dict[str, Measures]:
    return {name: _means([measures[each] for each in own.values()], options) for name, own in runs.items()}


def _means(runs: Sequence[Measures], options: Options) -> Measures:
    shared = {name: options.metrics.get(name) for name in runs[0] if all(name in run for run in runs)}
    return {
        name: mean_of_runs([run[name] for run in runs], (metric.low, metric.high) if metric else (-1, 1))
        for name, metric in shared.items()
    }


def rival(level: Level, leader: str, metric: Metric) -> tuple[str, float] | None:
    found = {name: own[metric.name] for name, own in level.measures.items()}
    best = min(found, key=lambda name: (metric.merit(found[name]), name != leader, name))
    if best == leader or not found[leader].defined:
        return None
    return best, p_of_independent(found[leader], found[best])  # cautious, since the two share their rows


def worst_run(found: dict[str, Excess]) -> Excess:
    """Any one run may be shipped, so a level is judged by its worst, with Bonferroni's adjustment."""
    run = min(found, key=lambda run: found[run].p)
    return replace(found[run], p=min(found[run].p * len(found), 1.0), run=run if len(found) > 1 else None)


def _mean_counts(runs: Sequence[ModelSummary]) -> Counts | None:
    if not all(run.has_labels for run in runs):
        return None
    return Counts(*np.mean([(run.expected or run.counted).cells for run in runs], 0))
