"""Segments are searched for on one part of the rows, and confirmed and measured on another."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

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
    harm: float = 0.0  # its excess as a share of all the loss, once it is confirmed


class _Sums(NamedTuple):
    """Weighted sums over some rows."""

    weight: float
    loss: float
    against: float  # the loss that it is held against
    squared_excess: float
    squared_weight: float

    @property
    def excess(self) -> float:
        return self.loss - self.against


def find(
    data: Predictions, labels: dict[str, Column], yardstick: Yardstick, names: Sequence[str], options: Options
) -> Search:
    """Find the segments, from the labels of a model and then of any rival."""
    design, features = data.design, data.features
    bins = sum(feature.bins for feature in features)
    searched = min(data.rows / 2, _MOST_SEARCHED, max(_MOST_CELLS / bins, 2000))
    sizes = searched, min(data.rows - searched, _MOST_CONFIRMING)
    for_search, held_out = shares_of_rows(design, sizes, generator(options.seed, "segments"))
    losses = [design.column(yardstick.losses, data.truth, label) for label in labels.values()]
    expected = design.derived(yardstick.expected, data.truth)
    weights = design.derived(np.ones_like, expected) if design.weights is None else design.weights
    columns = data.actual(data.targets[0]), weights, expected, *losses, *(feature.codes for feature in features)
    held_design, sample = together(
        lambda: design.take(design.column(np.flatnonzero, held_out)), lambda: gathered(design, for_search, *columns)
    )
    if len(sample[0]) < 2 * segments.FEWEST_ROWS or held_design.unit_count < 4:
        return Search([], len(features), 0)

    # Search the sample, which is in memory.
    actual, weights, expected_loss, model_loss, *rest = sample
    rival_losses, codes = rest[: len(labels) - 1], rest[len(labels) - 1 :]
    # A threshold that does not suit some rows trades one kind of error for the other, which their sum hides.
    lead = None if data.positive is None else np.where(actual, model_loss, -model_loss)
    targets = [Target(model_loss - expected_loss, weights, actual, yardstick.by_mix, lead)]
    targets += [Target(model_loss - rival_loss, weights, actual) for rival_loss in rival_losses]
    binned = [Binned(part, feature.bins, not feature.levels) for part, feature in zip(codes, features, strict=True)]
    rules_by_kind = segments.search(binned, targets, list(_TRIED.values())[: len(targets)])
    candidates: list[_Candidate] = []
    for kind, rules in zip(_TRIED, rules_by_kind, strict=False):
        earlier: list[Column] = []
        for rule in rules:
            marks = design.column(partial(segments.marks, rule), *(features[at].codes for at, _ in rule))
            inside = _in_sample(rule, codes)
            suited = yardstick.suited_to(float(np.average(actual[inside], weights=weights[inside])))
            against = design.derived(suited.expected, data.truth) if kind == "weak" else losses[1]
            beyond = design.derived(lambda marked, *others: marked & ~np.any(others, 0), marks, *earlier)
            candidates.append(_Candidate(kind, rule, marks, beyond, against))
            earlier.append(marks)

    # Confirm and measure the candidates on the rows that were held out.
    on_held = partial(design.pick, rows=design.column(np.flatnonzero, held_out))
    loss = on_held(losses[0])
    level = (1 - options.confidence) / 2 / max(len(candidates), 1)
    harms = for_each(lambda candidate: _confirmed(candidate, loss, on_held, held_design, level), candidates)
    confirmed = [replace(candidate, harm=harm) for candidate, harm in zip(candidates, harms, strict=True) if harm]
    distinct = _distinct(confirmed, codes)
    measured = for_each(lambda candidate: _measured(data, labels, candidate, held_out, names, options), distinct)
    return Search(sorted(measured, key=lambda segment: -segment.harm), len(features), held_design.rows)


def _in_sample(rule: Rule, codes: Sequence[Array]) -> Array:
    """Mark the rows of the sample that a rule takes in."""
    return segments.marks(rule, *(codes[at] for at, _ in rule))


def _confirmed(
    candidate: _Candidate, loss: Column, on_held: Callable[[Column], Column], design: Design, level: float
) -> float | None:
    """Return the excess as a share of all the loss, if it is clear, large, and more than elsewhere."""
    marks, beyond, against = map(on_held, (candidate.marks, candidate.beyond, candidate.against))

    def step(batch: BatchDesign, losses: Array, allowed: Array, inside: Array, is_tested: Array) -> Array:
        values = batch.weighted(np.array([np.ones(len(losses)), losses, allowed, (losses - allowed) ** 2]))
        sets = np.array([inside, is_tested, ~inside], float)
        return np.column_stack([sets @ values.T, sets @ batch.weighted(values[0])])

    whole, tested, rest = (_Sums(*sums) for sums in design.add_up(step, loss, against, marks, beyond))
    if not rest.weight or not tested.weight or tested.weight**2 / tested.squared_weight < segments.FEWEST_ROWS:
        return None
    mean, elsewhere = tested.excess / tested.weight, rest.excess / rest.weight
    if mean <= max(elsewhere, 0) or whole.loss < _MATERIAL[candidate.kind] * whole.against:
        return None

    def influences(losses: Array, allowed: Array, inside: Array, is_tested: Array) -> Array:
        gaps = losses - allowed
        return np.asarray(is_tested * (gaps - mean) / tested.weight - ~inside * (gaps - elsewhere) / rest.weight)

    variance = design.scatter(design.derived(influences, loss, against, marks, beyond))[0]
    # A few rows that happen to agree understate their own variance.
    variance_elsewhere = rest.squared_excess / rest.weight - elsewhere**2
    variance = max(variance, variance_elsewhere * tested.squared_weight / tested.weight**2)
    df = max(design.df * tested.weight / design.total, 2.0)
    if segments.p_of_excess(mean - max(elsewhere, 0), variance, df) >= level:
        return None
    return float(whole.excess / (whole.loss + rest.loss))


def _distinct(candidates: list[_Candidate], codes: Sequence[Array]) -> list[_Candidate]:
    """Drop the candidates that mostly repeat the weak ones, so that rows both weak and behind are listed once."""
    weak = np.any([_in_sample(candidate.rule, codes) for candidate in candidates if candidate.kind == "weak"], 0)

    def is_new(candidate: _Candidate) -> bool:
        if candidate.kind == "weak":
            return True
        rows = _in_sample(candidate.rule, codes)
        return bool((rows & weak).sum() < min(rows.sum(), weak.sum() or np.inf) / 2)

    return [candidate for candidate in candidates if is_new(candidate)]


def _measured(
    data: Predictions,
    labels: dict[str, Column],
    candidate: _Candidate,
    held_out: Column,
    names: Sequence[str],
    options: Options,
) -> Segment:
    design = data.design
    # A held-out row is 0 inside the segment and 1 outside it. The other rows are 2.
    sides = design.column(lambda inside, kept: np.where(kept, ~inside, 2).astype(np.int8), candidate.marks, held_out)
    wrong = design.derived(
        lambda truth, said: (truth != said).sum(0) if truth.ndim == 2 else in_any(truth != said),
        data.truth,
        next(iter(labels.values())),
    )
    pair = replace(data, models=tuple(model for model in data.models if model.name in labels))
    [(there, elsewhere)], errors, rows, weight = together(
        lambda: levels.measure(pair, labels, [Division(("there", "elsewhere"), sides)], names, None, options),
        lambda: design.sums(sides, 3, wrong),
        lambda: design.unweighted().sum(candidate.marks),
        lambda: design.sum(candidate.marks),
    )
    conditions = [_condition(data.features[at], bins) for at, bins in candidate.rule]
    share_of_errors = float(errors[0] / errors[:2].sum())
    return Segment(
        candidate.kind,
        conditions,
        round(rows),
        weight / design.total,
        share_of_errors,
        candidate.harm,
        there,
        elsewhere,
    )


def _condition(feature: Feature, bins: tuple[int, ...]) -> Condition:
    if feature.levels or bins == (feature.bins - 1,):
        return Condition(feature.name, [EMPTY_LEVEL if at == feature.bins - 1 else feature.levels[at] for at in bins])
    ends = (None, *feature.cuts, None)
    return Condition(feature.name, None, ends[bins[0]], ends[bins[-1] + 1], feature.whole)


def harm_by_level(data: Predictions, labels: Column, yardstick: Yardstick, division: Division) -> list[float]:
    """Return each level's loss beyond what the yardstick allows, as a share of all the loss."""
    design, count = data.design, len(division.names)
    columns = (
        None,
        data.actual(data.targets[0]),
        design.derived(yardstick.expected, data.truth),
        design.derived(yardstick.losses, data.truth, labels),
    )
    weight, positives, expected, loss = for_each(lambda column: design.sums(division.codes, count, column), columns)
    excess = loss - expected + weight * yardstick.by_mix(positives / np.maximum(weight, 1e-300))
    return list(map(float, excess / (loss.sum() or 1)))
