"""What a tally gives at every threshold: the sweep, operating points, gains and score distributions."""

import math

import numpy as np
from msgspec.structs import replace

from reportgen.decision.estimates import finite
from reportgen.options.values import Options
from reportgen.sections.thresholds.points import operating_point
from reportgen.sections.thresholds.record import BestF1, Gain, Histogram, OperatingPoint, Sweep
from reportgen.stats.arrays import Array, ratio
from reportgen.stats.cut_tables import counts_by_bin
from reportgen.stats.limits import Limit
from reportgen.stats.tally import Tally, as_written, grid, printable_thresholds
from reportgen.stats.thinning import evenly_along, rounded
from reportgen.stats.tuning import best

_TOP_SHARES = (0.01, 0.05, 0.1, 0.2)
_SPREAD = (0.1, 0.3, 0.5, 0.7, 0.9)  # thresholds on probabilities or, for other scores, shares of the rows flagged
_USEFUL_LIMITS = [Limit(rate, value) for rate in ("recall", "precision") for value in (0.9, 0.99)]


def best_f1(tally: Tally) -> BestF1:
    if not tally.positives:
        return BestF1(value=None, threshold=None, reason="no row is of this class")
    at = _best_f1_bin(tally)
    value = float(2 * tally.tp[at] / (tally.tp[at] + tally.fp[at] + tally.positives))
    return BestF1(
        value=value,
        threshold=as_written(tally.threshold[at]),
        printed_threshold=float(printable_thresholds(tally, np.array([at]))[0]),
    )


def _best_f1_bin(tally: Tally) -> int:
    return int(best(2 * tally.tp / (tally.tp + tally.fp + tally.positives)))


def sweep(tally: Tally, points: int) -> Sweep | None:
    """Return about this many points of the sweep. It starts at the best F1."""
    if not tally.positives:
        return None
    span = float(tally.threshold[0]) / 2 - float(tally.threshold[-1]) / 2
    along = [tally.tp / tally.positives, tally.fp / (tally.negatives or 1), tally.threshold / (span or 1)]
    start = _best_f1_bin(tally)
    bins = np.union1d(evenly_along(along, points), start)[::-1]
    return _sweep(printable_thresholds(tally, bins), tally.tp[bins], tally.fp[bins], int(np.argmax(bins == start)))


def with_point(swept: Sweep, threshold: float, tp: float, fp: float) -> Sweep:
    """Return the sweep starting at this point, which takes the place of one that flags the same rows."""
    if not tp + fp:
        return swept
    points = zip(swept.threshold, swept.tp, swept.fp, strict=True)
    kept = sorted([(threshold, tp, fp), *(point for point in points if not math.isclose(point[1] + point[2], tp + fp))])
    thresholds, caught, alarms = map(np.array, zip(*kept, strict=True))
    return _sweep(thresholds, caught, alarms, kept.index((threshold, tp, fp)))


def _sweep(thresholds: Array, tp: Array, fp: Array, start: int) -> Sweep:
    # The first threshold flags every row.
    return Sweep(
        threshold=thresholds.tolist(),
        tp=tp.tolist(),
        fp=fp.tolist(),
        precision=rounded(tp / (tp + fp)),
        recall=rounded(tp / tp[0]),
        f1=rounded(2 * tp / (tp + fp + tp[0])),
        fpr=[finite(value) for value in rounded(ratio(fp, fp[0]))],
        positives=tp[0].item(),
        negatives=fp[0].item(),
        start=start,
    )


def _named_bins(tally: Tally, options: Options) -> dict[str, int]:
    """Return the bins that are best on these rows for some common goals."""
    counts, bins = counts_by_bin(tally), {"best F1": _best_f1_bin(tally)}
    for limit in _USEFUL_LIMITS:
        slack = limit.slack(limit.rate(counts))
        if slack.max() >= 0:
            merits = counts.tp / (counts.tp + counts.fp) if limit.metric == "recall" else counts.tp
            bins[f"{limit.metric} ≥ {limit.value:.2f}"] = int(best(merits, slack))
    if options.fixed_costs:
        cost_fp, cost_fn = options.fixed_costs
        savings = cost_fn * counts.tp - cost_fp * counts.fp
        if savings.max() > 0:
            bins["lowest cost"] = int(best(savings / savings.max()))
    return bins


def with_operating_point(points: list[OperatingPoint], added: OperatingPoint) -> list[OperatingPoint]:
    """Add a point. It takes over the notes of one that flags the same rows."""
    same = [point for point in points if math.isclose(point.flagged, added.flagged)]
    added = replace(added, notes=[*added.notes, *(note for point in same for note in point.notes)])
    return sorted([added, *(point for point in points if point not in same)], key=lambda point: -point.flagged)


def operating_points(tally: Tally, probability: bool, options: Options) -> list[OperatingPoint]:
    if not tally.has_both_classes:
        return []
    bins = _named_bins(tally, options)
    names = list(bins)
    # The named thresholds come first, and then the evenly spread ones, which have no name.
    thresholds = printable_thresholds(tally, np.array(list(bins.values()))).tolist()
    if probability:
        thresholds += _SPREAD
    else:
        shares = np.array(_SPREAD) * (tally.positives + tally.negatives)
        thresholds += printable_thresholds(tally, np.searchsorted(tally.tp + tally.fp, shares)).tolist()
    lines: dict[int, tuple[int, list[str]]] = {}  # thresholds that flag the same rows share a line
    for at, flagged in enumerate(tally.flagged_bins(np.array(thresholds)).tolist()):
        _, notes = lines.setdefault(flagged, (at, []))
        if at < len(names):
            notes.append(names[at])
    tp, fp = (counts.tolist() for counts in tally.counts_at(np.array(thresholds)))
    return [
        operating_point(thresholds[at], notes, tp[at], fp[at], tally.positives, tally.negatives, options)
        for _, (at, notes) in sorted(lines.items(), reverse=True)
    ]


def gains(tally: Tally) -> list[Gain]:
    """Return the share of the positives among the highest scores.

    Where the cut falls among tied scores, their positives count in proportion.
    """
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
