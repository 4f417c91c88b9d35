"""One self-contained page, which the PDF is also laid out from."""

import base64
import hashlib
from importlib import metadata
from typing import TYPE_CHECKING

from reportgen.record import archive
from reportgen.render.documents import Documents
from reportgen.render.exhibits import CURRENT, Chart, Exhibits
from reportgen.render.templates import SHORT_NAMES, environment
from reportgen.version import VERSION

if TYPE_CHECKING:
    from jinja2 import Environment

TITLE = "HTML"


def render(documents: Documents) -> bytes:
    documents.check_templates()
    with documents.guarded():
        return markup(documents, "html", stamp(), {}).encode()


def exhibits(documents: Documents) -> Exhibits:
    """The report's tables, and the calls that draw its figures. Nothing is drawn."""
    documents.check_templates()
    with documents.guarded():
        markup(documents, "exhibits", "", {})
    return CURRENT.get()


def stamp() -> str:
    """Names what lays a record out. Two documents with one stamp and one record have the same bytes."""
    return f"reportgen layout {VERSION}, matplotlib {metadata.version('matplotlib')}"


def markup(documents: Documents, kind: str, stamp: str, escapes: dict[int, str]) -> str:
    from markupsafe import Markup

    from reportgen.layout.frame import NARROW, WIDTH
    from reportgen.render import charts

    env, page = environment(documents.templates, html=True), documents.page

    def drawn(call: tuple[str, ...], width: float) -> str | None:
        key = (*call, str(width), "".join(map(chr, escapes)))
        if key not in documents.charts:
            documents.charts[key] = charts.draw(call, page, escapes, width)
        return documents.charts[key]

    def chart(*call: str) -> Chart:
        url = drawn(call, WIDTH) if kind in ("html", "pdf") else None
        return Chart(url or "", call, drawn(call, NARROW) if kind == "html" else None)

    CURRENT.set(Exhibits(on_screen=kind == "html"))
    SHORT_NAMES.set(page.short_names)
    return env.get_template("report.html").render(
        documents.variables,
        chart=chart,
        on_screen=kind == "html",
        stamp=stamp,
        **frame(env, kind, f"@page {{ size: {page.options.page_size} }}\n{documents.record.document.stylesheet or ''}"),
        embedded_record=Markup(archive.html_element(documents.saved.content) if kind == "html" else ""),
    )


def frame(env: "Environment", kind: str, more_style: str) -> dict[str, str]:
    """The style, the script, and the policy that allows those two and nothing else."""
    from markupsafe import Markup

    from reportgen.render import charts

    def source(name: str) -> str:
        assert env.loader is not None
        return env.loader.get_source(env, name)[0]

    sheets = [
        source("report.css"),
        source("print.css" if kind == "pdf" else "screen.css"),
        charts.swatch_css(),
        more_style,
    ]
    # Browsers hash the text with its line breaks normalised. "\3c" is "<" to CSS, but ends no element.
    style = "\n".join("\n".join(sheets).splitlines()).replace("<", "\\3c ").replace("\0", "")
    script = source("report.js") if kind == "html" else ""
    policy = (
        f"default-src 'none'; img-src data:; font-src data:; style-src {_hash(style)}; script-src {_hash(script)};"
        " base-uri 'none'; form-action 'none'"
    )
    return {"policy": Markup(policy), "style": Markup(style), "script": Markup(script)}


def _hash(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
