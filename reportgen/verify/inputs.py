"""The recorded inputs: where they are now, and whether they are unchanged."""

from dataclasses import replace
from pathlib import Path, PurePath, PureWindowsPath

from reportgen._util.paths import on_disk
from reportgen._util.wording import counted, sample
from reportgen.inputs.formats.files import sha256
from reportgen.inputs.formats.folders import parts_of
from reportgen.inputs.sources import Source
from reportgen.metrics.kinds import Function
from reportgen.metrics.registry import Registry
from reportgen.options.rules import rules_on_models
from reportgen.options.settings import Settings
from reportgen.options.table import IN_MEMORY
from reportgen.options.values import Options
from reportgen.record import codec
from reportgen.sections.record import Record
from reportgen.verify.outcome import Outcome


def locate(recorded: str, data: Path) -> str:
    """Return a path as it was recorded, or as Windows meant it.

    An absolute path is first tried below --data, by its end.
    """
    windows = PureWindowsPath(recorded)
    is_absolute = windows.anchor and (data != Path() or not PurePath(recorded).is_absolute())
    tails = ["/".join(windows.parts[at:]) for at in range(1, len(windows.parts))] if is_absolute else []
    return next((path for path in (*tails, recorded, windows.as_posix()) if _is_input(on_disk(data, path))), recorded)


def _is_input(path: Path) -> bool:
    try:
        return path.is_file() or bool(parts_of(path))
    except (OSError, ValueError):
        return False


def _is_unchanged(path: Path, recorded_sha256: str | None) -> bool:
    return path.is_file() and sha256(path) == recorded_sha256


def check_inputs(record: Record, data: Path, outcome: Outcome) -> bool:
    """Check each input's SHA-256, and return whether the numbers can be recomputed from the inputs."""
    # The record holds what it needs of earlier reports, so those may have moved on.
    earlier = [file for file in record.provenance.inputs if file.role.startswith("previous")]
    gone = [file for file in earlier if not _is_unchanged(on_disk(data, locate(file.path or "", data)), file.sha256)]
    if gone:
        outcome.unchecked.append(
            f"the earlier figures against {sample(file.path or file.name for file in gone)}, so they were taken as"
            " recorded."
        )
    files = [file for file in record.provenance.inputs if file.path is not None and file not in gone]
    differences = []
    for file in files:
        path = on_disk(data, locate(file.path or "", data))
        if not _is_input(path):
            differences.append(
                f"the input {file.path} is missing. Give the folder that the report was built in with --data."
            )
        elif sha256(path) != file.sha256:
            differences.append(f"the input {file.path} has changed: its SHA-256 is not the recorded one.")
    if files:
        outcome.report(differences, f"the SHA-256 of {counted(len(files), 'input')}.")
    in_memory = [file.name for file in record.provenance.inputs if file.path is None and file not in gone]
    in_memory += [
        name
        for name, value in record.provenance.options.items()
        if value in (IN_MEMORY, [IN_MEMORY]) and name != "in_use" and not (name == "previous" and gone)
    ]
    if in_memory:
        outcome.unchecked.append(
            f"the numbers, because {sample(dict.fromkeys(in_memory))} came from memory, not from a file. Give"
            " evaluate save_predictions= next time."
        )
    elif differences:
        outcome.unchecked.append("the numbers, because the inputs are not the recorded ones.")
    return not differences and not in_memory


def recorded_run(record: Record, data: Path) -> tuple[list[Source], Settings]:
    """Return the inputs and settings that a report was built from, with its paths looked up under `data`."""
    sources: dict[str, list[Source]] = {"predictions": [], "validation": [], "reference": []}
    for file in record.provenance.inputs:
        if file.role in sources:
            sources[file.role].append(Source(file.name, file.named, locate(file.path or "", data)))
    options = _without_functions(codec.options_of(record))
    options = replace(
        options,
        labels=locate(options.labels, data) if options.labels else None,
        learning_curves=locate(options.learning_curves, data) if options.learning_curves else None,
        # Spark's passes give the same sums on this machine's threads, which need no Java.
        engine="memory" if record.provenance.engine.name == "memory" else "stream",
        logo=None,
        stylesheet=None,
        templates=None,
    )
    given = {"validation": sources["validation"], "reference": sources["reference"], "previous": record.history}
    return sources["predictions"], Settings(options, given | {"in_use": record.in_use}, time=record.provenance.time)


def _without_functions(options: Options) -> Options:
    # A report holds no code, so whatever names a user's function is left out.
    formulas = {
        name: metric for name, metric in options.metrics.own.items() if not isinstance(metric.compute, Function)
    }
    functions = options.metrics.own.keys() - formulas.keys()
    dropped = [rule.text for rule in rules_on_models(options.require, options.metrics) if rule.metric in functions]
    return replace(
        options,
        metrics=Registry(formulas, options.number_keys),
        metric=tuple(text for text in options.metric if text not in functions),
        rank_by=None if options.rank_by in functions else options.rank_by,
        optimize=tuple("f1" if text in functions else text for text in options.optimize),
        require=tuple(text for text in options.require if text not in dropped),
    )
