"""Opens the inputs for the stream or Spark engine, and notes what was read."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from typing import Any

from reportgen._util.paths import on_disk
from reportgen._util.wording import natural_key, quoted
from reportgen.execution import progress, scratch, spark
from reportgen.execution.local import LocalRunner
from reportgen.execution.runner import Runner, unsupported
from reportgen.inputs import selection
from reportgen.inputs.batches import pieces
from reportgen.inputs.batches.assemble import load_streamed
from reportgen.inputs.batches.batch import Rows
from reportgen.inputs.batches.files import FileRows
from reportgen.inputs.batches.frames import frame_rows
from reportgen.inputs.batches.pieces import Pieces
from reportgen.inputs.batches.planning import survey_inputs
from reportgen.inputs.counts import counts_in
from reportgen.inputs.formats import memory
from reportgen.inputs.plan import Input, explained
from reportgen.inputs.planner import plan_rows
from reportgen.inputs.predictions import Predictions
from reportgen.inputs.reading import (
    IDLE_STACK,
    SIDE_ROLES,
    Reading,
    hints_for,
    known_headers,
    labels_source,
    note_plan,
    where_notice,
    with_files_as_folds,
)
from reportgen.inputs.sources import Source
from reportgen.inputs.table import Table
from reportgen.metrics.kinds import Function
from reportgen.options.values import Options


def read_in_batches(
    engine: str, sources: Sequence[Source], given: dict[str, Any], reading: Reading, stack: ExitStack
) -> Predictions:
    """Read the inputs a batch at a time. Temporary files and any Spark session of our own last as long as `stack`."""
    options, notes = reading.options, reading.notes
    read = [(source, "predictions") for source in sources]
    if options.labels:
        read.insert(0, (labels_source(options, given), "labels"))
    if obstacle := next(_beyond_batches([source for source, _ in read], given, options), None):
        raise unsupported(obstacle)
    for source, _ in read:
        reading.digest(source)
    progress.expect_passes(_expected_passes(options))
    rows, runner, heads = _open(engine, read, reading, stack)
    notes.notices += [notice for head in heads for notice in head.notices]
    if options.stack and len(rows.heads) == len(heads):
        notes.notices.append(IDLE_STACK)
    named = {(source.name, role): source.named for source, role in read}
    inputs = [
        Input(head, name, is_named, role != "labels")
        for head, ((name, role), is_named) in zip(rows.heads, named.items(), strict=True)
    ]
    surveyed = survey_inputs(rows, inputs, with_files_as_folds(options, inputs), runner)
    if not (rows.ordered or surveyed.has_ids) and (options.errors or options.show_ids):
        raise unsupported("list the errors of a DataFrame whose rows have no ids", "Name its ids with --id.")
    sizes = [(source, role, head.rows) for head, (source, role) in zip(heads, read, strict=True)]
    note_plan(surveyed.plan, sizes, reading)
    if options.where:
        before = sum(opened.table.rows for opened in inputs if opened.has_models)
        notes.notices.append(where_notice(before, surveyed.survey.selected, options))
    if surveyed.join:
        notes.joined_by(surveyed.join)
    with explained(surveyed.plan.doubts, surveyed.plan.also):
        return load_streamed(surveyed, surveyed.plan.options, notes, stack)


def _expected_passes(options: Options) -> int:
    passes = 6
    if options.weight or options.group:
        passes += 2
    if options.divisions:
        passes += 6
    return passes


def _beyond_batches(sources: Sequence[Source], given: dict[str, Any], options: Options) -> Iterator[str]:
    """Yield what was asked for that cannot be done in batches."""
    for name, metric in options.metrics.own.items():
        if isinstance(metric.compute, Function):
            yield f"call the function of the metric {quoted(name)}, which needs all the rows at once"
    if options.labels and options.validation:
        yield "take --labels together with --validation"
    for role in SIDE_ROLES:
        if role in given:
            yield f"take an array as {role}=, only the name of a column"
    frames = [memory.is_spark(source.data) for source in sources]
    if options.count and (len(sources) > 1 or any(frames) or options.id):
        yield "take --count with several inputs, with --id or on a Spark DataFrame"
    if options.count and (options.errors or options.show_ids):
        yield "list single rows under --count"
    if any(frames) and not all(frames):
        yield "read Spark DataFrames beside other inputs"
    if not any(frames) and len(sources) > 1 and any(source.path is None for source in sources):
        yield "read a table in memory beside other inputs"


def _open(
    engine: str, read: Sequence[tuple[Source, str]], reading: Reading, stack: ExitStack
) -> tuple[Rows, Runner, Sequence[Table]]:
    """Return the rows, their runner, and the head of each source. Under --stack, several sources are one input."""
    sources, options = [source for source, _ in read], reading.options
    folder = stack.enter_context(scratch.folder())
    runner: Runner = LocalRunner(folder)
    if engine == "spark":
        frames = [source.data for source in sources if memory.is_spark(source.data)]
        runner = cluster = spark.runner_for(frames, stack)
        if frames:
            rows = frame_rows(frames, [source.origin for source in sources], cluster)
            return rows, runner, rows.heads
    if options.count:
        table = reading.open(sources[0], known_headers(options))
        counts = counts_in(table, table.require(options.count, "--count"))
        # The rows of one line would share an id.
        ids = {plan.roles.get("id", "") for plan, _ in plan_rows([Input(table, "", False)], options)[0]}
        opened = [pieces.repeated(table.with_columns({}, without=ids), counts)]
    else:
        hints = hints_for(options, known_headers(options))
        opened = [
            pieces.in_memory(reading.open(source, ()))
            if source.path is None
            else pieces.open_pieces(source.origin, on_disk(reading.base, source.path), options.encoding, hints, folder)
            for source in sources
        ]
    by_name = defaultdict[tuple[str, str], list[Pieces]](list)
    for (source, role), file in zip(read, opened, strict=True):
        by_name[source.name, role].append(file)
    groups = [sorted(files, key=lambda file: natural_key(file.head.origin)) for files in by_name.values()]
    folds = selection.fold_names([[file.head for file in files] for files in groups])
    inputs = [
        pieces.stacked(files, names) if len(files) > 1 else files[0] for files, names in zip(groups, folds, strict=True)
    ]
    return FileRows(inputs, runner), runner, [file.head for file in opened]
