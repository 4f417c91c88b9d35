"""Lays the HTML out as a tagged PDF/A-3u, with the record attached."""

import contextlib
import io
from datetime import datetime
from importlib import metadata
from pathlib import Path

from reportgen._util.errors import InputError, ReportgenError
from reportgen.execution import scratch
from reportgen.record import archive, codec
from reportgen.render import fonts
from reportgen.render.documents import Documents
from reportgen.render.formats import html

TITLE = "PDF"
_INSTALL_PANGO = """\
The PDF was not written: it needs the Pango library, which did not load. The loader says: {}
Install it, then run the command again:
  Debian, Ubuntu: sudo apt-get install libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0
  macOS:          brew install pango
                  If you have it: export DYLD_FALLBACK_LIBRARY_PATH="$(brew --prefix)/lib"
  Windows:        pacman -S mingw-w64-x86_64-pango (in MSYS2)
                  If you have it: set WEASYPRINT_DLL_DIRECTORIES to the folder of its DLLs"""


def render(documents: Documents) -> bytes:
    documents.check_templates()
    with documents.guarded(), scratch.folder() as folder:
        record = codec.encode(documents.saved.content)
        escapes = fonts.escapes_for(record.decode())
        markup = html.markup(documents, "pdf", stamp(), escapes).translate(escapes)
        return write(markup, record, archive.ATTACHMENT, documents.record.provenance.time, folder)


def stamp() -> str:
    return f"{html.stamp()}, weasyprint {metadata.version('weasyprint')}, pango {pango_version()}"


def pango_version() -> int:
    try:
        with contextlib.redirect_stdout(io.StringIO()):  # WeasyPrint prints advice of its own there
            from weasyprint.text.ffi import pango
    except (OSError, ImportError) as error:
        raise ReportgenError(_INSTALL_PANGO.format(str(error).partition("  Additionally")[0])) from None
    return int(pango.pango_version())


def write(markup: str, attached: bytes, name: str, time: str, folder: Path) -> bytes:
    pango_version()  # fails with advice if Pango is missing
    import weasyprint
    from weasyprint.text.fonts import FontConfiguration
    from weasyprint.urls import FatalURLFetchingError, URLFetcher, URLFetcherResponse

    # With fonts of its own, a machine without any can still write a PDF, and every machine writes the same one.
    urls = {face: f"data:font/ttf,{at}" for at, face in enumerate(fonts.bundled())}
    faces = {urls[face]: path for face, path in fonts.bundled().items()}

    class Fetcher(URLFetcher):  # type: ignore[misc]
        def fetch(self, url: str, headers: object = None) -> object:
            return URLFetcherResponse(url, faces[url].read_bytes()) if url in faces else super().fetch(url, headers)

    fetcher, configuration = Fetcher(allowed_protocols={"data"}, fail_on_errors=True), FontConfiguration()
    configuration._folder = folder  # its own would stay behind until the garbage collector ran
    rules = "".join(
        f'@font-face {{ font-family: "{family}"; font-weight: {weight}; src: url("{url}") }}'
        for (family, weight), url in urls.items()
    )
    created = datetime.fromisoformat(time)
    attachment = weasyprint.Attachment(
        string=attached,
        name=name,
        description="The record behind this report",
        created=created,
        modified=created,
        relationship="Data",
    )
    try:
        written: bytes = weasyprint.HTML(string=markup, url_fetcher=fetcher, base_url="file:///").write_pdf(
            stylesheets=[weasyprint.CSS(string=rules, font_config=configuration, url_fetcher=fetcher)],
            font_config=configuration,
            attachments=[attachment],
            pdf_variant="pdf/a-3u",
            pdf_tags=True,
        )
    except FatalURLFetchingError as error:
        raise InputError(
            f"The stylesheet, logo or a template refers to another file ({error}), and a report fetches nothing. Embed"
            " it as a data: URL."
        ) from None
    return written
