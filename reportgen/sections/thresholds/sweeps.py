"""This module reads a tally at every threshold: the sweep, operating points, gains and score distributions."""

import numpy as np

from reportgen.analysis.estimates import finite
from reportgen.options.values import Options
from reportgen.sections.thresholds.points import operating_point
from reportgen.sections.thresholds.record import BestF1, Gain, Histogram, OperatingPoint, Sweep
from reportgen.stats.arrays import ratio
from reportgen.stats.goals import Goal, choose
from reportgen.stats.tally import Tally, as_written, grid, printable_thresholds
from reportgen.stats.thinning import evenly_along, rounded

_TOP_SHARES = (0.01, 0.05, 0.1, 0.2)
_USEFUL_GOALS = {
    "best F1": Goal("f1"),
    "recall ≥ 0.90": Goal("recall", 0.9),
    "recall ≥ 0.99": Goal("recall", 0.99),
    "precision ≥ 0.90": Goal("precision", 0.9),
    "precision ≥ 0.99": Goal("precision", 0.99),
}


def best_f1(tally: Tally) -> BestF1:
    if not tally.positives:
        return BestF1(value=None, threshold=None, reason="no row is of this class")
    at = choose(tally, Goal("f1")).bin
    value = float(2 * tally.tp[at] / (tally.tp[at] + tally.fp[at] + tally.positives))
    return BestF1(
        value=value,
        threshold=as_written(tally.threshold[at]),
        printed_threshold=float(printable_thresholds(tally, np.array([at]))[0]),
    )


def sweep(tally: Tally, points: int, keep: list[float]) -> Sweep | None:
    """`keep` holds thresholds whose points must survive the thinning; the last is where a slider starts."""
    if not tally.positives:
        return None
    tp, fp = tally.tp, tally.fp
    span = float(tally.threshold[0]) / 2 - float(tally.threshold[-1]) / 2
    along = [tp / tally.positives, fp / (tally.negatives or 1), tally.threshold / (span or 1)]
    kept = tally.flagged_bins(np.array(keep)) - 1
    at = np.union1d(evenly_along(along, points), kept[kept >= 0])[::-1]
    tp, fp = tp[at], fp[at]
    return Sweep(
        threshold=printable_thresholds(tally, at).tolist(),
        tp=tp.tolist(),
        fp=fp.tolist(),
        precision=rounded(tp / (tp + fp)),
        recall=rounded(tp / tally.positives),
        f1=rounded(2 * tp / (tp + fp + tally.positives)),
        fpr=[finite(value) for value in rounded(ratio(fp, tally.negatives))],
        positives=tally.tp[-1].item(),
        negatives=tally.fp[-1].item(),
        start=int(np.argmax(at == max(kept[-1], 0))),
    )


def operating_points(tally: Tally, probability: bool, in_use: float | None, options: Options) -> list[OperatingPoint]:
    if not tally.has_both_classes:
        return []
    goals = dict(_USEFUL_GOALS)
    if options.fixed_costs:
        goals["lowest cost"] = Goal("cost", 0, *options.fixed_costs)
    choices = {note: choose(tally, goal) for note, goal in goals.items()}
    chosen = {note: choice.bin for note, choice in choices.items() if choice.attainable and choice.bin >= 0}
    named = [] if in_use is None else [(in_use, "in use")]
    named += zip(printable_thresholds(tally, np.array(list(chosen.values()))).tolist(), chosen, strict=True)
    if probability:
        named += [(threshold, "") for threshold in (0.1, 0.3, 0.5, 0.7, 0.9)]
    else:
        shares = np.array([0.1, 0.3, 0.5, 0.7, 0.9]) * (tally.positives + tally.negatives)
        named += [
            (threshold, "")
            for threshold in printable_thresholds(tally, np.searchsorted(tally.tp + tally.fp, shares)).tolist()
        ]
    thresholds = np.array([threshold for threshold, _ in named])
    rows: dict[int, tuple[int, list[str]]] = {}  # thresholds that flag the same rows share a line
    for at, flagged in enumerate(tally.flagged_bins(thresholds).tolist()):
        rows.setdefault(flagged, (at, []))[1].extend(filter(None, [named[at][1]]))
    tp, fp = (counts.tolist() for counts in tally.counts_at(thresholds))
    return [
        operating_point(named[at][0], notes, tp[at], fp[at], tally.positives, tally.negatives, options)
        for _, (at, notes) in sorted(rows.items(), reverse=True)
    ]


def gains(tally: Tally) -> list[Gain]:
    """Where the cut falls among tied scores, their positives count in proportion."""
    if not tally.has_both_classes:
        return []
    flagged = np.append(0, tally.tp + tally.fp)
    caught = np.interp(np.array(_TOP_SHARES) * flagged[-1], flagged, np.append(0, tally.tp)) / tally.positives
    return [
        Gain(share=share, gain=gain, lift=gain / share)
        for share, gain in zip(_TOP_SHARES, caught.tolist(), strict=True)
    ]


def histogram(tally: Tally) -> Histogram | None:
    if not tally.has_both_classes:
        return None
    edges = grid(float(tally.threshold[-1]), float(tally.top[0]))[::4]
    positive, negative = (-np.diff(counts, append=0) for counts in tally.counts_at(edges[:-1]))
    return Histogram(
        edges=edges.tolist(),
        positive=rounded(positive / tally.positives),
        negative=rounded(negative / tally.negatives),
    )
