"""Which engine reads these inputs."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from reportgen._util.errors import InputError
from reportgen._util.paths import on_disk
from reportgen.inputs.batches import pieces
from reportgen.inputs.formats import memory
from reportgen.inputs.sources import Source
from reportgen.inputs.table import reading as read_errors
from reportgen.options.values import Options

MOST_IN_MEMORY = 20_000_000  # rows


def choose_engine(sources: Sequence[Source], given: dict[str, Any], options: Options, base: Path) -> str:
    """From the data alone, so that every machine makes the same report."""
    if any(memory.is_spark(data) for data in (given.get("labels"), *(source.data for source in sources))):
        if options.engine not in ("auto", "spark"):
            raise InputError(
                f"--engine {options.engine} cannot read a Spark DataFrame. Leave it out, or give frame.toArrow()."
            )
        return "spark"
    if options.engine != "auto":
        return options.engine
    for source in (source for source in sources if source.path):
        with read_errors(source.origin):
            if pieces.is_streamable(path := on_disk(base, source.path or "")) and pieces.has_more_rows(
                path, MOST_IN_MEMORY
            ):
                return "stream"
    return "memory"
