"""This module turns a slice column into a few levels: categories, quantile bins of numbers, or periods of dates."""

import re
from collections import Counter

import numpy as np
import pyarrow as pa

from reportgen._util.wording import EMPTY_LEVEL, natural_key, quoted, sample
from reportgen.inputs import cells
from reportgen.inputs.cells.as_dates import as_days
from reportgen.inputs.predictions import Division, Levels
from reportgen.inputs.table import Table
from reportgen.stats.arrays import Array
from reportgen.stats.design import Column, Design
from reportgen.stats.sums import ByKey

MOST_LEVELS = 20
_BINS = 5
_MOST_PERIODS, _MOST_DRAWN_PERIODS, _MOST_TIMES = 12, 36, 120
_OTHER_DATE = re.compile(r"([0-9]{1,2}[./ -]\w{1,9}|[A-Za-z]{3,9} [0-9]{1,2},?)[./ -][0-9]{2,4}\b.*")


def slice_levels(
    table: Table, name: str, keep_case: bool, notices: list[str], rows: Array | None = None, in_time: bool = False
) -> Division:
    """`rows` says how many rows each cell stands for, where the table lists only the distinct values.

    Levels `in_time` are more, and come oldest first.
    """
    column, most = table.column(name), _MOST_TIMES if in_time else MOST_LEVELS
    days = as_days(table, name, in_time)
    if days is not None:
        return _with_empty(_periods(days, in_time))
    if not pa.types.is_nested(column.type) and len(column.unique()) > most:
        parsed = cells.parse_numbers(column, table.decimal_comma)
        if parsed.not_numbers is None or np.average(parsed.not_numbers, weights=rows) < 0.1:
            values = cells.numbers(table, name, True, parsed)
            if len(np.unique(values[~np.isnan(values)])) > most:
                starts = quantile_starts(values, in_time, rows)
                return in_ranges(values, starts, Design(table.rows))
    if in_time:
        return _with_empty(_named_periods(table, name))
    return _with_empty(_categories(table, name, keep_case, notices, rows))


def _named_periods(table: Table, name: str) -> Levels:
    """Numbers, or names such as 2026-03 and week 9, whose order cannot be in doubt."""
    levels = cells.categories(table, name)
    keys = [cells.label_key(text) for text in levels.names]
    levels = cells.recode(
        levels,
        [
            None if key in cells.MISSING else key if cells.is_whole(key) else text.strip()
            for key, text in zip(keys, levels.names, strict=True)
        ],
    )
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
    return Levels(
        tuple(levels.names[at] for at in order), np.append(np.argsort(order), -1).astype(np.int16)[levels.codes]
    )


def _with_empty(levels: Levels) -> Division:
    empty = levels.codes < 0
    if not empty.any():
        return Division(levels.names, levels.codes)
    name = EMPTY_LEVEL if EMPTY_LEVEL not in levels.names else "(empty cell)"
    return Division((*levels.names, name), np.where(empty, len(levels.names), levels.codes).astype(np.int16))


def _categories(table: Table, name: str, keep_case: bool, notices: list[str], rows: Array | None) -> Levels:
    levels = cells.categories(table, name)
    counts = dict(
        zip(levels.names, np.bincount(levels.codes + 1, rows, len(levels.names) + 1)[1:].tolist(), strict=True)
    )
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
        kept, pooled = kept[: MOST_LEVELS - 1], [f"({len(kept) - MOST_LEVELS + 1:,} other levels)"]
        notices.append(f"{quoted(name)} has {len(sizes):,} levels; all but the {MOST_LEVELS - 1} largest were pooled.")
    position = {text: at for at, text in enumerate(sorted(kept, key=natural_key))}
    mapping = np.array([position.get(merged[text], len(kept)) for text in levels.names] + [-1], np.int16)
    return Levels((*position, *pooled), mapping[levels.codes])


def quantile_starts(values: Array, in_time: bool, rows: Array | None = None) -> Array:
    """Return the lowest value of each fifth of the rows, or of each twelfth in time."""
    count = _MOST_PERIODS if in_time else _BINS
    known = ~np.isnan(values)
    ordered = np.sort(values[known])
    upto = np.arange(1, len(ordered) + 1) if rows is None else np.cumsum(rows[known][np.argsort(values[known])])
    starts = np.unique(ordered[np.searchsorted(upto, np.arange(count) * upto[-1] // count, "right")])
    if len(starts) == 1:  # one value fills nearly all the rows
        starts = np.append(starts, ordered[np.searchsorted(ordered, starts[0], "right")])
    return starts


def in_ranges(values: Column, cuts: Array, design: Design) -> Division:
    """Each level is named by the lowest and highest value in it. The first also takes what lies below its cut."""

    def code(part: Array) -> Array:
        return np.where(np.isnan(part), len(cuts), np.searchsorted(cuts[1:], part, "right")).astype(np.int16)

    def step(_: Design, codes: Array, part: Array) -> tuple[ByKey, ...]:
        known = np.nan_to_num(part)
        return tuple(ByKey(known, codes, len(cuts) + 1, combine) for combine in (np.minimum, np.maximum))

    codes = design.column(code, values)
    (*starts, gaps), (*ends, _) = (total.array() for total in design.add_up(step, codes, values))
    edges = np.unique(np.concatenate([starts, ends]))
    digits = next(digits for digits in range(3, 18) if len({f"{edge:.{digits}g}" for edge in edges}) == len(edges))
    text = {
        edge: np.format_float_positional(edge, max(digits, len(f"{abs(edge):.0f}")), fractional=False, trim="-")
        for edge in edges
    }
    names = tuple(
        text[start] if start == end else f"{text[start]} to {text[end]}"
        for start, end in zip(starts, ends, strict=True)
    )
    return Division(names + (EMPTY_LEVEL,) * bool(np.isfinite(gaps)), codes, ranges=True)


def _periods(days: Array, in_time: bool) -> Levels:
    """Return the finest of days, weeks, months, quarters and years that gives at most so many levels."""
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
    decades = [f"{str(month)[:3]}0s" for month in months]
    names = next(
        (scale for scale in scales if len(set(scale)) <= (max(MOST_LEVELS, most) if scale is scales[-1] else most)),
        decades,
    )
    all_codes = np.full(len(days), -1)
    all_codes[known] = codes
    return cells.recode(Levels(tuple(names), all_codes), list(names))
