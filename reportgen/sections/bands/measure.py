"""This asks the engine for what the section on bands records."""

import math

import numpy as np

from reportgen.decision.estimates import estimate
from reportgen.engine.summaries import Facts, Keys, Scores
from reportgen.options.values import Options
from reportgen.sections.bands.record import Band
from reportgen.stats.areas import widest_gap
from reportgen.stats.intervals import Measure, critical, wilson
from reportgen.stats.standardised import p_of_independent
from reportgen.stats.tally import printable_thresholds


def from_tallies(scores: Scores, facts: Facts, options: Options) -> Keys:
    if (found := scores.bands) is None or facts.positive is None:
        return {}
    tally, weight = scores.tallies[facts.positive], found.positive + found.negative
    rates = [
        _rate(share, size, facts)
        for share, size in zip((found.positive / weight).tolist(), found.sizes.tolist(), strict=True)
    ]
    capture, reach = (np.cumsum(sums) / sums.sum() for sums in (found.positive, weight))
    cuts, widest = found.thresholds.tolist(), float(printable_thresholds(tally, np.array([widest_gap(tally)]))[0])
    positives, negatives = (
        facts.as_sampled(found.positive, facts.positive),
        facts.as_sampled(found.negative, 1 - facts.positive),
    )

    def breaks_order(at: int) -> bool:
        higher = at > 0 and rates[at].value > rates[at - 1].value
        return higher and p_of_independent(rates[at - 1], rates[at]) * (len(rates) - 1) < 1 - options.confidence

    bands = [
        Band(
            threshold=cuts[at],
            rows=(positives[at] + negatives[at]).item(),
            positives=positives[at].item(),
            observed=estimate(rate, options.confidence),
            predicted=float(found.mean_score[at]) if scores.probability else None,
            capture=float(capture[at]),
            lift=float(capture[at] / reach[at]),
            breaks_order=breaks_order(at),
        )
        for at, rate in enumerate(rates)
    ]
    return {"bands": bands, "ks_threshold": widest}


def _rate(share: float, size: float, facts: Facts) -> Measure:
    method, df = "Wilson" + ", effective size" * (not facts.plain), facts.df if facts.units else math.inf
    return Measure(share, share * (1 - share) / size, method, lambda level: wilson(share, size, critical(level, df)))
