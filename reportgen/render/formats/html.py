"""One self-contained page, which the PDF is also laid out from."""

import base64
import hashlib
from collections.abc import Callable
from importlib import metadata
from typing import TYPE_CHECKING

from reportgen._util.version import VERSION
from reportgen.record import archive
from reportgen.render.documents import Documents
from reportgen.render.drawings import Drawing
from reportgen.render.exhibits import CURRENT, Chart, Exhibits
from reportgen.render.templates import SHORT_NAMES, environment
from reportgen.sections.page import COLOURS, NARROW, WIDTH

if TYPE_CHECKING:
    from jinja2 import Environment

TITLE = "HTML"


def render(documents: Documents) -> bytes:
    documents.check_templates()
    with documents.guarded():
        return markup(documents, "html", stamp(), {}).encode()


def exhibits(documents: Documents, on_chart: Callable[[tuple[str, ...]], None] = lambda _: None) -> Exhibits:
    """The report's tables, and the calls that draw its figures. Nothing is drawn."""

    def chart(*call: str) -> Chart:
        on_chart(call)
        return Chart("", call)

    documents.check_templates()
    with documents.guarded():
        _filled(documents, "exhibits", "", chart)
    return CURRENT.get()


def order_charts(documents: Documents, narrow_too: bool) -> None:
    """Sets the helpers to work as soon as the templates name a chart. The narrow forms can wait, since no PDF does."""
    found = exhibits(documents, lambda call: documents.drawings.order(Drawing(call, WIDTH)))
    for call in filter(None, found.figures.values()) if narrow_too else ():
        documents.drawings.order(Drawing(call, NARROW))


def stamp() -> str:
    """Names what lays a record out. Two documents with one stamp and one record have the same bytes."""
    return f"reportgen layout {VERSION}, matplotlib {metadata.version('matplotlib')}"


def markup(documents: Documents, kind: str, stamp: str, escapes: dict[int, str]) -> str:
    def chart(*call: str) -> Chart:
        wide = documents.drawings.url(Drawing(call, WIDTH, tuple(escapes.items())))
        return Chart(wide or "", call, documents.drawings.url(Drawing(call, NARROW)) if kind == "html" else None)

    return _filled(documents, kind, stamp, chart)


def _filled(documents: Documents, kind: str, stamp: str, chart: Callable[..., Chart]) -> str:
    from markupsafe import Markup

    env, page = environment(documents.templates, html=True), documents.page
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

    def source(name: str) -> str:
        assert env.loader is not None
        return env.loader.get_source(env, name)[0]

    sheets = [
        source("report.css"),
        source("print.css" if kind == "pdf" else "screen.css"),
        "".join(f".model-{at}::before {{ background: {colour} }}" for at, colour in enumerate(COLOURS)),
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
