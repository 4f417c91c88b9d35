"""Cuts each feature into a few bins, at round numbers or by its commonest levels, for the search for segments."""

import itertools
from collections.abc import Callable
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen._util.wording import natural_key
from reportgen.inputs import cells
from reportgen.inputs.cells.as_dates import local_days
from reportgen.inputs.predictions import Feature
from reportgen.inputs.roles import layouts
from reportgen.inputs.table import Column, Table, matching
from reportgen.stats.arrays import Array
from reportgen.stats.binning import roundest
from reportgen.stats.design import Column as AnyColumn
from reportgen.stats.segments import FEWEST_ROWS

# Takes a function that codes a table with the one column, and returns the codes of all the rows.
Encoder = Callable[[Callable[[Table], Array]], AnyColumn]
IDS, CONSTANT = "ids or free text", "nearly constant"
_QUANTILES = np.array([0.02, 0.05, *np.arange(1, 10) / 10, 0.95, 0.98])
_SLACK = np.minimum(np.minimum(_QUANTILES, 1 - _QUANTILES) / 3, 0.045)
_MOST_LEVELS, _LONGEST = 30, 60


def feature(sample: Table, name: str, encode: Encoder) -> Feature | str:
    """Return a column as a feature, or the reason why it is of no use."""
    if pa.types.is_nested(sample.types[name]):
        return IDS
    parsed = cells.parse_numbers(sample.column(name), sample.decimal_comma)
    is_text = parsed.not_numbers is not None and parsed.not_numbers.mean() >= 0.1
    if is_text or pa.types.is_boolean(sample.types[name]):
        return _of_levels(sample, name, encode)
    values = np.sort(parsed.values[np.isfinite(parsed.values)])
    distinct = values[np.append(True, values[1:] != values[:-1])] if len(values) else values
    # A value that fills nearly every row must be the median.
    at_median = np.count_nonzero(values == values[len(values) // 2]) if len(values) else 0
    empty = sample.rows - len(values)
    if max(at_median, empty) > 0.99 * sample.rows:
        return CONSTANT
    named_as_id = matching([name], layouts.IDS, layouts.SAVED_INDEX, r".*_(id|key|no|number)")
    nearly_unique = len(distinct) > 0.95 * len(values) > 20
    if nearly_unique and not cells.has_fractions(values[:1000]) and (named_as_id or np.ptp(values) < 2 * len(values)):
        return IDS
    if len(distinct) <= 2:
        levels = tuple(np.format_float_positional(value, trim="-") for value in distinct)
        return Feature(name, levels, (), encode(partial(_among_numbers, name, distinct)))
    whole, cuts = not cells.has_fractions(distinct), _round_cuts(values, distinct)
    if whole:
        cuts = sorted({float(np.floor(cut)) for cut in cuts})
    return Feature(name, (), tuple(cuts), encode(partial(_between, name, cuts)), whole)


def _round_cuts(values: Array, distinct: Array) -> list[float]:
    """Return the number with the fewest digits near each quantile."""
    if len(distinct) <= len(_QUANTILES):
        return sorted({roundest(low, low, np.nextafter(high, low)) for low, high in itertools.pairwise(distinct)})
    shares = _QUANTILES + np.array([[-1], [0], [1]]) * _SLACK
    windows = values[((len(values) - 1) * shares).astype(np.intp)].T.tolist()
    cuts = {roundest(low, near, high) for low, near, high in windows}
    return sorted(cut for cut in cuts if cut < values[-1])


def _between(name: str, cuts: list[float], table: Table) -> Array:
    values = cells.parse_numbers(table.column(name), table.decimal_comma).values
    codes = np.zeros(len(values), np.int8)
    for cut in np.array(cuts, values.dtype):
        codes += values > cut
    codes[np.isnan(values)] = len(cuts) + 1
    return codes


def _among_numbers(name: str, levels: Array, table: Table) -> Array:
    values = cells.parse_numbers(table.column(name), table.decimal_comma).values
    kinds = [*(values == level for level in levels), ~np.isnan(values)]
    return np.select(kinds, range(len(kinds)), len(kinds)).astype(np.int8)


def _texts(table: Table, name: str) -> tuple[list[str], Array]:
    """Return the distinct cells, and each row's place among them. A date stands for its month."""
    column: Column = cells.flat(table.column(name))
    if pa.types.is_timestamp(column.type) or pa.types.is_date(column.type):
        column = pc.utf8_slice_codeunits(local_days(column).cast(pa.string()), 0, 7)
    encoded = column.dictionary_encode()
    try:
        texts = pc.utf8_trim_whitespace(encoded.dictionary.cast(pa.string()))
    except pa.ArrowException:
        return [""], np.zeros(len(column), np.intp)
    texts = pc.replace_substring_regex(texts, r"^([0-9]{4}-[0-9]{2})-[0-9]{2}([ T].*)?$", r"\1")
    return [*texts.to_pylist(), ""], encoded.indices.fill_null(len(texts)).to_numpy()


def _of_levels(sample: Table, name: str, encode: Encoder) -> Feature | str:
    texts, codes = _texts(sample, name)
    sizes: dict[str, int] = {}
    for text, size in zip(texts, np.bincount(codes, minlength=len(texts)).tolist(), strict=True):
        sizes[text] = sizes.get(text, 0) + size
    if max(sizes.values()) > 0.99 * sample.rows:
        return CONSTANT
    known = sample.rows - sizes.pop("")
    common = [text for text, size in sizes.items() if size >= 2 * FEWEST_ROWS and len(text) <= _LONGEST]
    common = sorted(common, key=lambda text: (-sizes[text], text))[:_MOST_LEVELS]
    if sum(sizes[text] for text in common) < known / 5:
        return IDS
    levels = tuple(sorted(common, key=natural_key))
    return Feature(name, levels, (), encode(partial(_among_texts, name, levels)))


def _among_texts(name: str, levels: tuple[str, ...], table: Table) -> Array:
    texts, codes = _texts(table, name)
    places = {text: at for at, text in enumerate(levels)} | {"": len(levels) + 1}
    return np.array([places.get(text, len(levels)) for text in texts], np.int8).take(codes)
