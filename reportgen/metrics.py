"""Every metric declares its name, direction and range here; rankings, rules and tables read them."""

import math
from dataclasses import dataclass, replace
from typing import Literal

Task = Literal["binary", "multiclass", "multilabel"]
AVERAGES = ("macro", "micro", "weighted", "samples")


@dataclass(frozen=True)
class Metric:
    title: str
    needs: Literal["labels", "scores", "probabilities"]
    direction: int = 1  # 1: higher is better; -1: lower is better; 0: neither, so it cannot rank
    low: float = 0.0
    high: float = 1.0
    tasks: tuple[Task, ...] = ("binary", "multiclass", "multilabel")
    averaged: bool = False  # has a named form for each average, such as f1_micro
    base: str = ""  # for such a form, the metric that it averages
    average: str = ""
    digits: int = 3
    on_request: bool = False


_SINGLE_LABEL: tuple[Task, ...] = ("binary", "multiclass")
_PLAIN = {
    "accuracy": Metric("accuracy", "labels"),
    "balanced_accuracy": Metric("balanced accuracy", "labels"),
    "precision": Metric("precision", "labels", averaged=True),
    "recall": Metric("recall", "labels", averaged=True),
    "specificity": Metric("specificity", "labels"),
    "npv": Metric("NPV", "labels"),
    "f1": Metric("F1", "labels", averaged=True),
    "mcc": Metric("MCC", "labels", low=-1),
    "cohen_kappa": Metric("Cohen’s kappa", "labels", low=-1),
    "exact_match": Metric("exact match", "labels", tasks=("multilabel",)),
    "hamming_loss": Metric("Hamming loss", "labels", -1, tasks=("multilabel",)),
    "invalid_rate": Metric("invalid answers", "labels", -1, tasks=_SINGLE_LABEL, on_request=True),
    "expected_cost": Metric(
        "cost per 1,000 rows", "labels", -1, high=math.inf, tasks=("binary", "multilabel"), digits=1
    ),
    "roc_auc": Metric("AUC", "scores", averaged=True),
    "roc_auc_hand_till": Metric("Hand–Till AUC", "scores", tasks=("multiclass",)),
    "average_precision": Metric("average precision", "scores"),
    "brier": Metric("Brier score", "probabilities", -1, high=2),
    "log_loss": Metric("log loss", "probabilities", -1, high=math.inf),
    "calibration_slope": Metric("calibration slope", "probabilities", 0, -math.inf, math.inf, _SINGLE_LABEL),
    "calibration_in_the_large": Metric(
        "calibration-in-the-large", "probabilities", 0, -math.inf, math.inf, _SINGLE_LABEL
    ),
}


def _with_averages() -> dict[str, Metric]:
    table = {name: replace(metric, base=name) for name, metric in _PLAIN.items()}
    for name, metric in _PLAIN.items():
        for average in AVERAGES if metric.averaged else ():
            per_row = average == "samples"
            table[f"{name}_{average}"] = replace(
                metric,
                title=f"{'per-sample' if per_row else average} {metric.title}",
                tasks=("multilabel",) if per_row else ("multiclass", "multilabel"),
                base=name,
                average=average,
            )
    return table


METRICS = _with_averages()
RANKABLE = tuple(name for name, metric in METRICS.items() if metric.direction)
PER_CLASS = tuple(
    name
    for name, metric in _PLAIN.items()
    if "binary" in metric.tasks and name not in ("expected_cost", "invalid_rate")
)


def names_for(task: Task, with_costs: bool) -> list[str]:
    return [
        name
        for name, metric in METRICS.items()
        if task in metric.tasks and not metric.on_request and (with_costs or name != "expected_cost")
    ]


def form(name: str, average: str) -> tuple[str, str]:
    """The plain metric and its average, which are the same for `f1` and `f1_macro` under the macro average."""
    return METRICS[name].base, METRICS[name].average or average


def title(name: str, average: str | None = None) -> str:
    """How a sentence names a metric: 'F1' for two classes, 'macro F1' for more."""
    return METRICS.get(f"{name}_{average}", METRICS[name]).title
