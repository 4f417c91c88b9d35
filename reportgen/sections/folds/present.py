"""The section's conclusion and its wording, and what its template needs."""

from reportgen._util.wording import number
from reportgen.sections.folds.record import FoldsConclusion
from reportgen.sections.page import Page


def title(_: Page) -> str:
    return "Folds"


def conclude(page: Page) -> FoldsConclusion | None:
    spreads = page.record.fold_spreads
    return FoldsConclusion(spreads[0]) if spreads else None


def word(found: FoldsConclusion, page: Page) -> str:
    first = found.leader
    wins = f", and wins {first.wins or 'none'} of them" if len(page.models) > 1 else ""
    return (
        f"Across {first.folds} folds, {first.model} has {page.title(first.metric)} from {number(first.lowest)} to"
        f" {number(first.highest)}{wins}. The rest of this report pools the folds."
    )
