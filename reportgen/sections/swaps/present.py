"""The section's conclusion and its wording, and what its template needs."""

from reportgen._util.wording import amount, percent, quoted
from reportgen.sections.page import Page
from reportgen.sections.swaps.record import Moved, SwapsConclusion


def title(_: Page) -> str:
    return "What a switch changes"


def conclude(page: Page) -> SwapsConclusion | None:
    swaps = page.record.swaps
    return SwapsConclusion(swaps[0].fixed, swaps[0].broken) if swaps and swaps[0].fixed + swaps[0].broken else None


def word(found: SwapsConclusion, page: Page) -> str:
    swap = page.record.swaps[0]
    unit = " by weight" if page.options.weight else " row" if found.fixed == 1 else " rows"
    text = (
        f"Switching from {swap.against} to {swap.model} fixes {amount(found.fixed)}{unit} and breaks"
        f" {amount(found.broken)}."
    )
    sides: dict[str, Moved | None] = {"flagged": swap.newly_flagged, "cleared": swap.newly_cleared}
    rates = [
        f"{percent(rows.positive_rate.value, 0)} of the newly {how} rows"
        for how, rows in sides.items()
        if rows and rows.rows
    ]
    if not rates:
        return text
    in_use = " at the prevalence in use" * bool(page.options.prevalence)
    return f"{text} The class {quoted(page.record.positive)} is {' and '.join(rates)}{in_use}."
