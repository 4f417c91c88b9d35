"""The one way to measure by a partition, whether its levels are slices or folds."""

from collections.abc import Sequence

from reportgen.engine.label_measures import compare_labels, measure_labels, no_labels
from reportgen.engine.score_measures import measure_scores, sort_scores
from reportgen.engine.summaries import Level
from reportgen.estimates import Measures, merit
from reportgen.metrics import METRICS, form
from reportgen.options import Options
from reportgen.predictions import Levels, Predictions
from reportgen.stats.arrays import Array
from reportgen.stats.compare import compare
from reportgen.threads import in_parallel


def measure(
    data: Predictions,
    labelings: dict[str, Array],
    coded: Levels,
    names: Sequence[str],
    challenge: tuple[str, str] | None,
    options: Options,
) -> list[Level]:
    def level(item: tuple[str, Array]) -> Level:
        name, rows = item
        part, labels = data.take(rows), {model: each.take(rows, -1) for model, each in labelings.items()}
        measures = _measures(part, labels, names, challenge[1:] if challenge else (), options)
        rival = _rival(part, labels, measures, *challenge) if challenge else None
        kept = {
            model: {metric: each.without_spread() for metric, each in found.items()}
            for model, found in measures.items()
        }
        return Level(name, len(rows), part.support / part.design.total, kept, rival)

    return in_parallel(level, list(zip(coded.names, coded.rows_by_level(), strict=True)), data.rows * len(data.targets))


def _measures(
    part: Predictions, labels: dict[str, Array], names: Sequence[str], compared: Sequence[str], options: Options
) -> dict[str, Measures]:
    counted = dict(zip(labels, measure_labels(part, list(labels.values()), names, options), strict=True))
    micro = any(form(name, options.average)[1] == "micro" for name in names) and bool(part.support.any())
    measures = {}
    for model in part.models:
        found = measure_scores(sort_scores(part, model, micro), names, options.average, compared)
        found |= counted[model.name].overall if model.name in counted else no_labels(names, part)
        measures[model.name] = {name: found[name] for name in names}
    return measures


def _rival(
    part: Predictions, labels: dict[str, Array], measures: dict[str, Measures], leader: str, metric: str
) -> tuple[str, float] | None:
    found = {name: each[metric] for name, each in measures.items()}
    best = min(found, key=lambda name: (merit(found[name], metric), name != leader, name))
    if best == leader or not found[leader].defined:
        return None
    pair = [found[leader], found[best]]
    by_labels = METRICS[metric].needs == "labels"
    comparison = compare_labels(part, pair, [labels[leader], labels[best]]) if by_labels else compare(pair)
    return best, float(comparison.p_values()[0, 1])
