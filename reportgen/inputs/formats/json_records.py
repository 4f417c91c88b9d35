"""Reads JSON and JSON Lines. Numbers stay text, so that long ids and the last digit of a score survive."""

import json
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from reportgen._util.errors import InputError, nearest
from reportgen._util.wording import listed, quoted, sample
from reportgen.inputs import limits
from reportgen.inputs.formats import logs
from reportgen.inputs.formats.headers import NUMBER, Hints
from reportgen.inputs.formats.nested import as_map, with_unlisted_as_zero
from reportgen.inputs.table import UNNAMED_INDEX, VALUES, EmptyTable, Place, Table, from_text, normalised
from reportgen.options.values import typed


def _unique_keys(pairs: list[tuple[str, object]]) -> dict[str, object]:
    record = dict(pairs)
    if len(record) < len(pairs):
        repeated, _ = Counter(key for key, _ in pairs).most_common(1)[0]
        raise ValueError(f"the key {quoted(repeated)} appears twice")
    return record


_DECODER = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str, object_pairs_hook=_unique_keys)
_SPACE, _SEPARATOR = re.compile(r"\s*"), re.compile(r"[\s,]*")


def read_json(origin: str, path: Path, text: str, hints: Hints) -> Table:
    """Read an evaluation log, JSON Lines, an array of records, or an object that holds the records somewhere."""
    documents, starts = _values(origin, text, 0, _SPACE)
    if not documents:
        raise EmptyTable(f"{origin}: the file is empty. Save the predictions again.")
    if log := logs.from_json(origin, path, documents):
        return log

    def line_at(offset: int) -> int:
        return text.count("\n", 0, offset) + 1

    def place_in_array(row: int) -> str:
        _, offsets = _values(origin, text[: text.rindex("]")], starts[0] + 1, _SEPARATOR)
        return f"line {line_at(offsets[row])} (record {row + 1})"

    first = documents[0]
    if hints.records and isinstance(first, dict) and hints.records.split(".")[0] in first:
        parts = [_at_path(origin, document, hints.records) for document in documents]
    elif len(documents) > 1:
        return _table(origin, documents, lambda row: f"line {line_at(starts[row])}")
    elif isinstance(first, list):
        return _table(origin, first, place_in_array)
    else:
        parts = [_only_records(origin, first, hints)]
    records: list[object] = []
    for part in parts:
        records += part if isinstance(part, list) else _records_in(part, hints.known)
    return _table(origin, records, lambda row: f"record {row + 1}")


def _at_path(origin: str, document: object, path: str) -> object:
    """Return the part of a document that a dotted path, such as results.0.rows, leads to."""
    for key in path.split("."):
        children: dict[str, object] = {}
        if isinstance(document, list):
            children = {str(at): child for at, child in enumerate(document)}
        elif isinstance(document, dict):
            children = document
        if key not in children:
            raise InputError(
                f"{origin}: there is no key {quoted(key)} (--records {path}). {nearest(key, children, 'keys there')}"
            )
        document = children[key]
    return document


def _has_known_key(keys: Iterable[str], known: Collection[str]) -> bool:
    return any(normalised(key) in known for key in keys)


def _only_records(origin: str, document: object, hints: Hints) -> object:
    """Return the rows, however deep they lie, unless several places could hold them."""
    by_path = dict(_places(document, "", hints.known))
    recognised = [
        path
        for path, part in by_path.items()
        if _has_known_key(part[0] if isinstance(part, list) else part, hints.known)
    ]
    candidates = recognised or list(by_path)
    if hints.records and candidates != [""]:
        _at_path(origin, document, hints.records)  # refuses --records, whose first key this document lacks
    if len(candidates) > 1:
        ways = listed((typed("records", path) for path in candidates), 5, "or with")
        raise InputError(f"{origin}: {sample(candidates)} could each hold the rows. Choose one, with {ways}.")
    return by_path[candidates[0]] if candidates else document


def _places(part: object, path: str, known: Collection[str]) -> Iterator[tuple[str, Any]]:
    """Yield each list of records and each object of columns, with its dotted path."""
    if isinstance(part, list) and part and isinstance(part[0], dict):
        yield path, part
    elif isinstance(part, dict) and path.count(".") < 20:
        known_columns = [key for key, child in part.items() if normalised(key) in known and isinstance(child, list)]
        if len(known_columns) > 1:
            yield path, part
        else:
            for key, child in part.items():
                yield from _places(child, f"{path}.{key}".lstrip("."), known)


def _values(origin: str, text: str, offset: int, gap: re.Pattern[str]) -> tuple[list[object], list[int]]:
    """Return consecutive JSON values, and where each starts."""
    values, starts = [], []
    while skipped := gap.match(text, offset):
        offset = skipped.end()
        if offset >= len(text):
            break
        starts.append(offset)
        try:
            value, offset = _DECODER.raw_decode(text, offset)
        except (ValueError, RecursionError) as error:
            line = getattr(error, "lineno", text.count("\n", 0, offset) + 1)
            cause = getattr(error, "msg", "nested too deeply" if isinstance(error, RecursionError) else error)
            raise InputError(
                f"{origin}, line {line}: this is not valid JSON ({cause}). If the file was cut off, save it again."
            ) from None
        values.append(value)
    return values, starts


def _records_in(document: object, known: Collection[str]) -> Sequence[object]:
    """Return the records in one object, which may hold rows or columns in any of the ways that pandas saves them."""
    if not isinstance(document, dict) or not document:
        return [document]
    records = _split_records(document)
    if records is not None:
        return records
    parts = list(document.values())
    if all(isinstance(part, dict) and part.keys() == parts[0].keys() for part in parts):
        if not _has_known_key(document, known) and _has_known_key(parts[0], known):  # orient="index"
            return [{"index": key} | part for key, part in document.items()]
        return [{UNNAMED_INDEX: key} | {name: part[key] for name, part in document.items()} for key in parts[0]]
    columns = {name: part for name, part in document.items() if isinstance(part, list)}  # without notes beside them
    if len(set(map(len, columns.values()))) == 1 and (len(columns) > 1 or len(parts) == 1):
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    return [document]


def _split_records(document: dict[str, object]) -> list[dict[str, object]] | None:
    """Return the records of an object that pandas saved with orient="split", and None for any other."""
    names, rows, index = document.get("columns"), document.get("data"), document.get("index")
    if not isinstance(names, list) or not isinstance(rows, list) or len(set(map(str, names))) != len(names):
        return None
    if not all(isinstance(row, list) and len(row) == len(names) for row in rows):
        return None
    records = [dict(zip(map(str, names), row, strict=True)) for row in rows]
    if isinstance(index, list) and len(index) == len(rows):
        return [{UNNAMED_INDEX: key} | record for key, record in zip(index, records, strict=True)]
    return records


def _table(origin: str, records: Sequence[object], place: Place) -> Table:
    """Return records as a table of text, with a column for each key and for each key of a map inside them."""
    if records and not any(isinstance(record, dict) or _lists_scores(record) for record in records):
        return replace(_table(origin, [{VALUES: record} for record in records], place), bare=True)
    columns: dict[str, list[str | None]] = {}
    map_rows: dict[str, list[int]] = {}  # the rows in which each key holds a map
    owners: dict[str, str] = {}  # the key that each such column comes from
    for row, record in enumerate(records):
        if _lists_scores(record):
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
                cells = [(f"{key}_{part}", cell) for part, cell in nested.items()]
                map_rows.setdefault(key, []).append(row)
                owners |= {name: key for name, _ in cells}
            else:
                cells = [(key, value)]
            for name, cell in cells:
                if name not in columns:
                    limits.check_count(
                        origin, len(columns) + 1, limits.COLUMNS, "keys", "Give every record the same keys."
                    )
                    columns[name] = [None] * len(records)
                columns[name][row] = _text(cell)
    partial_maps = set()
    for name, key in owners.items():  # a map of scores may list only the likeliest classes
        if re.search("(?i)prob|score|conf", key):
            label = name.removeprefix(f"{key}_")
            for row in map_rows[key]:
                if label not in _map_in(records[row], key):
                    columns[name][row] = "0"
                    partial_maps.add(key)
    try:
        table = from_text(origin, list(columns), list(columns.values()), place)
    except UnicodeEncodeError:
        raise InputError(f"{origin}: a \\u escape stands for half a character. Save the file again.") from None
    for key in sorted(partial_maps):
        table = with_unlisted_as_zero(table, key)
    return table


def _lists_scores(record: object) -> bool:
    """Return whether a record is a list with a score for each label, as Transformers gives them."""
    return isinstance(record, list) and bool(as_map(record))


def _map_in(record: object, key: str) -> dict[str, object]:
    return as_map(record[key] if isinstance(record, dict) else record) or {}


def _text(value: object) -> str | None:
    if value is None or isinstance(value, str):
        return value
    if not isinstance(value, list):
        return json.dumps(value)
    numbers = []
    for item in value:
        if isinstance(item, bool):
            numbers.append("1" if item else "0")
        elif not isinstance(item, str):
            numbers.append("null")
        elif NUMBER.fullmatch(item) or item in ("NaN", "Infinity", "-Infinity"):
            numbers.append(item)
        else:  # a list of words
            return json.dumps(value, ensure_ascii=False)
    return f"[{','.join(numbers)}]"
