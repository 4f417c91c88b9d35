"""Segments are searched for on one part of the rows, and confirmed and measured on another."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from reportgen._util.wording import EMPTY_LEVEL
from reportgen.engine import levels
from reportgen.engine.samples import gathered, shares_of_rows
from reportgen.engine.summaries import Condition, Search, Segment
from reportgen.engine.yardstick import Yardstick
from reportgen.execution.threads import for_each, together
from reportgen.inputs.predictions import Division, Feature, Predictions
from reportgen.options.values import Options
from reportgen.stats import segments
from reportgen.stats.arrays import Array, generator, in_any
from reportgen.stats.design import BatchDesign, Column, Design
from reportgen.stats.segments import Binned, Rule, Target

_MOST_CELLS, _MOST_SEARCHED, _MOST_CONFIRMING = 20_000_000, 40_000, 150_000
_TRIED = {"weak": 5, "behind": 3}
_MATERIAL = {"weak": 1.3, "behind": 1.1}  # times the loss that it is held against


@dataclass(frozen=True)
class _Candidate:
    kind: str
    rule: Rule
    marks: Column
    beyond: Column  # its rows outside the earlier candidates of its kind, on which it is tested
    against: Column  # the loss that each row is held against


def find(
    data: Predictions, labels: dict[str, Column], yardstick: Yardstick, names: Sequence[str], options: Options
) -> Search:
    """Find the segments, from the labels of a model and then of any rival."""
    design, bins = data.design, sum(each.bins for each in data.features)
    searched = min(data.rows / 2, _MOST_SEARCHED, max(_MOST_CELLS / bins, 2000))
    sizes = searched, min(data.rows - searched, _MOST_CONFIRMING)
    first, second = shares_of_rows(design, sizes, generator(options.seed, "segments"))
    losses = [design.column(yardstick.losses, data.truth, label) for label in labels.values()]
    expected = design.derived(yardstick.expected, data.truth)
    weights = design.derived(np.ones_like, expected) if design.weights is None else design.weights
    columns = data.actual(data.targets[0]), weights, expected, *losses, *(each.codes for each in data.features)
    held, sample = together(
        lambda: design.take(design.column(np.flatnonzero, second)), lambda: gathered(design, first, *columns)
    )
    if len(sample[0]) < 2 * segments.FEWEST_ROWS or held.unit_count < 4:
        return Search([], len(data.features), 0)
    actual, weights, usual, own, *rest = sample
    rival, codes = rest[: len(labels) - 1], rest[len(labels) - 1 :]
    # A threshold that does not suit some rows trades one kind of error for the other, which their sum hides.
    lead = None if data.positive is None else np.where(actual, own, -own)
    targets = [
        Target(own - usual, weights, actual, yardstick.by_mix, lead),
        *(Target(own - each, weights, actual) for each in rival),
    ]
    binned = [Binned(part, each.bins, not each.levels) for part, each in zip(codes, data.features, strict=True)]
    candidates: list[_Candidate] = []
    for kind, rules in zip(
        _TRIED, segments.search(binned, targets, list(_TRIED.values())[: len(targets)]), strict=False
    ):
        earlier: list[Column] = []
        for rule in rules:
            marks = design.column(partial(segments.marks, rule), *(data.features[at].codes for at, _ in rule))
            inside = segments.marks(rule, *(codes[at] for at, _ in rule))
            suited = yardstick.suited_to(float(np.average(actual[inside], weights=weights[inside])))
            against = design.derived(suited.expected, data.truth) if kind == "weak" else losses[1]
            beyond = design.derived(lambda own, *others: own & ~np.any(others, 0), marks, *earlier)
            candidates.append(_Candidate(kind, rule, marks, beyond, against))
            earlier.append(marks)
    on_held = partial(design.pick, rows=design.column(np.flatnonzero, second))
    loss, level = on_held(losses[0]), (1 - options.confidence) / 2 / max(len(candidates), 1)
    harms = for_each(lambda each: _confirmed(each, loss, on_held, held, level), candidates)
    kept = _distinct([each for each, harm in zip(candidates, harms, strict=True) if harm], codes)
    harm_of = {id(each): harm or 0.0 for each, harm in zip(candidates, harms, strict=True)}
    found = for_each(lambda each: _measured(data, labels, each, second, harm_of[id(each)], names, options), kept)
    return Search(sorted(found, key=lambda each: -each.harm), len(data.features), held.rows)


def _confirmed(
    candidate: _Candidate, loss: Column, on_held: Callable[[Column], Column], design: Design, level: float
) -> float | None:
    """Return the excess as a share of all the loss, if it is clear, large, and more than elsewhere."""
    marks, beyond, against = map(on_held, (candidate.marks, candidate.beyond, candidate.against))

    def step(batch: BatchDesign, own: Array, other: Array, inside: Array, tested: Array) -> Array:
        values = batch.weighted(np.array([np.ones(len(own)), own, other, (own - other) ** 2]))
        sets = np.array([inside, tested, ~inside], float)
        return np.column_stack([sets @ values.T, sets @ batch.weighted(values[0])])

    whole, tested, rest = design.add_up(step, loss, against, marks, beyond)
    if not rest[0] or not tested[0] or tested[0] ** 2 / tested[4] < segments.FEWEST_ROWS:
        return None
    mean, elsewhere = ((each[1] - each[2]) / each[0] for each in (tested, rest))
    if mean <= max(elsewhere, 0) or whole[1] < _MATERIAL[candidate.kind] * whole[2]:
        return None

    def influences(own: Array, other: Array, inside: Array, rows: Array) -> Array:
        gaps = own - other
        return np.asarray(rows * (gaps - mean) / tested[0] - ~inside * (gaps - elsewhere) / rest[0])

    variance = design.scatter(design.derived(influences, loss, against, marks, beyond))[0]
    # A few rows that happen to agree understate their own variance.
    variance = max(variance, (rest[3] / rest[0] - elsewhere**2) * tested[4] / tested[0] ** 2)
    df = max(design.df * tested[0] / design.total, 2.0)
    if segments.p_of_excess(mean - max(elsewhere, 0), variance, df) >= level:
        return None
    return float((whole[1] - whole[2]) / (whole[1] + rest[1]))


def _distinct(found: list[_Candidate], codes: Sequence[Array]) -> list[_Candidate]:
    # Rows on which a model is both weak and behind are listed once.
    rows = [segments.marks(each.rule, *(codes[at] for at, _ in each.rule)) for each in found]
    weak = np.any([own for own, each in zip(rows, found, strict=True) if each.kind == "weak"], 0)
    return [
        each
        for each, own in zip(found, rows, strict=True)
        if each.kind == "weak" or (own & weak).sum() < min(own.sum(), weak.sum() or np.inf) / 2
    ]


def _measured(
    data: Predictions,
    labels: dict[str, Column],
    found: _Candidate,
    held: Column,
    harm: float,
    names: Sequence[str],
    options: Options,
) -> Segment:
    design = data.design
    sides = design.column(lambda inside, kept: np.where(kept, ~inside, 2).astype(np.int8), found.marks, held)
    wrong = design.derived(
        lambda truth, said: (truth != said).sum(0) if truth.ndim == 2 else in_any(truth != said),
        data.truth,
        next(iter(labels.values())),
    )
    pair = replace(data, models=tuple(model for model in data.models if model.name in labels))
    [(there, elsewhere)], errors, rows, weight = together(
        lambda: levels.measure(pair, labels, [Division(("there", "elsewhere"), sides)], names, None, options),
        lambda: design.sums(sides, 3, wrong),
        lambda: design.unweighted().sum(found.marks),
        lambda: design.sum(found.marks),
    )
    conditions = [_condition(data.features[at], bins) for at, bins in found.rule]
    share_of_errors = float(errors[0] / errors[:2].sum())
    return Segment(found.kind, conditions, round(rows), weight / design.total, share_of_errors, harm, there, elsewhere)


def _condition(feature: Feature, bins: tuple[int, ...]) -> Condition:
    if feature.levels or bins == (feature.bins - 1,):
        return Condition(feature.name, [EMPTY_LEVEL if at == feature.bins - 1 else feature.levels[at] for at in bins])
    ends = (None, *feature.cuts, None)
    return Condition(feature.name, None, ends[bins[0]], ends[bins[-1] + 1], feature.whole)


def harm_by_level(data: Predictions, labels: Column, yardstick: Yardstick, coded: Division) -> list[float]:
    """Return each level's loss beyond what the yardstick allows, as a share of all the loss."""
    design, count = data.design, len(coded.names)
    columns = (
        None,
        data.actual(data.targets[0]),
        design.derived(yardstick.expected, data.truth),
        design.derived(yardstick.losses, data.truth, labels),
    )
    weight, positives, expected, loss = for_each(lambda each: design.sums(coded.codes, count, each), columns)
    excess = loss - expected + weight * yardstick.by_mix(positives / np.maximum(weight, 1e-300))
    return list(map(float, excess / (loss.sum() or 1)))
