"""Which models meet the limits of --optimize."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from reportgen.engine.summaries import Facts, ModelSummary
from reportgen.options.values import Options
from reportgen.stats.limits import RATES, Limit
from reportgen.stats.proportions import rate


@dataclass(frozen=True)
class Miss:
    limit: Limit
    targets: list[int]
    value: float  # for the first target: the rate that can be promised or, if it is refuted, the counted one
    is_refuted: bool  # the validation rows showed the limit, but the test rows clearly miss it


def misses(model: ModelSummary, facts: Facts, options: Options) -> Iterator[Miss]:
    """Yield each limit that a model is not shown to meet at the report's confidence."""
    if not model.has_labels:
        return
    for limit in options.goal.limits:
        ends = {at: _interval(model, at, limit, options.confidence) for at in facts.targets}
        if model.is_tuned:
            promised = {at: cut.decision.promised[limit.metric] for at, cut in model.cuts.items()}
        elif model.source == "in_use":  # earlier rows showed the limit, so these can only refute it
            promised = {}
        else:
            promised = {at: cautious for at, (cautious, _) in ends.items()}
        if unproven := [at for at, value in promised.items() if limit.slack(value) < 0]:
            yield Miss(limit, unproven, promised[unproven[0]], is_refuted=False)
        elif refuted := [at for at, (_, hopeful) in ends.items() if limit.slack(hopeful) < 0]:
            yield Miss(limit, refuted, float(limit.rate(model.counted)[refuted[0]]), is_refuted=True)


def _interval(model: ModelSummary, at: int, limit: Limit, confidence: float) -> tuple[float, float]:
    """Return the cautious and the hopeful end of a limited rate on the test rows, as a mean over the runs."""
    runs = list(model.runs.values()) if model.runs else [model]
    ends = []
    for run in runs:
        measure = rate(run.cells[at], RATES[limit.metric])
        ends.append(measure.interval(confidence) if measure.interval else (measure.value, measure.value))
    low, high = np.mean(ends, 0).tolist()
    return (low, high) if limit.sign > 0 else (high, low)
