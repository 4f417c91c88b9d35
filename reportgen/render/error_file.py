"""The file of --errors. Its text stays text when a spreadsheet opens it."""

import csv
import io
from typing import Any

from reportgen.document.sheets import as_text


def encode(table: Any, suffix: str) -> bytes:
    if suffix == ".parquet":
        from pyarrow import parquet

        parquet.write_table(table, binary := io.BytesIO())
        return binary.getvalue()
    writer = csv.writer(text := io.StringIO())
    writer.writerow(map(as_text, table.column_names))
    for batch in table.to_batches(1 << 16):
        writer.writerows(zip(*(map(as_text, column.to_pylist()) for column in batch.columns), strict=True))
    return text.getvalue().encode()
