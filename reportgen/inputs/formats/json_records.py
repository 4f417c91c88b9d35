"""Reads JSON and JSON Lines. Numbers stay text, so that long ids and the last digit of a score survive."""

import json
import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from reportgen._util.errors import InputError, nearest
from reportgen._util.wording import listed, quoted, sample
from reportgen.inputs import limits
from reportgen.inputs.formats import logs
from reportgen.inputs.formats.headers import NUMBER, Hints
from reportgen.inputs.formats.nested import as_map
from reportgen.inputs.table import UNNAMED_INDEX, VALUES, EmptyTable, Place, Table, from_text, normalised
from reportgen.options.values import typed


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    if len(record) < len(pairs):
        raise ValueError(f"the key {quoted(Counter(key for key, _ in pairs).most_common(1)[0][0])} appears twice")
    return record


_DECODER = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str, object_pairs_hook=_unique_keys)
_SPACE, _SEPARATOR = re.compile(r"\s*"), re.compile(r"[\s,]*")


def read_json(origin: str, path: Path, text: str, hints: Hints) -> Table:
    values, starts = _values(origin, text, 0, _SPACE)
    if not values:
        raise EmptyTable(f"{origin}: the file is empty. Save the predictions again.")
    if log := logs.from_json(origin, path, values):
        return log

    def line_of(row: int) -> str:
        offsets = starts if len(values) > 1 else _values(origin, text[: text.rindex("]")], starts[0] + 1, _SEPARATOR)[1]
        line = text.count("\n", 0, offsets[row]) + 1
        return f"line {line}" if len(values) > 1 else f"line {line} (record {row + 1})"

    if hints.records and any(isinstance(value, dict) and hints.records.split(".")[0] in value for value in values[:1]):
        parts = [_at_path(origin, value, hints.records) for value in values]
    elif len(values) > 1 or isinstance(values[0], list):
        return _table(origin, values if len(values) > 1 else values[0], line_of)
    else:
        parts = [_only_records(origin, values[0], hints)]
    records = [
        record for part in parts for record in (part if isinstance(part, list) else _records_in(part, hints.known))
    ]
    return _table(origin, records, lambda row: f"record {row + 1}")


def _at_path(origin: str, document: Any, path: str) -> Any:
    for key in path.split("."):
        entries = (
            enumerate(document)
            if isinstance(document, list)
            else document.items()
            if isinstance(document, dict)
            else ()
        )
        within = {str(name): part for name, part in entries}
        if key not in within:
            raise InputError(
                f"{origin}: there is no key {quoted(key)} (--records {path}). {nearest(key, within, 'keys there')}"
            )
        document = within[key]
    return document


def _only_records(origin: str, document: Any, hints: Hints) -> Any:
    """Return the rows, however deep they lie, unless several places could hold them."""
    found = dict(_places(document, "", hints.known))
    recognised = [
        path
        for path, part in found.items()
        if any(normalised(key) in hints.known for key in (part[0] if isinstance(part, list) else part))
    ]
    likely = recognised or list(found)
    if hints.records and likely != [""]:
        _at_path(origin, document, hints.records)
    if len(likely) > 1:
        ways = listed((typed("records", path) for path in likely), 5, "or with")
        raise InputError(f"{origin}: {sample(likely)} could each hold the rows. Choose one, with {ways}.")
    return found[likely[0]] if likely else document


def _places(part: Any, path: str, known: Collection[str]) -> Iterator[tuple[str, Any]]:
    if isinstance(part, list) and part and isinstance(part[0], dict):
        yield path, part
    elif isinstance(part, dict) and part and path.count(".") < 20:
        deeper = [each for key, inner in part.items() for each in _places(inner, f"{path}.{key}".lstrip("."), known)]
        is_columns = sum(normalised(key) in known and isinstance(inner, list) for key, inner in part.items()) > 1
        yield from [(path, part)] if is_columns else deeper


def _values(origin: str, text: str, at: int, gap: re.Pattern[str]) -> tuple[list[Any], list[int]]:
    """Return consecutive JSON values, and where each starts."""
    values, starts = [], []
    while (found := gap.match(text, at)) and (at := found.end()) < len(text):
        starts.append(at)
        try:
            value, at = _DECODER.raw_decode(text, at)
        except (ValueError, RecursionError) as error:
            line = getattr(error, "lineno", text.count("\n", 0, at) + 1)
            cause = getattr(error, "msg", "nested too deeply" if isinstance(error, RecursionError) else error)
            raise InputError(
                f"{origin}, line {line}: this is not valid JSON ({cause}). If the file was cut off, save it again."
            ) from None
        values.append(value)
    return values, starts


def _records_in(document: Any, known: Collection[str]) -> list[Any]:
    # One object may hold rows or columns, as pandas saves them.
    if not isinstance(document, dict) or not document:
        return [document]
    parts = list(document.values())
    names: Any = document.get("columns")
    rows: Any = document.get("data")
    split = isinstance(names, list) and isinstance(rows, list) and len(set(map(str, names))) == len(names)
    if split and all(isinstance(row, list) and len(row) == len(names) for row in rows):
        records = [dict(zip(map(str, names), row, strict=True)) for row in rows]
        index = document.get("index")
        if isinstance(index, list) and len(index) == len(rows):
            return [{UNNAMED_INDEX: key} | record for key, record in zip(index, records, strict=True)]
        return records
    if all(isinstance(part, dict) and part.keys() == parts[0].keys() for part in parts):
        if not any(normalised(name) in known for name in document) and any(
            normalised(name) in known for name in parts[0]
        ):
            return [{"index": key} | part for key, part in document.items()]
        return [{UNNAMED_INDEX: key} | {name: part[key] for name, part in document.items()} for key in parts[0]]
    columns = {name: part for name, part in document.items() if isinstance(part, list)}  # without notes beside them
    if len(set(map(len, columns.values()))) == 1 and (len(columns) > 1 or len(parts) == 1):
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    return [document]


def _table(origin: str, records: list[Any], place: Place) -> Table:
    columns: dict[str, list[str | None]] = {}
    if records and not any(
        isinstance(record, dict) or (isinstance(record, list) and as_map(record)) for record in records
    ):
        return replace(_table(origin, [{VALUES: record} for record in records], place), bare=True)
    maps: dict[str, list[int]] = {}  # the rows in which each key holds a map
    owners: dict[str, str] = {}  # the key that each such column comes from
    for row, record in enumerate(records):
        if isinstance(record, list) and as_map(record):  # a score for each label, as Transformers gives them
            record = {"score": record}
        if not isinstance(record, dict):
            raise InputError(
                f'{origin}, {place(row)}: this is not a record. Give one object for each row, such as {{"y_true": 1,'
                ' "y_score": 0.9}.'
            )
        for key, value in record.items():
            if isinstance(value, dict) and value.keys() == {"type", "values"}:  # a Spark vector
                value = value["values"]
            nested = None if isinstance(value, str) else as_map(value)  # such as "proba": {"cat": 0.9, "dog": 0.1}
            if nested:
                maps.setdefault(key, []).append(row)
                owners |= {f"{key}_{part}": key for part in nested}
            for name, cell in ((f"{key}_{part}", cell) for part, cell in nested.items()) if nested else [(key, value)]:
                if name not in columns:
                    limits.check_count(
                        origin, len(columns) + 1, limits.COLUMNS, "keys", "Give every record the same keys."
                    )
                    columns[name] = [None] * len(records)
                columns[name][row] = _text(cell)
    for name, key in owners.items():  # a map of scores may list only the likeliest classes
        if re.search("(?i)prob|score|conf", key):
            for row in (
                row for row in maps[key] if name.removeprefix(f"{key}_") not in (as_map(_at(records[row], key)) or ())
            ):
                columns[name][row] = "0"
    try:
        return from_text(origin, list(columns), list(columns.values()), place)
    except UnicodeEncodeError:
        raise InputError(f"{origin}: a \\u escape stands for half a character. Save the file again.") from None


def _at(record: Any, key: str) -> Any:
    return record[key] if isinstance(record, dict) else record


def _text(value: Any) -> str | None:
    if isinstance(value, list):
        if any(
            isinstance(item, str) and not NUMBER.fullmatch(item) and item not in ("NaN", "Infinity", "-Infinity")
            for item in value
        ):
            return json.dumps(value, ensure_ascii=False)
        items = (
            item if isinstance(item, str) else str(int(item)) if isinstance(item, bool) else "null" for item in value
        )
        return f"[{','.join(items)}]"
    return value if value is None or isinstance(value, str) else json.dumps(value)
