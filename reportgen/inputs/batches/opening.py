"""Opens the inputs for the stream or Spark engine, and notes what was read."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from reportgen._util.paths import on_disk
from reportgen._util.wording import quoted
from reportgen.execution import progress, spark
from reportgen.execution.local import LocalRunner
from reportgen.execution.runner import Runner, unsupported
from reportgen.inputs.batches import pieces
from reportgen.inputs.batches.assemble import load_streamed
from reportgen.inputs.batches.files import FileRows
from reportgen.inputs.batches.frames import frame_rows
from reportgen.inputs.batches.planning import Rows, survey_inputs
from reportgen.inputs.counts import counts_in
from reportgen.inputs.decide.planner import plan_rows
from reportgen.inputs.formats import memory
from reportgen.inputs.plan import Input
from reportgen.inputs.predictions import Predictions
from reportgen.inputs.reading import (
    SIDE_ROLES,
    Reading,
    explained_by,
    hints_for,
    known_headers,
    labels_source,
    note_plan,
    where_notice,
)
from reportgen.inputs.sources import Source
from reportgen.metrics.kinds import Function
from reportgen.options.table import flag
from reportgen.options.values import Options


def read_in_batches(
    engine: str, sources: Sequence[Source], given: dict[str, Any], reading: Reading, stack: ExitStack
) -> Predictions:
    """Temporary files and any Spark session of our own last as long as `stack`."""
    options, notes = reading.options, reading.notes
    read = [(labels_source(options, given), "labels")] * bool(options.labels) + [
        (source, "predictions") for source in sources
    ]
    for what in _beyond_batches([source for source, _ in read], given, options):
        raise unsupported(what)
    for source, _ in read:
        reading.digest(source)
    progress.expect_passes(6 + 2 * bool(options.weight or options.group) + 6 * bool(options.divisions))
    rows, runner = _open(engine, [source for source, _ in read], reading, stack)
    notes.notices += [notice for head in rows.heads for notice in head.notices]
    inputs = [
        Input(head, source.name, source.named, role != "labels")
        for head, (source, role) in zip(rows.heads, read, strict=True)
    ]
    found = survey_inputs(rows, inputs, options, runner)
    note_plan(
        found.plan, [(source, role, head.rows) for head, (source, role) in zip(rows.heads, read, strict=True)], reading
    )
    if options.where:
        before = sum(each.table.rows for each in inputs if each.has_models)
        notes.notices.append(where_notice(before, found.survey.selected, options))
    if found.join:
        notes.joined_by(found.join)
    with explained_by(found.plan):
        return load_streamed(found, found.plan.options, notes, stack)


def _beyond_batches(sources: Sequence[Source], given: dict[str, Any], options: Options) -> Iterator[str]:
    for name in ("fold", "run", "stack", "model_column", "show_ids", "errors"):
        if getattr(options, name):
            yield f"take {flag(name)}"
    for name, metric in options.metrics.own.items():
        if isinstance(metric.compute, Function):
            yield f"call the function of the metric {quoted(name)}, which needs all the rows at once"
    if options.labels and options.validation:
        yield "take --labels together with --validation"
    for role in (role for role in SIDE_ROLES if role in given):
        yield f"take an array as {role}=, only the name of a column"
    frames = [memory.is_spark(source.data) for source in sources]
    if options.count and (len(sources) > 1 or any(frames) or options.id):
        yield "take --count with several inputs, with --id or on a Spark DataFrame"
    if any(frames) and not all(frames):
        yield "read Spark DataFrames beside other inputs"
    if not any(frames) and len(sources) > 1 and any(source.path is None for source in sources):
        yield "read a table in memory beside other inputs"


def _open(engine: str, sources: Sequence[Source], reading: Reading, stack: ExitStack) -> tuple[Rows, Runner]:
    scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="reportgen-")))
    runner: Runner = LocalRunner(scratch)
    if engine == "spark":
        frames = [source.data for source in sources if memory.is_spark(source.data)]
        runner = cluster = spark.SparkRunner(spark.session_for(frames, stack), stack)
        if frames:
            return frame_rows(frames, [source.origin for source in sources], cluster), runner
    options = reading.options
    if options.count:
        table = reading.open(sources[0], known_headers(options))
        counts = counts_in(table, table.require(options.count, "--count"))
        # The rows of one line would share an id.
        ids = {plan.roles.get("id", "") for plan, _ in plan_rows([Input(table, "", False)], options)[0]}
        return FileRows([pieces.repeated(table.with_columns({}, without=ids), counts)], runner), runner
    opened = [
        pieces.in_memory(reading.open(source, ()))
        if source.path is None
        else pieces.open_pieces(
            source.origin,
            on_disk(reading.base, source.path),
            options.encoding,
            hints_for(options, known_headers(options)),
            scratch,
        )
        for source in sources
    ]
    return FileRows(opened, runner), runner
