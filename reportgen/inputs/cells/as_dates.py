"""Reads a column as dates: the days as they are written, whatever the time zone."""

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
_DAY_AND_YEAR = ((4,), (1, 4), (2, 4), (1, 2), (2, 2))  # how many digits each may have; a year may stand alone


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
    else:
        written = _by_month_name(texts) or _by_numbers(table, name, texts, in_time)
    if not written:
        return None
    days = np.full(len(filled) + 1, "NaT", "datetime64[D]")  # the last one is for null cells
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
    if len(year) != 4:
        century = "20" if int(year) < 69 else "19"
        year = century + year
    return f"{year}-{month:02}-{day:02}"


def _by_month_name(texts: pa.Array) -> list[str] | None:
    """Return ISO dates for texts such as 5 Mar 2026, 05MAR2026, Thursday, March 5th, 2026 or March 2026."""
    dates = []
    for text in texts.to_pylist():
        date_only = re.sub(rf"(?i){_TIME}$|(?<=\d)(st|nd|rd|th)\b", "", text, count=2)
        parts = re.findall(r"[a-z]{3,}|\d+", date_only.lower())
        parts = [part for part in parts if not re.match("mon|tue|wed|thu|fri|sat|sun", part)]
        months = [month for part in parts for month, name in enumerate(_MONTHS, 1) if name.startswith(part)]
        numbers = sorted((part for part in parts if part.isdigit()), key=lambda part: len(part) == 4)  # the year last
        if len(months) != 1 or len(numbers) != len(parts) - 1 or tuple(map(len, numbers)) not in _DAY_AND_YEAR:
            return None
        day = int(numbers[0]) if len(numbers) > 1 else 1
        dates.append(_iso(numbers[-1], months[0], day))
    return dates


def _by_numbers(table: Table, name: str, texts: pa.Array, in_time: bool) -> list[str] | None:
    """Return ISO dates for texts such as 25/03/2026, where a number above 12 shows which is the day."""
    if table.partial or not _NUMBERS.fullmatch(str(texts[0])):
        return None
    dates = []
    for text in texts.to_pylist():
        match = _NUMBERS.fullmatch(text)
        if match is None:
            return None
        dates.append((int(match[1]), int(match[2]), match[3]))
    day_first = any(first > 12 for first, _, _ in dates)
    month_first = any(second > 12 for _, second, _ in dates)
    if day_first and not month_first:
        return [_iso(year, month, day) for day, month, year in dates]
    if month_first and not day_first:
        return [_iso(year, month, day) for month, day, year in dates]
    if in_time:
        cause = (
            "some dates put the day first and others the month"
            if day_first
            else f"{quoted(texts[0])} could put the day first or the month, and no day is above 12"
        )
        raise table.refusal(name, None, f"{cause}. Write the dates as year-month-day.")
    return None
