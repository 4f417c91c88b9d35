"""The small language of --optimize. It is parsed, never evaluated."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from reportgen._util.errors import InputError, nearest
from reportgen._util.wording import listed, quoted
from reportgen.metrics.kinds import Metric
from reportgen.metrics.registry import Registry, canonical
from reportgen.stats.limits import Limit

NUMBER = r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_LIMIT = re.compile(rf"(precision>=|recall>=|specificity>=|fpr<=|selection_rate<=)({NUMBER})")
_OTHER_NAMES = {"ppv": "precision", "sensitivity": "recall", "tpr": "recall", "flagged": "selection_rate"}
_METRICS = {"youden": "balanced_accuracy", "cost": "expected_cost"}


@dataclass(frozen=True)
class Goal:
    """What thresholds are chosen for: the best value of one metric, within any limits."""

    metric: str
    limits: tuple[Limit, ...] = ()


def parse_goal(texts: Sequence[str], metrics: Registry) -> Goal:
    """Combine the values of --optimize. Limits alone make the most of the rate that they work against."""
    parts = list(dict.fromkeys(_parse(text, metrics) for text in texts))
    named = [part for part in parts if isinstance(part, str)]
    limits = tuple(part for part in parts if isinstance(part, Limit))
    if len(named) > 1:
        raise InputError(f"--optimize names {listed(named)}, but one threshold cannot be best for both. Keep one.")
    if len({limit.metric for limit in limits}) < len(limits):
        raise InputError(f"--optimize limits one rate twice: {listed(limit.text for limit in limits)}. Keep one.")
    if named:
        return Goal(named[0], limits)
    on_recall = [limit.metric == "recall" for limit in limits]
    if all(on_recall):
        return Goal("precision", limits)
    return Goal("f1" if any(on_recall) else "recall", limits)


def _parse(text: str, metrics: Registry) -> str | Limit:
    compact = "".join(text.lower().split())
    name = text.strip() if text.strip() in metrics else _METRICS.get(compact, canonical(compact))
    if name in metrics and metrics[name].has_a_best_threshold:
        return name
    with_our_name = re.sub(r"^\w+", lambda word: _OTHER_NAMES.get(word[0], word[0]), compact)
    match = _LIMIT.fullmatch(with_our_name)
    if not match:
        raise InputError(f"--optimize {quoted(text)}: {_why_no_goal(text, metrics.get(name), metrics)}")
    rate, share = match[1].rstrip("<>="), float(match[2])
    if not 0 <= share <= 1:
        raise InputError(f"--optimize {quoted(text)}: the limit is a share between 0 and 1. Write 0.8, not 80.")
    return Limit(rate, share)


def _why_no_goal(text: str, metric: Metric | None, metrics: Registry) -> str:
    if metric is None:
        limits = ["precision>=X", "recall>=X", "specificity>=X", "fpr<=X", "flagged<=X"]
        return f"this is not a goal. {nearest(text, ['f1', 'youden', 'cost', 'mcc', *metrics.own, *limits], 'goals')}"
    why = "is best where all rows or hardly any are flagged" if metric.held_equal else "has no best threshold"
    return f"{metric.title} {why}. Give another metric, or a limit such as 'precision>=0.9' or 'flagged<=0.1'."
