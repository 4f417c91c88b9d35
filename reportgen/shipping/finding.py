"""Finding a decision's models among new predictions, which have no truth, and reading them a batch at a time."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from reportgen._util.errors import InputError
from reportgen._util.wording import quoted, sample
from reportgen.execution import scratch
from reportgen.inputs import cells
from reportgen.inputs.batches import pieces
from reportgen.inputs.formats.nested import spread_maps
from reportgen.inputs.plan import ModelColumns
from reportgen.inputs.profile.columns import Profiles
from reportgen.inputs.reading import Reading, hints_for, known_headers
from reportgen.inputs.roles import layouts, models, rows
from reportgen.inputs.roles.clues import Clues
from reportgen.inputs.roles.label_columns import models_of_labels
from reportgen.inputs.selection import split_by_model
from reportgen.inputs.sources import Source
from reportgen.inputs.table import Table, matching
from reportgen.inputs.table import reading as read_errors
from reportgen.options.values import Options
from reportgen.record.core import Output
from reportgen.record.decision_file import DecisionFile

BATCH_CELLS = 1 << 20  # a file with more scores than this is read in batches


@dataclass(frozen=True)
class Opened:
    """An input that is ready to be read."""

    source: Source
    head: Table  # the first batch
    batches: Callable[[Sequence[str]], Iterator[Table]]  # with at least these columns


@dataclass(frozen=True)
class Located:
    """Where one model's predictions are."""

    opened: Opened
    head: Table  # with the columns that are made from others
    columns: ModelColumns
    id: str | None
    model_columns: tuple[str, ...]  # of a long table

    @property
    def needed(self) -> list[str]:
        """The columns to read from each batch."""
        if self.head.made_from:
            return list(self.opened.head.names)
        names = [*self.columns.readings, *self.model_columns]
        return [*names, self.id] if self.id else names

    def rows_of(self, batch: Table, model: str) -> Table | None:
        """Return a model's rows of a batch, with the same made columns as in the first."""
        for recipe in self.head.recipes[len(self.opened.head.recipes) :]:
            batch = batch.with_made(recipe)
        return dict(split_by_model(batch, self.model_columns)).get(model) if self.model_columns else batch


def open_input(source: Source, decision: DecisionFile, reading: Reading, stack: ExitStack) -> Opened:
    options = reading.options
    known = known_headers(options) | {output.model.lower() for output in decision.outputs}
    path = Path(source.path) if source.path else None
    with read_errors(source.origin):
        size = pieces.size_of(path) if path and pieces.is_streamable(path) else None
    if path is None or size is None or max(size.rows, size.scores) <= BATCH_CELLS:
        labels = _label_order(decision.outputs[0], decision, options) if decision.task == "multilabel" else None
        table = reading.open(source, known, labels)
        table = replace(table, missing=options.missing)
        return Opened(source, table, lambda _: iter([table]))
    folder = stack.enter_context(scratch.folder())
    streamed = pieces.open_pieces(source.origin, path, options.encoding, hints_for(options, known), folder)

    def batches(names: Sequence[str]) -> Iterator[Table]:
        start = 0
        for columns in streamed.stretches(names, 0, max(BATCH_CELLS // len(decision.targets) // 4, 1)):
            count = len(next(iter(columns.values())))
            numbered = streamed.head.take(np.arange(start, start + count))
            types = {name: streamed.head.types[name] for name in columns}
            batch = replace(numbered, types=types, column=columns.__getitem__, picker=None, partial=True)
            yield spread_maps(replace(batch, missing=options.missing))
            start += count

    return Opened(source, next(batches(streamed.head.names)), batches)


def _label_order(output: Output, decision: DecisionFile, options: Options) -> list[str]:
    """Return the labels in the order that a bare matrix follows: that of --classes, or else of the saved columns."""
    saved = [label for label in output.order if label] or decision.classes
    return list(options.classes) if set(options.classes) == set(saved) else saved


def locate(output: Output, inputs: Sequence[Opened], decision: DecisionFile, options: Options) -> Located:
    """Find a model by the name of its input, or else by its name within one. A lone, nameless model is taken for it."""
    named = [opened for opened in inputs if opened.source.name == output.model]
    other_models = list[str]()
    for opened in named or inputs:
        is_lone = len(inputs) == len(decision.outputs) == 1 and opened.source.name not in decision.compared_with
        is_models_table = bool(named) or (is_lone and not opened.source.named)
        if located := _in_table(output, opened, is_models_table, decision, options, other_models):
            return located
    seen = other_models or [opened.source.name for opened in inputs]
    raise missing_model(inputs[0].source.origin if len(inputs) == 1 else "The inputs", output.model, seen)


def missing_model(origin: str, model: str, seen: Sequence[str]) -> InputError:
    only = f", only for {sample(seen)}" if seen else ""
    return InputError(
        f"{origin}: there are no predictions of {quoted(model)}, which the decision uses{only}. Add them, or name"
        " their file with NAME=PATH or their column with --score."
    )


def _in_table(
    output: Output,
    opened: Opened,
    is_models_table: bool,
    decision: DecisionFile,
    options: Options,
    other_models: list[str],
) -> Located | None:
    """Look for a model in one table, and add the names of any other models to `other_models`.

    `is_models_table` says that the table is known to be this model's, so its columns need not name the model.
    """
    table = opened.head
    clues = _clues(table, decision, options)
    id_column = table.require(options.id, "--id") if options.id else _id_of(clues, decision)
    model_columns = _model_columns(clues, decision, is_named=opened.source.named)
    if model_columns:
        by_model = dict(split_by_model(table, model_columns))
        if output.model not in by_model and not table.partial:
            other_models += by_model
            return None
        is_models_table = True
        clues = _clues(by_model.get(output.model, table), decision, options)
    taken = {id_column, *model_columns}
    clues = replace(clues, free=tuple(name for name in clues.free if name not in taken))
    is_rivals_table = opened.source.name in decision.compared_with
    may_be_as_recorded = is_models_table or (_names_its_columns(output) and not is_rivals_table)
    has_given_columns = bool(options.score or options.prediction)
    if may_be_as_recorded and not has_given_columns:
        columns = _as_recorded(output, table)
        if columns:
            return Located(opened, table, columns, id_column, model_columns)
    if decision.task == "multilabel":
        table, candidates = models_of_labels(clues, _label_order(output, decision, options), True)
    else:
        candidates = [models.with_confidence(clues, model, False) for model in models.models_of(clues, True)[0]]
    other_models += [model.name for model in candidates if model.name]
    matches = [model for model in candidates if output.model in (model.name, *model.readings)]
    if not matches and is_models_table and len(candidates) == 1:
        was_pointed_out = has_given_columns or opened.source.name == output.model
        if candidates[0].name is None or was_pointed_out:
            matches = candidates
    if not matches or not matches[0].readings:
        return None
    return Located(opened, table, matches[0], id_column, model_columns)


def _clues(table: Table, decision: DecisionFile, options: Options) -> Clues:
    spellings = [*decision.classes, *(alias for output in decision.outputs for alias in output.aliases)]
    if len(spellings) > len(decision.classes) and decision.options.get("against_rest"):
        spellings = [name for name in spellings if name != f"not {decision.positive}"]
    profiles = Profiles(table)
    classes = {cells.label_key(name): name for name in spellings}
    clues = Clues(profiles, options, layouts.NO_TOOL, table.names, classes, np.full(len(profiles.rows), "", object))
    clues = replace(clues, layout=rows.tool_of(clues, True))
    truth = matching(table.names, *layouts.OURS.truth, *clues.layout.truth, f"{layouts.MULTILABEL_TRUTH}.+")
    return replace(clues, free=tuple(name for name in table.names if name not in truth))


def _id_of(clues: Clues, decision: DecisionFile) -> str | None:
    recorded = decision.options.get("id")
    if isinstance(recorded, str) and (name := clues.columns.table.find(recorded)):
        return name
    if name := rows.id_of(clues):
        return name
    keys = matching(clues.free, ".+_id")  # such as patient_id; it is only copied, and joins nothing by itself
    return keys[0] if len(keys) == 1 and len(decision.outputs) == 1 else None


def _model_columns(clues: Clues, decision: DecisionFile, is_named: bool) -> tuple[str, ...]:
    """Return the columns that say which model each row of a long table belongs to."""
    table = clues.columns.table
    if given := clues.options.model_column:
        return tuple(table.require(name, "--model-column") for name in given)
    recorded = [name for wanted in decision.options.get("model_column", ()) if (name := table.find(str(wanted)))]
    of_tool = [name for name in matching(clues.free, *clues.layout.model) if clues.columns[name].distinct > 1]
    columns = recorded or of_tool or matching(clues.free, layouts.MODEL_NAMES)[:1]
    is_constant = not table.partial and all(clues.columns[name].distinct == 1 for name in columns)
    if (is_named and is_constant) or any(clues.columns[name].fractions for name in columns):
        return ()
    return tuple(columns)


def _names_its_columns(output: Output) -> bool:
    """Return whether the model's name stands in a column of its own as whole words: y_score does not name "c"."""
    words = re.compile(rf"(?<![^\W_]){re.escape(output.model)}(?![^\W_])", re.IGNORECASE)
    return any(words.search(name) for name in (*output.score_columns, *output.label_columns))


def _as_recorded(output: Output, table: Table) -> ModelColumns | None:
    """Return the model's columns if the table has them as they were."""
    has_classes = len(output.score_columns) == len(output.order) > 0 and None not in output.order
    scores = output.score_columns if all(name in table.types for name in output.score_columns) else []
    labels = output.label_columns if all(name in table.types for name in output.label_columns) else []
    confidence = output.confidence_column if output.confidence_column in table.types else None
    if scores != output.score_columns or not (scores or labels) or len(labels) > 1:
        return None
    prediction = labels[0] if labels else None
    if len(scores) > 1 or has_classes:
        return ModelColumns(prediction=prediction, confidence=confidence, class_scores={name: name for name in scores})
    return ModelColumns(prediction=prediction, confidence=confidence, score=scores[0] if scores else None)
