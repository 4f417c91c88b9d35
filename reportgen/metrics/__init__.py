"""The metrics by name, with a named form for each average. Rankings, rules, tables and the engine all read them."""

import re
from dataclasses import replace

from reportgen.metrics.built_in import PLAIN, top_k
from reportgen.metrics.kinds import Metric, Task
from reportgen.options import AVERAGES, Options

__all__ = [
    "METRICS",
    "PER_CLASS",
    "RANKABLE",
    "TOP_K",
    "Task",
    "canonical",
    "form",
    "names_for",
    "settings_of",
    "title",
]


TOP_K = re.compile(r"top_([1-9][0-9]{0,3})_accuracy")


class _Metrics(dict[str, Metric]):
    """It also answers for top_<k>_accuracy, with any k, but does not list those."""

    def __contains__(self, name: object) -> bool:
        return super().__contains__(name) or bool(TOP_K.fullmatch(str(name)))

    def __missing__(self, name: str) -> Metric:
        if not (found := TOP_K.fullmatch(name)):
            raise KeyError(name)
        return replace(top_k(int(found[1])), base=name)


def _with_averages() -> dict[str, Metric]:
    table = _Metrics({name: replace(metric, base=name) for name, metric in PLAIN.items()})
    for name, metric in PLAIN.items():
        for average in AVERAGES if metric.averaged else ():
            per_row = average == "samples"
            table[f"{name}_{average}"] = replace(
                metric,
                title=f"{'per-sample' if per_row else average} {metric.title}",
                tasks=("multilabel",) if per_row else ("multiclass", "multilabel"),
                other_names=tuple(f"{other}_{average}" for other in metric.other_names),
                base=name,
                average=average,
            )
    return table


METRICS = _with_averages()
RANKABLE = tuple(name for name, metric in METRICS.items() if metric.direction)
PER_CLASS = tuple(
    name
    for name, metric in PLAIN.items()
    if metric.of_class or (metric.needs != "labels" and {"binary", "multiclass"} <= set(metric.tasks) and name != "psi")
)


def canonical(name: str) -> str:
    return next((ours for ours, metric in METRICS.items() if name in metric.other_names), name)


def settings_of(name: str, options: Options) -> tuple[float, ...] | None:
    """The values of the options that a metric needs, or None if one is not given."""
    values = tuple(getattr(options, setting) for setting in METRICS[name].settings)
    return None if any(value is None or value is False for value in values) else values


def names_for(task: Task, options: Options) -> list[str]:
    """The metrics that every record of this task holds."""
    return [
        name
        for name, metric in METRICS.items()
        if task in metric.tasks and not metric.on_request and settings_of(name, options) is not None
    ]


def form(name: str, average: str) -> tuple[str, str]:
    """The plain metric and its average, which are the same for `f1` and `f1_macro` under the macro average."""
    return METRICS[name].base, METRICS[name].average or average


def title(name: str, average: str | None = None) -> str:
    """How a sentence names a metric: 'F1' for two classes, 'macro F1' for more."""
    return METRICS.get(f"{name}_{average}", METRICS[name]).title
