"""The findings whose evidence is in this section."""

import itertools
import math
from collections.abc import Iterator

from reportgen.metrics import METRICS
from reportgen.review.context import BROKEN, Check, Observation, Review, end_of
from reportgen.rules import Rule
from reportgen.sections.slices.measure import by_level, spots
from reportgen.stats.intervals import Measure
from reportgen.wording import agree, counted, listed, number


def weak_slice(review: Review) -> Iterator[Observation]:
    position = {each.name: at for at, each in enumerate(review.ranked)}
    found = sorted(review.once(spots), key=lambda spot: (spot.column, spot.level, position[spot.model], spot.p))
    levels = [list(same) for _, same in itertools.groupby(found, lambda spot: (spot.column, spot.level))]
    for first, *rest in sorted(levels, key=lambda same: (position[same[0].model], same[0].p)):
        others = list(dict.fromkeys(spot.model for spot in rest if spot.model != first.model))
        also = f" {listed(others, 4)} {agree(len(others), 'is', 'are')} weak there too." if others else ""
        yield Observation(
            first.model,
            f"Where {first.column} is {first.level}, the {first.what} of {first.model} is {number(first.rate)}, against"
            f" {number(first.elsewhere)} elsewhere.{also}",
            "Look at those rows, and at how well the training data covers them.",
            {"rate": first.rate, "elsewhere": first.elsewhere, "p_adjusted": first.p},
        )


def _worst_slice(review: Review, rule: Rule, _: Measure) -> tuple[float, str]:
    levels = [(partition.column, level) for partition, found in review.once(by_level).items() for level in found]
    confidence, direction = review.candidate.confidence(review.options), METRICS[rule.metric].direction
    values = [
        (end_of(measure, rule, confidence), f"{column} = {level.name}")
        for column, level in levels
        if (measure := level.measures[review.candidate.name][rule.metric]).defined
    ]
    if not values:
        return math.nan, "no level has a value"
    value, where = min(values, key=lambda entry: -math.inf if math.isnan(entry[0]) else entry[0] * direction)
    skipped = f"; no value in {counted(len(levels) - len(values), 'level')}" if len(values) < len(levels) else ""
    return value, f"{'no interval ' if math.isnan(value) else ''}at {where}{skipped}"


CHECKS = (Check(weak_slice, "warning", 120, BROKEN),)
SCOPES = {"worst_slice": _worst_slice}
