"""Reads Excel workbooks as the text that a CSV export would hold."""

import re
import zipfile
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

from python_calamine import CalamineError, CalamineWorkbook

from reportgen._util.errors import InputError, nearest
from reportgen._util.wording import quoted, sample
from reportgen.inputs import limits
from reportgen.inputs.formats.headers import HEADER_SEARCH, Hints, find_header, header_merit
from reportgen.inputs.table import Table, from_text

_Rows = list[tuple[int, list[str]]]  # the number and the cells of each row that is not empty


def read_workbook(origin: str, path: Path, sheet: str | None, hints: Hints) -> Table:
    """Read the sheet that --sheet names, or else the only one that could hold predictions."""
    sheets = _read_sheets(origin, path, sheet)
    if not sheets:
        raise InputError(f"{origin}: the sheet is empty. Save the predictions again.")
    headers = {
        name: header_merit([cells for _, cells in rows[:HEADER_SEARCH]], hints.known) for name, rows in sheets.items()
    }
    candidates = [name for name, (_, merit) in headers.items() if merit.recognised] or list(sheets)
    if len(candidates) > 1:
        raise InputError(
            f"{origin}: the sheets {sample(candidates)} could each hold the predictions. Choose one with --sheet."
        )
    chosen = candidates[0]
    header_row, _ = headers[chosen]
    row_numbers, rows = zip(*sheets[chosen], strict=True)
    columns = [column for column in zip(*rows, strict=True) if any(column[header_row:])]
    first_rows = list(zip(*(column[:HEADER_SEARCH] for column in columns), strict=True))
    header = find_header(origin, first_rows, hints)

    def place(row: int) -> str:
        return f"row {row_numbers[row + header.above]}"

    table = from_text(origin, header.names, [column[header.above :] for column in columns], place)
    notices = header.notices
    if len(sheets) > 1:
        notices = (f"{origin}: read the sheet {quoted(chosen)}.", *notices)
    from_header_on = row_numbers[max(header.above - 1, 0) :]
    empty_rows = from_header_on[-1] - from_header_on[0] + 1 - len(from_header_on)
    return replace(table, notices=notices, nameless=header.is_made_up, empty_rows=empty_rows)


def _read_sheets(origin: str, path: Path, sheet: str | None) -> dict[str, _Rows]:
    """Return the rows of the named sheet, or of every sheet. Empty sheets are left out."""
    try:
        with zipfile.ZipFile(path) as archive:
            limits.check_unpacked(origin, path.stat().st_size, sum(entry.file_size for entry in archive.infolist()))
        with CalamineWorkbook.from_path(path) as book:
            wanted = [name for name in book.sheet_names if sheet is None or name.lower() == sheet.lower()]
            if not wanted:
                raise InputError(
                    f"{origin}: there is no sheet {quoted(sheet)}. {nearest(str(sheet), book.sheet_names, 'sheets')}"
                )
            sheets = {name: _rows(book, name, _errors(path, name)) for name in wanted}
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
    return {name: rows for name, rows in sheets.items() if rows}


def _rows(book: CalamineWorkbook, name: str, errors: dict[tuple[int, int], str]) -> _Rows:
    rows = [[_text(cell) for cell in row] for row in book.get_sheet_by_name(name).to_python(skip_empty_area=False)]
    for (row, column), text in errors.items():
        if row < len(rows) and column < len(rows[row]):
            rows[row][column] = text
    return [(number, cells) for number, cells in enumerate(rows, 1) if any(cell.strip() for cell in cells)]


def _errors(path: Path, sheet: str) -> dict[tuple[int, int], str]:
    """Return a sheet's errors, such as #DIV/0!, by row and column. Calamine gives them as empty cells."""
    with zipfile.ZipFile(path) as archive:
        book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
        links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        entry = next(element for element in book.iterfind(".//{*}sheet") if element.get("name") == sheet)
        target = next(link.attrib["Target"] for link in links if link.get("Id") in entry.attrib.values())
        xml = archive.read(target[1:] if target.startswith("/") else f"xl/{target}")
    if b' t="e"' not in xml:
        return {}
    errors = re.findall(rb'<c r="([A-Z]+)(\d+)"[^>]* t="e"[^>]*>(?s:.*?)<v>([^<]*)', xml)
    return {(int(row) - 1, _column_index(letters)): text.decode() for letters, row, text in errors}


def _column_index(letters: bytes) -> int:
    """Return 0 for column A, and 26 for AA."""
    number = 0
    for letter in letters:
        number = 26 * number + letter - ord("A") + 1
    return number - 1


def _text(cell: object) -> str:
    if isinstance(cell, float | int) and not isinstance(cell, bool) and float(cell).is_integer():
        # Excel keeps 15 digits. The exponent marks a longer number as rounded, so that it is refused as an id.
        return str(int(cell)) if abs(cell) < 1e15 else f"{cell:.16e}"
    return str(cell)
