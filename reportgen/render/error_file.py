"""These write the files of rows. In that of --errors, text stays text when a spreadsheet opens it."""

import csv
import io
from typing import Any

from reportgen.document.sheets import as_text


def plain(table: Any, suffix: str) -> bytes:
    """Write a table with every cell as it is, to be read again."""
    import pyarrow.csv
    import pyarrow.parquet

    (pyarrow.parquet.write_table if suffix == ".parquet" else pyarrow.csv.write_csv)(table, binary := io.BytesIO())
    return binary.getvalue()


def encode(table: Any, suffix: str) -> bytes:
    if suffix == ".parquet":
        return plain(table, suffix)
    writer = csv.writer(text := io.StringIO())
    writer.writerow(map(as_text, table.column_names))
    for batch in table.to_batches(1 << 16):
        writer.writerows(zip(*(map(as_text, column.to_pylist()) for column in batch.columns), strict=True))
    return text.getvalue().encode()
