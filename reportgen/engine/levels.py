"""The one way to measure by a partition, whether its levels are slices or folds."""

import itertools
from collections.abc import Sequence
from functools import partial
from typing import cast

from reportgen.engine.label_measures import Labelled, compare_labels, labelled, measure_labels, no_labels
from reportgen.engine.ranking import sort_scores
from reportgen.engine.score_measures import measure_losses, measure_scores
from reportgen.engine.summaries import Level, Outcomes
from reportgen.execution.threads import begin, for_each, in_parallel, together
from reportgen.inputs.predictions import Division, Model, Predictions
from reportgen.metrics.kinds import Metric
from reportgen.options.values import Options
from reportgen.stats.arrays import blocks, indicator
from reportgen.stats.compare import compare
from reportgen.stats.design import Column, as_array
from reportgen.stats.intervals import Measures, mean_of_rows, rescaled
from reportgen.stats.proportions import FN, FP, TN, TP, Rate, count_cells, rate, share_of

_MOST_BYTES = 500 << 20


def measure(
    data: Predictions,
    labelings: dict[str, Column],
    columns: Sequence[Division],
    names: Sequence[str],
    challenge: tuple[str, str] | None,
    options: Options,
) -> list[list[Level]]:
    """Measure the models in each level of some columns, which share their passes.

    `challenge` names a leader, and the metric on which to look for its rival in each level.
    """
    metrics = [options.metrics[name] for name in names]
    compared = [challenge[1]] if challenge else []

    def measure_level(level: tuple[str, Column]) -> Level:
        level_name, rows = level
        part = data.take(rows)
        # The sizes of the classes come first, since every model needs them.
        _, positives, labels = together(
            lambda: part.class_sizes,
            lambda: None if part.positive is None else share_of(part.actual(part.positive), part.design),
            lambda: labelled(part, [data.design.pick(column, rows) for column in labelings.values()]),
        )
        scores = begin(lambda: _of_scores(part, metrics, compared, options))
        counted = dict(zip(labelings, measure_labels(part, labels, names, options), strict=True))
        by_model = {}
        for model, from_scores in zip(part.models, scores(), strict=True):
            from_labels = counted[model.name].overall if model.name in counted else no_labels(metrics, part)
            measures = from_scores | from_labels
            by_model[model.name] = {name: measures[name] for name in names}
        rival = None
        if challenge:
            leader, deciding = challenge
            rival = _rival(list(labelings), labels, by_model, leader, options.metrics[deciding])
        without_spreads = {
            model: {metric: measure.without_spread() for metric, measure in measures.items()}
            for model, measures in by_model.items()
        }
        return Level(level_name, part.rows, part.support / part.design.total, positives, without_spreads, rival)

    levels = [level for column in columns for level in zip(column.names, column.rows_by_level(), strict=True)]
    measured: list[Level] = []
    for block in blocks(len(levels), _levels_at_once(data)):
        measured += in_parallel(measure_level, levels[block], data.rows * len(data.targets))
    remaining = iter(measured)
    return [list(itertools.islice(remaining, len(column.names))) for column in columns]


def _levels_at_once(data: Predictions) -> int:
    """Return how many levels fit in memory together.

    Streamed levels each hold their tallies and resamples until the last of their passes.
    """
    tallies = len(data.models) * len(data.targets) * min(data.rows, 20_000) * 100
    patterns = 4 ** len(data.models) if data.design.plain else data.rows
    resamples = 2000 * 8 * min(patterns, 1024)
    return max(_MOST_BYTES // (tallies + resamples), 2)


def _of_scores(
    part: Predictions, metrics: Sequence[Metric], compared: Sequence[str], options: Options
) -> list[Measures]:
    micro = any(metric.form(options.average)[1] == "micro" for metric in metrics) and bool(part.support.any())

    def of_model(model: Model) -> Measures:
        losses = begin(lambda: measure_losses(part, model, metrics, compared, options))
        return measure_scores(sort_scores(part, model, micro), metrics, options.average, compared) | losses()

    return for_each(of_model, part.models)


def _rival(
    with_labels: list[str], labels: Labelled, by_model: dict[str, Measures], leader: str, metric: Metric
) -> tuple[str, float] | None:
    """Return the best model and the p-value of its lead, or None if the leader is the best or has no value."""
    on_metric = {name: measures[metric.name] for name, measures in by_model.items()}
    best = min(on_metric, key=lambda name: (metric.merit(on_metric[name]), name != leader, name))
    if best == leader or not on_metric[leader].defined:
        return None
    pair = [on_metric[leader], on_metric[best]]
    if metric.needs == "labels":
        comparison = compare_labels(labels.among([with_labels.index(leader), with_labels.index(best)]), pair)
    else:
        comparison = compare(pair)
    return best, float(comparison.p_values()[0, 1])


def outcomes(data: Predictions, labelings: dict[str, Column], division: Division) -> list[Outcomes]:
    """Measure how each level of a protected column fares under each model."""
    assert data.protected is not None
    favourable = data.protected.favourable
    judged = favourable if data.positive is None else data.positive

    def level(item: tuple[str, Column]) -> Outcomes:
        name, rows = item
        if data.known is not None:
            positions = as_array(rows)
            rows = positions[data.known[judged, positions]]
        part = data.take(rows)
        design, actual = part.design, part.actual(judged)

        def rates(labels: Column) -> Measures:
            flagged, chosen = (design.derived(partial(indicator, index=at), labels) for at in (judged, favourable))
            cells, selected = together(lambda: count_cells(actual, flagged, design), lambda: share_of(chosen, design))
            return {
                "selection_rate": selected,
                "recall": rate(cells, Rate((TP,), (FN,))),
                "fpr": rate(cells, Rate((FP,), (TN,))),
            }

        def excess(model: Model) -> Measures:
            gaps = design.derived(lambda marks, p: marks + 1.0 - p, actual, part.scores_of(model)[judged])
            return {"excess": rescaled(mean_of_rows(gaps, design, 2).without_spread(), 1, -1)}

        def of_model(model: Model) -> Measures:
            from_labels, from_probabilities = together(
                lambda: rates(data.design.pick(labelings[model.name], rows)) if model.name in labelings else {},
                lambda: excess(model) if model.probability else {},
            )
            return cast(Measures, from_labels | from_probabilities)

        observed, of_models = together(lambda: share_of(actual, design), lambda: for_each(of_model, part.models))
        by_model = {model.name: measures for model, measures in zip(part.models, of_models, strict=True)}
        return Outcomes(name, part.rows, observed, by_model)

    return for_each(level, zip(division.names, division.rows_by_level(), strict=True))
