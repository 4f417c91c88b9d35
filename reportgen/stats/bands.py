"""Tenths of the rows by score.

Tied scores stay together, so there can be fewer bands, of unequal size.
"""

from dataclasses import dataclass

import numpy as np

from reportgen.stats.arrays import Array
from reportgen.stats.design import BatchDesign, Column, Design
from reportgen.stats.tally import Ranked, printable_thresholds, tenths_of_bins


@dataclass(frozen=True)
class Bands:
    """The bands of rows, from the highest scores down."""

    thresholds: Array  # as they are printed
    positive: Array
    negative: Array
    sizes: Array  # how many independent, equally weighted rows each is worth
    mean_score: Array


def bands(ranked: Ranked, scores: Column, actual: Column, design: Design) -> Bands:
    tenths = ranked.by_tenths or tenths_of_bins(ranked.tally)
    cuts, positive, negative = tenths.threshold, tenths.positive, tenths.negative
    weight = positive + negative

    def band(part: Array) -> Array:
        codes = np.zeros(len(part), np.int8)
        for cut in cuts[:-1]:  # for so few, far quicker than a search
            codes += part < cut
        return codes

    def step(batch: BatchDesign, codes: Array, part: Array) -> Array:
        score_sums = np.bincount(codes, batch.weighted(part), len(cuts))
        if batch.weights is None:
            return np.array([score_sums])
        return np.array([score_sums, np.bincount(codes, batch.squares, len(cuts))])

    codes, rates = design.column(band, scores), positive / weight
    total, *squares = design.add_up(step, codes, scores)
    clustering = 1.0
    if design.units is not None:
        residuals = design.derived(lambda code, marks: marks - rates[code], codes, actual)
        clustering = design.clustering(residuals)
    sizes = (weight**2 / squares[0] if squares else weight) / clustering
    return Bands(printable_thresholds(tenths, np.arange(len(cuts))), positive, negative, sizes, total / weight)
