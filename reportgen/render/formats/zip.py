"""Writes a zip of every table as CSV, every figure as SVG and PNG, the comparison for a paper, and the record."""

import io
import zipfile

from reportgen.record import archive
from reportgen.render import paper
from reportgen.render.documents import Documents
from reportgen.render.formats import json

TITLE = "tables and figures"


def render(documents: Documents) -> bytes:
    from reportgen.render import charts

    files = {archive.ATTACHMENT: json.render(documents)}
    captions = (f"tables/{name}.csv: {table.title}\n" for name, table in documents.tables.items())
    files["captions.txt"] = "".join(captions).encode()
    files |= {f"tables/{name}.csv": table.csv() for name, table in documents.tables.items()}
    with documents.guarded():
        files["paper/comparison.tex"] = paper.table(documents.page).encode()
        files["paper/methods_and_results.txt"] = paper.paragraph(documents.page).encode()
    with documents.guarded(), charts.figures(documents.charts, documents.page) as figures:
        for name, figure in figures.items():
            image = io.BytesIO()
            figure.savefig(image, format="png", dpi=300, metadata={"Software": None})
            files |= {f"figures/{name}.svg": charts.as_svg(figure).encode(), f"figures/{name}.png": image.getvalue()}
    saved = io.BytesIO()
    with zipfile.ZipFile(saved, "w") as bundle:
        for name, data in files.items():
            entry = zipfile.ZipInfo(name)  # dated 1980, so the bytes do not depend on the day
            entry.external_attr = 0o644 << 16
            bundle.writestr(entry, data, zipfile.ZIP_DEFLATED)
    return saved.getvalue()
