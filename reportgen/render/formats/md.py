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
        yield from _changes(documents) if isinstance(block, Paragraph) and block.role == "lead" else ()
    appendix = documents.laid_out({"findings": "standard"})
    for block in (block for section in appendix for block in section.blocks[section.openers :]):
        if isinstance(block, Items):
            yield Heading("Findings to act on")
        yield block


def within_limit(text: str) -> bytes:
    if len(data := text.encode()) <= _MOST_BYTES:
        return data
    return data[: data.rfind(b"\n", 0, _MOST_BYTES) + 1] + b"\nThe rest is cut to fit a comment; the HTML has it all.\n"


def _changes(documents: Documents) -> Iterator[Block]:
    page, previous = documents.page, documents.record.previous
    if previous:
        own = [
            change
            for change in previous.changes
            if change.model == page.subject.name and change.metric in page.headline and change.change is not None
        ]
        figures = ", ".join(f"{page.title(each.metric)} {page.figure(each.metric, each.change, True)}" for each in own)
        yield Paragraph(
            [
                Span("What changed.", "strong"),
                f" {documents.record.conclusions['changes'].sentence}",
                (f" For {page.subject.name}: {figures}." if own else ""),
            ]
        )
