"""Turns one model's new predictions into scores and labels, in the same way as the report did."""

from dataclasses import dataclass

import numpy as np

from reportgen._util.errors import InputError
from reportgen._util.wording import quoted, sample
from reportgen.inputs import cells
from reportgen.inputs.load.binding import complement
from reportgen.inputs.load.blocks import Matrix
from reportgen.inputs.load.model_columns import read_outputs
from reportgen.inputs.load.outputs import is_same_scale, usual_range
from reportgen.inputs.notes import Notes
from reportgen.inputs.plan import ModelColumns
from reportgen.inputs.predictions import Levels
from reportgen.inputs.roles.scales import as_probabilities
from reportgen.inputs.table import Table
from reportgen.options.values import Options
from reportgen.record.core import Output
from reportgen.record.decision_file import DecisionFile
from reportgen.stats.arrays import Array

_ENOUGH_TO_TELL = 20  # the fewest rows from which the scale of scores is judged


@dataclass(frozen=True)
class Scored:
    """A model's output on some rows, the last axis of each array. An answer that is no class has the last code."""

    scores: Array | None  # for each target; higher means positive
    labels: Array | None  # as saved
    highest: Array | None  # the class of the highest saved score
    confidence: Array | None

    def take(self, rows: Array) -> "Scored":
        return Scored(*(None if part is None else part[..., rows] for part in vars(self).values()))


def score(
    table: Table, columns: ModelColumns, output: Output, decision: DecisionFile, options: Options, is_first: bool
) -> Scored:
    """Read a batch of one model's rows. The first is also checked for the scale of its scores."""
    spellings = [*decision.classes, *output.aliases]
    answers, saved, confidence = read_outputs(table, columns, spellings, options, Notes())
    labels = _labels(table, answers, output, decision)
    positive = decision.positive_code
    if output.confidence_is_score and confidence is not None and labels is not None:
        scores = np.where(labels == positive, confidence, complement(confidence))[None]
        return Scored(_turned(scores, output), labels, None, confidence)
    if saved is None:
        return Scored(None, labels, None, confidence)
    if output.gives == "labels":  # a single column of numbers beside them is their confidence
        return Scored(None, labels, None, confidence if isinstance(saved, Matrix) else saved)
    values = saved.values if isinstance(saved, Matrix) else saved[None]
    values = _on_its_scale(table, columns, values, output, is_first)
    order = _order(table, saved, output, decision) if isinstance(saved, Matrix) else None
    if positive is None:
        scores = _of_each_class(table, values, order, output, decision)
    else:
        scores = _of_positive(table, values, order, positive, output)
    highest = _highest(values, order, output, decision) if order and len(order) > 1 else None
    return Scored(_turned(scores, output), labels, highest, confidence)


def _highest(values: Array, order: list[int], output: Output, decision: DecisionFile) -> Array:
    """Return the class of the highest score. Of tied classes it is the first as they were saved for the report."""
    recorded = [_code(name, output, decision) for name in output.order or decision.classes if name is not None]
    places = [recorded.index(code) if code in recorded else len(recorded) for code in order]
    columns = np.argsort(places, kind="stable")
    return np.asarray(np.array(order)[columns][values[columns].argmax(0)])


def _turned(scores: Array, output: Output) -> Array:
    """Return the scores so that higher means positive."""
    if output.complement:
        return complement(scores)
    if output.reversed:
        return 0 - scores  # unlike -scores, this gives no negative zero
    return scores


def _code(text: str, output: Output, decision: DecisionFile) -> int:
    """Return the place of a class, or the one after the last for what is no class."""
    classes = decision.classes
    if text in classes:
        return classes.index(text)
    keys = {cells.label_key(name): code for code, name in enumerate(classes)}
    keys |= {alias: classes.index(name) for alias, name in output.aliases.items() if name in classes}
    return keys.get(cells.label_key(text), len(classes))


def _labels(table: Table, answers: Levels | Matrix | None, output: Output, decision: DecisionFile) -> Array | None:
    if answers is None:
        return None
    if isinstance(answers, Matrix):
        order = [_code(name, output, decision) for name in answers.names or ()]
        return np.asarray(_of_each_class(table, answers.values, order, output, decision) == 1)
    codes = np.array([_code(name, output, decision) for name in answers.names])
    if (codes == len(decision.classes)).all() and output.has_usual_labels:
        raise InputError(
            f"{table.origin}: {sample(answers.names)} is none of the classes {sample(decision.classes)}. Give the"
            f" labels of {quoted(output.model)} as they were saved for the report."
        )
    return np.asarray(codes[answers.codes])


def _on_its_scale(table: Table, columns: ModelColumns, values: Array, output: Output, is_first: bool) -> Array:
    """Return saved scores as the report took them, and refuse those on another scale."""
    name = next(iter(columns.class_scores.values()), columns.score or next(iter(columns.readings)))
    scale = output.saved_as or ("probabilities" if output.gives == "probabilities" else "raw scores")
    cure = f"{quoted(output.model)} had {scale} when the decision was made. Save its scores on that scale."
    converted = as_probabilities(values, output.saved_as)
    if output.gives == "probabilities" and not (converted.min() >= 0 and converted.max() <= 1):
        row = cells.first(np.asarray(((converted < 0) | (converted > 1)).any(0)))
        raise table.refusal(name, row, f"this score is on another scale: {cure}")
    if not is_first or table.rows < _ENOUGH_TO_TELL or scale == "probabilities":
        return converted
    low, high = output.usual_range or (-np.inf, np.inf)
    if values.min() >= 0 and values.max() <= 1 and (low < -0.1 or high > 1.5):
        raise table.refusal(name, None, f"these scores all lie between 0 and 1, but {cure}")
    if not is_same_scale(output.usual_range, usual_range(values)):
        raise table.refusal(name, None, f"these scores are far from the usual {low:g} to {high:g}: {cure}")
    return converted


def _order(table: Table, saved: Matrix, output: Output, decision: DecisionFile) -> list[int]:
    """Return the class of each column of scores."""
    names, no_class = list(saved.names or ()), len(decision.classes)
    recorded = [no_class if name is None else _code(name, output, decision) for name in output.order]
    by_name = [_code(name, output, decision) for name in names]
    is_numbered = names == [str(at) for at in range(len(names))] and no_class in by_name
    names_classes = bool(names) and not is_numbered
    if names == output.score_columns or (not names_classes and len(saved.values) == len(recorded)):
        return recorded
    if names_classes:
        return by_name
    if len(saved.values) != no_class:
        raise InputError(
            f"{table.origin}: each row has {len(saved.values)} scores, but the decision has the {no_class} classes"
            f" {sample(decision.classes)}. Give one score for each."
        )
    if decision.task == "binary" and not all(cells.is_whole(cells.label_key(name)) for name in decision.classes):
        return [decision.classes.index(name) for name in sorted(decision.classes)]  # as predict_proba has them
    return list(range(no_class))


def _of_each_class(
    table: Table, values: Array, order: list[int] | None, output: Output, decision: DecisionFile
) -> Array:
    """Arrange the values in the order of the decision's classes. `order` holds the class of each saved column."""
    classes = decision.classes
    needed = [name for name in classes if name in output.order or not output.order]
    if lacking := [name for name in needed if classes.index(name) not in (order or ())]:
        raise InputError(
            f"{table.origin}: {quoted(output.model)} has no column for {sample(lacking)}. Give one for each class of"
            " the decision."
        )
    assert order is not None
    class_columns = [column for column, code in enumerate(order) if code < len(classes)]
    if len(class_columns) < len(order) and decision.task == "multiclass":
        raise InputError(
            f"{table.origin}: {quoted(output.model)} scores a class that is not among {sample(classes)}. Make a new"
            " decision for the new classes."
        )
    arranged = np.zeros((len(classes), values.shape[1]), values.dtype)
    arranged[[order[column] for column in class_columns]] = values[class_columns]
    return arranged


def _of_positive(table: Table, values: Array, order: list[int] | None, positive: int, output: Output) -> Array:
    if order is None:
        return values
    if positive in order:
        column = order.index(positive)
        if output.is_difference and len(order) == 2:
            return np.asarray(values[[column]] - values[[1 - column]])
        return np.asarray(values[[column]])
    if order == [1 - positive] and output.gives == "probabilities":
        return complement(values)
    raise InputError(f"{table.origin}: {quoted(output.model)} has no score for the positive class. Save that one.")
