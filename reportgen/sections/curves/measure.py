"""This asks the engine for what the section on curves records."""

import numpy as np

from reportgen.engine.summaries import Facts, Keys, Scores
from reportgen.options.values import Options
from reportgen.sections.curves.record import Curves
from reportgen.stats.arrays import Array
from reportgen.stats.tally import Tally
from reportgen.stats.thinning import evenly_along, rounded

_EQUAL_RATES = (0.001, 0.01, 0.02, 0.05, 0.1, 0.2)


def from_tallies(scores: Scores, facts: Facts, options: Options) -> Keys:
    return {"curves": _curves(scores, facts, options)}


def _curves(scores: Scores, facts: Facts, options: Options) -> Curves | None:
    """Return the ROC and precision-recall curves whose areas are the model's AUC and average precision."""
    average, points = options.average, min(max(2000 // facts.models, 60), 200)
    tallies = [tally for tally in scores.tallies.values() if tally.has_both_classes]
    if not tallies:
        return None
    if facts.positive is not None or average == "micro":
        tally = tallies[0] if facts.positive is not None else scores.pooled
        fpr, tpr, recall, precision = _paths(tally)
        roc, pr = evenly_along([fpr, tpr], points), evenly_along([recall, precision], points)
        return Curves(
            fpr=rounded(fpr[roc]),
            tpr=rounded(tpr[roc]),
            recall=rounded(recall[pr]),
            precision=rounded(precision[pr]),
            recall_at_fpr={
                str(rate): float(tpr[np.searchsorted(fpr, rate + 1e-12) - 1])
                for rate in _EQUAL_RATES
                if facts.positive is not None
            },
        )
    steps = np.linspace(0, 1, min(points, 101))
    fpr_grid, recall_grid = steps**3, 1 - (1 - steps) ** 2  # densest where good models differ
    heights = []
    for tally in tallies:
        fpr, tpr, recall, precision = _paths(tally)
        heights.append([np.interp(fpr_grid, fpr, tpr), precision[np.searchsorted(recall[:-1], recall_grid)]])
    tpr, precision = np.average(heights, 0, [tally.positives for tally in tallies] if average == "weighted" else None)
    return Curves(
        fpr=[0.0, *rounded(fpr_grid)],
        tpr=[0.0, *rounded(tpr)],
        recall=rounded(recall_grid),
        precision=rounded(precision),
    )


def _paths(tally: Tally) -> tuple[Array, Array, Array, Array]:
    fpr, tpr = np.append(0, tally.fp / tally.negatives), np.append(0, tally.tp / tally.positives)
    catches = np.flatnonzero(tally.positive)
    return fpr, tpr, tpr[catches + 1], tally.tp[catches] / (tally.tp[catches] + tally.fp[catches])
