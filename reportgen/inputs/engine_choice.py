"""Says which engine reads these inputs."""

import math
from collections.abc import Mapping, Sequence
from typing import Literal, cast

from reportgen._util.errors import InputError
from reportgen._util.paths import on_disk
from reportgen.inputs import limits
from reportgen.inputs.batches import pieces
from reportgen.inputs.counts import counts_in
from reportgen.inputs.formats import memory
from reportgen.inputs.reading import Reading, known_headers
from reportgen.inputs.sources import Source
from reportgen.inputs.table import reading as read_errors

EngineName = Literal["memory", "stream", "spark"]
MOST_IN_MEMORY = 20_000_000  # rows; past this, streaming is faster too
_PER_SCORE = 24  # bytes: as it was read, as it is kept, and its place in the ranking
_SHARE, _ALWAYS_FITS = 0.5, 50 << 20  # the estimate is rough, and streaming needs some memory of its own


def choose_engine(sources: Sequence[Source], given: Mapping[str, object], reading: Reading) -> EngineName:
    """Return the engine for these inputs.

    The record names the engine, so a report verifies on a machine that would have chosen another.
    """
    options, base = reading.options, reading.base
    if any(memory.is_spark(data) for data in (given.get("labels"), *(source.data for source in sources))):
        if options.engine not in ("auto", "spark"):
            raise InputError(
                f"--engine {options.engine} cannot read a Spark DataFrame. Leave it out, or give frame.toArrow()."
            )
        return "spark"
    if options.engine != "auto":
        return cast(EngineName, options.engine)
    rows = needed = 0
    if options.count and len(sources) == 1 and "count" not in given:
        table = reading.open(sources[0], known_headers(options))
        if name := table.find(options.count):
            rows = int(counts_in(table, name).sum())
        needed = limits.analysis_bytes(rows, len(table.names))
    for source in sources:
        if not source.path:
            continue
        with read_errors(source.origin):
            path = on_disk(base, source.path)
            if pieces.is_streamable(path):
                size = pieces.size_of(path)
                rows = max(rows, size.rows)
                needed += size.scores * _PER_SCORE + size.text * limits.TEXT_FACTOR
    needed += limits.analysis_bytes(rows, 0)
    fits = needed < _ALWAYS_FITS or needed < _SHARE * (limits.usable_memory() or math.inf)
    return "memory" if fits and rows <= MOST_IN_MEMORY else "stream"
