"""Puts the record into a document, and takes it out of any of the three formats that carry it."""

import base64
import gzip
import io
import re
import zlib
from pathlib import Path

from reportgen._util.errors import InputError, UnreadableFile
from reportgen.record import codec

ATTACHMENT = "report.json"
_PLAIN_UP_TO = 450_000  # bytes; a larger record is packed, to keep the page small
_MOST_UNPACKED = 512 << 20
HISTORY_STAMP = "reportgen history"
_HISTORY = re.compile(rb'\A\s*\{\s*"history":|<meta name="generator" content="reportgen history"')
_EMBEDDED = re.compile(rb'<script type="application/(json|gzip)" id="reportgen-record">([^<]*)</script>')


class IsHistory(InputError):
    """The file is a page of `reportgen history`, which often lies among the reports."""


def html_element(content: codec.Content) -> str:
    data = codec.encode(content)
    if len(data) <= _PLAIN_UP_TO:
        kind, text = "json", data.decode().replace("<", "\\u003c")
    else:
        kind, text = "gzip", base64.b64encode(zlib.compress(data, 6, wbits=31)).decode()
    return f'<script type="application/{kind}" id="reportgen-record">{text}</script>'


def without_record(page: bytes) -> bytes:
    return _EMBEDDED.sub(b"", page, count=1)


def read_bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise UnreadableFile(path, str(error.strerror), "Give a report saved as .html, .pdf or .json.") from None


def format_of(data: bytes) -> str:
    if data.startswith(b"%PDF"):
        return "pdf"
    if data.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{"):
        return "json"
    return "html"


def extract(path: Path) -> bytes:
    """Return the record's JSON."""
    data = read_bytes(path)
    kind = format_of(data)
    try:
        record = _record_in(data, kind)
    except Exception as error:  # a damaged PDF makes pypdf raise almost anything
        raise UnreadableFile(path, f"the file is damaged ({error})", "Use the report as it was written.") from None
    if (record is None or kind == "json") and _is_history(data, kind):
        raise IsHistory(f"{path}: this is a page of `reportgen history`, not a report. Give a report.")
    if record is None:
        cause = "this is not a reportgen report, or only its Markdown summary: it holds no record"
        raise UnreadableFile(path, cause, "Give an .html, .pdf or .json file that `reportgen build` wrote.")
    return record


def _is_history(data: bytes, kind: str) -> bool:
    if kind != "pdf":
        return bool(_HISTORY.search(data[:2000]))
    from pypdf import PdfReader

    return getattr(PdfReader(io.BytesIO(data)).metadata, "creator", "") == HISTORY_STAMP


def _record_in(data: bytes, kind: str) -> bytes | None:
    if kind == "json":
        return data
    return _from_pdf(data) if kind == "pdf" else _from_html(data)


def _from_html(data: bytes) -> bytes | None:
    element = _EMBEDDED.search(data)
    if element is None:
        return None
    packing, text = element.groups()
    if packing == b"json":
        return text
    with gzip.open(io.BytesIO(base64.b64decode(text))) as file:
        return file.read(_MOST_UNPACKED)


def _from_pdf(data: bytes) -> bytes | None:
    from pypdf import PdfReader

    return next(iter(PdfReader(io.BytesIO(data)).attachments.get(ATTACHMENT, [])), None)
