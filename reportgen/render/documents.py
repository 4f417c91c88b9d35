"""One record in each of its formats."""

import base64
import hashlib
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from importlib import metadata
from pathlib import Path

from reportgen.errors import InputError, ReportgenError
from reportgen.record import archive, codec
from reportgen.record.schema import Record
from reportgen.render.openers import OPENERS
from reportgen.render.templates import SHORT_NAMES, environment, folder_hash, layout_hash
from reportgen.render.view import View


@dataclass(frozen=True)
class Documents:
    record: Record
    templates: Path | None = None
    origin: str | None = None  # the file that the record was loaded from
    _charts: dict[tuple[str, ...], str] = field(default_factory=dict)  # the HTML and the PDF share them

    @cached_property
    def view(self) -> View:
        return View(self.record)

    def render(self, kind: str) -> bytes:
        if kind == "json":
            return codec.encode(self.record, indent=1)
        self.check_templates()
        with self.guarded():
            if kind == "md":
                return (
                    environment(self.templates, html=False)
                    .get_template("summary.md")
                    .render(view=self.view, record=self.record, openers=OPENERS)
                    .encode()
                )
            if kind == "html":
                return self._html("html", {}).encode()
            from reportgen.render import fonts, pdf

            pdf.require_pango()
            escapes = fonts.escapes_for(codec.encode(self.record).decode())
            return pdf.write(self._html("pdf", escapes).translate(escapes), self.record)

    def check_templates(self) -> None:
        recorded = self.record.document.templates_sha256
        if recorded != (folder_hash(self.templates) if self.templates else None):
            cure = "Give the same folder, unchanged, with --templates." if recorded else "Leave out --templates."
            raise InputError(
                f"{self.origin or 'This report'} was built with {'other' if self.templates else 'custom'} templates."
                f" {cure}"
            )

    def stamp(self, kind: str) -> str:
        """Names the code that lays a record out. Two documents with one stamp and one record have the same bytes."""
        libraries = [f"{name} {metadata.version(name)}" for name in ("matplotlib", "weasyprint")[: 1 + (kind == "pdf")]]
        if kind == "pdf":
            from reportgen.render import pdf

            libraries.append(f"pango {pdf.require_pango()}")
        return ", ".join([f"reportgen layout {layout_hash()}", *libraries])

    @contextmanager
    def guarded(self) -> Iterator[None]:
        """A loaded record can be well-formed yet contradict itself, and a user's template can be wrong."""
        try:
            yield
        except Exception as error:
            if isinstance(error, ReportgenError) or not (self.templates or self.origin):
                raise
            if self.templates:
                frames = [
                    frame
                    for frame in traceback.extract_tb(error.__traceback__)
                    if frame.filename.endswith((".html", ".md"))
                ]
                place = f"{frames[-1].filename}, line {frames[-1].lineno}" if frames else self.templates
                raise InputError(
                    f"{place}: the template failed ({error}). Correct it, or leave out --templates."
                ) from None
            raise InputError(
                f"{self.origin}: the parts of its record do not fit together ({error!r}). Use the report as it was"
                " written."
            ) from None

    def _html(self, kind: str, escapes: dict[int, str]) -> str:
        from markupsafe import Markup

        from reportgen.render import charts

        env, view = environment(self.templates, html=True), self.view

        def source(name: str) -> str:
            assert env.loader is not None
            return env.loader.get_source(env, name)[0]

        def chart(name: str, *arguments: str) -> str:
            key = (name, *arguments, "".join(map(chr, escapes)))
            if key not in self._charts:
                self._charts[key] = charts.draw(name, view, escapes, *arguments)
            return self._charts[key]

        sheets = [source("report.css"), source("print.css" if kind == "pdf" else "screen.css"), charts.swatch_css()]
        sheets += [f"@page {{ size: {view.options.page_size} }}", self.record.document.stylesheet or ""]
        # Browsers hash the text with its line breaks normalised. "\3c" is "<" to CSS, but ends no element.
        style = "\n".join("\n".join(sheets).splitlines()).replace("<", "\\3c ").replace("\0", "")
        script = source("report.js") if kind == "html" else ""
        policy = (
            f"default-src 'none'; img-src data:; font-src data:; style-src {_hash(style)}; script-src {_hash(script)};"
            " base-uri 'none'; form-action 'none'"
        )
        SHORT_NAMES.set(view.short_names)
        return env.get_template("report.html").render(
            view=view,
            record=self.record,
            options=view.options,
            chart=chart,
            openers=OPENERS,
            on_screen=kind == "html",
            stamp=self.stamp(kind),
            policy=Markup(policy),
            style=Markup(style),
            script=Markup(script),
            embedded_record=Markup(archive.html_element(self.record) if kind == "html" else ""),
        )


def _hash(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
