"""What the saved outputs themselves are like: constant, alike, at odds with each other, or confidently wrong."""

import itertools

import numpy as np

from reportgen.engine.summaries import Traits
from reportgen.predictions import Model, Predictions
from reportgen.stats.arrays import Array
from reportgen.stats.tally import rank


def same(first: Array | None, second: Array | None) -> bool:
    if first is None or second is None:
        return first is second
    return np.array_equal(first[..., :64], second[..., :64]) and np.array_equal(first, second)


def traits(data: Predictions, model: Model, labels: Array | None, baseline: Array) -> Traits:
    output = model.labels if model.scores is None else model.scores
    assert output is not None
    lowest = output.min(-1)
    conflicts, among = _conflicts(data, model)
    return Traits(
        constant=bool((lowest == output.max(-1)).all()),
        saves_baseline=model.scores is None and same(model.labels, baseline),
        answers_as_baseline=same(labels, baseline),
        lowest_score=None if model.scores is None else float(lowest.min()),
        conflicts=conflicts,
        conflicts_among=among,
    )


def _conflicts(data: Predictions, model: Model) -> tuple[int, int]:
    scores, saved = model.scores, model.labels
    if scores is None or saved is None or model.argmax:
        return 0, 0
    if model.invalid:
        scores, saved = scores[:, saved < len(data.classes)], saved[saved < len(data.classes)]
    if data.task == "multiclass":
        return int(np.count_nonzero(scores[saved, np.arange(len(saved))] < scores.max(0))), len(saved)
    flags = saved if data.positive is None else [saved == data.positive]
    conflicts = sum(_fewest_conflicts(values, flagged) for values, flagged in zip(scores, flags, strict=True))
    return conflicts, sum(min(int(flagged.sum()), int((~flagged).sum())) for flagged in flags)


def _fewest_conflicts(scores: Array, flagged: Array) -> int:
    if np.max(scores, where=~flagged, initial=-np.inf) <= np.min(scores, where=flagged, initial=np.inf):
        return 0
    tally = rank(scores, flagged, None).tally
    return int(min((tally.fp - tally.tp).min(), 0) + tally.positives)


def most_confident(data: Predictions, rows: Array, count: int) -> list[tuple[str, str, float | None]]:
    truth = data.truth.take(rows, -1)
    actual = truth if truth.ndim == 2 else np.stack([truth == at for at in data.targets])
    doubts = []
    for model in data.models:
        if model.scores is not None and model.probability:
            miss = np.abs(model.scores[:, rows] - actual)
            doubts.append((miss * actual).sum(0) if data.task == "multiclass" else miss.max(0))
    confidence = np.mean(doubts, 0) if doubts else np.zeros(len(rows))
    assert data.source_rows is not None
    ids = data.ids.take(rows).to_pylist() if data.ids is not None else (data.source_rows[rows] + 1).tolist()
    first: dict[object, int] = {}  # repeated cross-validation shows an id several times
    for at in sorted(range(len(rows)), key=lambda at: (-confidence[at], ids[at])):
        first.setdefault(ids[at], at)
    found = []
    for at in itertools.islice(first.values(), count):
        labels = [data.classes[truth[at]]] if truth.ndim == 1 else itertools.compress(data.classes, truth[:, at])
        name = str(ids[at]) if data.ids is not None else f"row {ids[at]}"
        found.append((name, ", ".join(labels) or "(none)", float(confidence[at]) if doubts else None))
    return found
