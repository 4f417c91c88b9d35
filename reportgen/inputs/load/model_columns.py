"""Reads the columns that hold the models' labels and scores."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from reportgen._util.errors import InputError, nearest
from reportgen._util.wording import quoted, sample
from reportgen.execution.threads import lazily
from reportgen.inputs import cells, limits
from reportgen.inputs.load.blocks import BLANK, Block, Matrix, RawModel
from reportgen.inputs.load.row_columns import indicators
from reportgen.inputs.notes import Notes
from reportgen.inputs.plan import Doubt, ModelColumns, TablePlan
from reportgen.inputs.predictions import Levels
from reportgen.inputs.roles.scales import as_probabilities
from reportgen.inputs.table import Table
from reportgen.options.values import Options, pairs, typed
from reportgen.stats.arrays import Array


def read_models(
    plan: TablePlan, block: Block, truth: Levels | Matrix, options: Options, notes: Notes, several: bool
) -> Block:
    """Add the table's models to its shared columns. `several` says that there are other inputs with models."""
    table, source = plan.table, plan.source
    limits.check_count(table.origin, len(plan.models), limits.MODELS, "models", "Name the models with --score.")
    score_columns = sum(len(model.class_scores) or 1 for model in plan.models)
    if not table.partial:
        limits.check_memory(table.origin, limits.analysis_bytes(table.rows, score_columns))
    name, origin = source.name, table.origin
    if plan.model_name is not None:
        name = source.name if source.named and not plan.among_others else plan.model_name
        origin = f"{table.origin} (model {quoted(name)})"
    if plan.run is not None:
        origin = f"{origin}, run {quoted(plan.run)}"
    after_input = len(plan.models) == 1 and (source.named or several or plan.model_name is not None)
    models = []
    classes = truth.names or ()
    for columns in plan.models:
        if isinstance(truth, Matrix):
            columns = _by_label(table, columns, classes)
        labels, scores, confidence = read_outputs(table, columns, classes, options, notes)
        model_name = name if after_input or not columns.name else columns.name
        models.append(RawModel(model_name, origin, columns, labels, scores, confidence, source.name, plan.run))
    return replace(block, origin=origin, models=tuple(models))


def read_outputs(
    table: Table, columns: ModelColumns, classes: Collection[str], options: Options, notes: Notes
) -> tuple[Levels | Matrix | None, Array | Matrix | None, Array | None]:
    """Read one model's labels, scores and confidence."""
    return (
        _labels(table, columns, classes, options, notes),
        _scores(table, columns, classes, options, notes),
        _confidence(table, columns, options),
    )


def _by_label(table: Table, columns: ModelColumns, labels: Collection[str]) -> ModelColumns:
    """Return a multilabel model's columns, in the order of the truth's labels."""
    scores = _in_truth_spelling(table, columns.class_scores, labels, "proba_")
    predictions = _in_truth_spelling(table, columns.label_predictions, labels, "y_pred_")
    if not scores and not predictions:
        raise InputError(
            f"{table.origin}: the truth has several labels, but no column holds predictions. Give proba_<label> or"
            " y_pred_<label> for each."
        )
    return replace(
        columns,
        class_scores={label: scores[label] for label in labels} if scores else {},
        label_predictions={label: predictions[label] for label in labels} if predictions else {},
        label_order=tuple(scores or predictions),
    )


def _in_truth_spelling(table: Table, given: dict[str, str], labels: Collection[str], prefix: str) -> dict[str, str]:
    """Return each label's column, under the truth's name for the label. Either every label has one, or none does."""
    by_key = {cells.label_key(label): label for label in labels}
    columns = {}
    for label, name in given.items():
        spelled = label if label in labels else by_key.get(cells.label_key(label), label)
        columns[spelled] = name
    for label, name in columns.items():
        if label not in labels:
            cure = nearest(label, labels, "labels")
            raise table.refusal(name, None, f"the truth has no label {quoted(label)}. {cure}")
    lacking = [label for label in labels if label not in columns]
    if columns and lacking:
        raise InputError(
            f"{table.origin}: there is no {prefix}<label> column for {sample(lacking)}. Give one for each label."
        )
    return columns


def _renamed(labels: Collection[str], classes: Collection[str], options: Options, notes: Notes) -> list[str]:
    """Apply --map, which passes over a model that already writes the classes as the truth does."""
    renames = {cells.label_key(old): (old, new) for old, new in pairs(options, "map")}
    if renames:
        predicted = {cells.label_key(name) for name in labels}
        true = {cells.label_key(name) for name in classes}
        sources = set(renames)
        targets = {cells.label_key(new) for _, new in renames.values()}
        if predicted <= true and not sources <= true and predicted & (targets - sources):
            return list(labels)
        notes.used |= {typed("map", f"{old}={new}") for key, (old, new) in renames.items() if key in predicted}
    return [cells.renamed(label, options) for label in labels]


def _labels(
    table: Table, columns: ModelColumns, classes: Collection[str], options: Options, notes: Notes
) -> Levels | Matrix | None:
    if columns.label_predictions:
        return indicators(table, columns.label_predictions, options.drop_incomplete)
    if not columns.prediction:
        return None
    known = {cells.label_key(name) for name in (*classes, *(old for old, _ in pairs(options, "map")))}
    labels = cells.labels(table, columns.prediction, True, known)
    labels = cells.recode(labels, list(_renamed(labels.names, classes, options, notes)))
    blank = labels.codes < 0
    if not blank.any():
        return labels
    if options.blank_is_wrong:
        notes.used.add("--blank-is-wrong")
        return replace(labels, names=(*labels.names, BLANK), codes=np.where(blank, len(labels.names), labels.codes))
    if not options.drop_incomplete:
        cure = "If the model declined to answer, pass --blank-is-wrong; --drop-incomplete would flatter it."
        raise cells.incomplete(table, columns.prediction, blank, cure)
    return labels


def _scores(
    table: Table, columns: ModelColumns, classes: Collection[str], options: Options, notes: Notes
) -> Array | Matrix | None:
    lenient = options.drop_incomplete
    if columns.ranked:
        return _ranked_scores(table, columns.ranked, classes, options, notes)
    if columns.class_scores:
        values, names = np.empty((0, 0)), list(columns.class_scores.values())
        read = lazily(lambda name: cells.numbers(table, name, lenient, infinite=True), names, table.rows, ahead=8)
        for at, scores in enumerate(read):
            if at == 0:
                values = np.empty((len(columns.class_scores), len(scores)), scores.dtype)
            values = values.astype(np.promote_types(values.dtype, scores.dtype), copy=False)
            values[at] = scores
        values = as_probabilities(values, columns.saved_as)
        _check_range(table, next(iter(columns.class_scores.values())), False, values[0], notes)
        return Matrix(tuple(_renamed(columns.class_scores, classes, options, notes)), values)
    if not columns.score:
        return None
    if cells.holds_lists(table.pick(columns.score, np.arange(min(table.rows, 50)))):
        values = as_probabilities(cells.number_lists(table, columns.score, lenient), columns.saved_as)
        _check_range(table, columns.score, False, values[0], notes)
        is_one_score = len(values) == 1 and len(classes) <= 2 and not options.classes  # as a sigmoid's output prints
        return values[0] if is_one_score else Matrix(None, values)
    scores = as_probabilities(cells.numbers(table, columns.score, lenient, infinite=True), columns.saved_as)
    _check_range(table, columns.score, columns.in_unit_range, scores, notes)
    return scores


def _check_range(table: Table, name: str, guessed: bool, scores: Array, notes: Notes) -> None:
    # Probabilities with a stray value would pass for raw scores.
    if guessed and not cells.has_fractions(scores[:2000]) and not cells.has_fractions(scores):
        notes.notices.append(
            f"{table.origin}: {quoted(name)} holds only 0 and 1, and is read as a model's scores. If it holds labels,"
            " name it with --prediction; if it is no model, name the models with --score."
        )
    outside = (scores < 0) | (scores > 1)
    if not outside.any():
        return
    row = cells.first(outside)
    strays, inside = np.unique(scores[outside][:2000]), scores[~outside][:2000]
    cure = f"If it marks a gap, pass {typed('missing', *(f'{value:g}' for value in strays[:2]))} --drop-incomplete"
    if guessed:
        raise table.refusal(
            name,
            row,
            f"{scores[row]:g} lies outside 0 to 1, unlike the rest of the column. {cure}; otherwise correct it, or"
            " name the models with --score.",
        )
    if len(strays) <= 2 and len(np.unique(inside)) > 5 * len(strays) and cells.has_fractions(inside):
        cause = (
            f"{table.origin}: {quoted(name)} lies between 0 and 1 but for {scores[row]:g}"
            f" ({table.counted(outside, 'row')}, first at {table.place(row)}), so it was read as raw scores."
        )
        notes.doubts.append(Doubt(cause, f"{cure}; otherwise correct it."))


def _ranked_scores(
    table: Table, columns: dict[str, str], true: Collection[str], options: Options, notes: Notes
) -> Matrix:
    """Read scores that list the classes from the likeliest down, each with its score, as ML.NET saves them."""
    ranked = [cells.labels(table, name, options.drop_incomplete) for name in columns]
    classes = sorted({name for levels in ranked for name in levels.names})
    values = np.zeros((len(classes), table.rows))
    for levels, name in zip(ranked, columns.values(), strict=True):
        places = np.searchsorted(classes, levels.names)[levels.codes]
        scores = cells.numbers(table, name, options.drop_incomplete)
        values[places, np.arange(table.rows)] = np.where(levels.codes < 0, np.nan, scores)
    return Matrix(tuple(_renamed(classes, true, options, notes)), values)


def _confidence(table: Table, columns: ModelColumns, options: Options) -> Array | None:
    if not columns.confidence:
        return None
    confidence = cells.numbers(table, columns.confidence, options.drop_incomplete)
    if (outside := (confidence < 0) | (confidence > 1)).any():
        raise table.refusal(columns.confidence, cells.first(outside), "this is not a probability. Correct the cell.")
    return confidence
