"""Adds the combinations to the models, before anything is measured. From then on each is one more model."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import msgspec
import numpy as np

from reportgen._util.wording import sample
from reportgen.engine.outputs import output_kind
from reportgen.engine.recipe_choice import Budget, Rows, choose_recipes
from reportgen.engine.recipes import Said, Shape, follow
from reportgen.engine.samples import gathered, shares_of_rows
from reportgen.inputs.cells import label_key
from reportgen.inputs.predictions import Model, Predictions
from reportgen.inputs.run import Inputs
from reportgen.options.rules import rules_on_numbers
from reportgen.options.values import Options, with_combinations
from reportgen.record.decision_file import Combination, DecisionFile, Recipe
from reportgen.stats.arrays import Array, code_type, generator, indicator
from reportgen.stats.design import Column

_FOLDS = 5
_MOST_ROWS, _MOST_SCORES = 12_000, 1_500_000  # on which the recipes are chosen
_FEWEST_ROWS = 50


@dataclass(frozen=True)
class _Entry:
    name: str
    recipe: Recipe  # the one to ship
    by_fold: list[Recipe]  # for each pool of test rows, the one that other rows chose
    chosen_on: Literal["validation", "cross_fitted", "in_use"]


def with_added_models(read: Inputs) -> tuple[Inputs, list[Combination]]:
    """Return the inputs with the decision in use and with what --combine asks for."""
    data, options, in_use = read.data, read.options, read.in_use
    notices: list[str] = []
    if not options.combine and in_use is None:
        return read, []
    held_out = read.validation.data if read.validation else None
    pools, folds = data.design.pools(_FOLDS, generator(0, "combine"))
    entries = _chosen(data, held_out, pools, folds, options, notices) if options.combine else []
    if in_use and in_use.combination:
        running = _Entry(in_use.model, _in_class_order(in_use, data), [], "in_use")
        entries = [running, *(_renamed(entry) if entry.name == in_use.model else entry for entry in entries)]
    taken = {model.algorithm for model in data.models}
    combinations = []
    for entry in entries:
        if entry.name in taken:
            continue
        data, passed_on = _with_model(data, entry.name, entry.by_fold or [entry.recipe], pools)
        if held_out and {part.model for part in entry.recipe.parts} <= _readable(held_out).keys():
            held_out = _with_model(held_out, entry.name, [entry.recipe], held_out.truth)[0]
        numbers = _numbers(entry.recipe, passed_on, options)
        combinations.append(
            Combination(
                name=entry.name, recipe=entry.recipe, chosen_on=entry.chosen_on, passed_on=passed_on, numbers=numbers
            )
        )
    if in_use:
        data = _with_cuts(data, in_use)
        if held_out:
            held_out = _with_cuts(held_out, in_use)
    provenance = msgspec.structs.replace(read.provenance, notices=[*read.provenance.notices, *notices])
    validation = replace(read.validation, data=held_out) if read.validation and held_out else None
    options = with_combinations(options, {combination.name: combination.numbers for combination in combinations})
    return replace(read, data=data, validation=validation, options=options, provenance=provenance), combinations


def _renamed(entry: _Entry) -> _Entry:
    return replace(entry, name=f"{entry.name} (refitted)")


def _places(decision: DecisionFile, data: Predictions) -> list[int]:
    """Return where each of the data's targets stands among the decision's."""
    keys = [label_key(label) for label in decision.targets]
    names = [data.classes[at] for at in data.targets]
    return [decision.targets.index(name) if name in decision.targets else keys.index(label_key(name)) for name in names]


def _in_class_order(decision: DecisionFile, data: Predictions) -> Recipe:
    recipe = decision.combination
    assert recipe is not None
    if data.task != "multilabel":
        return recipe
    places = _places(decision, data)
    parts = [msgspec.structs.replace(part, lines=[part.lines[at] for at in places]) for part in recipe.parts]
    return msgspec.structs.replace(recipe, parts=parts)


def _with_cuts(data: Predictions, decision: DecisionFile) -> Predictions:
    if decision.labels_from != "threshold":
        return data
    cuts = tuple(decision.cuts[at] for at in _places(decision, data))
    models = [
        replace(model, cuts_in_use=cuts) if model.algorithm == decision.model and model.scores is not None else model
        for model in data.models
    ]
    return replace(data, models=tuple(models))


def _readable(data: Predictions) -> dict[str, str]:
    """Return what a recipe reads of each model that can be part of one."""
    reads: dict[str, str] = {}
    for model in data.models:
        if model.scores is not None:
            reads[model.name] = output_kind(model)
        elif model.confidence is not None:
            reads[model.name] = "confidence"
    return reads


def _chosen(
    data: Predictions, held_out: Predictions | None, pools: Column, folds: int, options: Options, notices: list[str]
) -> list[_Entry]:
    """Choose the recipes: on the validation rows if they have every model, or else by cross-fitting."""
    reads = _readable(data)
    if obstacle := _obstacle(data, folds, options):
        notices.append(f"--combine cannot help: {obstacle}.")
        return []
    budget = _budget(options, list(reads))
    if held_out and reads.items() <= _readable(held_out).items():
        recipes = choose_recipes(_rows(held_out, list(reads), held_out.truth, options)[0], reads, budget)
        entries = [_Entry(_name(recipe), recipe, [], "validation") for recipe in recipes.values()]
    else:
        rows, pool = _rows(data, list(reads), pools, options)
        by_fold = [choose_recipes(rows.take(np.flatnonzero(pool != fold)), reads, budget) for fold in range(folds)]
        entries = [
            _Entry(_name(recipe), recipe, [recipes.get(kind, recipe) for recipes in by_fold], "cross_fitted")
            for kind, recipe in choose_recipes(rows, reads, budget).items()
        ]
    if not entries:
        notices.append("--combine cannot help: no two models together are within the rule on their cost.")
    return entries


def _obstacle(data: Predictions, folds: int, options: Options) -> str | None:
    """Return why the models cannot be combined, or None if they can."""
    if options.run:
        return "each model has several training runs, and a combination needs one of each"
    if len(data.models) < 2:
        return "there is only one model"
    if len(reads := _readable(data)) < 2:
        labels_only = [model.name for model in data.models if model.name not in reads]
        return f"there are only labels for {sample(labels_only)}, with no score or confidence to weigh them by"
    if data.rows < _FEWEST_ROWS or folds < _FOLDS:
        return "there are too few rows or groups to choose a combination on some and judge it on others"
    return None


def _name(recipe: Recipe) -> str:
    return (" + " if recipe.kind == "mean" else " then ").join(part.model for part in recipe.parts)


def _budget(options: Options, names: Sequence[str]) -> Budget:
    """Return the cost that a rule or --prefer names."""
    rules = rules_on_numbers(options.require, options.metrics)
    limits = [rule for rule in rules if "<" in rule.operator]
    key, end = (limits[0].metric, "lowest") if limits else options.preference
    costs = {}
    for name in names:
        cost = options.number(name, key)
        if cost is not None and end == "lowest":
            costs[name] = cost
    return Budget(costs, min((rule.limit for rule in limits if rule.metric == key), default=math.inf))


def _numbers(recipe: Recipe, passed_on: float | None, options: Options) -> dict[str, float]:
    """Add up the parts' costs. A number of which more is better is no cost, and a combination has none."""
    shares = [1.0] * len(recipe.parts) if passed_on is None else [1.0, passed_on]
    rules = rules_on_numbers(options.require, options.metrics)
    merits = {rule.metric for rule in rules if ">" in rule.operator}
    if options.preference[1] == "highest":
        merits.add(options.preference[0])
    numbers = {}
    for key in options.number_keys:
        costs = [cost for part in recipe.parts if (cost := options.number(part.model, key)) is not None]
        if len(costs) == len(shares) and key not in merits:
            numbers[key] = float(np.dot(costs, shares))
    return numbers


def _shape(data: Predictions) -> Shape:
    return Shape(data.task, len(data.classes), data.positive)


def _columns(data: Predictions, names: Sequence[str]) -> list[Column]:
    """Return two columns for each model, from which `_said` makes its output."""
    models = {model.name: model for model in data.models}
    columns = []
    for name in names:
        model = models[name]
        if model.scores is None:
            assert model.confidence is not None
            columns += [model.confidence, model.own_labels]
        else:
            columns += [model.scores, model.scores]
    return columns


def _said(names: Sequence[str], columns: Sequence[Array]) -> dict[str, Said]:
    pairs = zip(names, columns[::2], columns[1::2], strict=True)
    return {name: Said(values, labels if values.ndim == 1 else None) for name, values, labels in pairs}


def _rows(data: Predictions, names: Sequence[str], pools: Column, options: Options) -> tuple[Rows, Array]:
    """Gather a sample of the rows in memory, with the pool of each."""
    design = data.design
    size = min(_MOST_ROWS, max(_MOST_SCORES // (len(names) * len(data.targets)), 1000), data.rows)
    [marks] = shares_of_rows(design, [size], generator(0, "recipes"))
    weights = design.derived(np.ones_like, marks) if design.weights is None else design.weights
    known = marks if data.known is None else data.known
    pool, truth, weights, known, *outputs = gathered(
        design, marks, pools, data.truth, weights, known, *_columns(data, names)
    )
    actual = np.array([indicator(truth, at) for at in data.targets])
    metric = options.rank_by or "f1"
    is_macro = data.task == "multiclass" and (options.form(metric) == ("f1", "macro") or metric == "balanced_accuracy")
    weights = np.ones(actual.shape) * weights * known
    return Rows(_shape(data), actual, truth, weights, _said(names, outputs), is_macro), pool


def _with_model(
    data: Predictions, name: str, recipes: Sequence[Recipe], pools: Column
) -> tuple[Predictions, float | None]:
    """Add a combination, and return the share of the rows that it passes on, if it is a cascade."""
    design, names = data.design, list(dict.fromkeys(part.model for recipe in recipes for part in recipe.parts))
    followed = design.column(partial(_followed, recipes, names, _shape(data)), pools, *_columns(data, names))
    scores = design.column(lambda rows: rows[:-1], followed)
    model = Model(name, scores, None, probability=True)
    if data.task == "multiclass":
        kind = code_type(len(data.classes))
        model = replace(model, labels=design.column(lambda part: part.argmax(0).astype(kind), scores), argmax=True)
    passed_on = None
    if recipes[0].kind == "cascade":
        passed_on = design.sum(design.derived(lambda rows: rows[-1].astype(float), followed)) / design.total
    return replace(data, models=(*data.models, model)), passed_on


def _followed(recipes: Sequence[Recipe], names: Sequence[str], shape: Shape, pools: Array, *columns: Array) -> Array:
    """Return each pool's probabilities by its own recipe, above one more line that marks the rows passed on."""
    said, count = _said(names, columns), pools.shape[-1]
    targets = shape.classes if shape.positive is None else 1
    result = np.zeros((targets + 1, count), np.float32)
    for fold, recipe in enumerate(recipes):
        rows = np.flatnonzero(pools == fold) if len(recipes) > 1 else np.arange(count)
        probabilities, passed_on = follow(
            recipe, {part.model: said[part.model].take(rows) for part in recipe.parts}, shape
        )
        result[:-1, rows] = probabilities
        if passed_on is not None:
            result[-1, rows] = passed_on
    return result
