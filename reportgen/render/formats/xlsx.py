"""Writes a workbook with a sheet for each table."""

import io
from datetime import datetime

from reportgen.render.documents import Documents

TITLE = "workbook"


def render(documents: Documents) -> bytes:
    import xlsxwriter

    tables, record = documents.tables, documents.record
    saved = io.BytesIO()
    with xlsxwriter.Workbook(saved, {"in_memory": True}) as book:
        book.set_properties({"title": f"Report {record.id}", "created": datetime.fromisoformat(record.provenance.time)})
        bold = book.add_format({"bold": True, "bottom": 1})
        for name, table in tables.items():
            sheet = book.add_worksheet(name[:31])
            for row, cells in enumerate(table.all_rows):
                for column, cell in enumerate(cells):
                    if isinstance(cell, str):  # write() would make a formula or a link of some
                        sheet.write_string(row, column, cell, bold if row == 0 else None)
                    elif cell is not None:
                        sheet.write_number(row, column, cell)
            sheet.write_comment(0, 0, table.title or name, {"x_scale": 3, "y_scale": 1.5})
            sheet.freeze_panes(1, 1)
            sheet.autofit()
    return saved.getvalue()
