"""The figures of the section on errors: each model's confusions, and the errors that the models share."""

import itertools
from functools import partial

import numpy as np

from reportgen.decision.results import matrix_in_record
from reportgen.decision.review import Review
from reportgen.engine.summaries import ModelSummary
from reportgen.execution.threads import for_each, together
from reportgen.sections.errors.record import (
    LISTED_CLASSES,
    MOST_IN_A_MATRIX,
    MOST_IN_A_TABLE,
    Confusion,
    Errors,
    Overlap,
    Recoverable,
    SharedError,
)
from reportgen.sections.keys import Measured, ModelKeys
from reportgen.stats.arrays import Array, ratio

_TOP_CONFUSIONS = 15
_OVERLAP_MODELS = 8
_SHARED_ERRORS = 20


def measure(review: Review) -> Measured:
    shared, confusions = together(
        lambda: _shared_errors(review), lambda: for_each(partial(_confusions, review), review.ranked)
    )
    return Measured({"errors": shared}, dict(zip((model.name for model in review.ranked), confusions, strict=True)))


def _confusions(review: Review, model: ModelSummary) -> ModelKeys:
    """Return the matrix, where it is small enough to read, and the commonest confusions."""
    classes, count = review.facts.classes, len(review.facts.classes)
    if review.facts.task == "multilabel" or not model.has_labels:
        return {"confusion": None, "top_confusions": []}
    matrix = review.engine.confusion(model.name)
    wrong = matrix[:, :count] * ~np.eye(count, dtype=bool)
    actual, predicted = np.nonzero(wrong)
    top = np.lexsort((review.facts.support[actual], -matrix[actual, predicted]))[:_TOP_CONFUSIONS]

    def confusion(row: int, column: int) -> Confusion:
        return Confusion(
            classes[row], classes[column], matrix[row, column].item(), float(matrix[row, column] / matrix[row].sum())
        )

    confused = np.unique(actual).tolist() if count > 2 else []
    weakest = sorted(confused, key=lambda at: (model.per_class[classes[at]]["f1"].value, -review.facts.support[at]))
    order = _side_by_side(matrix[:, :count]) if MOST_IN_A_TABLE < count <= MOST_IN_A_MATRIX else []
    return {
        "confusion": matrix_in_record(matrix) if count <= MOST_IN_A_MATRIX else None,
        "top_confusions": list(map(confusion, actual[top], predicted[top])),
        "taken_for": [confusion(at, int(wrong[at].argmax())) for at in weakest[:LISTED_CLASSES]],
        "confusion_order": order,
        "recoverable": recoverable(review, model),
    }


def recoverable(review: Review, model: ModelSummary) -> Recoverable | None:
    """Return the invalid answers that --map could rename to a class, if there are any."""
    rows = sum(count for text, count in model.invalid.items() if text in model.mends)
    if not rows:
        return None
    return Recoverable(rows, review.engine.traits(model.name).mendable, dict(itertools.islice(model.mends.items(), 10)))


def _side_by_side(matrix: Array) -> list[int]:
    """Return an order of the classes that puts confused ones side by side.

    It joins the two most confused groups of classes, by their most confused ends, until one is left.
    """
    shares = np.nan_to_num(ratio(matrix, matrix.sum(1, keepdims=True)))
    likeness = shares + shares.T
    groups, between = [[at] for at in range(len(matrix))], likeness.copy()
    for _ in range(len(matrix) - 1):
        np.fill_diagonal(between, -np.inf)
        a, b = divmod(int(np.argmax(between)), len(matrix))
        ends = itertools.product((groups[a], groups[a][::-1]), (groups[b], groups[b][::-1]))
        first, second = max(ends, key=lambda pair: likeness[pair[0][-1], pair[1][0]])
        between[a] = between[:, a] = (len(first) * between[a] + len(second) * between[b]) / (len(first) + len(second))
        between[b] = between[:, b] = -np.inf
        groups[a], groups[b] = first + second, []
    return next(filter(None, groups))


def _shared_errors(review: Review) -> Errors | None:
    names = [model.name for model in review.ranked if model.has_labels]
    if not names:
        return None
    counts = review.engine.error_counts(names, _OVERLAP_MODELS)
    both = counts.both_wrong
    overlaps = [
        Overlap(names[a], names[b], both[a][b], both[a][a] + both[b][b] - both[a][b])
        for a, b in itertools.combinations(range(len(both)), 2)
    ]
    shared = review.engine.most_confident_errors(_SHARED_ERRORS) if review.options.show_ids else []
    return Errors(names, counts.wrong_by, counts.wrong_by[-1], overlaps, [SharedError(*row) for row in shared])
