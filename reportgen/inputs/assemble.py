"""From sources to Predictions: read each table, join them, settle the classes and the study design."""

import re
from collections import Counter
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from reportgen.errors import InputError
from reportgen.inputs import cells, formats, layouts, limits, memory, roles
from reportgen.inputs.align import agreed, align, disagreement
from reportgen.inputs.blocks import Block, Matrix, RawModel, no_such_column, read_models, read_shared
from reportgen.inputs.canonical import fingerprint, in_canonical_order
from reportgen.inputs.classes import bind, bind_multilabel, settle_classes
from reportgen.inputs.levels import slice_levels
from reportgen.inputs.sources import Source
from reportgen.inputs.table import Column, Table, normalised
from reportgen.options import Options, flag
from reportgen.paths import on_disk, readable
from reportgen.predictions import Levels, Predictions
from reportgen.record.schema import InputFile
from reportgen.stats.arrays import in_any
from reportgen.stats.design import Design
from reportgen.wording import counted, natural_key, quoted, sample

SIDE_ROLES = ("truth", "id", "weight", "group", "fold", "slice")


@dataclass(frozen=True)
class Reading:
    """What one run reads with, and where it notes what it read."""

    options: Options
    base: Path
    hasher: ThreadPoolExecutor
    notices: list[str]
    files: list[tuple[InputFile, Any]]  # each with the future of its hash

    def open(self, source: Source, known: Collection[str], labels: Collection[str] | None = None) -> tuple[Table, Any]:
        if source.path is None:
            return memory.as_model(source.origin, source.data, None if labels is None else list(labels)), None
        path = on_disk(self.base, source.path)
        digest = self.hasher.submit(formats.sha256, path)
        table = formats.read_table(source.origin, path, self.options, known)
        self.notices.extend(table.notices)
        return table, digest

    def note(
        self, source: Source, role: str, table: Table, digest: Any, readings: dict[str, str], layout: str = ""
    ) -> None:
        columns = {name: readings.get(name, "left aside") for name in table.names}
        path = None if source.path is None else readable(source.path)
        self.files.append(
            (
                InputFile(
                    path=path,
                    sha256=None,
                    rows=table.rows,
                    role=role,
                    name=source.name,
                    named=source.named,
                    columns=columns,
                    layout=layout,
                ),
                digest,
            )
        )


def assemble(
    sources: list[Source], given: dict[str, Any], reading: Reading, test: Predictions | None = None
) -> Predictions:
    """`given` holds the arrays that Python passed as options. With `test`, these are the validation rows for it."""
    options = reading.options
    side = {role: given[role] for role in SIDE_ROLES if role in given}
    names: dict[str, Any] = {role: None if role == "truth" else role for role in side}
    if "slice" in side:
        names["slice"] = tuple(name for name, _ in memory.slice_columns(side["slice"]))
    options = replace(options, **names)
    if test is not None:
        side = {}
        options = replace(
            options, slice=(), fold=None, positive=None if test.positive is None else test.classes[test.positive]
        )
    role = "predictions" if test is None else "validation"
    aligned = align(
        _read(sources, side, given.get("labels"), options, reading, role), options, reading.notices, test is not None
    )
    data = replace(_join(aligned.blocks, options, reading.notices), dropped=aligned.dropped)
    aligned.blocks.clear()
    pa.default_memory_pool().release_unused()
    return in_canonical_order(data, options.show_ids or bool(options.validation))


def _read(
    sources: list[Source], side: dict[str, Any], labels_data: Any, options: Options, reading: Reading, role: str
) -> list[Block]:
    given = (
        options.truth,
        options.id,
        options.model_column,
        options.weight,
        options.group,
        options.fold,
        *options.score,
        *options.prediction,
        *options.slice,
    )
    known = layouts.HEADERS | {normalised(name) for name in given if name}
    headers: dict[str, Collection[str]] = {}
    truth: Levels | Matrix | None = None
    blocks: list[Block] = []
    waiting: list[tuple[Source, roles.Columns, Block, Any]] = []
    described: list[Block] = []
    if side:
        table = memory.side_table(side, options.classes)
        described.append(read_shared(roles.Columns(table, layouts.OURS), options))
        truth = described[0].shared.get("truth")
    for at, source in enumerate(sources):
        if at == 0 and options.labels and role == "predictions":
            described.append(_read_labels(labels_data, options, reading, known, headers, "labels"))
            truth = truth or described[-1].shared.get("truth")
        table, digest = reading.open(source, known, truth.names if isinstance(truth, Matrix) else None)
        headers[table.origin] = table.names
        columns = roles.recognise(table, options, truth_elsewhere=bool(options.labels or "truth" in side))
        block = read_shared(columns, options)
        truth = truth or block.shared.get("truth")
        if truth is None and options.labels and role == "validation":
            described.append(_read_labels(labels_data, options, reading, known, headers, "validation labels"))
            truth = described[-1].shared.get("truth")
        waiting.append((source, columns, block, digest))
        # Finding the models needs the classes. Each table is let go as soon as they are known.
        while waiting and truth is not None:
            source, columns, block, digest = waiting.pop(0)
            blocks += read_models(
                columns, block, truth, options, source.name, source.named, len(sources) > 1, reading.notices
            )
            reading.note(source, role, columns.table, digest, columns.readings, columns.layout.name)
        del table, columns, block
    if truth is None:
        if options.truth:
            raise no_such_column(options.truth, "--truth", headers)
        origin, names = next(iter(headers.items()))
        raise InputError(
            f"{origin}: no column holds the true labels; the columns are {sample(names, 12)}. "
            "Name it with --truth, or give a file that has them with --labels (in Python, truth=y)."
        )
    blocks += described
    wanted = {"id": options.id, "weight": options.weight, "group": options.group, "fold": options.fold} | {
        f"slice {name}": name for name in options.slice
    }
    for name, column in wanted.items():
        if (
            column
            and not any(name in block.shared for block in blocks)
            and not (role == "validation" and name in ("id", "group"))
        ):
            raise no_such_column(column, flag(name.split()[0]), headers)
    for block in blocks:
        if options.id and "id" not in side and "id" not in block.shared and block.origin in headers:
            raise no_such_column(options.id, "--id", {block.origin: headers[block.origin]})
    return blocks


def _read_labels(
    data: Any,
    options: Options,
    reading: Reading,
    known: Collection[str],
    headers: dict[str, Collection[str]],
    role: str,
) -> Block:
    source = Source("labels", False, None if data is not None else options.labels, data)
    table, digest = (memory.as_table("labels=", data), None) if data is not None else reading.open(source, known)
    headers[table.origin] = table.names
    columns = roles.Columns(table, layouts.OURS)
    block = read_shared(columns, options, only_labels=True)
    if "truth" not in block.shared and not set(block.shared) - {"id", "saved index"}:
        raise InputError(
            f"{table.origin}: no column holds the true labels; the columns are {sample(table.names, 12)}. Name it with --truth."
        )
    if role == "labels":
        reading.note(source, role, table, digest, columns.readings)
    return block


def _join(blocks: list[Block], options: Options, notices: list[str]) -> Predictions:
    raw = _distinct_names([model for block in blocks for model in block.models])
    holders = sorted((block for block in blocks if "truth" in block.shared), key=lambda block: bool(block.models))
    truths = [block.shared["truth"] for block in holders]
    if any(isinstance(truth, Matrix) for truth in truths):
        for block, truth in zip(holders, truths, strict=True):
            if not isinstance(truth, Matrix) or truth.names != truths[0].names:
                raise InputError(
                    f"{block.origin} and {holders[0].origin} have different columns of true labels. Give both the same y_true_<label> columns."
                )
        if options.positive is not None:
            raise InputError("--positive is for two classes; with several labels, 1 marks each of them. Leave it out.")
        names, keys, positive = truths[0].names, [cells.label_key(name) for name in truths[0].names], None
        coded, models = [truth.values == 1 for truth in truths], [bind_multilabel(model) for model in raw]
        if not coded[0].any():
            raise InputError(f"{holders[0].origin}: no row has any true label. Mark each row's labels with 1.")
    else:
        classes = settle_classes(holders, raw, options, notices)
        names, keys, positive = classes.names, list(classes.index), classes.positive
        coded, models = (
            [classes.codes(truth) for truth in truths],
            [bind(model, classes, options, notices) for model in raw],
        )
    for block, other in zip(holders[1:], coded[1:], strict=True):
        if (differs := in_any(other != coded[0])).any():
            row = cells.first(differs)
            said = [
                names[each[row]] if each.ndim == 1 else ", ".join(np.array(names)[each[:, row]])
                for each in (coded[0], other)
            ]
            raise disagreement(holders[0], block, "truth", differs, (said[0], said[1]))
    keyed = next((block for block in blocks if "id" in block.shared), None)
    ids = keyed and keyed.shared["id"]
    design, folds, distinct = _design(blocks, keyed, coded[0], options, notices)
    return Predictions(
        task="multilabel" if coded[0].ndim == 2 else "multiclass" if positive is None else "binary",
        classes=names,
        positive=positive,
        truth=coded[0],
        models=tuple(models),
        design=design,
        slices={name: _slice(blocks, name, options, notices) for name in options.slice},
        folds=folds,
        ids=ids,
        has_ids=ids is not None,
        distinct_rows=distinct,
        fingerprint=fingerprint(coded[0], keys, ids),
    )


def _distinct_names(models: list[RawModel]) -> list[RawModel]:
    limits.check_count(models[0].origin, len(models), limits.MODELS, "models", "Compare fewer at a time.")
    counts = Counter(model.name for model in models)
    renamed = [
        replace(model, name=f"{model.source}/{model.name}")
        if counts[model.name] > 1 and model.source != model.name
        else model
        for model in models
    ]
    for name, count in Counter(model.name for model in renamed).items():
        if count > 1:
            raise InputError(f"{count} models are named {quoted(name)}. Give each input its own name, as in NAME=PATH.")
    return renamed


def _slice(blocks: list[Block], name: str, options: Options, notices: list[str]) -> Levels:
    role = f"slice {name}"
    column, block = agreed(blocks, role), next(block for block in blocks if role in block.shared)
    return slice_levels(
        Table(block.origin, (name,), block.rows, lambda _: column, block.place), name, options.keep_case, notices
    )


def _design(
    blocks: list[Block], keyed: Block | None, truth: Any, options: Options, notices: list[str]
) -> tuple[Design, Levels | None, int]:
    rows = blocks[0].rows
    groups, fold = (agreed(blocks, role) if getattr(options, role) else None for role in ("group", "fold"))
    units = None if groups is None else cells.key_codes(groups)
    folds, distinct = None if fold is None else _folds(fold, options), rows
    if folds and keyed:
        same_row = cells.key_codes(keyed.shared["id"])
        distinct = int(same_row.max()) + 1
        if distinct < rows:
            for values, what in ((truth, "true label"), (units, "group")):
                _check_repeats(keyed, same_row, values, what)
            units = same_row if units is None else units
            notices.append(
                f"{counted(distinct, 'row')} appear {rows:,} times in all; the repeats of a row count as one piece of evidence."
            )
    elif folds:
        if len({found[1] for name in folds.names if (found := re.search(r"(?i)rep(?:eat)?\D?(\d+)", name))}) > 1:
            raise InputError(
                f"--fold {quoted(options.fold)}: the folds are repeated, but no id says which rows are the same. Name the row ids with --id."
            )
        notices.append(
            "There are no ids, so each row is taken to appear in one fold only. Repeated cross-validation needs --id."
        )
    if units is not None and units.max() + 1 == rows:
        units = None
    if units is not None and not units.any():
        raise InputError(
            f"--group {quoted(options.group or options.id)}: every row is in one group, so there is nothing to compare it with. Name a column with several groups."
        )
    return Design(rows, agreed(blocks, "weight"), units), folds, distinct


def _folds(column: Column, options: Options) -> Levels:
    encoded = column.cast(pa.string()).dictionary_encode()
    limits.check_count(
        f"--fold {quoted(options.fold)}",
        len(encoded.dictionary),
        limits.FOLDS,
        "folds",
        "For leave-one-out predictions, leave out --fold.",
    )
    found = encoded.dictionary.to_pylist()
    if len(found) < 2:
        raise InputError(
            f"--fold {quoted(options.fold)}: every row is in one fold. Name the column of folds, or leave out --fold."
        )
    names = sorted(found, key=natural_key)
    return Levels(tuple(names), np.array([names.index(name) for name in found], np.int16)[encoded.indices.to_numpy()])


def _check_repeats(block: Block, same_row: Any, values: Any, what: str) -> None:
    if values is None:
        return
    first_seen = np.unique(same_row, return_index=True)[1][same_row]
    if (differs := in_any(values != values.take(first_seen, -1))).any():
        row = cells.first(differs)
        raise InputError(
            f"{block.origin}, {block.place(row)}: the id {quoted(block.shared['id'][row])} has another {what} than at {block.place(int(first_seen[row]))} "
            f"({counted(int(differs.sum()), 'such row')}). An id must name the same row in every fold, not restart in each."
        )
