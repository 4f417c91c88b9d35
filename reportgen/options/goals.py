"""The small language of --optimize. It is parsed, never evaluated."""

import re

from reportgen._util.errors import InputError, nearest
from reportgen._util.wording import quoted

NUMBER = r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_GOAL = re.compile(rf"(precision>=|recall>=|specificity>=|fpr<=|flagged<=)({NUMBER})")
_OTHER_NAMES = {"ppv": "precision", "sensitivity": "recall", "tpr": "recall", "selection_rate": "flagged"}


def parse_goal(text: str) -> tuple[str, float]:
    """The kind of goal, and its limit (0 for a goal that has none)."""
    compact = "".join(text.lower().split())
    if compact in ("f1", "youden", "cost"):
        return compact, 0.0
    found = _GOAL.fullmatch(re.sub(r"^\w+", lambda name: _OTHER_NAMES.get(name[0], name[0]), compact))
    if not found:
        goals = ["f1", "youden", "cost", "precision>=X", "recall>=X", "specificity>=X", "fpr<=X", "flagged<=X"]
        raise InputError(f"--optimize {quoted(text)}: this is not a goal. {nearest(text, goals, 'goals')}")
    if not 0 <= float(found[2]) <= 1:
        raise InputError(f"--optimize {quoted(text)}: the limit is a share between 0 and 1. Write 0.8, not 80.")
    return found[1][:-2], float(found[2])
