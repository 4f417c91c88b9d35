"""A report looks up every metric in its own registry, which holds the built-in ones and any others."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

from reportgen.metrics.built_in import PLAIN, top_k
from reportgen.metrics.kinds import AVERAGES, Metric

_TOP_K = re.compile(r"top_([1-9][0-9]{0,3})_accuracy")


def _with_averages() -> dict[str, Metric]:
    table = {name: replace(metric, name=name, base=name) for name, metric in PLAIN.items()}
    for name, metric in PLAIN.items():
        for average in AVERAGES if metric.averaged else ():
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


_LISTED = _with_averages()
# Each class has these too.
PER_CLASS = tuple(
    name
    for name, metric in PLAIN.items()
    if metric.of_class or (metric.needs != "labels" and {"binary", "multiclass"} <= set(metric.tasks) and name != "psi")
)


def canonical(name: str) -> str:
    return next((ours for ours, metric in _LISTED.items() if name in metric.other_names), name)


class Registry(Mapping[str, Metric]):
    """It also answers for families such as top_<k>_accuracy, but does not list their members."""

    def __init__(self, own: Mapping[str, Metric] | None = None) -> None:
        self.own = {name: replace(metric, name=name, base=name) for name, metric in (own or {}).items()}
        self._listed = _LISTED | self.own

    def __getitem__(self, name: str) -> Metric:
        if name in self._listed:
            return self._listed[name]
        if found := _TOP_K.fullmatch(name):
            return replace(top_k(int(found[1])), name=name, base=name)
        raise KeyError(name)

    def __iter__(self) -> Iterator[str]:
        return iter(self._listed)

    def __len__(self) -> int:
        return len(self._listed)

    def title(self, name: str, average: str | None = None) -> str:
        """A sentence names a metric with its average: 'F1' for two classes, and 'macro F1' for more."""
        return self.get(f"{name}_{average}", self[name]).title


BUILT_IN = Registry()
