"""A user's own metrics join a report's registry here: formulas, functions, and built-in ones asked for by name."""

import math
import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Literal

from reportgen._util.errors import InputError, did_you_mean, nearest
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

    function: Callable[..., object]
    on: Literal["labels", "scores"] = "labels"
    higher_is_better: bool = True


def name_in(entry: str) -> str:
    return canonical(entry.partition("=")[0].strip())


def registry(entries: Collection[str], lower: Collection[str], functions: Mapping[str, kinds.Metric]) -> Registry:
    """Return the registry with the user's metrics.

    An entry is NAME=FORMULA, or the name of a function or a built-in metric.
    """
    defined: dict[str, kinds.Metric] = {}
    for entry in entries:
        name, formula = name_in(entry), entry.partition("=")[2].strip()
        if "=" not in entry and name not in functions:
            if name not in BUILT_IN:
                hint = did_you_mean(name, BUILT_IN)
                raise InputError(
                    f"--metric {quoted(entry)} is not built in. {hint}Write your own as in profit=90*tp-10*fp."
                )
            continue
        if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]{0,39}", name):
            raise InputError(f"--metric: {quoted(name)} cannot be a name. Use up to 40 letters, digits and _.")
        if name in defined or name.lower() in (*_TAKEN, *defined) or canonical(name.lower()) in BUILT_IN:
            raise InputError(f"--metric: the name {quoted(name)} is taken. Choose another.")
        direction = -1 if name in lower else 1
        defined[name] = functions.get(name) or from_formula(name, formula, direction, BUILT_IN)
    for name in lower:
        if name not in defined:
            hint = nearest(name, defined, "names") if defined else "Define it with --metric."
            raise InputError(f"--lower-is-better: {quoted(name)} is no metric of your own. {hint}")
    return Registry(defined)


def from_function(name: str, given: object, lower: Collection[str]) -> kinds.Metric:
    """Return the metric for a user's function, which may come bare or in a `Metric`."""
    declared = Metric(given) if callable(given) and not isinstance(given, Metric) else given
    if not isinstance(declared, Metric) or not callable(declared.function) or declared.on not in ("labels", "scores"):
        raise InputError(
            f'metric={quoted(name)}: give a formula, a function, or reportgen.Metric(function, on="scores").'
        )
    inner = getattr(declared.function, "func", declared.function)  # a partial has no name of its own
    function_name = getattr(inner, "__name__", type(inner).__name__)
    kind = kinds.Function if declared.on == "labels" else kinds.FunctionOfScores
    direction = 1 if declared.higher_is_better and name not in lower else -1
    return kinds.Metric(name, kind(function_name, declared.function), direction, -math.inf, math.inf)
