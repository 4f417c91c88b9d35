"""Everything that one run reads: the predictions, the files that go with them, and where they came from."""

import dataclasses
import os
import platform
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from datetime import UTC, datetime
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

import msgspec

from reportgen._util.errors import InputError
from reportgen._util.paths import readable
from reportgen._util.version import VERSION
from reportgen._util.wording import quoted
from reportgen.execution import progress
from reportgen.execution.runner import Unsupported
from reportgen.inputs import learning_curves, option_fit, saving
from reportgen.inputs.engine_choice import EngineName, choose_engine
from reportgen.inputs.formats import memory
from reportgen.inputs.load.class_order import with_steps
from reportgen.inputs.load.days import with_days_as_units
from reportgen.inputs.load.protected import with_protected
from reportgen.inputs.notes import Notes
from reportgen.inputs.predictions import Predictions, Validation
from reportgen.inputs.previous import read_previous
from reportgen.inputs.reading import Reading, named_columns, read_predictions
from reportgen.inputs.reference import with_reference, with_validation_as_reference
from reportgen.inputs.sources import Source, resolve
from reportgen.inputs.table import EPOCH
from reportgen.inputs.validation import match_validation
from reportgen.options.rules import Rule
from reportgen.options.settings import Settings
from reportgen.options.values import Options
from reportgen.record.builds import Build
from reportgen.record.core import EngineUsed, Output, Provenance, ReadingDoubt, ReadingPlan
from reportgen.record.decision_file import DecisionFile
from reportgen.stats.learning_curves import CurveRuns

_LIBRARIES = ("numpy", "scipy", "pandas", "pyarrow", "matplotlib", "jinja2", "weasyprint")
# These say how to run, or where other files are on this machine, not what the report is.
_UNRECORDED = (
    "config",
    "quiet",
    "templates",
    "word_template",
    "card",
    "decision",
    "errors",
    "keep",
    "metrics",
    "class_names",
)


@dataclasses.dataclass(frozen=True)
class Inputs:
    data: Predictions
    options: Options  # with what the inputs settle
    validation: Validation | None
    rules: list[Rule]
    curves: list[CurveRuns]
    previous: list[Build]
    provenance: Provenance
    in_use: DecisionFile | None


def as_files(inputs: object, settings: Settings, path: Path) -> tuple[dict[Path, Any], Settings]:
    """Return the tables for save_predictions=, and the settings that build the report from them."""
    options = named_columns(settings.options, settings.data)
    if path.suffix.lower() not in (".csv", ".parquet"):
        raise InputError(
            f"save_predictions={quoted(path)}: the extension picks the format. End it in .csv or .parquet."
        )
    named = [options.weight, options.group, options.fold, *options.cost_columns.values(), *options.keep]
    named += [*(name for _, name in options.divisions), *options.named_features]
    keep = tuple(dict.fromkeys(name for name in named if name))
    raw = dataclasses.replace(settings.options, keep=keep, errors=str(path), engine="memory", reverse=(), previous=())
    raw_settings = dataclasses.replace(settings, options=raw, data=settings.data | {"saving": True})
    with ExitStack() as stack:
        read = read_inputs(inputs, raw_settings, stack)
    if any(file.path for file in read.provenance.inputs if file.role == "predictions"):
        raise InputError(
            "save_predictions= is for estimators and arrays. These predictions are in files already, so leave it out."
        )
    tables = {path: saving.long_table(read.data, options)}
    options = saving.options_for(read.data, options)
    if read.validation and "validation" in settings.data:
        validation_path = path.with_stem(f"{path.stem}_validation")
        tables[validation_path] = saving.long_table(read.validation.data, options)
        options = dataclasses.replace(options, validation=(str(validation_path),))
    if "learning_curves" in settings.data:
        curves_path = path.with_stem(f"{path.stem}_learning_curves")
        tables[curves_path] = saving.curves_table(read.curves)
        options = dataclasses.replace(options, learning_curves=str(curves_path))
    unsaved = {name: value for name, value in settings.data.items() if name in ("previous", "reference", "in_use")}
    return tables, dataclasses.replace(settings, options=options, data=unsaved, inputs=(str(path),))


def read_inputs(inputs: object, settings: Settings, stack: ExitStack, base: Path = Path()) -> Inputs:
    """Read everything that a report is built from. Streamed rows can be read for as long as `stack` lasts."""
    options, given, created = settings.options, settings.data, settings.time or _now()
    progress.stage("Reading the predictions")
    with ThreadPoolExecutor(1) as hasher:
        reading = Reading(options, base, hasher)
        notes = reading.notes
        notes.notices += settings.notices
        others = [path for path in (options.labels, options.learning_curves, *options.previous, options.errors) if path]
        validation_sources, reference_sources = [], []
        if options.validation:
            validation_sources = resolve(
                given.get("validation", options.validation), base, others, options.stack, notes.notices
            )
        if options.reference:
            reference_sources = resolve(given.get("reference", options.reference), base, others, False, notes.notices)
        others += [source.path for source in (*validation_sources, *reference_sources) if source.path]
        sources = resolve(inputs, base, others, options.stack, notes.notices)
        engine, data = _predictions(sources, given, reading, stack)
        if not options.run and any(model.run_of for model in data.models):
            options = dataclasses.replace(options, run=EPOCH)
        in_use = option_fit.fitting_decision(given.get("in_use"), data, options, notes.notices)
        rules = option_fit.check_fit(data, options, notes.notices, in_use)
        previous = read_previous(given.get("previous"), data, rules, reading)
        validation = None
        if validation_sources:
            validation = match_validation(data, read_predictions(validation_sources, given, reading, data), options)
        if reference_sources:
            data = with_reference(data, reference_sources, reading)
        elif validation:
            data = with_validation_as_reference(data, validation.data, options)
        data = with_days_as_units(with_steps(with_protected(data, options), options))
        if options.prevalence is not None:
            data = data.at_prevalence(options.prevalence)
            if validation:
                validation = dataclasses.replace(validation, data=validation.data.at_prevalence(options.prevalence))
        curves = _learning_curves(given.get("learning_curves"), data, reading) if options.learning_curves else []
    files = [
        msgspec.structs.replace(file, sha256=digest.result() if digest else None) for file, digest in reading.files
    ]
    notes.notices += option_fit.idle_options(data, options, settings.given, files, notes.used)
    doubts = [ReadingDoubt(cause=doubt.cause, cure=doubt.cure) for doubt in dict.fromkeys(notes.doubts)]
    provenance = Provenance(
        inputs=files,
        options=_recorded(options),
        versions=_versions(),
        time=created,
        fingerprint=data.fingerprint,
        has_ids=data.has_ids,
        rows_dropped=data.dropped,
        notices=list(dict.fromkeys(notes.notices)),
        plan=ReadingPlan(join=notes.join, flags=notes.flags, doubts=doubts),
        engine=EngineUsed(name=engine),
        outputs=_outputs(data, options),
    )
    return Inputs(data, options, validation, rules, curves, previous, provenance, in_use)


def _outputs(data: Predictions, options: Options) -> list[Output]:
    outputs = {}
    for model in data.models:
        assert model.output is not None
        outputs[model.algorithm] = msgspec.structs.replace(
            model.output,
            model=model.algorithm,
            reversed=model.negated,
            complement=model.algorithm in options.reverse and model.probability,
        )
    return list(outputs.values())


def _predictions(
    sources: list[Source], given: dict[str, Any], reading: Reading, stack: ExitStack
) -> tuple[EngineName, Predictions]:
    engine = choose_engine(sources, given, reading)
    if engine != "memory":
        from reportgen.inputs.batches.opening import read_in_batches

        trial = dataclasses.replace(reading, notes=Notes(), files=[])
        try:
            data = read_in_batches(engine, sources, given, trial, stack)
        except Unsupported as refusal:
            if engine == "spark" or reading.options.engine != "auto":
                raise
            reading.notes.notices.append(f"All the rows were held in memory. {refusal.cause}")
            progress.expect_passes(0)
        else:
            reading.notes.extend(trial.notes)
            reading.files.extend(trial.files)
            return engine, data
    return "memory", read_predictions(sources, given, reading)


def _learning_curves(given: object, data: Predictions, reading: Reading) -> list[CurveRuns]:
    names = {model.algorithm for model in data.models}
    only_model = data.models[0].algorithm if len(names) == 1 else None
    if isinstance(given, tuple) and only_model:
        given = {only_model: given}
    # A dict is from models to their curves, unless its keys are the headers of a table.
    if isinstance(given, Mapping) and given.keys().isdisjoint(learning_curves.HEADERS - {"model"}):
        curves = learning_curves.curves_from_arrays(given)
    else:
        source = Source("learning curves", False, None if given is not None else reading.options.learning_curves)
        if source.path:
            table = reading.open(source, learning_curves.HEADERS)
        else:
            table = memory.as_table("learning_curves=", given)
        curves, readings = learning_curves.curves_from_table(table, only_model)
        columns = {name: readings.get(name, "left aside") for name in table.names}
        reading.note(source, "learning curves", table.rows, reading.digest(source), columns=columns)
    option_fit.check_curves(data, curves, reading.notes.notices)
    return [curve for curve in curves if curve.model in names]


def _recorded(options: Options) -> dict[str, Any]:
    def text(value: object) -> object:
        if isinstance(value, tuple):
            return list(map(text, value))
        return readable(value) if isinstance(value, str) else value

    return {name: text(value) for name, value in vars(options).items() if name not in _UNRECORDED}


@cache
def _versions() -> dict[str, str]:
    libraries = {name: metadata.version(name) for name in _LIBRARIES}
    return {"reportgen": VERSION, "python": platform.python_version()} | libraries


def _now() -> str:
    epoch = os.environ.get("SOURCE_DATE_EPOCH")
    try:
        moment = datetime.fromtimestamp(int(epoch), UTC) if epoch else datetime.now(UTC)
    except (ValueError, OverflowError, OSError):
        raise InputError(
            f"SOURCE_DATE_EPOCH is {quoted(epoch)}. Set it to whole seconds since 1970, or unset it."
        ) from None
    return moment.isoformat(timespec="seconds").replace("+00:00", "Z")
