"""Counts of actual rows, by what the models answer for them."""

from collections.abc import Sequence

import numpy as np

from reportgen.engine.label_measures import Labelled
from reportgen.engine.summaries import ErrorCounts, Facts, Moved, Swap
from reportgen.execution.threads import for_each, together
from reportgen.stats.arrays import Array
from reportgen.stats.design import Column
from reportgen.stats.intervals import mean_of_rows, rescaled
from reportgen.stats.proportions import FP, TP, Rate, count_cells, rate


def _counts(rows: Labelled, codes: Column, count: int, facts: Facts) -> Array:
    design = rows.design
    if facts.class_factors is None:
        return np.asarray(facts.per_repeat(design.sums(codes, count)))
    with_class = design.derived(lambda code, truth: code.astype(np.intp) * 2 + truth, codes, rows.truth)
    by_class = design.sums(with_class, 2 * count).reshape(count, 2)
    return np.asarray(facts.per_repeat(facts.as_sampled(by_class, np.arange(2)).sum(1)))


def confusion(rows: Labelled, facts: Facts) -> Array:
    count = len(facts.classes)
    return _counts(rows, rows.confusion_cells(count), count * (count + 1), facts).reshape(count, -1)


def error_counts(rows: Labelled, paired: int, facts: Facts) -> ErrorCounts:
    """Count the rows by how many models get them wrong, and the shared errors of the first `paired` models."""
    design, wrong = rows.design, [rows.wrong(at) for at in range(len(rows.labelings))]
    first = min(paired, len(wrong))
    how_many = design.derived(lambda *marks: np.sum(marks, 0, dtype=np.int16), *wrong)
    which = design.derived(
        lambda *marks: sum(mark * np.int16(1 << at) for at, mark in enumerate(marks)), *wrong[:first]
    )
    wrong_by, by_set = together(
        lambda: _counts(rows, how_many, len(wrong) + 1, facts), lambda: _counts(rows, which, 1 << first, facts)
    )
    # A set of models is a number with one bit for each. This says, by model and by set, whether it is a member.
    members = (np.arange(1 << first) >> np.arange(first)[:, None]) & 1
    return ErrorCounts(wrong_by.tolist(), (members * by_set @ members.T).tolist())


def swap(rows: Labelled, facts: Facts) -> Swap:
    """Count what a switch from the second model's labels to the first's changes."""
    design, positive = rows.design, facts.positive
    # Each row is 0 if the switch breaks it, 1 if it changes nothing, and 2 if it fixes it.
    change = design.column(lambda new, old: old.view(np.int8) - new + np.int8(1), rows.wrong(0), rows.wrong(1))

    def moved(labelings: Sequence[Column]) -> Moved | None:
        if positive is None:
            return None
        marks = design.derived(lambda ours, theirs: (ours == positive) & (theirs != positive), *labelings)
        cells = count_cells(design.derived(lambda truth: truth == positive, rows.truth), marks, design)
        counts = facts.as_sampled(np.array([cells.sums[TP], cells.sums[FP]]), [positive, 1 - positive])
        positives, negatives = facts.per_repeat(counts).tolist()
        return Moved(positives + negatives, positives, rate(cells, Rate((TP,), (FP,))))

    counts, net, (flagged, cleared) = together(
        lambda: _counts(rows, change, 3, facts),
        lambda: rescaled(mean_of_rows(change, design, 2).without_spread(), 1, -1),
        lambda: for_each(moved, [rows.labelings, rows.labelings[::-1]]),
    )
    return Swap(counts[2].item(), counts[0].item(), net, flagged, cleared)
