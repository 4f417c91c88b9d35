"""What the saved outputs themselves are like: constant, alike, or at odds with each other."""

import itertools
from functools import partial
from operator import itemgetter

import numpy as np

from reportgen.engine.ranking import rank_rows
from reportgen.engine.summaries import Traits
from reportgen.execution.threads import together
from reportgen.inputs.predictions import Model, Predictions
from reportgen.stats.arrays import Array, indicator
from reportgen.stats.design import BatchDesign, Column, Design
from reportgen.stats.sums import ByKey, highest, lowest


def same(first: Column | None, second: Column | None, design: Design) -> bool:
    if first is None or second is None:
        return first is second

    def differs(_: Design, ours: Array, theirs: Array) -> int:
        return not (np.array_equal(ours[..., :64], theirs[..., :64]) and np.array_equal(ours, theirs))

    return not design.add_up(differs, first, second)


def first_alike(data: Predictions) -> dict[str, str]:
    """Return, for each model, the first one that has the same scores and saved labels."""
    kinds = [(model.scores is not None, model.labels is not None) for model in data.models]
    owners = [at for at, kind in enumerate(kinds) for _ in range(sum(kind))]

    def step(_: Design, *parts: Array) -> ByKey:
        outputs = [[part for part, owner in zip(parts, owners, strict=True) if owner == at] for at in range(len(kinds))]
        heads = [b"".join(np.add(part[..., :64], 0.0, dtype=float).tobytes() for part in own) for own in outputs]
        differs = np.ones((len(kinds), len(kinds)), bool)
        for a, b in itertools.combinations(range(len(kinds)), 2):
            differs[b, a] = (
                kinds[a] != kinds[b] or heads[a] != heads[b] or not all(map(np.array_equal, outputs[a], outputs[b]))
            )
        np.fill_diagonal(differs, False)
        return highest(differs)

    columns = [column for model in data.models for column in (model.scores, model.labels) if column is not None]
    first = np.argmin(data.design.add_up(step, *columns).array(), 1)
    return {model.name: data.models[at].name for model, at in zip(data.models, first, strict=True)}


def traits(data: Predictions, model: Model, labels: Column | None, baseline: Column) -> Traits:
    design, output = data.design, model.own_labels if model.scores is None else model.scores
    (low, high), saves, answers, (conflicts, among), mendable = together(
        lambda: design.add_up(lambda _, part: (lowest(part.min(-1)), highest(part.max(-1))), output),
        lambda: model.scores is None and same(model.labels, baseline, design),
        lambda: same(labels, baseline, design),
        lambda: _conflicts(data, model),
        lambda: (
            0.0
            if model.mended is None
            else design.sum(design.derived(_newly_right, data.truth, model.own_labels, model.mended))
        ),
    )
    return Traits(
        constant=bool((low.array() == high.array()).all()),
        saves_baseline=saves,
        answers_as_baseline=answers,
        lowest_score=None if model.scores is None else float(low.array().min()),
        conflicts=conflicts,
        conflicts_among=among,
        mendable=mendable / design.total,
    )


def _newly_right(truth: Array, labels: Array, mended: Array) -> Array:
    return np.asarray((mended == truth) & (labels != truth))


def _conflicts(data: Predictions, model: Model) -> tuple[int, int]:
    if model.scores is None or model.labels is None or model.argmax:
        return 0, 0
    classes, design = len(data.classes), data.design.unweighted()
    scores, saved = model.scores, model.labels
    if sum(model.invalid.values()) >= data.rows:
        return 0, 0
    if model.invalid:
        rows = design.column(lambda labels: np.flatnonzero(labels < classes), saved)
        scores, saved, design = design.pick(scores, rows), design.pick(saved, rows), design.take(rows)
    if data.task == "multiclass":
        return design.add_up(_below_the_highest, scores, saved), design.rows
    found = [
        _fewest_conflicts(
            design.column(itemgetter(row), scores), design.column(partial(indicator, index=at), saved), design
        )
        for row, at in enumerate(data.targets)
    ]
    return sum(conflicts for conflicts, _ in found), sum(among for _, among in found)


def _below_the_highest(batch: BatchDesign, scores: Array, saved: Array) -> int:
    return batch.count(scores[saved, np.arange(len(saved))] < scores.max(0))


def _fewest_conflicts(scores: Column, flagged: Column, design: Design) -> tuple[int, int]:
    """Count the labels that no threshold explains, and the rows of the rarer label."""

    def step(batch: BatchDesign, values: Array, marks: Array) -> tuple[ByKey, ByKey, int]:
        cleared, raised = np.max(values, where=~marks, initial=-np.inf), np.min(values, where=marks, initial=np.inf)
        return highest(cleared), lowest(raised), batch.count(marks)

    cleared, raised, count = design.add_up(step, scores, flagged)
    among = min(count, design.rows - count)
    if cleared.array() <= raised.array():
        return 0, among
    tally = rank_rows(scores, flagged, design).tally
    return int(min((tally.fp - tally.tp).min(), 0) + tally.positives), among
