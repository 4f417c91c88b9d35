"""What the saved outputs themselves are like: constant, alike, or at odds with each other."""

import itertools
from functools import partial
from operator import itemgetter

import numpy as np

from reportgen.engine.ranking import rank_rows
from reportgen.engine.summaries import Output, Traits
from reportgen.execution.threads import together
from reportgen.inputs.predictions import Model, Predictions
from reportgen.stats.arrays import Array, indicator
from reportgen.stats.design import BatchDesign, Column, Design
from reportgen.stats.sums import ByKey, highest, lowest


def output_kind(model: Model) -> Output:
    if model.scores is None:
        return "labels"
    return "probabilities" if model.probability else "scores"


def same(first: Column | None, second: Column | None, design: Design) -> bool:
    """Return whether two columns hold the same values, or are both absent."""
    if first is None or second is None:
        return first is second

    def differs(_: Design, ours: Array, theirs: Array) -> int:
        # The first rows tell most columns apart.
        return not (np.array_equal(ours[..., :64], theirs[..., :64]) and np.array_equal(ours, theirs))

    return not design.add_up(differs, first, second)


def first_alike(data: Predictions) -> dict[str, str]:
    """Return, for each model, the first one that has the same scores and saved labels."""
    kinds = [(model.scores is not None, model.labels is not None) for model in data.models]
    owners = [at for at, kind in enumerate(kinds) for _ in range(sum(kind))]

    def step(_: Design, *parts: Array) -> ByKey:
        outputs = [[part for part, owner in zip(parts, owners, strict=True) if owner == at] for at in range(len(kinds))]
        heads = [b"".join(map(_first_rows, output)) for output in outputs]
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


def _first_rows(values: Array) -> bytes:
    return np.asarray(np.add(values[..., :64], 0.0, dtype=float)).tobytes()  # adding 0.0 turns -0.0 into 0.0


def traits(data: Predictions, model: Model, labels: Column | None, baseline: Column) -> Traits:
    design = data.design
    output = model.own_labels if model.scores is None else model.scores

    def extremes(_: Design, part: Array) -> tuple[ByKey, ByKey]:
        return lowest(part.min(-1)), highest(part.max(-1))

    def mendable_weight() -> float:
        if model.mended is None:
            return 0.0
        return design.sum(design.derived(_newly_right, data.truth, model.own_labels, model.mended))

    (low, high), saves_baseline, answers_as_baseline, (conflicts, among), mendable = together(
        lambda: design.add_up(extremes, output),
        lambda: model.scores is None and same(model.labels, baseline, design),
        lambda: same(labels, baseline, design),
        lambda: _conflicts(data, model),
        mendable_weight,
    )
    return Traits(
        constant=bool((low.array() == high.array()).all()),
        saves_baseline=saves_baseline,
        answers_as_baseline=answers_as_baseline,
        lowest_score=None if model.scores is None else float(low.array().min()),
        conflicts=conflicts,
        conflicts_among=among,
        mendable=mendable / design.total,
    )


def _newly_right(truth: Array, labels: Array, mended: Array) -> Array:
    return np.asarray((mended == truth) & (labels != truth))


def _conflicts(data: Predictions, model: Model) -> tuple[int, int]:
    """Count the saved labels that the scores contradict, and the rows that they are counted among."""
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
    by_target = [
        _fewest_conflicts(
            design.column(itemgetter(row), scores), design.column(partial(indicator, index=at), saved), design
        )
        for row, at in enumerate(data.targets)
    ]
    return sum(conflicts for conflicts, _ in by_target), sum(among for _, among in by_target)


def _below_the_highest(batch: BatchDesign, scores: Array, saved: Array) -> int:
    return batch.count(scores[saved, np.arange(len(saved))] < scores.max(0))


def _fewest_conflicts(scores: Column, flagged: Column, design: Design) -> tuple[int, int]:
    """Count the labels that no threshold explains, and the rows of the rarer label."""

    def step(batch: BatchDesign, values: Array, marks: Array) -> tuple[ByKey, ByKey, int]:
        highest_cleared, lowest_flagged = (
            np.max(values, where=~marks, initial=-np.inf),
            np.min(values, where=marks, initial=np.inf),
        )
        return highest(highest_cleared), lowest(lowest_flagged), batch.count(marks)

    highest_cleared, lowest_flagged, count = design.add_up(step, scores, flagged)
    among = min(count, design.rows - count)
    if highest_cleared.array() <= lowest_flagged.array():
        return 0, among
    tally = rank_rows(scores, flagged, design).tally
    return int(min((tally.fp - tally.tp).min(), 0) + tally.positives), among
