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
    """Measure the models in each level of some columns, which share their passes."""

    metrics, compared = [options.metrics[name] for name in names], challenge[1:] if challenge else ()

    def level(item: tuple[str, Column]) -> Level:
        name, rows = item
        part = data.take(rows)
        # The sizes of the classes come first, since every model needs them.
        _, positives, labels = together(
            lambda: part.class_sizes,
            lambda: None if part.positive is None else share_of(part.actual(part.positive), part.design),
            lambda: labelled(part, [data.design.pick(each, rows) for each in labelings.values()]),
        )
        scores = begin(lambda: _of_scores(part, metrics, compared, options))
        counted = dict(zip(labelings, measure_labels(part, labels, names, options), strict=True))
        measures = {}
        for model, found in zip(part.models, scores(), strict=True):
            found = found | (counted[model.name].overall if model.name in counted else no_labels(metrics, part))
            measures[model.name] = {name: found[name] for name in names}
        rival = (
            _rival(list(labelings), labels, measures, challenge[0], options.metrics[challenge[1]])
            if challenge
            else None
        )
        kept = {
            model: {metric: each.without_spread() for metric, each in found.items()}
            for model, found in measures.items()
        }
        return Level(name, part.rows, part.support / part.design.total, positives, kept, rival)

    items = [item for coded in columns for item in zip(coded.names, coded.rows_by_level(), strict=True)]
    some_at_once = (items[some] for some in blocks(len(items), _levels_at_once(data)))
    found = (each for some in some_at_once for each in in_parallel(level, some, data.rows * len(data.targets)))
    return [list(itertools.islice(found, len(coded.names))) for coded in columns]


def _levels_at_once(data: Predictions) -> int:
    """Streamed levels each hold their tallies and resamples until the last of their passes."""
    tallies = len(data.models) * len(data.targets) * min(data.rows, 20_000) * 100
    resamples = 2000 * 8 * (min(data.rows, 1024) if not data.design.plain else min(4 ** len(data.models), 1024))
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
    with_labels: list[str], labels: Labelled, measures: dict[str, Measures], leader: str, metric: Metric
) -> tuple[str, float] | None:
    found = {name: each[metric.name] for name, each in measures.items()}
    best = min(found, key=lambda name: (metric.merit(found[name]), name != leader, name))
    if best == leader or not found[leader].defined:
        return None
    pair = [found[leader], found[best]]
    if metric.needs == "labels":
        comparison = compare_labels(labels.among([with_labels.index(leader), with_labels.index(best)]), pair)
    else:
        comparison = compare(pair)
    return best, float(comparison.p_values()[0, 1])


def outcomes(data: Predictions, labelings: dict[str, Column], coded: Division) -> list[Outcomes]:
    assert data.protected is not None
    wanted = data.protected.favourable
    judged = wanted if data.positive is None else data.positive

    def level(item: tuple[str, Column]) -> Outcomes:
        name, rows = item
        rows = rows if data.known is None else as_array(rows)[data.known[judged, as_array(rows)]]
        part = data.take(rows)
        design, actual = part.design, part.actual(judged)

        def rates(labels: Column) -> Measures:
            flagged, chosen = (design.derived(partial(indicator, index=at), labels) for at in (judged, wanted))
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
            found = together(
                lambda: rates(data.design.pick(labelings[model.name], rows)) if model.name in labelings else {},
                lambda: excess(model) if model.probability else {},
            )
            return cast(Measures, found[0] | found[1])

        observed, found = together(lambda: share_of(actual, design), lambda: for_each(of_model, part.models))
        return Outcomes(
            name, part.rows, observed, {model.name: own for model, own in zip(part.models, found, strict=True)}
        )

    return for_each(level, zip(coded.names, coded.rows_by_level(), strict=True))
