"""What the models get wrong: confusions, and the errors that they share."""

import itertools
from collections.abc import Mapping

import numpy as np

from reportgen.analysis.label_metrics import wrong_rows
from reportgen.predictions import Predictions
from reportgen.record.schema import Confusion, Count, Errors, Overlap, SharedError
from reportgen.stats.arrays import Array

MOST_MATRIX_CLASSES = 50
_TOP_CONFUSIONS = 15
_OVERLAP_MODELS = 8
_SHARED_ERRORS = 20


def confusions(data: Predictions, labels: Array) -> tuple[list[list[Count]] | None, list[Confusion]]:
    """The matrix, where it is small enough to read, and the commonest confusions."""
    count = len(data.classes)
    if data.task == "multilabel":
        return None, []
    matrix = data.design.sums(data.truth.astype(np.intp) * (count + 1) + labels, count * (count + 1)).reshape(count, -1)
    matrix = matrix if matrix[:, -1].any() else matrix[:, :-1]  # the last column holds answers that are no class
    actual, predicted = np.nonzero(matrix[:, :count] * ~np.eye(count, dtype=bool))
    top = np.lexsort((data.support[actual], -matrix[actual, predicted]))[:_TOP_CONFUSIONS]
    commonest = [
        Confusion(
            actual=data.classes[row],
            predicted=data.classes[column],
            count=matrix[row, column].item(),
            share=float(matrix[row, column] / matrix[row].sum()),
        )
        for row, column in zip(actual[top], predicted[top], strict=True)
    ]
    return matrix.tolist() if count <= MOST_MATRIX_CLASSES else None, commonest


def shared_errors(data: Predictions, labelings: Mapping[str, Array], show_ids: bool) -> Errors | None:
    """`labelings` is in ranking order."""
    if not labelings:
        return None
    design = data.design
    wrong = {name: wrong_rows(data, labels) for name, labels in labelings.items()}
    wrong_by = np.zeros(data.rows, np.int16)
    for rows in wrong.values():
        wrong_by += rows

    def total(rows: Array) -> Count:
        return int(np.count_nonzero(rows)) if design.weights is None else float(design.weights @ rows)

    histogram = design.sums(wrong_by, len(wrong) + 1).tolist()
    return Errors(
        models=list(wrong),
        wrong_by=histogram,
        all_wrong=histogram[-1],
        overlaps=[
            Overlap(a=a, b=b, both_wrong=total(wrong[a] & wrong[b]), either_wrong=total(wrong[a] | wrong[b]))
            for a, b in itertools.combinations(list(wrong)[:_OVERLAP_MODELS], 2)
        ],
        shared=_most_confident(data, np.flatnonzero(wrong_by == len(wrong))) if show_ids else [],
    )


def _most_confident(data: Predictions, rows: Array) -> list[SharedError]:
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
    return [
        SharedError(
            id=str(ids[at]) if data.ids is not None else f"row {ids[at]}",
            actual=(
                data.classes[truth[at]]
                if truth.ndim == 1
                else ", ".join(itertools.compress(data.classes, truth[:, at])) or "(none)"
            ),
            confidence=float(confidence[at]) if doubts else None,
        )
        for at in itertools.islice(first.values(), _SHARED_ERRORS)
    ]
