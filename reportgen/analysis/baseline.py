"""The best model that always gives the same answer."""

from dataclasses import dataclass

import numpy as np

from reportgen.analysis import calibration
from reportgen.analysis.estimates import Measures, estimates
from reportgen.options import Options
from reportgen.predictions import Predictions
from reportgen.record.schema import Baseline
from reportgen.stats.arrays import Array
from reportgen.stats.intervals import Measure

# With two classes only the positive answer has any F1, so the commonest class is the best answer only for these.
_FAVOUR_THE_COMMONEST = ("accuracy", "specificity", "npv", "f1_macro", "f1_micro", "f1_weighted")


@dataclass(frozen=True)
class Trivial:
    labels: Array
    measures: Measures
    result: Baseline


def trivial_answer(data: Predictions, options: Options) -> tuple[list[str], Array]:
    flag_all = options.rank_by not in _FAVOUR_THE_COMMONEST or data.task == "multilabel"
    if by_cost := options.cost_decides:
        positives = float(data.support[data.targets].sum())
        negatives = data.design.total * len(data.targets) - positives
        flag_all = negatives * (options.cost_fp or 0) <= positives * (options.cost_fn or 0)
    if data.task == "multilabel":
        return list(data.classes) * flag_all, np.full_like(data.truth, flag_all)
    answer = int(np.argmax(data.support))
    if data.positive is not None and (flag_all or by_cost):
        answer = data.positive if flag_all else 1 - data.positive
    return [data.classes[answer]], np.full_like(data.truth, answer)


def baseline(data: Predictions, answer: list[str], measures: Measures, options: Options) -> Baseline:
    shares = data.support / data.design.total
    present = shares[shares > 0]
    if data.positive is not None:
        prevalence = float(shares[data.positive])
    else:
        prevalence = float(np.average(present, weights=present if options.average == "weighted" else None))
    chance = (
        Measure(0.5, reason="one answer for every row ranks nothing")
        if 0 < prevalence < 1
        else Measure(np.nan, reason="the truth has only one class")
    )
    single = data.task != "multilabel"
    return Baseline(
        answer=answer,
        metrics=estimates(measures | {"roc_auc": chance}, options.confidence),
        majority=data.classes[int(np.argmax(shares))] if single else None,
        majority_accuracy=float(shares.max()) if single else None,
        prevalence=prevalence,
        net_benefit=calibration.net_benefit_of_treating_all(prevalence) if data.positive is not None else {},
    )
