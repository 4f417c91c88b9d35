"""A user's own metrics join a report's registry here: formulas, functions, and built-in ones asked for by name."""

import math
import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from reportgen._util.errors import InputError, nearest
from reportgen._util.wording import quoted
from reportgen.metrics import kinds
from reportgen.metrics.formulas import CELLS, from_formula
from reportgen.metrics.registry import BUILT_IN, Registry, canonical

_TAKEN = (*CELLS, "cost", "youden", "flagged", "open_findings")


@dataclass(frozen=True)
class Metric:
    """A metric of your own, for `evaluate(metric={name: ...})`.

    The function takes the true labels and then the predicted labels or, with on="scores", the scores.
    """

    function: Callable[..., Any]
    on: Literal["labels", "scores"] = "labels"
    higher_is_better: bool = True


def name_in(entry: str) -> str:
    return canonical(entry.partition("=")[0].strip())


def registry(entries: Collection[str], lower: Collection[str], functions: Mapping[str, kinds.Metric]) -> Registry:
    """Return the registry with the user's metrics.

    An entry is NAME=FORMULA, or the name of a function or a built-in metric.
    """
    own: dict[str, kinds.Metric] = {}
    for entry in entries:
        name, formula = name_in(entry), entry.partition("=")[2].strip()
        if "=" not in entry and name not in functions:
            if name not in BUILT_IN:
                hint = nearest(name, BUILT_IN, "metrics").partition("The metrics")[0]
                raise InputError(
                    f"--metric {quoted(entry)} is not built in. {hint}Write your own as in profit=90*tp-10*fp."
                )
            continue
        if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]{0,39}", name):
            raise InputError(f"--metric: {quoted(name)} cannot be a name. Use up to 40 letters, digits and _.")
        if name in own or name.lower() in (*_TAKEN, *own) or canonical(name.lower()) in BUILT_IN:
            raise InputError(f"--metric: the name {quoted(name)} is taken. Choose another.")
        own[name] = functions.get(name) or from_formula(name, formula, -1 if name in lower else 1, BUILT_IN)
    for name in (name for name in lower if name not in own):
        hint = nearest(name, own, "names") if own else "Define it with --metric."
        raise InputError(f"--lower-is-better: {quoted(name)} is no metric of your own. {hint}")
    return Registry(own)


def from_function(name: str, given: Any, lower: Collection[str]) -> kinds.Metric:
    own = given if isinstance(given, Metric) else Metric(given)
    if not callable(own.function) or own.on not in ("labels", "scores"):
        raise InputError(
            f'metric={quoted(name)}: give a formula, a function, or reportgen.Metric(function, on="scores").'
        )
    inner = getattr(own.function, "func", own.function)
    called = getattr(inner, "__name__", type(inner).__name__)
    kind = kinds.Function if own.on == "labels" else kinds.FunctionOfScores
    direction = 1 if own.higher_is_better and name not in lower else -1
    return kinds.Metric(name, kind(called, own.function), direction, -math.inf, math.inf)
