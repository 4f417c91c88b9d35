"""Excel workbooks, read as the text that a CSV export would hold."""

import zipfile
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from python_calamine import CalamineError, CalamineWorkbook

from reportgen._util.errors import InputError, nearest
from reportgen._util.wording import quoted, sample
from reportgen.inputs import limits
from reportgen.inputs.table import HEADER_SEARCH, Table, clean_names, from_text, header_merit, title_notice

_Rows = list[tuple[int, list[str]]]


def read_workbook(origin: str, path: Path, sheet: str | None, known: Collection[str]) -> Table:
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
            sheets = {name: rows for name in wanted if (rows := _rows(book, name))}
    except (zipfile.BadZipFile, CalamineError, NotImplementedError, UnicodeDecodeError) as error:
        raise InputError(
            f"{origin}: this is not a readable workbook ({error}). Save it again as .xlsx, without a password."
        ) from None
    if not sheets:
        raise InputError(f"{origin}: the sheet is empty. Save the predictions again.")
    headers = {name: header_merit([cells for _, cells in rows[:HEADER_SEARCH]], known) for name, rows in sheets.items()}
    likely = [name for name, (_, merit) in headers.items() if merit[0]] or list(sheets)
    if len(likely) > 1:
        raise InputError(
            f"{origin}: the sheets {sample(likely)} could each hold the predictions. Choose one with --sheet."
        )
    at, rows = headers[likely[0]][0], sheets[likely[0]]
    used = [column for column in zip(*(cells for _, cells in rows[at:]), strict=True) if any(column)]
    numbers = [number for number, _ in rows[at:]]
    names = clean_names(origin, [column[0] for column in used], f"row {numbers[0]}")
    table = from_text(origin, names, [column[1:] for column in used], lambda row: f"row {numbers[row + 1]}")
    chosen = (f"{origin}: read the sheet {quoted(likely[0])}.",) if len(sheets) > 1 else ()
    return replace(table, notices=chosen + title_notice(origin, at))


def _rows(book: CalamineWorkbook, name: str) -> _Rows:
    rows = ([_text(cell) for cell in row] for row in book.get_sheet_by_name(name).to_python(skip_empty_area=False))
    return [(number, cells) for number, cells in enumerate(rows, 1) if any(cell.strip() for cell in cells)]


def _text(cell: object) -> str:
    if isinstance(cell, float | int) and not isinstance(cell, bool) and float(cell).is_integer():
        # Excel keeps 15 digits. The exponent marks a longer number as rounded, so that it is refused as an id.
        return str(int(cell)) if abs(cell) < 1e15 else f"{cell:.16e}"
    return str(cell)
