"""The choice of a mean's and a cascade's parts and cuts, by the Brier score of the calibrated models."""

import itertools
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from reportgen.engine.recipes import Said, Shape, doubt, evidence, on_common_scale
from reportgen.record.decision_file import Ingredient, Line, Recipe
from reportgen.stats.arrays import Array
from reportgen.stats.label_noise import stacking_weights
from reportgen.stats.logistic import logistic_line

_MOST_TRIED = 8  # models, the best first
_FOR_A_THIRD = 0.01  # the share of the Brier score that a third model must save
_AS_GOOD, _AS_GOOD_IN_BUDGET = 0.005, 0.001  # the share of it that a cheaper cascade may give up
_TILT = 0.3  # the power of a class's share that a mean divides by; set on the rodents of benchmarks/promises.py
_SHARES = np.arange(0.025, 0.9, 0.025)  # of the rows that a cascade passes on


@dataclass(frozen=True)
class Rows:
    """The rows on which recipes are chosen."""

    shape: Shape
    actual: Array  # whether each row is of each target
    truth: Array
    weights: Array  # shaped like `actual`; 0 where a label is unknown
    said: dict[str, Said]
    is_macro: bool  # there are many classes, and the deciding metric weighs them alike

    def take(self, rows: Array) -> "Rows":
        said = {name: output.take(rows) for name, output in self.said.items()}
        return Rows(self.shape, self.actual[:, rows], self.truth[..., rows], self.weights[:, rows], said, self.is_macro)


@dataclass(frozen=True)
class Budget:
    """What each model costs to run, and the most that a rule allows."""

    costs: dict[str, float]
    most: float = math.inf


def choose_recipes(rows: Rows, reads: Mapping[str, str], budget: Budget) -> dict[str, Recipe]:
    """Return the best mean and the best cascade, by kind, as far as there are any."""
    parts = {name: _ingredient(name, reads[name], rows) for name in rows.said}
    scaled = {name: on_common_scale(part, rows.said[name], rows.shape) for name, part in parts.items()}
    root = np.sqrt(rows.weights / rows.weights.sum())
    errors = {name: (probabilities - rows.actual) * root for name, probabilities in scaled.items()}
    losses = {name: (error**2).sum(0) for name, error in errors.items()}
    ranked = sorted(parts, key=lambda name: (losses[name].sum(), name))
    recipes = {}
    if names := _best_mean(ranked[:_MOST_TRIED], errors, budget):
        recipes["mean"] = Recipe("mean", [_tilted(parts[name], rows) for name in names])
    doubts = {name: doubt(scaled[name], rows.shape) for name in budget.costs if name in scaled}
    if cascade := _best_cascade([name for name in ranked if name in doubts], losses, doubts, budget):
        recipes["cascade"] = Recipe("cascade", [parts[cascade.first], parts[cascade.second]], cascade.cut)
    return recipes


def _ingredient(name: str, reads: str, rows: Rows) -> Ingredient:
    said = rows.said[name]
    values = evidence(said, reads, rows.shape)
    if reads == "confidence":
        assert said.labels is not None
        answered = rows.weights[0] * (said.labels < rows.shape.classes)
        return Ingredient(name, "confidence", [_line(values, said.labels == rows.truth, answered)])
    if rows.shape.task == "multiclass":
        spread = float(values.std()) or 1.0
        slope = stacking_weights((values / spread)[None], rows.truth)[0] / spread
        lines = [Line(0.0, _rounded(slope))]
    else:
        lines = [_line(*of_target) for of_target in zip(values, rows.actual, rows.weights, strict=True)]
    return Ingredient(name, "scores" if reads == "scores" else "probabilities", lines)


def _tilted(part: Ingredient, rows: Rows) -> Ingredient:
    """Lift the rare classes where each class counts the same, since a mean of models leans to the common ones."""
    if not rows.is_macro or part.reads == "confidence":
        return part
    sizes = (rows.actual * rows.weights).sum(1) + rows.weights.mean()
    lifts = -_TILT * np.log(sizes / sizes.max())
    return Ingredient(part.model, part.reads, [Line(round(float(lift), 3), part.lines[0].slope) for lift in lifts])


def _line(values: Array, actual: Array, weights: Array) -> Line:
    """Fit a logistic curve. Half a row of each outcome keeps it finite, and its scale plays no part."""
    if not weights.any():
        return Line(0.0, 0.0)
    low, middle, high = np.quantile(values, [0.05, 0.5, 0.95])
    spread = (high - low) / 3 or 1.0
    rows = np.count_nonzero(weights)
    hits = weights * (actual * rows + 0.5) / (rows + 1)
    intercept, slope = logistic_line(np.clip((values - middle) / spread, -30, 30), hits, weights)
    return Line(_rounded(intercept - slope * middle / spread), _rounded(slope / spread))


def _rounded(number: float) -> float:
    return float(f"{number:.7g}")


def _best_mean(names: list[str], errors: Mapping[str, Array], budget: Budget) -> list[str]:
    """Return the two or three models whose mean has the lowest Brier score within the budget, if there are any."""
    flat = np.array([errors[name].ravel() for name in names])
    products = flat @ flat.T

    def best_of(count: int) -> tuple[float, tuple[int, ...]]:
        groups = itertools.combinations(range(len(names)), count)
        allowed = [
            group for group in groups if sum(budget.costs.get(names[at], math.inf) for at in group) <= budget.most
        ]
        return min(((products[np.ix_(group, group)].mean(), group) for group in allowed), default=(math.inf, ()))

    pair_loss, pair = best_of(2)
    trio_loss, trio = best_of(3)
    best = trio if trio_loss < pair_loss * (1 - _FOR_A_THIRD) else pair
    return [names[at] for at in best]


@dataclass(frozen=True)
class _Cascade:
    first: str
    second: str
    cut: float
    cost: float
    loss: float


def _best_cascade(
    names: list[str], losses: Mapping[str, Array], doubts: Mapping[str, Array], budget: Budget
) -> _Cascade | None:
    """Return the cheapest cascade that is about as good as the best."""
    cascades: list[_Cascade] = []
    for second, first in itertools.combinations(names, 2):  # the second model is the better one
        if second in names[:_MOST_TRIED]:
            cascades += _cascades(first, second, losses, doubts[first], budget)
    if not cascades:
        return None
    allowance = _AS_GOOD if math.isinf(budget.most) else _AS_GOOD_IN_BUDGET
    enough = min(cascade.loss for cascade in cascades) * (1 + allowance)
    return min((cascade for cascade in cascades if cascade.loss <= enough), key=lambda cascade: cascade.cost)


def _cascades(
    first: str, second: str, losses: Mapping[str, Array], doubts: Array, budget: Budget
) -> Iterator[_Cascade]:
    """Yield each cut that is cheaper than the second model alone, and within the budget on new rows too."""
    order = np.argsort(-doubts, kind="stable")
    falling, gains = doubts[order], np.cumsum((losses[first] - losses[second])[order])
    alone = float(losses[first].sum())
    for cut in np.unique(falling[(_SHARES * len(order)).astype(int)]):
        passed = int(np.searchsorted(-falling, -cut, "right"))
        share = passed / len(order)
        margin = 2 * math.sqrt(share * (1 - share) / len(order))
        cost = budget.costs[first] + share * budget.costs[second]
        cautious = budget.costs[first] + (share + margin) * budget.costs[second]
        if cost < budget.costs[second] and cautious <= budget.most:
            yield _Cascade(first, second, _rounded(cut * (1 - 1e-6)), cost, alone - float(gains[passed - 1]))
