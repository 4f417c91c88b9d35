"""Writes one self-contained page, which the PDF is also laid out from."""

import base64
import hashlib
from importlib import metadata
from typing import TYPE_CHECKING

from reportgen._util.version import VERSION
from reportgen.document.colours import ROLES
from reportgen.inputs.branding import built_in_folder
from reportgen.record import archive
from reportgen.render.documents import Documents
from reportgen.render.drawings import Drawing
from reportgen.render.templates import environment

if TYPE_CHECKING:
    from jinja2 import Environment

TITLE = "HTML"


def render(documents: Documents) -> bytes:
    documents.check_templates()
    with documents.guarded():
        return markup(documents, "html", stamp(), {}).encode()


def stamp() -> str:
    """Name what lays a record out. Two documents with one stamp and one record have the same bytes."""
    return f"reportgen layout {VERSION}, matplotlib {metadata.version('matplotlib')}"


def markup(documents: Documents, kind: str, stamp: str, escapes: dict[int, str]) -> str:
    from markupsafe import Markup

    env, page = environment(documents.templates, html=True), documents.page
    more_style = f"@page {{ size: {page.options.page_size} }}\n"
    if stylesheet := documents.record.document.stylesheet:
        more_style += stylesheet
    return env.get_template("report.html").render(
        documents.variables,
        **frame(env, kind, more_style),
        sections={section.name: section for section in documents.sections},
        rows_of=lambda table: documents.tables[table.name].for_readers,
        image=lambda call: documents.drawings.image(Drawing(call, tuple(escapes.items()))),
        stamp=f"{stamp}; {documents.level}",
        embedded_record=Markup(archive.html_element(documents.saved.content) if kind == "html" else ""),
    )


def _face(file: str, weight: str) -> str:
    data = base64.b64encode((built_in_folder() / "fonts" / file).read_bytes()).decode()
    return (
        f'@font-face {{ font-family: "Report Sans"; font-weight: {weight}; src: url(data:font/woff2;base64,{data}) }}'
    )


def frame(env: "Environment", kind: str, more_style: str) -> dict[str, object]:
    """Return what any page needs: the style, the script, and the policy that allows those two and nothing else."""
    from markupsafe import Markup

    def source(name: str) -> str:
        assert env.loader is not None
        return env.loader.get_source(env, name)[0]

    sheets = [
        source("report.css"),
        source("print.css" if kind == "pdf" else "screen.css"),
        _face("regular.woff2", "normal") + _face("bold.woff2", "bold") if kind == "html" else "",
        more_style,
    ]
    # Browsers hash the text with its line breaks normalised. "\3c" is "<" to CSS, but ends no element.
    style = "\n".join("\n".join(sheets).splitlines()).replace("<", "\\3c ").replace("\0", "")
    script = source("report.js") if kind == "html" else ""
    policy = (
        f"default-src 'none'; img-src data:; font-src data:; style-src {_hash(style)}; script-src {_hash(script)};"
        " base-uri 'none'; form-action 'none'"
    )
    return {
        "policy": Markup(policy),
        "style": Markup(style),
        "script": Markup(script),
        "on_screen": kind == "html",
        "chart_font": _face("chart.woff2", "normal") if kind == "html" else "",
        "colours": ROLES,
    }


def _hash(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
