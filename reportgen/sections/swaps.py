"""What would a switch of models change? These are the rows that it fixes and breaks, and the swap set."""

from __future__ import annotations

from collections.abc import Iterator

from reportgen._util.wording import amount, number
from reportgen.decision.estimates import estimate
from reportgen.decision.review import Review
from reportgen.document import cells
from reportgen.document.blocks import (
    Block,
    Cell,
    Column,
    Lines,
    Paragraph,
    Table,
)
from reportgen.engine import summaries
from reportgen.record.core import Count, Estimate, Part
from reportgen.sections.keys import Measured
from reportgen.sections.page import Page
from reportgen.sections.section import SectionSpec
from reportgen.sections.tables import size_heading


class Moved(Part, frozen=True):
    rows: Count
    positives: Count
    positive_rate: Estimate


class Swap(Part, frozen=True):
    model: str
    against: str
    fixed: Count  # rows that only `model` gets right
    broken: Count
    net: Estimate  # fixed less broken, as a share of the rows
    newly_flagged: Moved | None = None  # of two classes
    newly_cleared: Moved | None = None


def measure(review: Review) -> Measured:
    """Count the switch from the rival to the choice or, where the champion stays, from it to its best challenger."""
    if review.rival is None or not (review.subject.has_labels and review.model(review.rival).has_labels):
        return Measured()
    new, old, confidence = review.subject.name, review.rival, review.options.confidence
    if new == review.options.champion:
        new, old = old, new
    swap = review.engine.swap(new, old)

    def moved(rows: summaries.Moved | None) -> Moved | None:
        return None if rows is None else Moved(rows.rows, rows.positives, estimate(rows.rate, confidence))

    sides = moved(swap.newly_flagged), moved(swap.newly_cleared)
    return Measured({"swaps": [Swap(new, old, swap.fixed, swap.broken, estimate(swap.net, confidence), *sides)]})


def title(_: Page) -> str:
    return "What would a switch change?"


def opener(page: Page) -> str | None:
    if not any(swap.fixed + swap.broken for swap in page.record.swaps):
        return None
    swap = page.record.swaps[0]
    rows = "row" if swap.fixed == 1 else "rows"
    unit = "by weight" if page.options.weight else rows
    is_retuned = swap.against == page.record.champion and page.by_name[swap.against].as_given is not None
    old = f"{swap.against}, at its own best threshold," if is_retuned else swap.against
    return f"Switching from {old} to {swap.model} fixes {amount(swap.fixed)} {unit} and breaks {amount(swap.broken)}."


def is_standard(page: Page) -> bool:
    return page.record.champion is not None


def blocks(page: Page) -> Iterator[Block]:
    swap = page.record.swaps[0]
    in_use = " in use" if page.options.prevalence else ""
    interval = cells.interval(swap.net, 3, signed=True) or "no interval"
    net = f"{number(swap.net.value, 3, signed=True)} ({interval})"
    note = f"The share of rows{in_use} that are right changes by {net}."
    if page.options.run:
        note += " These are the two median runs."
    if not (swap.newly_flagged and swap.newly_cleared):
        yield Paragraph(note, "note")
        return
    lines = Lines([swap.newly_flagged, swap.newly_cleared])
    columns = [
        Column(f"Under {swap.model}", [Cell("Newly flagged"), Cell("Newly cleared")], is_text=True),
        lines.column(size_heading(page), lambda moved: cells.count(moved.rows)),
        lines.column("Positives", lambda moved: cells.count(moved.positives)),
        lines.column(
            f"Positive rate{in_use}",
            lambda moved: cells.estimated_share(moved.positive_rate) if moved.rows else Cell("no rows"),
        ),
    ]
    yield Table("swaps", f"The rows on which the two decide differently. {note}", columns)


SECTION = SectionSpec("swaps", title, opener, blocks, is_standard=is_standard, measure=measure)
