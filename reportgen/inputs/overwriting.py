"""Keeps a report from being written over its own inputs."""

from collections.abc import Iterable
from pathlib import Path, PurePath

from reportgen._util.errors import InputError
from reportgen._util.paths import readable
from reportgen.inputs.formats.files import sha256
from reportgen.inputs.sources import is_our_output
from reportgen.record.core import InputFile, Record


def protect_inputs(record: Record, outputs: Iterable[Path]) -> None:
    # Writing over the previous report is a normal way to keep a running baseline.
    protected = [file for file in record.provenance.inputs if not file.role.startswith("previous")]
    for output in outputs:
        if not output.is_file():
            continue
        for file in protected:
            if _is_input(file, output):
                raise InputError(
                    f"{output}: this is one of the report's inputs, {file.path}, and would be lost. Give another path."
                )


def _is_input(file: InputFile, output: Path) -> bool:
    # The recorded paths start in the folder of the build, which need not be this one.
    if not file.path or is_our_output(output):
        return False
    recorded = tuple(part for part in PurePath(file.path.replace("\\", "/")).parts if part != "..")
    target = PurePath(readable(str(output.resolve())))
    # It may have changed since, or be one part of a folder.
    has_its_path = any(place.parts[-len(recorded) :] == recorded for place in (target, *target.parents))
    return has_its_path or sha256(output) == file.sha256
