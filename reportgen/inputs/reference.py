"""Reads each model's development scores.

They need no true labels, so they are read as its test scores were.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from reportgen._util.errors import InputError
from reportgen._util.wording import quoted, sample
from reportgen.inputs import cells, selection
from reportgen.inputs.load.binding import Binding, reverse
from reportgen.inputs.load.blocks import RawModel, gaps, take
from reportgen.inputs.load.model_columns import read_outputs
from reportgen.inputs.notes import Notes
from reportgen.inputs.plan import ModelColumns
from reportgen.inputs.predictions import Model, Predictions
from reportgen.inputs.reading import Reading, known_headers
from reportgen.inputs.roles import layouts, words
from reportgen.inputs.sources import Source
from reportgen.inputs.table import Table, matching
from reportgen.options.values import Options, pairs
from reportgen.stats.arrays import Array
from reportgen.stats.design import Design, as_array
from reportgen.stats.shift import Reference, reference_of


def with_validation_as_reference(data: Predictions, validation: Predictions, options: Options) -> Predictions:
    scores = {
        model.name: validation.summary_score(model.scores) for model in validation.models if model.scores is not None
    }
    references = {
        name: reference_of(as_array(values), validation.design)
        for name, values in scores.items()
        if data.task != "multilabel"
    }
    return replace(data, models=tuple(replace(model, reference=references.get(model.name)) for model in data.models))


def with_reference(data: Predictions, sources: Sequence[Source], reading: Reading) -> Predictions:
    options, scorers = reading.options, reading.notes.scorers
    if not scorers:
        raise InputError("--reference needs a model with scores, and one label in each row. Leave it out.")
    opened = [replace(reading.open(source, known_headers(options)), missing=options.missing) for source in sources]
    tables: dict[str, Table] = {}
    for source, table in zip(sources, opened, strict=True):
        tables.update(_by_model(source, table, options))
    references, used = {}, set[str]()
    for name, (raw_model, binding) in scorers.items():
        table, columns = _find(raw_model, tables, [other.columns for other, _ in scorers.values()])
        references[name] = _read(table, replace(raw_model, columns=columns), binding, data, options)
        used |= set(columns.readings)
    for source, table in zip(sources, opened, strict=True):
        readings = {name: "scores" if name in used else "left aside" for name in table.names}
        reading.note(source, "reference", table.rows, reading.digest(source), columns=readings)
    return replace(
        data, models=tuple(replace(model, reference=references.get(model.algorithm)) for model in data.models)
    )


def _by_model(source: Source, table: Table, options: Options) -> list[tuple[str, Table]]:
    if (kept := selection.matching_rows(table, pairs(options, "where"), strict=False)) is not None:
        table = table.take(np.flatnonzero(kept))
    model_columns = [name for given in options.model_column if (name := table.find(given))]
    if not model_columns:
        model_columns = matching(table.names, layouts.MODEL_NAMES)
    parts = list(selection.split_by_model(table, model_columns)) if model_columns else []
    return parts if len(parts) > 1 else [(source.name, table)]


def _find(model: RawModel, tables: dict[str, Table], all_columns: list[ModelColumns]) -> tuple[Table, ModelColumns]:
    """Return the table and the columns that hold a model's development scores."""
    columns = model.columns if model.columns.confidence else replace(model.columns, prediction=None)
    needed = set(columns.readings)
    table = tables.get(model.name)
    if table is None and len(tables) == len(all_columns) == 1:
        table = next(iter(tables.values()))
    if table is None and all_columns.count(model.columns) == 1:  # no other model's columns have these names
        holders = [candidate for candidate in tables.values() if needed <= set(candidate.names)]
        if model.source in tables:
            table = tables[model.source]
        elif len(holders) == 1:
            table = holders[0]
    if table is not None and needed <= set(table.names):
        return table, columns
    if not columns.class_scores and not columns.confidence:
        for candidate in tables.values():
            if model.name in candidate.names:
                return candidate, replace(columns, score=model.name)
        if table is not None and (score := _only_score(table)) is not None:
            return table, replace(columns, score=score)
    raise InputError(
        f"--reference has no scores for {quoted(model.name)} in {sample(tables)}. Give them in the columns"
        f" {sample(columns.readings)}, as its test rows have them, and name the file as NAME=PATH."
    )


def _only_score(table: Table) -> str | None:
    """Return a table's only column, or else its only score whose header names no model."""
    if len(table.names) == 1:
        return table.names[0]
    scores = [name for name in table.names if words.parse(name).output in words.SCORES and not words.stem(name)]
    return scores[0] if len(scores) == 1 else None


def _read(table: Table, described: RawModel, binding: Binding, data: Predictions, options: Options) -> Reference:
    labels, scores, confidence = read_outputs(table, described.columns, data.classes, options, Notes())
    raw = replace(described, labels=labels, scores=scores, confidence=confidence)
    weights: Array | None = None
    if options.weight and (name := table.find(options.weight)):
        weights = cells.numbers(table, name, options.drop_incomplete).astype(float)
    usable = ~np.any([gaps(output) for output in (labels, scores, confidence) if output is not None], 0)
    rows = np.flatnonzero(usable if weights is None else usable & (weights > 0))
    if not len(rows):
        raise InputError(f"{table.origin}: no row has a usable score for {quoted(described.name)}. Fill in the gaps.")
    design = Design(len(rows), take(weights, rows))
    try:
        values = np.asarray(binding.scores(take(raw, rows)))
    except (IndexError, ValueError):
        values = np.empty((0, 0))
    if values.shape != (len(data.targets), len(rows)):
        raise InputError(
            f"{table.origin}: the scores of {quoted(described.name)} have another shape than its test scores. Save both"
            " in the same way."
        )
    if binding.described.probability and ((values < 0) | (values > 1)).mean() > 0.2:
        raise InputError(
            f"{table.origin}: {quoted(described.name)} has probabilities on the test rows but other scores here. Save"
            " both on one scale."
        )
    model: Model = replace(binding.described, scores=values)
    if described.name in options.reverse:
        model = reverse(model, design, len(values) == 1, Notes())
    return reference_of(np.asarray(model.scores).max(0), design)
