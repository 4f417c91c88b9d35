"""Turns a slice column into a few levels: categories, quantile bins of numbers, or periods of dates."""

import itertools
import re
from collections import Counter
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np
import pyarrow as pa

from reportgen._util.wording import EMPTY_LEVEL, OTHER_LEVELS, counted, natural_key, quoted, sample
from reportgen.inputs import cells
from reportgen.inputs.cells.as_dates import as_days
from reportgen.inputs.predictions import Division, Levels
from reportgen.inputs.table import Table
from reportgen.stats.arrays import Array
from reportgen.stats.binning import roundest
from reportgen.stats.design import Column, Design

Kind = Literal["slice", "time", "days"]
MOST_LEVELS = 20
_BINS, _SLACK = 5, 0.12  # an edge may move by this share of a bin, to be a round number
_FEWEST_NAMED = 5  # rows; the name of a smaller level could identify a person
_MOST_PERIODS, _MOST_DRAWN_PERIODS, _MOST_TIMES = 12, 36, 120
_OTHER_DATE = re.compile(r"([0-9]{1,2}[./ -]\w{1,9}|[A-Za-z]{3,9} [0-9]{1,2},?)[./ -][0-9]{2,4}\b.*")


def slice_levels(
    table: Table, name: str, keep_case: bool, notices: list[str], rows: Array | None = None, kind: Kind = "slice"
) -> Division:
    """Return a column's levels. `rows` says how many rows each cell stands for, if the table lists only distinct ones.

    A column of time may have more levels, and they come oldest first. The kind "days" gives each date its own.
    """
    in_time = kind != "slice"
    column, most = table.column(name), _MOST_TIMES if in_time else MOST_LEVELS
    days = as_days(table, name, in_time)
    if days is not None and kind == "days":
        distinct, codes = np.unique(days, return_inverse=True)
        return Division(tuple(map(str, distinct)), codes.astype(np.int32))
    if days is not None:
        return _with_empty(_periods(days, in_time))
    if not pa.types.is_nested(column.type) and len(column.unique()) > most:
        parsed = cells.parse_numbers(column, table.decimal_comma)
        if parsed.not_numbers is None or np.average(parsed.not_numbers, weights=rows) < 0.1:
            values = cells.numbers(table, name, True, parsed)
            if len(np.unique(values[~np.isnan(values)])) > most:
                return in_ranges(values, quantile_ranges(values, in_time, rows), Design(table.rows))
    if in_time:
        return _with_empty(_named_periods(table, name))
    return _with_empty(_categories(table, name, keep_case, notices, rows))


def _named_periods(table: Table, name: str) -> Levels:
    """Return periods in order. They must be numbers, or names such as 2026-03 and week 9 whose order is plain."""
    levels = cells.categories(table, name)
    levels = cells.recode(levels, [_period_name(text) for text in levels.names])
    numbers = cells.parse_numbers(pa.array(levels.names, pa.string()), table.decimal_comma).values
    by_number = not np.isnan(numbers).any()
    shapes = {re.sub(r"[0-9]+", "0", text.lower()) for text in levels.names}
    in_order = len(shapes) == 1 and all(re.fullmatch(r"\D*([0-9]+\D*|[0-9]{4}\D.*)", text) for text in levels.names)
    if not levels.names or not (by_number or in_order) or len(levels.names) > _MOST_TIMES:
        raise table.refusal(
            name,
            None,
            f"--time cannot put {sample(levels.names, 3) or 'empty cells'} in order. Give dates as 2026-01-31, or up to"
            f" {_MOST_TIMES} periods as numbers or with the year first, as in 2026-01 or 2026 Q1.",
        )
    order = sorted(range(len(numbers)), key=lambda at: numbers[at] if by_number else natural_key(levels.names[at]))
    new_codes = np.append(np.argsort(order), -1).astype(np.int16)  # the last is for empty cells
    return Levels(tuple(levels.names[at] for at in order), new_codes[levels.codes])


def _period_name(text: str) -> str | None:
    key = cells.label_key(text)
    if key in cells.MISSING:
        return None
    return key if cells.is_whole(key) else text.strip()


def _with_empty(levels: Levels) -> Division:
    empty = levels.codes < 0
    if not empty.any():
        return Division(levels.names, levels.codes)
    name = EMPTY_LEVEL if EMPTY_LEVEL not in levels.names else "(empty cell)"
    return Division((*levels.names, name), np.where(empty, len(levels.names), levels.codes).astype(np.int16))


def _categories(table: Table, name: str, keep_case: bool, notices: list[str], rows: Array | None) -> Levels:
    levels = cells.categories(table, name)
    rows_per_level = np.bincount(levels.codes + 1, rows, len(levels.names) + 1)[1:]  # without the empty cells
    counts = dict(zip(levels.names, rows_per_level.tolist(), strict=True))
    spelled: dict[str, str] = {}
    sizes: Counter[str] = Counter()
    merged = {}
    for text in sorted(counts, key=lambda text: (-counts[text], text)):
        merged[text] = spelled.setdefault(text.strip() if keep_case else text.strip().lower(), text.strip())
        sizes[merged[text]] += counts[text]
    if len({text.strip() for text in counts}) > len(sizes):
        notices.append(
            f"Levels of {quoted(name)} that differ only in case were merged. To keep them apart, pass --keep-case."
        )
    kept = sorted(sizes, key=lambda text: (-sizes[text], text))
    pooled = []
    if len(kept) > MOST_LEVELS:
        if all(_OTHER_DATE.fullmatch(text) for text in kept):
            raise table.refusal(
                name,
                cells.first(levels.codes >= 0),
                "nothing shows whether these dates put the day or the month first. Write them as 2024-01-31.",
            )
        kept, pooled = kept[: MOST_LEVELS - 1], [OTHER_LEVELS]
        notices.append(f"{quoted(name)} has {len(sizes):,} levels; all but the {MOST_LEVELS - 1} largest were pooled.")
    position = {text: at for at, text in enumerate(sorted(kept, key=natural_key))}
    mapping = np.array([position.get(merged[text], len(kept)) for text in levels.names] + [-1], np.int16)
    return Levels((*position, *pooled), mapping[levels.codes])


class Ranges(NamedTuple):
    edges: list[float]  # each is the lower end of a range; the outer ranges are open
    names: tuple[str, ...]


def quantile_ranges(values: Array, in_time: bool, rows: Array | None = None) -> Ranges:
    """Cut numbers into fifths, or twelfths in time, at round edges that give no row's value away."""
    count = _MOST_PERIODS if in_time else _BINS
    known = np.isfinite(values)
    distinct, codes = np.unique(values[known], return_inverse=True)
    cumulative = np.cumsum(np.bincount(codes, None if rows is None else rows[known]))
    is_whole = not cells.has_fractions(distinct)

    def edge(quantile: int) -> float:
        shares = (quantile + np.array([-_SLACK, 0, _SLACK])) / count
        low, near, high = np.searchsorted(cumulative, shares * cumulative[-1], "right").clip(1, len(distinct) - 1)
        above = distinct[low - 1] + 1 if is_whole else np.nextafter(distinct[low - 1], np.inf)
        return roundest(above, distinct[near], distinct[high])

    edges = sorted({float(np.ceil(cut)) if is_whole else cut for cut in map(edge, range(1, count))})

    def text(number: float) -> str:
        return np.format_float_positional(number, trim="-")

    def between(start: float, end: float) -> str:
        if not is_whole:
            return f"{text(start)} to under {text(end)}"
        return text(start) if end - start == 1 else f"{text(start)} to {text(end - 1)}"

    inner = itertools.starmap(between, itertools.pairwise(edges))
    return Ranges(edges, (f"under {text(edges[0])}", *inner, f"{text(edges[-1])} or more"))


def in_ranges(values: Column, ranges: Ranges, design: Design) -> Division:
    def code(part: Array) -> Array:
        edges = np.array(ranges.edges, np.promote_types(part.dtype, np.float32))
        return np.where(np.isnan(part), len(ranges.names), np.searchsorted(edges, part, "right")).astype(np.int16)

    return Division((*ranges.names, EMPTY_LEVEL), design.column(code, values), ranges=True)


def without_small_levels(
    division: Division, column: str, in_time: bool, design: Design, repeats: float, notices: list[str]
) -> Division:
    """Pool the levels of under five distinct rows. In time, such a period joins the nearest larger one."""
    sizes = design.sums(division.codes, len(division.names)) / repeats
    large = np.flatnonzero((sizes >= _FEWEST_NAMED) & (np.array(division.names) != OTHER_LEVELS))
    small = int(np.count_nonzero((sizes > 0) & (sizes < _FEWEST_NAMED)))
    if not small and sizes.all():
        return division
    names = [division.names[at] for at in large]
    places = np.full(len(sizes), len(large), np.int16)
    periods = [at for at in large if division.names[at] != EMPTY_LEVEL]
    if in_time and periods:
        places[:] = np.abs(np.arange(len(sizes))[:, None] - periods).argmin(1)
    places[large] = np.arange(len(large))
    if sizes[places == len(large)].any():
        names.append(OTHER_LEVELS)
    if small:
        fate = "joined to the nearest period" if in_time and periods else f"pooled as {OTHER_LEVELS}"
        notices.append(f"{quoted(column)} has {counted(small, 'level')} of under {_FEWEST_NAMED} rows, {fate}.")
    return replace(division, names=tuple(names), codes=design.column(places.take, division.codes))


def _periods(days: Array, in_time: bool) -> Levels:
    """Return the finest of days, weeks, months, quarters, years and decades that gives few enough levels."""
    known, most = ~np.isnat(days), _MOST_DRAWN_PERIODS if in_time else _MOST_PERIODS
    distinct, codes = np.unique(days[known], return_inverse=True)
    months = distinct.astype("datetime64[M]")
    mondays = distinct - (distinct.astype(np.int64) + 3) % 7
    scales = [
        [str(day) for day in distinct],
        [f"week of {monday}" for monday in mondays],
        [str(month) for month in months],
        [f"{str(month)[:4]} Q{month.astype(int) % 12 // 3 + 1}" for month in months],
        [str(month)[:4] for month in months],
    ]
    if not in_time and len(set(scales[2])) >= 3:  # as slices, months read better than weeks
        del scales[1]
    fitting = [scale for scale in scales if len(set(scale)) <= most]
    years = scales[-1]
    if fitting:
        names = fitting[0]
    elif len(set(years)) <= MOST_LEVELS:
        names = years
    else:
        names = [f"{str(month)[:3]}0s" for month in months]
    all_codes = np.full(len(days), -1)
    all_codes[known] = codes
    return cells.recode(Levels(tuple(names), all_codes), list(names))
