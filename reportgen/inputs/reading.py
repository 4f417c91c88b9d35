"""Reads each source into blocks, and notes what was read."""

from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from reportgen.errors import InputError, nearest
from reportgen.inputs import formats, layouts, memory, roles
from reportgen.inputs.blocks import Block, Matrix
from reportgen.inputs.model_columns import read_models
from reportgen.inputs.row_columns import read_shared
from reportgen.inputs.sources import Source
from reportgen.inputs.table import Table, normalised
from reportgen.options import Options, flag
from reportgen.paths import on_disk, readable
from reportgen.predictions import Levels
from reportgen.record.schema import InputFile
from reportgen.wording import quoted, sample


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


def read_blocks(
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
        labels = None
        if isinstance(truth, Matrix):
            labels = options.classes if set(options.classes) == set(truth.as_given) else truth.as_given
        table, digest = reading.open(source, known, labels)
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
            raise _no_such_column(options.truth, "--truth", headers)
        origin, names = next(iter(headers.items()))
        if role == "validation":
            raise InputError(
                f"{origin}: the validation rows have no true labels. Give each model a table with y_true beside its"
                ' scores, in Python as in validation={"model": {"y_true": y, "y_score": p}}.'
            )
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
            also = ", which the validation rows need too" if role == "validation" else ""
            raise _no_such_column(column, flag(name.split()[0]) + also, headers)
    for block in blocks:
        if options.id and "id" not in side and "id" not in block.shared and block.origin in headers:
            raise _no_such_column(options.id, "--id", {block.origin: headers[block.origin]})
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
            f"{table.origin}: no column holds the true labels; the columns are {sample(table.names, 12)}. Name it with"
            " --truth."
        )
    if role == "labels":
        reading.note(source, role, table, digest, columns.readings)
    return block


def _no_such_column(wanted: str, flag: str, headers: dict[str, Collection[str]]) -> InputError:
    names = list(dict.fromkeys(name for each in headers.values() for name in each))
    several = "," in wanted and all(part.strip() in names for part in wanted.split(","))
    cure = "Repeat the flag for each column." if several else nearest(wanted, names, "columns")
    return InputError(f"{next(iter(headers))}: there is no column {quoted(wanted)} ({flag}). {cure}")
