"""What a saved HTML or PDF file shows, in forms that can be compared."""

import html
import io
import re
from typing import Any

from reportgen.record import archive


def substance(document: bytes, kind: str) -> object:
    """Return the document without what varies with the machine's libraries: compression and font subsets."""
    if kind == "html":
        return archive.without_record(document)
    from pypdf import PdfReader
    from pypdf.generic import DictionaryObject, StreamObject

    try:
        reader = PdfReader(io.BytesIO(document))
        objects = {number: reader.get_object(number) for number in range(1, int(str(reader.trailer["/Size"])))}
        entries: dict[int, dict[Any, Any]] = {
            number: item for number, item in objects.items() if isinstance(item, DictionaryObject)
        }
        fonts = {value.idnum for item in entries.values() for key, value in item.items() if key.startswith("/FontFile")}
        return [
            (repr(item).replace(str(id(reader)), ""), item.get_data() if isinstance(item, StreamObject) else b"")
            for number, item in objects.items()
            if number not in fonts and entries.get(number, {}).get("/Type") not in ("/XRef", "/ObjStm")
        ]
    except Exception:  # a damaged file makes pypdf raise almost anything
        return document


def visible(document: bytes, kind: str) -> tuple[str, list[str]]:
    """Return the stamp of the layout, and the text line by line."""
    if kind == "pdf":
        from pypdf import PdfReader

        try:
            reader = PdfReader(io.BytesIO(document))
            creator = str(getattr(reader.metadata, "creator", ""))
            return creator, [line for page in reader.pages for line in page.extract_text().splitlines()]
        except Exception:  # a damaged page makes pypdf raise almost anything
            return "", []
    page = document.decode("utf-8", "replace")
    stamp = re.search(r'<meta name="generator" content="([^"]*)"', page)
    pieces = re.split(r"<[^>]*>", re.sub(r"(?s)<(script|style)\b.*?</\1>", "", page))
    return stamp[1] if stamp else "", [html.unescape(piece.strip()) for piece in pieces if piece.strip()]


def leaderboard_text(document: bytes, kind: str) -> list[str]:
    """Return the text of each leaderboard in an HTML page, or of a PDF's first two pages."""
    if kind == "pdf":
        from pypdf import PdfReader

        try:
            return [" ".join(page.extract_text() for page in PdfReader(io.BytesIO(document)).pages[:2])]
        except Exception:  # a damaged page makes pypdf raise almost anything
            return []
    page = re.sub(r"(?s)<!--.*?-->|<(script|style|svg|caption)\b.*?</\1>", "", document.decode("utf-8", "replace"))
    tables = re.findall(r'(?s)<table class="leaderboard.*?</table>', page)
    return [html.unescape(re.sub(r"<[^>]*>", " ", table)) for table in tables]
