"""Joins an algorithm's training runs into one model. Its figures are means, and its intervals cover rows and runs."""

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


def median_runs(assessment: Assessment, runs: Runs, deciding: str, options: Options) -> dict[str, str]:
    """Return each algorithm's median run, by the deciding metric and then by AUC."""
    by_name = {model.name: model for model in assessment.models}

    def median(models: dict[str, str]) -> str:
        def merits(run: str) -> list[float]:
            measures = by_name[models[run]].measures
            return [options.metrics[metric].merit(measures[metric]) for metric in (deciding, "roc_auc")]

        return sorted(models, key=merits)[len(models) // 2]

    return {algorithm: median(models) for algorithm, models in runs.items()}


def combined(assessment: Assessment, runs: Runs, medians: dict[str, str], options: Options) -> Assessment:
    """Return the assessment with one model for each algorithm, in place of its runs."""
    if not options.run:
        return assessment
    by_name = {model.name: model for model in assessment.models}
    algorithms, members = [], []
    for algorithm, models in runs.items():
        summaries = {run: by_name[name] for run, name in models.items()}
        algorithms.append(_as_one(algorithm, summaries, medians[algorithm], options))
        members.append([list(by_name).index(name) for name in models.values()])
    comparisons = {
        metric: comparison.of_means(members, np.array([model.measures[metric].value for model in assessment.models]))
        for metric, comparison in assessment.comparisons.items()
    }
    return replace(assessment, models=algorithms, comparisons=comparisons)


def _as_one(name: str, runs: dict[str, ModelSummary], median: str, options: Options) -> ModelSummary:
    """Return the mean of an algorithm's runs. What cannot be averaged comes from the median run."""
    all_runs = list(runs.values())
    return replace(
        runs[median],
        name=name,
        measures=_means([summary.measures for summary in all_runs], options),
        per_class={
            label: _means([summary.per_class[label] for summary in all_runs], options)
            for label in all_runs[0].per_class
        },
        runs={run: summary for run, summary in runs.items() if run},
        median_run=median or None,
        expected=_mean_counts(all_runs),
    )


def means_by_algorithm(measures: dict[str, Measures], runs: Runs, options: Options) -> dict[str, Measures]:
    return {name: _means([measures[model] for model in models.values()], options) for name, models in runs.items()}


def _means(runs: Sequence[Measures], options: Options) -> Measures:
    shared = {name: options.metrics.get(name) for name in runs[0] if all(name in run for run in runs)}
    return {
        name: mean_of_runs([run[name] for run in runs], (metric.low, metric.high) if metric else (-1, 1))
        for name, metric in shared.items()
    }


def rival(level: Level, leader: str, metric: Metric) -> tuple[str, float] | None:
    """Return the best algorithm and the p-value of its lead, or None if the leader is the best or has no value."""
    on_metric = {name: measures[metric.name] for name, measures in level.measures.items()}
    best = min(on_metric, key=lambda name: (metric.merit(on_metric[name]), name != leader, name))
    if best == leader or not on_metric[leader].defined:
        return None
    return best, p_of_independent(on_metric[leader], on_metric[best])  # cautious, since the two share their rows


def worst_run(by_run: dict[str, Excess]) -> Excess:
    """Return a level's worst run, with Bonferroni's adjustment, since any one run may be shipped."""
    run = min(by_run, key=lambda run: by_run[run].p)
    return replace(by_run[run], p=min(by_run[run].p * len(by_run), 1.0), run=run if len(by_run) > 1 else None)


def _mean_counts(runs: Sequence[ModelSummary]) -> Counts | None:
    if not all(run.has_labels for run in runs):
        return None
    return Counts(*np.mean([(run.expected or run.counted).cells for run in runs], 0))
