"""Asks the engine, and fills in the record."""

import itertools

import numpy as np

from reportgen.engine.summaries import ModelSummary
from reportgen.record.core import MOST_DRAWN_CLASSES
from reportgen.review.context import Measured, ModelPart, Review
from reportgen.sections.errors.record import Confusion, Errors, Fields, ModelFields, Overlap, SharedError

_TOP_CONFUSIONS = 15
_OVERLAP_MODELS = 8
_SHARED_ERRORS = 20


def measure(review: Review) -> Measured:
    models = {each.name: ModelPart(_confusions(review, each)) for each in review.ranked}
    return Measured(Fields(_shared_errors(review)), models)


def _confusions(review: Review, model: ModelSummary) -> ModelFields:
    """The matrix, where it is small enough to read, and the commonest confusions."""
    classes, count = review.facts.classes, len(review.facts.classes)
    if review.facts.task == "multilabel" or not model.has_labels:
        return ModelFields(None, [])
    matrix = review.engine.confusion(model.name)
    actual, predicted = np.nonzero(matrix[:, :count] * ~np.eye(count, dtype=bool))
    top = np.lexsort((review.facts.support[actual], -matrix[actual, predicted]))[:_TOP_CONFUSIONS]
    commonest = [
        Confusion(
            classes[row], classes[column], matrix[row, column].item(), float(matrix[row, column] / matrix[row].sum())
        )
        for row, column in zip(actual[top], predicted[top], strict=True)
    ]
    kept = matrix if matrix[:, -1].any() else matrix[:, :-1]
    return ModelFields(kept.tolist() if count <= MOST_DRAWN_CLASSES else None, commonest)


def _shared_errors(review: Review) -> Errors | None:
    names = [each.name for each in review.ranked if each.has_labels]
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
