"""Writes the record alone."""

from reportgen.record import codec
from reportgen.render.documents import Documents

TITLE = "JSON"


def render(documents: Documents) -> bytes:
    return codec.encode(documents.saved.content, indent=1)
