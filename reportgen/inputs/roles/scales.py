"""Recognises probabilities that were saved as percentages, as logarithms or as logits."""

import numpy as np

from reportgen.inputs import cells
from reportgen.inputs.plan import ModelColumns
from reportgen.inputs.roles.clues import Clues
from reportgen.inputs.table import matching
from reportgen.options.values import thresholds
from reportgen.record.core import Scale
from reportgen.stats.arrays import Array

_NAMED: dict[Scale, str] = {
    "percentages": r".*(prob|pct|percent(?!ile)|%|confiden|chance|likelihood).*",
    "logarithms": r"(.*[\W_])?(log|ln)_?p(rob.*|[\W_].*)?",
}
_RAW = r".*(logit|odds|margin|decision|point|rank|percentile).*"


def as_probabilities(values: Array, scale: Scale | None) -> Array:
    """Turn scores, with the classes on the first axis, into probabilities."""
    if scale is None:
        return values
    if scale == "percentages":
        return np.asarray((values.astype(float) / 100).round(15 if values.dtype == float else 8))
    with np.errstate(over="ignore", invalid="ignore"):
        if scale == "logarithms":
            return np.asarray(np.exp(values, dtype=float))
        powers = np.exp(np.subtract(values, values.max(0), dtype=float))
        return np.asarray(powers / powers.sum(0))


def scale_of(clues: Clues, model: ModelColumns) -> Scale | None:
    """Return the scale on which a model saved its probabilities, if not as they are.

    Scores stay as they were saved where the user gives a threshold in their units, or asks for one.
    """
    options = clues.options
    if options.asks_for_thresholds or options.reverse:
        return None
    if any(not 0 < threshold <= 1 for threshold in thresholds(options).values()):
        return None
    if model.class_scores:
        names = list(model.class_scores.values())
    elif model.score:
        names = [model.score]
    else:
        return None
    if clues.columns[names[0]].lists:
        values = cells.number_lists(clues.columns.table.take(clues.columns.rows), names[0], may_be_empty=True)
    else:
        values = np.array([clues.columns[name].values for name in names])
    values = values[:, ~np.isnan(values).any(0)]
    if not ((values < 0) | (values > 1)).any():
        return None
    if len(values) == 1:
        return _of_one_score(clues, names[0]) if model.score and not clues.columns[names[0]].lists else None
    if add_up(values):
        return "logarithms" if values.max() <= 0 else "percentages"
    are_called_logits = clues.layout.name == "Transformers" or (len(values) > 2 and matching(names, ".*logit.*"))
    return "logits" if are_called_logits else None


def add_up(values: Array) -> bool:
    """Return whether, in nearly every row, the classes have all the probability between them on one of the scales."""
    if np.nanmin(values, initial=0) >= 0:
        candidates = [values, values / 100]
    else:
        candidates = [as_probabilities(values, "logarithms")]
    return any(np.mean(np.abs(shares.sum(0) - 1) <= 0.02) > 0.9 for shares in candidates)


def _of_one_score(clues: Clues, name: str) -> Scale | None:
    """Return the scale of a single score, if its header says so or its values are about right on that scale."""
    column, whole = clues.columns[name], clues.columns.whole(name).finite
    if not len(whole) or len(np.unique(column.finite[(column.finite < 0) | (column.finite > 1)])) < 3:
        return None  # a few strays are codes for a gap
    scale: Scale = "logarithms" if whole.max() <= 0 else "percentages"
    if matching([name], _RAW) or (scale == "percentages" and not (whole.min() >= 0 and 1.5 < whole.max() <= 100)):
        return None
    if matching([name], _NAMED[scale]):
        return scale
    return scale if are_about_right(as_probabilities(column.values, scale), clues) else None


def are_about_right(shares: Array, clues: Clues) -> bool:
    """Return whether, as probabilities of the positive class, they are right on average and beat the base rate."""
    known = ~np.isnan(shares) & (clues.truth != "")
    actual = clues.truth[known] == clues.positive
    if len(actual) < 50:
        return False
    errors = shares[known] - actual
    on_average = abs(errors.mean()) < 0.05 + 3 * errors.std() / len(errors) ** 0.5
    return bool(on_average and np.mean(errors**2) < 0.95 * actual.var())
