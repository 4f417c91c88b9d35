"""The small language of --require. It is parsed, never evaluated."""

import math
import operator
import re
from collections.abc import Iterable
from dataclasses import dataclass

from reportgen._util.errors import InputError, nearest
from reportgen._util.wording import listed, quoted
from reportgen.metrics.registry import PER_CLASS, Registry, canonical
from reportgen.options.goals import NUMBER

_RULE = re.compile(rf"\s*(\w+(?:\.[0-9]\w*)?)(?:\[(.+)\])?((?:\.\w+)*)\s*(>=|<=|>|<)\s*({NUMBER})\s*")
_OPERATORS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}
# Each suffix, and the option that gives it something to compare.
SCOPES = {
    "worst_slice": "slice",
    "worst_period": "time",
    "worst_ratio": "protected",
    "vs_champion": "champion",
    "vs_previous": "previous",
    "vs_best_previous": "previous",
    "vs_last_passed": "previous",
}
RATIO_METRICS = ("selection_rate", "recall", "fpr")
_ENDS = ("low", "high")
OPEN_FINDINGS = "open_findings"


@dataclass(frozen=True)
class Rule:
    """One --require, in the form metric[label].scope.end >= limit."""

    text: str
    metric: str
    label: str | None
    scope: str | None  # one of SCOPES
    end: str | None  # of the interval: low or high
    operator: str
    limit: float

    @property
    def figure(self) -> str:
        """The metric, with any class."""
        return self.metric if self.label is None else f"{self.metric}[{self.label}]"

    @property
    def is_on_history(self) -> bool:
        """Whether it compares with an earlier build."""
        return _looks_back(self.scope)

    def holds(self, value: float) -> bool:
        # Rounded, so that 0.78 - 0.80 meets ">= -0.02" as it does on paper.
        return bool(_OPERATORS[self.operator](round(value, 12), self.limit))


def _looks_back(scope: str | None) -> bool:
    return scope is not None and SCOPES[scope] == "previous"


def most_open(text: str) -> int | None:
    """Return how many findings a rule lets stay open, or None for a rule on models."""
    if not re.match(rf"(?i)\s*{OPEN_FINDINGS}\b", text):
        return None
    if match := re.fullmatch(r"\s*\w+\s*(<=?)\s*(\d{1,9})\s*", text):
        comparison, limit = match.groups()
        most = int(limit) - 1 if comparison == "<" else int(limit)
        if most >= 0:
            return most
    raise InputError(f"--require {quoted(text)}: give the most that may be open, as in '{OPEN_FINDINGS}<=0'.")


def rules_on_models(texts: Iterable[str], metrics: Registry) -> list[Rule]:
    """Return the rules on metrics."""
    on_metrics = [text for text in texts if most_open(text) is None and number_rule(text, metrics) is None]
    return [parse_rule(text, metrics) for text in on_metrics]


def rules_on_numbers(texts: Iterable[str], metrics: Registry) -> list[Rule]:
    """Return the rules on numbers in [models]."""
    return [rule for text in texts if (rule := number_rule(text, metrics))]


def number_rule(text: str, metrics: Registry) -> Rule | None:
    """Return the rule if it is on a number in [models], such as latency_ms<=5."""
    match = re.fullmatch(rf"\s*(.+?)\s*(>=|<=|>|<)\s*({NUMBER})\s*", text)
    if not match:
        return None
    name, comparison, limit = match.groups()
    if name not in metrics.numbers or name in metrics:
        return None
    return Rule(text, name, label=None, scope=None, end=None, operator=comparison, limit=float(limit))


def parse_rule(text: str, metrics: Registry) -> Rule:
    def refusal(cause: str) -> InputError:
        return InputError(f"--require {quoted(text)}: {cause}")

    match = _RULE.fullmatch(text)
    if not match:
        raise refusal(
            "this is not a rule. Write, in quotes, a form such as 'f1>=0.8', 'recall.low>=0.7' or 'recall[spam]>=0.9'."
        )
    metric, label, suffixes, comparison, limit = match.groups()
    metric = metric if metric in metrics else canonical(metric.lower())
    if metric not in metrics:
        if metric in metrics.numbers:
            raise refusal("a number in [models] has no class and no suffix. Compare the number itself.")
        cure = nearest(metric, [*sorted(metrics.numbers), *metrics, OPEN_FINDINGS], "metrics")
        raise refusal(f"there is no metric {quoted(metric)}, and no such number in [models]. {cure}")
    parts = suffixes.split(".")[1:]
    for part in parts:
        if part not in (*SCOPES, *_ENDS):
            raise refusal(f"there is no suffix {quoted(part)}. {nearest(part, (*SCOPES, *_ENDS), 'suffixes')}")
    end = parts.pop() if parts and parts[-1] in _ENDS else None
    scope = parts.pop() if parts and parts[-1] in SCOPES else None
    if parts:
        raise refusal(f"use at most one of {listed((f'.{name}' for name in SCOPES), 9)}, then .low or .high.")
    if scope == "worst_ratio" and metric not in RATIO_METRICS:
        raise refusal(f".worst_ratio is for {listed(RATIO_METRICS)}.")
    if scope == "worst_ratio" and "<" in comparison:
        raise refusal("the worst ratio is the lower rate over the higher, so more is better. Write >=.")
    if _looks_back(scope) and end:
        raise refusal(
            f"a saved report holds no rows to pair, so a change’s interval is too rough for a rule. Remove .{end}."
        )
    declared = metrics[metric]
    of_class = metric in PER_CLASS or (declared.of_class and not declared.average)
    if label and (not of_class or (scope and not _looks_back(scope))):
        raise refusal("a rule for one class takes a plain metric, then .low, .high or .vs_previous.")
    if scope in ("worst_slice", "worst_period", "vs_champion", "vs_best_previous") and not declared.direction:
        raise refusal(f"neither higher nor lower {declared.title} is better, so it has no .{scope}.")
    low, high = (-declared.span, declared.span) if scope and scope.startswith("vs_") else (declared.low, declared.high)
    if not low <= float(limit) <= high or not math.isfinite(float(limit)):
        raise refusal(f"the value lies between {low:g} and {high:g}. Write shares as 0.8, not 80.")
    return Rule(text, metric, label, scope, end, comparison, float(limit))
