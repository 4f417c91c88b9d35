"""The record as JSON: writing it, reading it back as untrusted input, and its id and schema."""

import hashlib
from typing import Any

import msgspec

from reportgen.errors import InputError
from reportgen.options import REPEATABLE, Options, check
from reportgen.record.schema import FORMAT, Record


def encode(record: Record, indent: int = -1) -> bytes:
    compact = msgspec.json.encode(record)
    return compact if indent < 0 else msgspec.json.format(compact, indent=indent) + b"\n"


def to_dict(record: Record) -> dict[str, Any]:
    return msgspec.json.decode(encode(record), type=dict[str, Any])


def decode(data: bytes, origin: str) -> Record:
    try:
        document = msgspec.json.decode(data.removeprefix(b"\xef\xbb\xbf"))
    except (ValueError, msgspec.DecodeError, RecursionError) as error:
        raise InputError(
            f"{origin}: this is not a reportgen report, or a damaged one ({error}). Use the file as it was written."
        ) from None
    if not isinstance(document, dict) or type(document.get("format")) is not int:
        raise InputError(f"{origin}: this is not a reportgen report. Give a file that `reportgen build` wrote.")
    if document["format"] > FORMAT:
        raise InputError(
            f"{origin}: the report has format {document['format']}, newer than the {FORMAT} that this version reads."
            " Upgrade reportgen."
        )
    try:
        record = msgspec.convert(document, Record)
        check(options_of(record))
        if record.format < 1:
            raise ValueError(f"there is no format {record.format}")
    except (ValueError, msgspec.ValidationError) as error:
        raise InputError(
            f"{origin}: this is not a reportgen report, or a damaged one ({error}). Use the file as it was written."
        ) from None
    return record


def options_of(record: Record) -> Options:
    saved = dict(record.provenance.options)
    for name in REPEATABLE & saved.keys():  # an option may have taken a single value when the report was saved
        if not isinstance(saved[name], list | tuple):
            saved[name] = [] if saved[name] is None else [saved[name]]
    return msgspec.convert(saved, Options)


def identify(record: Record) -> str:
    """A hash of the content: the same analysis has the same id whenever and wherever it ran."""
    content = to_dict(record)
    del content["id"], content["provenance"]["time"], content["provenance"]["versions"]
    return hashlib.sha256(msgspec.json.encode(_without_empty(content), order="sorted")).hexdigest()[:16]


def _without_empty(value: Any) -> Any:
    """Fields that a later version adds are empty in older records, and so must not change their id."""
    if type(value) is dict:
        return {key: _without_empty(item) for key, item in value.items() if item or item == 0}
    if type(value) is list and value and type(value[0]) is dict:
        return [_without_empty(item) for item in value]
    return value


def json_schema() -> bytes:
    schema = {"$schema": "https://json-schema.org/draft/2020-12/schema", **msgspec.json.schema(Record)}
    return msgspec.json.format(msgspec.json.encode(schema), indent=1) + b"\n"
