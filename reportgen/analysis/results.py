"""This module holds the envelope's entries for the models and the baseline."""

import itertools
from typing import Any, TypeVar

import msgspec
import numpy as np

from reportgen.analysis.estimates import estimate, estimates
from reportgen.engine.summaries import Facts, Keys, ModelSummary, goal_of
from reportgen.metrics.registry import BUILT_IN
from reportgen.options.values import Options
from reportgen.record.core import Baseline, Count, Decision, Part
from reportgen.stats.benefit import net_benefit_of_treating_all
from reportgen.stats.goals import Goal
from reportgen.stats.intervals import Measure, Measures, mean_of_runs
from reportgen.stats.proportions import Rate, rate

_LISTED_ANSWERS = 10
Result = TypeVar("Result", bound=Part)


def decisions(model: ModelSummary, options: Options) -> dict[int, Decision]:
    """Each class also says whether the constraint that its threshold was chosen for held on the test rows."""
    goal, found = goal_of(options), {}
    for at, cut in model.cuts.items():
        found[at] = cut.decision
        if goal and cut.decision.attainable is not None:
            measure = achieved(model, at, goal)
            held = measure.defined and not goal.shortfall(measure.value)
            found[at] = msgspec.structs.replace(cut.decision, achieved=estimate(measure, options.confidence), held=held)
    return found


def _shared_cut(model: ModelSummary, facts: Facts) -> int | None:
    """Of several labels, only a given or default threshold is the same for all."""
    return next(iter(model.cuts), None) if facts.positive is not None or model.source in ("given", "default") else None


def model_threshold(model: ModelSummary, facts: Facts) -> float | None:
    shared = _shared_cut(model, facts)
    return None if shared is None else model.cuts[shared].threshold


def achieved(model: ModelSummary, at: int, goal: Goal) -> Measure:
    """Return the rate that the goal constrains, on the test rows."""
    compute = BUILT_IN[goal.metric].of_class
    assert compute is not None and isinstance(compute.formula, Rate)
    return mean_of_runs([rate(run.cells[at], compute.formula) for run in model.runs.values() or [model]], (0, 1))


def actual_counts(model: ModelSummary, at: int, facts: Facts) -> dict[str, Count]:
    sums = facts.as_sampled(np.array(model.cells[at].sums), [1 - at, 1 - at, at, at])
    return dict(zip(("tn", "fp", "fn", "tp"), sums.tolist(), strict=True))


def model_keys(model: ModelSummary, facts: Facts, options: Options) -> Keys:
    decided = decisions(model, options)
    classes = {
        name: {
            "support": facts.as_sampled(facts.support[at], at).item(),
            "metrics": estimates(model.per_class[name], options.confidence),
            "counts": actual_counts(model, at, facts) if model.cells else None,
            "threshold": model.cuts[at].threshold if at in model.cuts else None,
            "decision": decided.get(at),
        }
        for at, name in enumerate(facts.classes)
    }
    shared = _shared_cut(model, facts)
    return {
        "name": model.name,
        "output": model.output,
        "threshold": model_threshold(model, facts),
        "decision": Decision(source=model.source) if shared is None else decided[shared],
        "metrics": estimates(model.measures, options.confidence),
        "per_class": classes,
        "invalid_answers": dict(itertools.islice(model.invalid.items(), _LISTED_ANSWERS)),
        "reversed": model.negated or None,
        "saved_as": model.saved_as,
    }


def in_saved_units(result: Result, negated: bool) -> Result:
    """Every score and threshold goes back to how the model saved it, where --reverse negated them."""

    def turned(value: Any, key: str = "") -> Any:
        if isinstance(value, dict):
            return {name: turned(part, name) for name, part in value.items()}
        if isinstance(value, list | tuple):
            return [turned(part, key) for part in (value[::-1] if key == "usual_range" else value)]
        scored = key in ("threshold", "printed_threshold", "usual_range", "edges", "ks_threshold") and isinstance(
            value, float
        )
        return 0.0 - value if scored else value

    return msgspec.convert(turned(msgspec.to_builtins(result)), type(result)) if negated else result


def baseline(facts: Facts, answer: list[str], measures: Measures, options: Options) -> Baseline:
    shares = facts.support / facts.total_weight
    present = shares[shares > 0]
    if facts.positive is not None:
        prevalence = float(shares[facts.positive])
    else:
        prevalence = float(np.average(present, weights=present if options.average == "weighted" else None))
    chance = (
        Measure(0.5, reason="one answer for every row ranks nothing")
        if 0 < prevalence < 1
        else Measure(np.nan, reason="the truth has only one class")
    )
    single = facts.task != "multilabel"
    return Baseline(
        answer=answer,
        metrics=estimates(measures | {"roc_auc": chance}, options.confidence),
        majority=facts.classes[int(np.argmax(shares))] if single else None,
        majority_accuracy=float(shares.max()) if single else None,
        prevalence=prevalence,
        net_benefit=net_benefit_of_treating_all(prevalence) if facts.positive is not None else {},
    )
