"""Writes page one, for a pull request."""

from collections.abc import Iterator

from reportgen.document.blocks import Block, Heading, Items, Paragraph, Span
from reportgen.render.documents import Documents
from reportgen.render.templates import environment

TITLE = "Markdown"
_MOST_BYTES = 60_000  # GitHub takes 65,536 characters in a comment


def render(documents: Documents) -> bytes:
    documents.check_templates()
    with documents.guarded():
        template = environment(documents.templates, html=False).get_template("summary.md")
        return within_limit(template.render(documents.variables, blocks=list(_blocks(documents))))


def _blocks(documents: Documents) -> Iterator[Block]:
    for block in documents.at("brief")[0].blocks:
        yield block
        if isinstance(block, Paragraph) and block.role == "lead":
            yield from _changes(documents)
    for section in documents.laid_out({"findings": "standard"}):
        for block in section.blocks[section.openers :]:
            if isinstance(block, Items):
                yield Heading("Findings to act on")
            yield block


def within_limit(text: str) -> bytes:
    """Encode a text, cut at the end of a line if it is too long for a comment."""
    data = text.encode()
    if len(data) <= _MOST_BYTES:
        return data
    return data[: data.rfind(b"\n", 0, _MOST_BYTES) + 1] + b"\nThe rest is cut to fit a comment; the HTML has it all.\n"


def _changes(documents: Documents) -> Iterator[Block]:
    page, previous = documents.page, documents.record.previous
    if not previous:
        return
    figures = [
        f"{page.title(change.metric)} {page.figure(change.metric, change.change, True)}"
        for change in previous.changes
        if change.model == page.subject.name and change.metric in page.headline and change.change is not None
    ]
    of_subject = f" For {page.subject.name}: {', '.join(figures)}." if figures else ""
    conclusion = documents.record.conclusions.get("changes")  # not every saved record has one
    yield Paragraph([Span("What changed.", "strong"), f" {conclusion.sentence}" if conclusion else "", of_subject])
