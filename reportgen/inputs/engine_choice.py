"""Which engine reads these inputs."""

from collections.abc import Sequence
from typing import Any

from reportgen._util.errors import InputError
from reportgen._util.paths import on_disk
from reportgen.inputs.batches import pieces
from reportgen.inputs.counts import counts_in
from reportgen.inputs.formats import memory
from reportgen.inputs.reading import Reading, known_headers
from reportgen.inputs.sources import Source
from reportgen.inputs.table import reading as read_errors

MOST_IN_MEMORY = 20_000_000  # rows


def choose_engine(sources: Sequence[Source], given: dict[str, Any], reading: Reading) -> str:
    """From the data alone, so that every machine makes the same report."""
    options, base = reading.options, reading.base
    if any(memory.is_spark(data) for data in (given.get("labels"), *(source.data for source in sources))):
        if options.engine not in ("auto", "spark"):
            raise InputError(
                f"--engine {options.engine} cannot read a Spark DataFrame. Leave it out, or give frame.toArrow()."
            )
        return "spark"
    if options.engine != "auto":
        return options.engine
    if options.count and len(sources) == 1 and "count" not in given:
        table = reading.open(sources[0], known_headers(options))
        if (name := table.find(options.count)) and counts_in(table, name).sum() > MOST_IN_MEMORY:
            return "stream"
    for source in (source for source in sources if source.path):
        with read_errors(source.origin):
            if pieces.is_streamable(path := on_disk(base, source.path or "")) and pieces.has_more_rows(
                path, MOST_IN_MEMORY
            ):
                return "stream"
    return "memory"
