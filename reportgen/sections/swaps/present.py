"""This section shows the rows on which two models decide differently."""

from collections.abc import Iterator
from operator import itemgetter

from reportgen._util.wording import amount, number
from reportgen.document import cells
from reportgen.document.blocks import (
    Block,
    Cell,
    Lines,
    Paragraph,
    Table,
)
from reportgen.sections.page import Page
from reportgen.sections.tables import size_heading


def title(_: Page) -> str:
    return "What would a switch change?"


def opener(page: Page) -> str | None:
    if not any(swap.fixed + swap.broken for swap in page.record.swaps):
        return None
    swap = page.record.swaps[0]
    unit = " by weight" if page.options.weight else " row" if swap.fixed == 1 else " rows"
    is_retuned = swap.against == page.record.champion and page.by_name[swap.against].as_given is not None
    old = f"{swap.against}, at its own best threshold," if is_retuned else swap.against
    return f"Switching from {old} to {swap.model} fixes {amount(swap.fixed)}{unit} and breaks {amount(swap.broken)}."


def is_standard(page: Page) -> bool:
    return page.record.champion is not None


def blocks(page: Page) -> Iterator[Block]:
    swap, in_use = page.record.swaps[0], " in use" * bool(page.options.prevalence)
    net = f"{number(swap.net.value, 3, True)} ({cells.interval(swap.net, 3, True) or 'no interval'})"
    note = f"The share of rows{in_use} that are right changes by {net}."
    note += " These are the two median runs." * bool(page.options.run)
    if not (swap.newly_flagged and swap.newly_cleared):
        yield Paragraph(note, "note")
        return
    lines = Lines([("Newly flagged", swap.newly_flagged), ("Newly cleared", swap.newly_cleared)])
    columns = [
        lines.text(f"Under {swap.model}", itemgetter(0)),
        lines.column(size_heading(page), lambda each: cells.count(each[1].rows)),
        lines.column("Positives", lambda each: cells.count(each[1].positives)),
        lines.column(
            f"Positive rate{in_use}",
            lambda each: cells.estimated_share(each[1].positive_rate) if each[1].rows else Cell("no rows"),
        ),
    ]
    yield Table("swaps", f"The rows on which the two decide differently. {note}", columns)
