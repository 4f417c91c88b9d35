"""Page one, for a pull request."""

from reportgen.render.documents import Documents
from reportgen.render.templates import environment

TITLE = "Markdown"
_MOST_BYTES = 60_000  # GitHub takes 65,536 characters in a comment


def render(documents: Documents) -> bytes:
    documents.check_templates()
    with documents.guarded():
        return within_limit(
            environment(documents.templates, html=False).get_template("summary.md").render(documents.variables)
        )


def within_limit(text: str) -> bytes:
    if len(data := text.encode()) <= _MOST_BYTES:
        return data
    return data[: data.rfind(b"\n", 0, _MOST_BYTES) + 1] + b"\nThe rest is cut to fit a comment; the HTML has it all.\n"
