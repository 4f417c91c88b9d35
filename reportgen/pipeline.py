"""From inputs and settings to a Record: read, check, analyse, and note where everything came from."""

import dataclasses
import os
import platform
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

import msgspec
from threadpoolctl import ThreadpoolController

from reportgen import progress
from reportgen.analysis.run import analyse
from reportgen.config import Settings
from reportgen.errors import InputError
from reportgen.inputs import fit, formats, learning, memory
from reportgen.inputs.assemble import assemble
from reportgen.inputs.document import read_logo, read_stylesheet
from reportgen.inputs.reading import Reading
from reportgen.inputs.sources import Source, resolve
from reportgen.inputs.validation import match_validation
from reportgen.options import Options
from reportgen.paths import on_disk, readable
from reportgen.predictions import CurveRuns, Predictions
from reportgen.record import archive, codec
from reportgen.record.schema import Document, InputFile, Provenance, Record
from reportgen.render.templates import folder_hash
from reportgen.version import VERSION
from reportgen.wording import quoted

_LIBRARIES = ("numpy", "scipy", "pandas", "pyarrow", "matplotlib", "jinja2", "weasyprint")
# These say how to run, or where the templates are on this machine, not what the report is.
_UNRECORDED = ("config", "quiet", "templates")


def build_record(inputs: Any, settings: Settings, base: Path = Path()) -> Record:
    """Relative paths are looked up under `base`."""
    options, given, created = settings.options, settings.data, _now()
    document = Document(
        logo=read_logo(on_disk(base, options.logo)) if options.logo else None,
        stylesheet=read_stylesheet(on_disk(base, options.stylesheet)) if options.stylesheet else None,
        templates_sha256=folder_hash(Path(options.templates)) if options.templates else None,
    )
    progress.stage("Reading the predictions")
    with ThreadPoolExecutor(1) as hasher:
        reading = Reading(options, base, hasher, [], [])
        previous = _previous(given.get("previous"), reading)
        others = [path for path in (options.labels, options.learning_curves, options.previous) if path]
        held = (
            resolve(given.get("validation", options.validation), base, others, reading.notices)
            if options.validation
            else []
        )
        others += [source.path for source in held if source.path]
        data = assemble(resolve(inputs, base, others, reading.notices), given, reading)
        rules = fit.check_fit(data, options, reading.notices)
        if previous:
            fit.check_previous(data, previous, options)
        validation = match_validation(data, assemble(held, given, reading, data), options) if held else None
        curves = _learning_curves(given.get("learning_curves"), data, reading) if options.learning_curves else []
    provenance = Provenance(
        inputs=[msgspec.structs.replace(file, sha256=digest and digest.result()) for file, digest in reading.files],
        options=_recorded(options),
        versions=_versions(),
        time=created,
        fingerprint=data.fingerprint,
        has_ids=data.has_ids,
        rows_dropped=data.dropped,
        notices=list(dict.fromkeys(reading.notices)),
    )
    # How BLAS splits a sum among its threads changes the last digits. Our own threads take its place.
    with ThreadpoolController().limit(limits=1, user_api="blas"):
        record = analyse(data, options, rules, validation, curves, previous, document, provenance)
    return msgspec.structs.replace(record, id=codec.identify(record))


def _previous(given: Any, reading: Reading) -> Record | None:
    path = reading.options.previous
    if path is None:
        return None
    if given is not None and not isinstance(given, Record):
        raise InputError("previous= takes a path or a Report. Give one of them.")
    record = given or archive.read_record(on_disk(reading.base, path))
    digest = None if given else reading.hasher.submit(formats.sha256, on_disk(reading.base, path))
    entry = InputFile(
        path=None if given else readable(path),
        sha256=None,
        rows=record.rows,
        role="previous report",
        name="previous",
        named=False,
        columns={},
    )
    reading.files.append((entry, digest))
    return record


def _learning_curves(given: Any, data: Predictions, reading: Reading) -> list[CurveRuns]:
    only_model = data.models[0].name if len(data.models) == 1 else None
    if isinstance(given, tuple) and only_model:
        given = {only_model: given}
    if isinstance(given, Mapping) and not learning.HEADERS & given.keys() - {"model"}:
        curves = learning.curves_from_arrays(given)
    else:
        source = Source("learning curves", False, None if given is not None else reading.options.learning_curves)
        table, digest = (
            reading.open(source, learning.HEADERS)
            if source.path
            else (memory.as_table("learning_curves=", given), None)
        )
        curves, readings = learning.curves_from_table(table, only_model)
        reading.note(source, "learning curves", table, digest, readings)
    fit.check_curves(data, curves, reading.notices)
    return [curve for curve in curves if any(model.name == curve.model for model in data.models)]


def _recorded(options: Options) -> dict[str, Any]:
    def text(value: Any) -> Any:
        return (
            readable(value)
            if isinstance(value, str)
            else [text(item) for item in value]
            if isinstance(value, tuple)
            else value
        )

    return {name: text(value) for name, value in dataclasses.asdict(options).items() if name not in _UNRECORDED}


@cache
def _versions() -> dict[str, str]:
    return {"reportgen": VERSION, "python": platform.python_version()} | {
        name: metadata.version(name) for name in _LIBRARIES
    }


def _now() -> str:
    epoch = os.environ.get("SOURCE_DATE_EPOCH")
    try:
        moment = datetime.fromtimestamp(int(epoch), UTC) if epoch else datetime.now(UTC)
    except (ValueError, OverflowError, OSError):
        raise InputError(
            f"SOURCE_DATE_EPOCH is {quoted(epoch)}. Set it to whole seconds since 1970, or unset it."
        ) from None
    return moment.isoformat(timespec="seconds").replace("+00:00", "Z")
