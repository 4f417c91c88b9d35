"""The population stability index: how far scores have moved from those of a reference sample."""

import math
from dataclasses import dataclass

import numpy as np
import scipy

from reportgen.stats.arrays import Array
from reportgen.stats.design import Column, Design, as_array
from reportgen.stats.intervals import Bounds, Measure, critical, undefined

_BINS = 10


@dataclass(frozen=True)
class Reference:
    edges: Array  # each is the highest score of a bin; the last bin has none
    shares: Array
    rows: int
    effective_rows: float
    cuts: Array  # the edges, raised to hold a tied score in either precision


@dataclass(frozen=True)
class Shift:
    reference: Reference
    shares: Array
    psi: Measure
    p: float  # of so large a difference without any shift


def reference_of(scores: Array, design: Design) -> Reference:
    levels = np.arange(1, _BINS) / _BINS
    if design.weights is None:
        edges = np.quantile(scores.astype(float), levels)
    else:
        order = np.argsort(scores)
        upto = np.cumsum(as_array(design.weights)[order]) / design.total
        edges = scores[order[np.minimum(np.searchsorted(upto, levels - 1e-12), len(order) - 1)]].astype(float)
    # Tied scores stay together, and a bin that they leave empty joins the one before it.
    edges = np.unique(edges)
    sums = design.sums(_bins(edges, scores), len(edges) + 1)
    edges = edges[sums[1:] > 0]
    if not len(edges) and scores.min() < scores.max():  # nine in ten have the highest score
        edges = np.array([scores[scores < scores.max()].max()], float)
    shares = design.sums(_bins(edges, scores), len(edges) + 1) / design.total
    cuts = np.array([_in_either_precision(edge, scores) for edge in edges])
    return Reference(edges, shares, design.rows, design.effective_rows, cuts)


def _in_either_precision(edge: float, scores: Array) -> float:
    # As float32, 0.7 is 0.69999999 and 0.3 is 0.30000001. Either is the same score as its twin in float64.
    with np.errstate(over="ignore"):
        single = np.float32(edge)
        twins = [edge, float(single), float(str(single))]
    is_tie = np.count_nonzero(scores == edge) > 1
    return max(twins) if is_tie and max(twins) < float(scores[scores > edge].min(initial=np.inf)) else edge


def _bins(edges: Array, scores: Array) -> Array:
    return np.searchsorted(edges.astype(scores.dtype), scores)


def shift(scores: Column, reference: Reference, design: Design) -> Shift:
    edges, before = reference.cuts, reference.shares
    codes = design.column(lambda part: _bins(edges, part), scores)
    shares = design.sums(codes, len(before)) / design.total
    if len(before) < 2:
        return Shift(reference, shares, undefined("the reference scores are all the same"), 1.0)
    middle = float(shares @ np.arange(len(before)))
    # The reference's rows are taken to come in groups as these do.
    clustering = design.clustering(design.derived(lambda part: part - middle, codes))
    sizes = design.effective_rows / clustering, reference.effective_rows / clustering
    now = np.where(shares > 0, shares, np.minimum(0.5 / design.effective_rows, before / 2))  # or the index is infinite
    logs = np.log(now / before)
    value = float((now - before) @ logs)
    noise = 1 / sizes[0] + 1 / sizes[1]
    df = len(before) - 1
    pulls = (logs + 1 - before / now, now), (1 - logs - now / before, before)
    variance = sum(
        float(share @ (pull - share @ pull) ** 2) / size for (pull, share), size in zip(pulls, sizes, strict=True)
    )

    def interval(confidence: float) -> Bounds:
        """Return the interval of the stability index.

        A small index is a noncentral chi-square, and one with nearly empty bins varies more than that says.
        """
        half, tail, seen = critical(confidence) * math.sqrt(variance), (1 - confidence) / 2, value / noise
        ends = [value, value]
        if seen < 1e4:
            ends = [
                float(scipy.special.chndtrinc(seen, df, p)) * noise if scipy.special.chndtr(seen, df, 0) > p else 0.0
                for p in (1 - tail, tail)
            ]
        return max(min(ends[0], value - df * noise - half), 0.0), max(ends[1], value + half)

    psi = Measure(value, variance, "noncentral chi-square and delta", interval)
    # Pearson's statistic, since the index itself runs high on few rows.
    pooled = (shares * sizes[0] + before * sizes[1]) / sum(sizes)
    pearson = ((shares - before) ** 2 / pooled).sum() / noise
    return Shift(reference, shares, psi, float(scipy.special.chdtrc(df, pearson)))
