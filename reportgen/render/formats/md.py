"""Page one, for a pull request."""

from reportgen.render.documents import Documents
from reportgen.render.templates import environment

TITLE = "Markdown"


def render(documents: Documents) -> bytes:
    documents.check_templates()
    with documents.guarded():
        return (
            environment(documents.templates, html=False).get_template("summary.md").render(documents.variables).encode()
        )
