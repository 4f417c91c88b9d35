"""Encodes a table of rows, such as that of --errors, as CSV or Parquet."""

import csv
import io
from typing import Any

from reportgen.document.sheets import as_text


def plain(table: Any, suffix: str) -> bytes:
    """Write a table with every cell as it is, to be read again."""
    import pyarrow.csv
    import pyarrow.parquet

    binary = io.BytesIO()
    if suffix == ".parquet":
        pyarrow.parquet.write_table(table, binary)
    else:
        pyarrow.csv.write_csv(table, binary)
    return binary.getvalue()


def encode(table: Any, suffix: str) -> bytes:
    """Write a table so that its text stays text when a spreadsheet opens it."""
    if suffix == ".parquet":
        return plain(table, suffix)
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(map(as_text, table.column_names))
    for batch in table.to_batches(1 << 16):
        writer.writerows(zip(*(map(as_text, column.to_pylist()) for column in batch.columns), strict=True))
    return text.getvalue().encode()
