"""Writes the record as JSON and reads it back as untrusted input. Also gives its id and its schema."""

import hashlib
import math
from contextlib import suppress
from dataclasses import replace
from typing import Any, TypeVar

import msgspec

from reportgen._util.errors import InputError, UnreadableFile
from reportgen.metrics.formulas import from_formula
from reportgen.metrics.kinds import Expression, Function, FunctionOfScores, Metric, Recorded
from reportgen.metrics.registry import BUILT_IN, Registry
from reportgen.options.checks import check
from reportgen.options.table import OptionTable
from reportgen.options.values import Options
from reportgen.record.core import FORMAT, Definition, Record

Whole = TypeVar("Whole", bound=Record)  # the envelope with the sections' keys
_NESTED = (dict, list)
Content = dict[str, Any]  # a record as plain JSON values


def encode(content: Content, indent: int = -1) -> bytes:
    compact = msgspec.json.encode(content)
    return compact if indent < 0 else msgspec.json.format(compact, indent=indent) + b"\n"


def to_dict(record: Record | Content) -> Content:
    return msgspec.json.decode(msgspec.json.encode(record), type=dict[str, Any])


def damaged(origin: str, error: Exception) -> UnreadableFile:
    cause = f"this is not a reportgen report, or a damaged one ({error})"
    return UnreadableFile(origin, cause, "Use the file as it was written.")


def edited(origin: str, recorded: str) -> UnreadableFile:
    cause = f"the record does not match its id, {recorded}, so it was edited after it was written"
    return UnreadableFile(origin, cause, "Use the report as it was written, or build it again.")


def content_of(data: bytes, origin: str) -> Content:
    try:
        content = msgspec.json.decode(data.removeprefix(b"\xef\xbb\xbf"))
    except (ValueError, msgspec.DecodeError, RecursionError) as error:
        raise damaged(origin, error) from None
    if not isinstance(content, dict) or type(content.get("format")) is not int or content["format"] < 1:
        raise UnreadableFile(origin, "this is not a reportgen report", "Give a file that `reportgen build` wrote.")
    if content["format"] > FORMAT:
        cause = f"the report has format {content['format']}, newer than the {FORMAT} that this version reads"
        raise UnreadableFile(origin, cause, "Upgrade reportgen.")
    return content


def decode(content: Content, origin: str, kind: type[Whole]) -> Whole:
    """Check a record of the current format, and return it as `kind`."""
    try:
        record = msgspec.convert(content, kind)
        check(options_of(record))
    except (ValueError, msgspec.ValidationError) as error:
        raise damaged(origin, error) from None
    return record


def options_of(record: Record) -> Options:
    options = Options(**vars(msgspec.convert(record.provenance.options, OptionTable)))
    return replace(options, metrics=Registry(_registry(record).own, options.number_keys))


def _registry(record: Record) -> Registry:
    # A later version's own metrics come without a definition, and are shown under their names.
    unknown = {name: Definition(name) for model in record.models for name in model.metrics if name not in BUILT_IN}
    defined = unknown | record.definitions
    return Registry({name: _metric(name, definition) for name, definition in defined.items()})


def _metric(name: str, definition: Definition) -> Metric:
    if definition.formula:
        with suppress(InputError):  # a later version may know more names
            metric = from_formula(name, definition.formula, definition.direction, BUILT_IN)
            return replace(metric, title=definition.title)
    compute: Recorded | FunctionOfScores | Function
    if not definition.function:
        compute = Recorded()
    elif definition.on == "scores":
        compute = FunctionOfScores(definition.function)
    else:
        compute = Function(definition.function)
    return Metric(definition.title, compute, definition.direction, -math.inf, math.inf, digits=definition.digits)


def definitions(metrics: Registry) -> dict[str, Definition]:
    """Return what the record keeps of each metric that is not built in."""
    return {name: _definition(metric) for name, metric in metrics.own.items()}


def _definition(metric: Metric) -> Definition:
    definition = Definition(metric.title, metric.direction, metric.digits)
    if isinstance(metric.compute, Function):
        return msgspec.structs.replace(definition, function=metric.compute.name, on=metric.compute.needs)
    if isinstance(metric.compute, Expression):
        return msgspec.structs.replace(definition, formula=metric.compute.text)
    return definition


def identify(content: Content) -> str:
    """Return a hash of the content, so that the same analysis has the same id whenever and wherever it ran."""
    provenance = {key: value for key, value in content["provenance"].items() if key not in ("time", "versions")}
    content = content | {"id": None, "provenance": provenance}
    return hashlib.sha256(msgspec.json.encode(_without_empty(content), order="sorted")).hexdigest()[:16]


def _without_empty(value: Any) -> Any:
    """Drop the keys whose values are empty, so that a tool that drops or adds nulls changes no id."""
    if type(value) is dict:
        return {
            key: _without_empty(item) if type(item) in _NESTED else item
            for key, item in value.items()
            if item or item == 0
        }
    if type(value) is list and value and type(value[0]) is dict:
        return [_without_empty(item) for item in value]
    return value


def json_schema(kind: type[msgspec.Struct]) -> bytes:
    schema = {"$schema": "https://json-schema.org/draft/2020-12/schema", **msgspec.json.schema(kind)}
    return msgspec.json.format(msgspec.json.encode(schema), indent=1) + b"\n"
