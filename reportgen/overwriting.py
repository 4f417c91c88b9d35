"""Keeps a report from being written over its own inputs."""

from collections.abc import Iterable
from pathlib import Path, PurePath

from reportgen import progress
from reportgen.errors import InputError
from reportgen.inputs.formats.files import sha256
from reportgen.inputs.sources import is_our_output
from reportgen.paths import readable
from reportgen.record.core import InputFile, Record


def protect_inputs(record: Record, outputs: Iterable[Path]) -> None:
    for output in (path for path in outputs if path.is_file()):
        for file in (file for file in record.provenance.inputs if _is_input(file, output)):
            if file.role != "previous report":
                raise InputError(
                    f"{output}: this is one of the report's inputs, {file.path}, and would be lost. Give another path"
                    " to -o."
                )
            # This is a normal way to keep a running baseline, but it has a price.
            progress.log.warning(
                f"{file.path} is also the previous report. Once it is replaced, `verify` will miss it."
            )


def _is_input(file: InputFile, output: Path) -> bool:
    """The recorded paths start in the folder of the build, which need not be this one."""
    if not file.path:
        return False
    if is_our_output(output):
        return file.role == "previous report" and sha256(output) == file.sha256
    recorded = tuple(part for part in PurePath(file.path.replace("\\", "/")).parts if part != "..")
    target = PurePath(readable(str(output.resolve())))
    # It may have changed since, or be one part of a folder.
    return (
        any(place.parts[-len(recorded) :] == recorded for place in (target, *target.parents))
        or sha256(output) == file.sha256
    )
