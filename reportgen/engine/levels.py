"""The one way to measure by a partition, whether its levels are slices or folds."""

from collections.abc import Sequence
from functools import partial
from typing import cast

from reportgen.analysis.estimates import Measures, merit
from reportgen.engine.label_measures import Labelled, compare_labels, labelled, measure_labels, no_labels
from reportgen.engine.ranking import sort_scores
from reportgen.engine.score_measures import measure_losses, measure_scores
from reportgen.engine.summaries import Level, Outcomes
from reportgen.execution.threads import for_each, in_parallel, together
from reportgen.inputs.predictions import Levels, Model, Predictions
from reportgen.metrics import METRICS, form
from reportgen.options import Options
from reportgen.stats.arrays import blocks, indicator
from reportgen.stats.compare import compare
from reportgen.stats.design import Column
from reportgen.stats.intervals import mean_of_rows, rescaled
from reportgen.stats.proportions import FN, FP, TN, TP, Rate, count_cells, rate, share_of

_MOST_TALLIES = 128  # that streamed levels hold at once


def measure(
    data: Predictions,
    labelings: dict[str, Column],
    coded: Levels,
    names: Sequence[str],
    challenge: tuple[str, str] | None,
    options: Options,
) -> list[Level]:
    def level(item: tuple[str, Column]) -> Level:
        name, rows = item
        part = data.take(rows)
        # The sizes of the classes come first, since every model needs them.
        _, positives, labels = together(
            lambda: part.class_sizes,
            lambda: None if part.positive is None else share_of(part.actual(part.positive), part.design),
            lambda: labelled(part, [data.design.pick(each, rows) for each in labelings.values()]),
        )
        measures = _measures(part, list(labelings), labels, names, challenge[1:] if challenge else (), options)
        rival = _rival(list(labelings), labels, measures, *challenge) if challenge else None
        kept = {
            model: {metric: each.without_spread() for metric, each in found.items()}
            for model, found in measures.items()
        }
        return Level(name, part.rows, part.support / part.design.total, positives, kept, rival)

    items, at_once = (
        list(zip(coded.names, coded.rows_by_level(), strict=True)),
        max(_MOST_TALLIES // len(data.models) // len(data.targets), 2),
    )
    return [
        each
        for some in blocks(len(items), at_once)
        for each in in_parallel(level, items[some], data.rows * len(data.targets))
    ]


def _measures(
    part: Predictions,
    with_labels: list[str],
    labels: Labelled,
    names: Sequence[str],
    compared: Sequence[str],
    options: Options,
) -> dict[str, Measures]:
    micro = any(form(name, options.average)[1] == "micro" for name in names) and bool(part.support.any())

    def from_scores(model: Model) -> Measures:
        scored, losses = together(
            lambda: sort_scores(part, model, micro), lambda: measure_losses(part, model, names, compared)
        )
        return measure_scores(scored, names, options.average, compared) | cast(Measures, losses)

    counts, scores = together(
        lambda: measure_labels(part, labels, names, options), lambda: for_each(from_scores, part.models)
    )
    counted, measures = dict(zip(with_labels, counts, strict=True)), {}
    for model, found in zip(part.models, scores, strict=True):
        found |= counted[model.name].overall if model.name in counted else no_labels(names, part)
        measures[model.name] = {name: found[name] for name in names}
    return measures


def _rival(
    with_labels: list[str], labels: Labelled, measures: dict[str, Measures], leader: str, metric: str
) -> tuple[str, float] | None:
    found = {name: each[metric] for name, each in measures.items()}
    best = min(found, key=lambda name: (merit(found[name], metric), name != leader, name))
    if best == leader or not found[leader].defined:
        return None
    pair = [found[leader], found[best]]
    if METRICS[metric].needs == "labels":
        comparison = compare_labels(labels.among([with_labels.index(leader), with_labels.index(best)]), pair)
    else:
        comparison = compare(pair)
    return best, float(comparison.p_values()[0, 1])


def outcomes(data: Predictions, labelings: dict[str, Column], coded: Levels) -> list[Outcomes]:
    assert data.protected is not None
    wanted = data.protected.favourable
    judged = wanted if data.positive is None else data.positive

    def level(item: tuple[str, Column]) -> Outcomes:
        name, rows = item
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

    items = list(zip(coded.names, coded.rows_by_level(), strict=True))
    return [
        each
        for some in blocks(len(items), max(_MOST_TALLIES // len(data.models), 2))
        for each in for_each(level, items[some])
    ]
