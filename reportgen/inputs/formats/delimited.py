"""Reads CSV, TSV and other delimited text. Every cell is read as text, so no label or id is altered."""

import csv
import io
import itertools
import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from functools import partial, reduce

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from reportgen._util.errors import InputError
from reportgen._util.wording import counted
from reportgen.inputs import limits
from reportgen.inputs.formats.headers import HEADER_SEARCH, NUMBER, Header, Hints, find_header, header_merit
from reportgen.inputs.table import (
    VALUES,
    EmptyTable,
    Place,
    Table,
    clean_names,
    from_arrow,
    normalised,
)

_DELIMITERS = ",\t;|"
_Row = tuple[int, int, list[str]]  # first line, last line, cells


@dataclass(frozen=True)
class Layout:
    """What the first lines of a file show."""

    delimiter: str
    header: list[str]
    names: tuple[str, ...]
    lines: int  # up to the end of the header
    start: int  # the same in bytes
    notices: tuple[str, ...]
    bare: bool  # its one column had no name
    nameless: bool  # its several columns had no names
    decimal_comma: bool


def read_delimited(origin: str, load: Callable[[], bytes], hints: Hints) -> Table:
    """Read a delimited file.

    `load` gives UTF-8. It is called again to find a line number, so that the text need not be kept.
    """
    data = load()
    layout = find_layout(origin, data, hints)
    place = partial(line_of, origin, layout, lambda: load()[layout.start :], layout.lines)
    return read_rows(origin, layout, data, layout.start, layout.lines, place)


def line_of(origin: str, layout: Layout, load: Callable[[], bytes], lines_before: int, row: int) -> str:
    """Return the line on which a row starts, for a message."""
    rows = _rows(origin, load(), layout.delimiter, lines_before)
    first_line, _, _ = next(itertools.islice(rows, row, None))
    return f"line {first_line}"


def find_layout(origin: str, data: bytes, hints: Hints) -> Layout:
    csv.field_size_limit(max(csv.field_size_limit(), limits.CELL_LENGTH))
    delimiter, head = _find_delimiter(origin, data, hints.known)
    rows = [cells for _, _, cells in head]
    if _is_quoted_whole(rows, hints.known):
        raise InputError(
            f"{origin}: each line is in quotes as a whole, so the file has only one column. A spreadsheet does that"
            " where it expects another separator. Use the file as it was first saved, or remove those quotes."
        )
    bare = _is_one_bare_column(data, rows, hints.known)
    if bare:
        notice = f"{origin}: it has no header, so its first line is a row too."
        header = Header(hints.names if len(hints.names) == 1 else [VALUES], above=0, notices=(notice,))
    else:
        header = find_header(origin, rows, hints)
    header_end = 0
    if header.above:
        _, header_end, _ = head[header.above - 1]
    header_cells, notices, data_rows = list(header.names), header.notices, rows[header.above :]
    if _has_row_names(header_cells, data_rows, delimiter):
        header_cells = ["", *header_cells]
        notices += (f"{origin}: the header is one cell short, so the first column is taken for row names.",)
    names = clean_names(origin, header_cells, f"line {header_end}", may_repeat=True)
    decimal_comma = delimiter != "," and any(
        re.fullmatch(r"\s*-?[\d.]+,\d+\s*%?", cell) for row in data_rows for cell in row
    )
    return Layout(
        delimiter=delimiter,
        header=header_cells,
        names=names,
        lines=header_end,
        start=sum(len(line.encode()) for line in itertools.islice(_lines(data), header_end)),
        notices=notices,
        bare=bare and names == (VALUES,),
        nameless=header.is_made_up,
        decimal_comma=decimal_comma,
    )


def read_rows(origin: str, layout: Layout, data: bytes, start: int, lines_before: int, place: Place) -> Table:
    """Read the rows from the byte `start` on, which may be the whole file or a stretch of it."""
    delimiter, header, names = layout.delimiter, layout.header, layout.names

    def audit() -> None:
        """Read the rows again, slowly and strictly, and refuse the first bad one by its line."""
        for first, _, cells in _rows(origin, data[start:], delimiter, lines_before, strict=True):
            _check_row(origin, first, cells, header, delimiter)

    try:
        parsed = _parse(data, start, delimiter, names)
    except pa.ArrowInvalid as error:
        if not data[start:].strip():
            raise EmptyTable(f"{origin}: there is a header but no rows. Save the predictions again.") from None
        audit()
        raise InputError(f"{origin}: it cannot be read as a table ({error}). Save it again as CSV.") from None
    # Arrow lets an unclosed quote swallow the rows after it, so rows that span lines get a strict second reading.
    has_quotes = data.find(b'"', start) >= 0
    may_be_unclosed = has_quotes and (data.count(b'"', start) % 2 == 1 or _spans_lines(parsed))
    if may_be_unclosed or _longest_cell(parsed) > limits.CELL_LENGTH or _may_repeat_header(parsed, header):
        audit()
    filled = _without_empty_rows(parsed)
    return replace(
        from_arrow(origin, filled, place),
        empty_rows=parsed.num_rows - filled.num_rows,
        notices=layout.notices,
        bare=layout.bare,
        nameless=layout.nameless,
        decimal_comma=layout.decimal_comma,
        ends_mid_line=not data.endswith((b"\n", b"\r")),
    )


def _escape(data: bytes, delimiter: str) -> str | None:
    """Return the character that escapes a quote, if there is one.

    Spark writes a quote in a cell as \\". Elsewhere a quote after a backslash ends its cell, or is doubled.
    """
    if b'\\"' not in data:
        return None
    cell_ends = re.escape(delimiter.encode()) + rb"\r\n"
    escaped_quote = rb'(?<!")\\"(?:[^"%s]|"(?:[%s]|\Z))' % (cell_ends, cell_ends)
    return "\\" if re.search(escaped_quote, data) else None


def _lines(data: bytes) -> io.TextIOWrapper:
    return io.TextIOWrapper(io.BytesIO(data), "utf-8", newline="")


def _rows(origin: str, data: bytes, delimiter: str, lines_before: int = 0, strict: bool = False) -> Iterator[_Row]:
    """Return the non-empty rows, with line numbers as an editor shows them."""
    reader = csv.reader(_lines(data), delimiter=delimiter, strict=strict, escapechar=_escape(data, delimiter))
    end = lines_before
    try:
        for cells in reader:
            first, end = end + 1, lines_before + reader.line_num
            if any(cell.strip() for cell in cells):
                yield first, end, cells
    except csv.Error as error:
        cause = "a quote is opened here and not closed at the end of its cell"
        if "field limit" in str(error):  # the csv module has only one kind of error
            cause = f"a cell runs past the limit of {limits.CELL_LENGTH:,} characters, perhaps from an unclosed quote"
        raise InputError(f"{origin}, line {end + 1}: {cause}. Correct the cell, or save the file again.") from None


def _find_delimiter(origin: str, data: bytes, known: Collection[str]) -> tuple[str, list[_Row]]:
    """Return the delimiter that gives the most convincing header, and the first rows as it splits them."""
    candidates = [delimiter for delimiter in _DELIMITERS if data.find(delimiter.encode(), 0, 1 << 22) >= 0]
    heads, ranks = {}, {}
    for delimiter in candidates or [",", " "]:
        head = list(itertools.islice(_rows(origin, data, delimiter), HEADER_SEARCH))
        if not head:
            raise EmptyTable(f"{origin}: the file is empty. Save the predictions again.")
        rows = [cells for _, _, cells in head]
        header_row, merit = header_merit(rows, known)
        if delimiter == " " and not _is_spaced(rows[header_row:], known):
            continue
        heads[delimiter] = head
        ranks[delimiter] = (merit.recognised, merit.has_usual_width and merit.filled > 1, -header_row)
    best = max(ranks, key=ranks.__getitem__)
    return best, heads[best]


def _is_quoted_whole(rows: list[list[str]], known: Collection[str]) -> bool:
    headers = rows[0][0].split(",")
    is_one_column = all(len(row) == 1 for row in rows)
    return is_one_column and len(headers) > 1 and any(normalised(header) in known for header in headers)


def _is_spaced(rows: list[list[str]], known: Collection[str]) -> bool:
    """Return whether spaces part the columns, rather than the words of a single one."""
    header, last = rows[0], rows[-1]
    if any(len(row) < len(header) for row in rows):
        return False
    numbers = [bool(NUMBER.fullmatch(cell)) for cell in last]
    with_scores = all(len(row) == len(header) and re.fullmatch(r"[01]\.\d+", row[-1]) for row in rows[1:])
    return (
        all(numbers)
        or (with_scores and len(rows) > 1)
        or (len(header) > 2 and any(numbers))
        or any("_" in cell and cell in known for cell in header)
    )


def _is_one_bare_column(data: bytes, rows: list[list[str]], known: Collection[str]) -> bool:
    """Return whether this is one column without a header: its first line is a number like the next, or comes again."""
    first = rows[0][0].strip()
    if any(len(row) > 1 for row in rows) or normalised(first) in known or first.lower() in ("y", "gold"):
        return False
    lines = re.finditer(rb'(?m)^[ "]*%s[ "]*\r?$' % re.escape(first.encode()), data)
    comes_again = len(list(itertools.islice(lines, 2))) > 1
    if not all(NUMBER.fullmatch(row[0]) for row in rows):
        return comes_again
    # pandas calls a column without a name 0.
    return first != "0" or (comes_again and not any(re.search(r"\.0*[1-9]", row[0]) for row in rows))


def _has_row_names(header: list[str], rows: list[list[str]], delimiter: str) -> bool:
    """Return whether each row starts with a name that has no header cell, as from R's write.table.

    Between commas, one cell too many may be a decimal comma instead.
    """
    longer = all(len(row) == len(header) + 1 and row[-1].strip() for row in rows)
    names = {row[0] for row in rows if not re.search(r"[.,]", row[0])}
    return delimiter != "," and longer and len(names) == len(rows) > 2


def _parse(data: bytes, start: int, delimiter: str, names: tuple[str, ...]) -> pa.Table:
    return arrow_csv.read_csv(
        pa.BufferReader(pa.py_buffer(data)[start:]),
        # Arrow's worker threads can outlive a read, and abort the interpreter if they still hold Python objects.
        arrow_csv.ReadOptions(use_threads=False, column_names=list(names), block_size=max(4 << 20, len(names) << 14)),
        arrow_csv.ParseOptions(
            delimiter=delimiter,
            escape_char=_escape(data, delimiter) or False,
            newlines_in_values=data.find(b'"', start) >= 0,
            invalid_row_handler=lambda row: "error" if row.text.strip(f' \t"{delimiter}') else "skip",
        ),
        arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
    )


def _spans_lines(table: pa.Table) -> bool:
    return any(pc.any(pc.match_substring_regex(column, "[\r\n]")).as_py() for column in table.columns)


def _longest_cell(table: pa.Table) -> int:
    return max(pc.max(pc.binary_length(column)).as_py() or 0 for column in table.columns)


def _may_repeat_header(table: pa.Table, header: list[str]) -> bool:
    """Return whether some row starts with the header's first two cells."""
    matches = [pc.equal(column, cell) for column, cell in zip(table.columns[:2], header, strict=False)]
    return bool(reduce(pc.and_, matches).to_numpy().any())


def _check_row(origin: str, line: int, cells: list[str], header: list[str], delimiter: str) -> None:
    if cells == header:
        raise InputError(
            f"{origin}, line {line}: the header appears again, as when files are joined. Remove that line or, if the"
            " first line is a row too, add a header."
        )
    if len(cells) != len(header):
        cause = (
            "If it is a note under the table, remove it. If the row is incomplete or cut off, save the file again."
            if len(cells) < len(header)
            else f"Put quotes around any cell that holds {delimiter!r}, or give every column a header."
        )
        raise InputError(
            f"{origin}, line {line}: {counted(len(cells), 'cell')} where the header has {len(header)}. {cause}"
        )


def _without_empty_rows(table: pa.Table) -> pa.Table:
    empty = None
    for column in table.columns:
        blank = pc.equal(pc.utf8_trim_whitespace(column), "")
        empty = blank if empty is None else pc.and_(empty, blank)
        if not pc.any(empty).as_py():
            return table
    return table.filter(pc.invert(empty))
