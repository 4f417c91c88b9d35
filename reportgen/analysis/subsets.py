"""The same metrics on part of the rows, for slices and folds. Labels stay as they were decided on all rows."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from reportgen.analysis.estimates import Measures
from reportgen.analysis.label_metrics import measure_labels, no_labels
from reportgen.analysis.models import Judged
from reportgen.analysis.score_metrics import measure_scores, sort_scores
from reportgen.metrics import form
from reportgen.options import Options
from reportgen.predictions import Predictions
from reportgen.stats.arrays import Array
from reportgen.stats.proportions import rate


@dataclass(frozen=True)
class Subset:
    data: Predictions
    labels: dict[str, Array]
    measures: dict[str, Measures]  # by model


def measure_subset(
    data: Predictions,
    judged: Sequence[Judged],
    rows: Array,
    names: Sequence[str],
    options: Options,
    compared: Collection[str] = (),
) -> Subset:
    part = data.take(rows)
    labels = {each.model.name: each.labels.take(rows, -1) for each in judged if each.labels is not None}
    counted = dict(zip(labels, measure_labels(part, list(labels.values()), names, options), strict=True))
    micro = any(form(name, options.average)[1] == "micro" for name in names) and bool(part.support.any())
    measures = {}
    for model in part.models:
        found = measure_scores(sort_scores(part, model, micro), names, options.average, compared)
        found |= counted[model.name].overall if model.name in counted else no_labels(names, data)
        measures[model.name] = {name: found[name] for name in names}
        if data.positive is not None and model.name in counted:
            cells = counted[model.name].cells[data.positive]
            measures[model.name] |= {"fpr": rate(cells, "fpr"), "selection_rate": rate(cells, "flagged")}
    return Subset(part, labels, measures)
