"""A report looks up every metric in its own registry, which holds the built-in ones and any others."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import lru_cache

from reportgen.metrics.built_in import PLAIN, at_capacity, f_beta, top_k
from reportgen.metrics.kinds import AVERAGES, Metric
from reportgen.stats.capacity import Capacity

_TOP_K = re.compile(r"top_([1-9][0-9]{0,3})_accuracy")
_DECIMAL = r"[0-9]{1,3}(?:\.[0-9]{1,6})?"
_F_BETA = re.compile(rf"(f({_DECIMAL}))(?:_[a-z]+)?")
_AT_CAPACITY = re.compile(rf"(precision|recall)_at_(?:([0-9]{{1,12}})|({_DECIMAL})pct)")


def _with_averages(plain: Mapping[str, Metric]) -> dict[str, Metric]:
    table = {name: replace(metric, name=name, base=name) for name, metric in plain.items()}
    for name, metric in plain.items():
        if not metric.averaged:
            continue
        for average in AVERAGES:
            per_row = average == "samples"
            table[f"{name}_{average}"] = replace(
                metric,
                name=f"{name}_{average}",
                title=f"{'per-sample' if per_row else average} {metric.title}",
                tasks=("multilabel",) if per_row else ("multiclass", "multilabel"),
                other_names=tuple(f"{other}_{average}" for other in metric.other_names),
                base=name,
                average=average,
            )
    return table


@lru_cache(maxsize=256)
def _of_a_family(name: str) -> Metric | None:
    """Return the metric for a name that holds a number, such as top_3_accuracy, f0.5_macro or recall_at_10pct."""
    plain = {}
    if match := _TOP_K.fullmatch(name):
        plain[name] = top_k(int(match[1]))
    elif match := _F_BETA.fullmatch(name):
        base, beta = match[1], float(match[2])
        if beta:
            plain[base] = f_beta(beta)
    elif match := _AT_CAPACITY.fullmatch(name):
        rate, rows, percent = match.groups()
        capacity = Capacity(int(rows), is_share=False) if rows else Capacity(float(percent) / 100, is_share=True)
        if 0 < capacity.amount <= (1 if capacity.is_share else math.inf):
            plain[name] = at_capacity("precision" if rate == "precision" else "recall", capacity)
    return _with_averages(plain).get(name)


_LISTED = _with_averages(PLAIN)
# The metrics that are also given for each class.
PER_CLASS = tuple(
    name
    for name, metric in PLAIN.items()
    if metric.of_class or (metric.needs != "labels" and {"binary", "multiclass"} <= set(metric.tasks) and name != "psi")
)


def canonical(name: str) -> str:
    return next((ours for ours, metric in _LISTED.items() if name in metric.other_names), name)


class Registry(Mapping[str, Metric]):
    """The metrics by name. It also answers for families such as top_<k>_accuracy, but does not list their members."""

    def __init__(self, own: Mapping[str, Metric] | None = None, numbers: Iterable[str] = ()) -> None:
        self.numbers = frozenset(numbers)  # the keys in [models], which a rule may name as it does a metric
        self.own = {name: replace(metric, name=name, base=name) for name, metric in (own or {}).items()}
        self._listed = _LISTED | self.own

    def __getitem__(self, name: str) -> Metric:
        if name in self._listed:
            return self._listed[name]
        if metric := _of_a_family(name):
            return metric
        raise KeyError(name)

    def __iter__(self) -> Iterator[str]:
        return iter(self._listed)

    def __len__(self) -> int:
        return len(self._listed)

    def title(self, name: str, average: str | None = None) -> str:
        """Return a metric's name for a sentence: 'F1' for two classes, and 'macro F1' for more."""
        return self.get(f"{name}_{average}", self[name]).title


BUILT_IN = Registry()
