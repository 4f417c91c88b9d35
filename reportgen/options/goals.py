"""This module holds the small language of --optimize. It is parsed, never evaluated."""

import re

from reportgen._util.errors import InputError, nearest
from reportgen._util.wording import quoted
from reportgen.metrics.registry import Registry, canonical

NUMBER = r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_GOAL = re.compile(rf"(precision>=|recall>=|specificity>=|fpr<=|flagged<=)({NUMBER})")
_OTHER_NAMES = {"ppv": "precision", "sensitivity": "recall", "tpr": "recall", "selection_rate": "flagged"}


def parse_goal(text: str, metrics: Registry) -> tuple[str, float]:
    """Return the kind of goal, which may be the name of a metric, and its limit (0 for a goal that has none)."""
    compact = "".join(text.lower().split())
    name = text.strip() if text.strip() in metrics else canonical(compact)
    if compact in ("youden", "cost", "expected_cost"):
        return compact.removeprefix("expected_"), 0.0
    if name in metrics and metrics[name].has_a_best_threshold:
        return name, 0.0
    found = _GOAL.fullmatch(re.sub(r"^\w+", lambda name: _OTHER_NAMES.get(name[0], name[0]), compact))
    if not found:
        limits = ["precision>=X", "recall>=X", "specificity>=X", "fpr<=X", "flagged<=X"]
        cause = f"this is not a goal. {nearest(text, ['f1', 'youden', 'cost', 'mcc', *metrics.own, *limits], 'goals')}"
        if name in metrics:
            why = (
                "is best where all rows or hardly any are flagged"
                if metrics[name].held_equal
                else "has no best threshold"
            )
            cause = (
                f"{metrics[name].title} {why}. Give another metric, or a limit such as 'precision>=0.9' or"
                " 'flagged<=0.1'."
            )
        raise InputError(f"--optimize {quoted(text)}: {cause}")
    if not 0 <= float(found[2]) <= 1:
        raise InputError(f"--optimize {quoted(text)}: the limit is a share between 0 and 1. Write 0.8, not 80.")
    return found[1][:-2], float(found[2])
