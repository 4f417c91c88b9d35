"""A column is read as dates here: as written, and whatever the time zone."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen._util.wording import quoted
from reportgen.inputs.cells.columns import is_text, mask
from reportgen.inputs.cells.spelling import MISSING
from reportgen.inputs.table import Column, Table
from reportgen.stats.arrays import Array

_ISO_DATE = r"^\s*[0-9]{4}[-/][0-9]{2}[-/][0-9]{2}([ T].*)?\s*$"
_TIME = r"(?:[ ,T:]+(?:at )?\d{1,2}:\d\d.*)?"
_NUMBERS = re.compile(rf"(\d{{1,2}})[-/.](\d{{1,2}})[-/.](\d{{4}}|\d\d){_TIME}")
_MONTHS = (
    "january", "february", "march", "april", "may", "june",
    "july", "august", "september", "october", "november", "december",
)  # fmt: skip


_DAY_AND_YEAR = ((4,), (1, 4), (2, 4), (1, 2), (2, 2))  # in digits


def as_days(table: Table, name: str, in_time: bool) -> Array | None:
    """Read a column as days, or return None if it holds something else. Only --time refuses an unclear order."""
    column = table.column(name)
    if pa.types.is_timestamp(column.type) or pa.types.is_date(column.type):
        column = local_days(column).cast(pa.string())
    if not is_text(column):
        return None
    encoded = pc.utf8_trim_whitespace(column).dictionary_encode()
    filled = ~mask(pc.is_in(pc.utf8_lower(encoded.dictionary), pa.array(MISSING)))
    texts = encoded.dictionary.filter(pa.array(filled))
    if not len(texts):
        return None
    if pc.all(pc.match_substring_regex(texts, _ISO_DATE)).as_py():
        written = pc.replace_substring(pc.utf8_slice_codeunits(texts, 0, 10), "/", "-").to_pylist()
    elif not (written := _by_month_name(texts) or _by_numbers(table, name, texts, in_time)):
        return None
    days = np.full(len(filled) + 1, "NaT", "datetime64[D]")
    try:
        days[:-1][filled] = np.array(written, "datetime64[D]")
    except ValueError as error:
        raise table.refusal(name, None, f"a date does not exist ({error}). Write dates as year-month-day.") from None
    return np.asarray(days[encoded.indices.fill_null(-1).to_numpy()])


def local_days(column: Column) -> Column:
    """Return the days in the column's own time zone.

    Pandas brings a time-zone database, which Arrow lacks on Windows.
    """
    if getattr(column.type, "tz", None):
        column = pa.array(column.to_pandas().dt.tz_localize(None))
    return column.cast(pa.date32(), safe=False)


def _iso(year: str, month: int, day: int) -> str:
    return f"{year if len(year) == 4 else ('20' if int(year) < 69 else '19') + year}-{month:02}-{day:02}"


def _by_month_name(texts: pa.Array) -> list[str] | None:
    # These are such as 5 Mar 2026, 05MAR2026, Thursday, March 5th, 2026 or March 2026.
    found = []
    for text in texts.to_pylist():
        parts = re.findall(r"[a-z]{3,}|\d+", re.sub(rf"(?i){_TIME}$|(?<=\d)(st|nd|rd|th)\b", "", text, count=2).lower())
        parts = [part for part in parts if not re.match("mon|tue|wed|thu|fri|sat|sun", part)]
        months = [at for part in parts for at, name in enumerate(_MONTHS, 1) if name.startswith(part)]
        numbers = sorted((part for part in parts if part.isdigit()), key=lambda part: len(part) == 4)
        if len(months) != 1 or len(numbers) != len(parts) - 1 or tuple(map(len, numbers)) not in _DAY_AND_YEAR:
            return None
        found.append(_iso(numbers[-1], months[0], int(numbers[0]) if numbers[1:] else 1))
    return found


def _by_numbers(table: Table, name: str, texts: pa.Array, in_time: bool) -> list[str] | None:
    # A number above 12 shows which is the day.
    matches = [_NUMBERS.fullmatch(text) for text in texts.to_pylist()] if _NUMBERS.fullmatch(str(texts[0])) else [None]
    dates = [(int(each[1]), int(each[2]), each[3]) for each in matches if each]
    if len(dates) < len(matches):
        return None
    day_first, month_first = any(each[0] > 12 for each in dates), any(each[1] > 12 for each in dates)
    if day_first != month_first and not table.partial:
        return [_iso(year, *((second, first) if day_first else (first, second))) for first, second, year in dates]
    if in_time and not table.partial:
        cause = (
            "some dates put the day first and others the month"
            if day_first
            else f"{quoted(texts[0])} could put the day first or the month, and no day is above 12"
        )
        raise table.refusal(name, None, f"{cause}. Write the dates as year-month-day.")
    return None
