"""Reads Excel workbooks as the text that a CSV export would hold."""

import re
import zipfile
from dataclasses import replace
from functools import reduce
from pathlib import Path
from xml.etree import ElementTree

from python_calamine import CalamineError, CalamineWorkbook

from reportgen._util.errors import InputError, nearest
from reportgen._util.wording import quoted, sample
from reportgen.inputs import limits
from reportgen.inputs.formats.headers import HEADER_SEARCH, Hints, find_header, header_merit
from reportgen.inputs.table import Table, from_text

_Rows = list[tuple[int, list[str]]]


def read_workbook(origin: str, path: Path, sheet: str | None, hints: Hints) -> Table:
    try:
        with zipfile.ZipFile(path) as archive:
            limits.check_unpacked(origin, path.stat().st_size, sum(entry.file_size for entry in archive.infolist()))
        with CalamineWorkbook.from_path(path) as book:
            wanted = (
                book.sheet_names
                if sheet is None
                else [name for name in book.sheet_names if name.lower() == sheet.lower()]
            )
            if not wanted:
                raise InputError(
                    f"{origin}: there is no sheet {quoted(sheet)}. {nearest(sheet or '', book.sheet_names, 'sheets')}"
                )
            sheets = {name: rows for name in wanted if (rows := _rows(book, name, _errors(path, name)))}
    except (
        zipfile.BadZipFile,
        KeyError,
        ElementTree.ParseError,
        CalamineError,
        NotImplementedError,
        UnicodeDecodeError,
    ) as error:
        raise InputError(
            f"{origin}: this is not a readable workbook ({error}). Save it again as .xlsx, without a password."
        ) from None
    if not sheets:
        raise InputError(f"{origin}: the sheet is empty. Save the predictions again.")
    headers = {
        name: header_merit([cells for _, cells in rows[:HEADER_SEARCH]], hints.known) for name, rows in sheets.items()
    }
    likely = [name for name, (_, merit) in headers.items() if merit[0]] or list(sheets)
    if len(likely) > 1:
        raise InputError(
            f"{origin}: the sheets {sample(likely)} could each hold the predictions. Choose one with --sheet."
        )
    numbers, lines = zip(*sheets[likely[0]], strict=True)
    used = [column for column in zip(*lines, strict=True) if any(column[headers[likely[0]][0] :])]
    found = find_header(origin, list(zip(*(column[:HEADER_SEARCH] for column in used), strict=True)), hints)
    table = from_text(
        origin, found.names, [column[found.above :] for column in used], lambda row: f"row {numbers[row + found.above]}"
    )
    chosen = (f"{origin}: read the sheet {quoted(likely[0])}.",) if len(sheets) > 1 else ()
    skipped = numbers[-1] - numbers[max(found.above - 1, 0)] - len(numbers[max(found.above, 1) :])
    return replace(table, notices=chosen + found.notices, nameless=found.is_made_up, empty_rows=skipped)


def _rows(book: CalamineWorkbook, name: str, errors: dict[tuple[int, int], str]) -> _Rows:
    rows = [[_text(cell) for cell in row] for row in book.get_sheet_by_name(name).to_python(skip_empty_area=False)]
    for (row, column), text in errors.items():
        if row < len(rows) and column < len(rows[row]):
            rows[row][column] = text
    return [(number, cells) for number, cells in enumerate(rows, 1) if any(cell.strip() for cell in cells)]


def _errors(path: Path, sheet: str) -> dict[tuple[int, int], str]:
    """Calamine gives an error such as #DIV/0! as an empty cell."""
    with zipfile.ZipFile(path) as archive:
        book, links = (
            ElementTree.fromstring(archive.read(f"xl/{name}")) for name in ("workbook.xml", "_rels/workbook.xml.rels")
        )
        ids = next(list(each.attrib.values()) for each in book.iterfind(".//{*}sheet") if each.get("name") == sheet)
        target = next(each.attrib["Target"] for each in links if each.get("Id") in ids)
        cells = archive.read(target[1:] if target.startswith("/") else f"xl/{target}")
    found = re.findall(rb'<c r="([A-Z]+)(\d+)"[^>]* t="e"[^>]*>(?s:.*?)<v>([^<]*)', cells) if b' t="e"' in cells else []
    return {
        (int(row) - 1, reduce(lambda total, letter: 26 * total + letter - 64, letters, 0) - 1): text.decode()
        for letters, row, text in found
    }


def _text(cell: object) -> str:
    if isinstance(cell, float | int) and not isinstance(cell, bool) and float(cell).is_integer():
        # Excel keeps 15 digits. The exponent marks a longer number as rounded, so that it is refused as an id.
        return str(int(cell)) if abs(cell) < 1e15 else f"{cell:.16e}"
    return str(cell)
