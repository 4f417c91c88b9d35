"""This section says how many true labels the models speak against, and between which classes."""

from collections.abc import Iterator

from reportgen.document import cells
from reportgen.document.blocks import Block, Lines, Table
from reportgen.sections.page import Page


def title(_: Page) -> str:
    return "Are the true labels right?"


def is_standard(page: Page) -> bool:
    return page.finding("label_noise") is not None


def opener(page: Page) -> str | None:
    suspects = page.record.suspects
    if suspects is None:
        return None
    if not suspects.low:
        return (
            "Wrong labels cannot be told from events that no model could foresee here, so they are not counted. The"
            " file that --errors writes ranks the rows by how doubtful their label is."
        )
    text = f"About {suspects.rows:,} true labels ({suspects.low:,} to {suspects.high:,}) look wrong."
    if suspects.left_out and len(page.models) > 1:
        effect = (
            f"{suspects.best_without} would be clearly ahead" if suspects.best_without else "the choice would stand"
        )
        text += f" Without the {suspects.left_out:,} likeliest, {effect}."
    return f"{text} They are only suspects: models that share a blind spot also agree."


def blocks(page: Page) -> Iterator[Block]:
    found = page.record.suspects
    if found and found.low and (lines := Lines(found.pairs)).items:
        columns = [
            lines.text("Labelled", lambda each: each.given),
            lines.text("More likely", lambda each: each.likelier),
            lines.column("Rows", lambda each: cells.count(each.rows)),
        ]
        yield Table("suspects", "The commonest kinds of suspect label, as estimated counts.", columns)
