"""The arithmetic of --metric is parsed into a tree of NumPy operations. It is never run as code."""

import ast
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np

from reportgen._util.errors import InputError, nearest
from reportgen._util.wording import quoted
from reportgen.metrics.kinds import Expression, Metric, Task
from reportgen.stats.arrays import Array, ratio
from reportgen.stats.counts import Counts, averaged

CELLS = ("tn", "fp", "fn", "tp")
_OPERATIONS: dict[type, np.ufunc] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Pow: np.power,
    ast.USub: np.negative,
    ast.UAdd: np.positive,
}
_LONGEST = 400


@dataclass(frozen=True)
class _Node:
    """A node is a name, a number, or an operation on other nodes."""

    what: str | float | np.ufunc
    parts: tuple["_Node", ...] = ()

    def value(self, look_up: Callable[[str], Array]) -> Array:
        if isinstance(self.what, np.ufunc):
            with np.errstate(all="ignore"):
                result = self.what(*(part.value(look_up) for part in self.parts))
            return np.where(np.isfinite(result), result, np.nan)
        return look_up(self.what) if isinstance(self.what, str) else np.array(self.what)


def from_formula(name: str, text: str, direction: int, built_in: Mapping[str, Metric]) -> Metric:
    """Return the metric that a formula defines, or refuse the formula at the character that is wrong."""
    used: dict[str, Metric | None] = {}  # the names in the formula; None for a cell, such as tp

    def refusal(column: int, cause: str) -> InputError:
        return InputError(f"--metric {quoted(name)}, at character {column + 1} of {quoted(text)}: {cause}")

    def parsed(node: ast.expr) -> _Node:
        if isinstance(node, ast.BinOp | ast.UnaryOp) and type(node.op) in _OPERATIONS:
            sides = (node.left, node.right) if isinstance(node, ast.BinOp) else (node.operand,)
            return _Node(_OPERATIONS[type(node.op)], tuple(map(parsed, sides)))
        if (
            isinstance(node, ast.Constant)
            and isinstance(node.value, int | float)
            and not isinstance(node.value, bool)
            and node.value < 1e100
        ):
            return _Node(float(node.value))
        if not isinstance(node, ast.Name):
            raise refusal(node.col_offset, "this is not arithmetic. Use numbers, names, + - * / ** and brackets.")
        word = node.id.lower()
        metric = _metric_called(word, built_in)
        if word not in CELLS and not (metric and metric.of_class and metric.average != "samples"):
            known = [*CELLS, *(key for key, other in built_in.items() if other.of_class and not other.average)]
            raise refusal(
                node.col_offset,
                f"{quoted(node.id)} is no count and no metric of counts. {nearest(word, known, 'names')}",
            )
        used[word] = metric
        return _Node(word)

    if len(text) > _LONGEST:
        raise refusal(_LONGEST, "the formula is too long. Shorten it.")
    try:
        written = ast.parse(text, mode="eval").body
    except (SyntaxError, ValueError) as error:
        offset = getattr(error, "offset", 0) or len(text)
        raise refusal(offset - 1, "this is not arithmetic. Write it as in 90*tp-10*fp.") from None
    tree = parsed(written)
    if not used or "#" in text:
        raise refusal(max(text.find("#"), 0), "a formula is arithmetic on counts or metrics, as in 90*tp-10*fp.")
    compute = Expression(
        partial(_of_class, tree, used),
        "its formula has no value here",
        text=text,
        overall=partial(_overall, tree, used),
    )
    low, high, digits = _scale(compute)
    return Metric(name, compute, direction, low, high, _tasks(used), digits=digits)


def _metric_called(word: str, built_in: Mapping[str, Metric]) -> Metric | None:
    if word in built_in:
        return built_in[word]
    return next((metric for metric in built_in.values() if word in metric.other_names), None)


def _tasks(used: Mapping[str, Metric | None]) -> tuple[Task, ...]:
    """Return the tasks in which every metric of a formula has a value."""
    tasks: list[Task] = ["binary", "multiclass"]
    # With several labels, accuracy asks whether a whole row is right, which no counts show.
    if "accuracy" not in used:
        tasks.append("multilabel")
    plain_metrics = [metric for metric in used.values() if metric and not metric.average]
    return tuple(task for task in tasks if all(task in metric.tasks for metric in plain_metrics))


def _of_class(tree: _Node, used: Mapping[str, Metric | None], counts: Counts) -> Array:
    def look_up(word: str) -> Array:
        metric = used[word]
        if metric is None:
            return ratio(1000.0 * getattr(counts, word), sum(counts.cells))
        assert metric.of_class is not None
        if not metric.average:
            return metric.of_class.formula(counts)
        other_class = Counts(*counts.cells[::-1])
        return averaged(metric.of_class.formula, metric.average, Counts.stacked([other_class, counts]))

    return tree.value(look_up)


def _overall(
    tree: _Node, used: Mapping[str, Metric | None], counts: Counts, of_metric: Callable[[str], Array]
) -> Array:
    # The counts of all the classes are added up, and a metric is the one that the report shows.

    def look_up(word: str) -> Array:
        metric = used[word]
        if metric:
            return of_metric(metric.name)
        return ratio(1000.0 * getattr(counts, word).sum(-1), np.sum(counts.cells, 0).max(-1))

    return tree.value(look_up)


def _scale(compute: Expression) -> tuple[float, float, int]:
    """Return a formula's lowest value, its highest value, and the decimals to print.

    Trials on all kinds of counts show whether it is a share.
    """
    sizes = np.array([0, 1, 30, 1000, 1e6])
    values = compute.formula(Counts(*np.array(np.meshgrid(*[sizes] * 4)).reshape(4, -1)))
    values = values[~np.isnan(values)]
    if len(values) and values.min() >= -1 - 1e-12 and 0.5 < values.max() <= 1 + 1e-12:
        low = -1.0 if values.min() < 0 else 0.0
        return low, 1.0, 3
    typical = abs(float(np.nan_to_num(compute.formula(Counts(*np.array([700.0, 90, 70, 140]))))))
    return -math.inf, math.inf, 1 if typical > 20 else 3
