"""Relates a column's values to labels on the same rows: the evidence for or against a reading."""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from reportgen.inputs import cells, keys
from reportgen.inputs.profile.columns import Profile, profile
from reportgen.inputs.table import Column, Table
from reportgen.stats.arrays import Array

CLEAR = 2.5  # in standard errors
_FEWEST_ORDERS = math.log(10_000)  # in which the values could stand, so that no column follows another by chance


def profile_at(holder: Table, name: str, rows: Array, holder_ids: Column | None, ids: Column | None) -> Profile:
    """Return a column on another table's rows, which are found in the holder's by these ids or else by position."""
    if holder_ids is not None and ids is not None:
        rows = keys.positions(ids.take(rows), holder_ids)
    known = (rows >= 0) & (rows < holder.rows)
    picked = cells.flat(holder.pick(name, np.where(known, rows, 0)))
    with_gaps = picked.take(pa.array(np.arange(len(rows)), mask=~known))
    return profile(with_gaps, holder)


def labels_at(holder: Table, truth: str, rows: Array, holder_ids: Column | None, ids: Column | None) -> Array:
    return profile_at(holder, truth, rows, holder_ids, ids).labels


def correlation(first: Array, second: Array) -> float:
    """Return Spearman's correlation, on the rows that have both values."""
    known, ranks = ~np.isnan(first) & ~np.isnan(second), []
    for values in (first[known], second[known]):
        _, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
        ranks.append((np.cumsum(counts) - counts / 2)[codes] - len(values) / 2)
    scale = math.sqrt((ranks[0] @ ranks[0]) * (ranks[1] @ ranks[1]))
    return float(ranks[0] @ ranks[1]) / scale if scale else 0.0


def leaning(values: Array, labels: Array, label: str) -> float:
    """Return by how many standard errors the values are higher in the rows of this label."""
    return correlation(values, np.where(labels == "", np.nan, labels == label)) * math.sqrt(len(values))


def kappa(first: Array, second: Array) -> float:
    """Return Cohen's kappa: how far two columns of labels agree beyond chance."""
    counts = Counter(second)
    chance = sum(count * counts[label] for label, count in Counter(first).items()) / len(first) ** 2
    return float((np.mean(first == second) - chance) / (1 - chance)) if chance < 1 else 0.0


def signal(column: Profile, labels: Array) -> float:
    """Return by how many standard errors a column says more about the labels than chance would."""
    common = [label for label, _ in Counter(labels).most_common(3) if label]
    if len(common) < 3:  # of two labels, one says as much as the other
        common = common[:1]
    leanings = [abs(leaning(column.values, labels, label)) for label in common]
    agreement = 0 if column.fractions else kappa(column.labels, labels) * math.sqrt(len(labels))
    return max([*leanings, agreement])


def is_recoding(column: Profile, labels: Array) -> bool:
    """Return whether the labels alone decide this column, as they do a copy or a one-hot part of them."""
    if column.distinct < 2 or (column.fractions and (len(labels) < 20 or column.distinct > len(set(labels)))):
        return False
    pairs = {(label, cell) for label, cell in zip(labels, column.labels, strict=True) if label}
    return len(pairs) == len({label for label, _ in pairs}) > 1


def separates(values: Array, marked: Array) -> bool:
    """Return whether a threshold marks just these rows."""
    known = ~np.isnan(values)
    low, high = values[known & ~marked], values[known & marked]
    return bool(low.max(initial=-np.inf) <= high.min(initial=np.inf)) and len(np.unique(values[known])) > 1


def reproduces(scores: dict[str, Array], labels: Array) -> bool:
    """Return whether these class scores give the labels: by a threshold for up to two classes, or by the highest."""
    names, columns = list(scores), list(scores.values())
    if len(columns) <= 2 and separates(columns[0] - sum(columns[1:]), labels == names[0]):
        return True
    return len(names) > 1 and np.mean(np.array(names, object)[np.argmax(columns, 0)] == labels) >= 0.9


def adds_to_one(columns: Sequence[Profile]) -> bool:
    total = np.sum([column.values for column in columns], axis=0)
    return len(columns) > 1 and np.count_nonzero(np.abs(total - 1) <= 0.02) > 0.9 * np.isfinite(total).sum()


def is_confidence(column: Profile, labels: Array, classes: int) -> bool:
    """Return whether this can be the probability of the predicted label. Of two labels, it can at any threshold."""
    sides = [labels == label for label in set(labels) - {""}]
    lowest = [np.nanmin(column.values[side], initial=1) for side in sides]
    if min(lowest, default=1) >= 1 / max(classes, 2) - 0.005:
        return column.outside <= len(labels) // 10
    return len(sides) == 2 and sum(lowest) >= 0.999 and not any(separates(column.values, side) for side in sides)


def follows(scores: Profile, values: Array) -> int:
    """Return 1 where the values only rise with the scores, -1 where they only fall, and otherwise 0."""
    known = ~np.isnan(scores.values) & ~np.isnan(values)
    known_scores, known_values = scores.values[known], values[known]
    with np.errstate(all="ignore"):
        steps = np.sign(np.diff(known_scores[:100])) * np.sign(np.diff(known_values[:100]))
    if (steps > 0).any() and (steps < 0).any():  # the first rows settle most columns, without a sort
        return 0
    if len(known_scores) < 20 or scores.distinct < 10:
        return 0
    for sign in (1, -1):
        order = np.lexsort((sign * known_values, known_scores))
        after, before = sign * known_values[order[1:]], sign * known_values[order[:-1]]
        # Rounding can make a tie of two scores whose other values differ.
        is_tie = known_scores[order[1:]] == known_scores[order[:-1]]
        split_ties = np.count_nonzero(is_tie & (after != before))
        if (after >= before).all() and split_ties <= max(0.3 * np.count_nonzero(after != before), 1):
            sizes = np.unique(known_values, return_counts=True)[1]
            log_orders = math.lgamma(len(known_values) + 1) - sum(math.lgamma(size + 1) for size in sizes[sizes > 1])
            return sign if log_orders > _FEWEST_ORDERS else 0
    return 0
