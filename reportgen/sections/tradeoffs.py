"""What does quality cost in latency, size, or another number that the user gave?"""

from __future__ import annotations

from collections.abc import Iterator

from reportgen._util.wording import agree, listed
from reportgen.document.blocks import (
    Block,
    Figure,
)
from reportgen.options.rules import rules_on_numbers
from reportgen.sections.page import Page
from reportgen.sections.section import SectionSpec


def title(page: Page) -> str:
    return f"Is the quality worth the {number_key(page)}?"


def opener(page: Page) -> str | None:
    given, key = numbers(page), number_key(page)
    if len(given) < 2:
        return None
    tied = {name: value for name, value in given.items() if name in page.record.recommendation.contenders}
    title = page.title(page.deciding)
    if not tied:
        return f"No model that could be recommended on {title} has a value of {key}."
    _, direction = page.options.preference
    best = max(tied.values()) if direction == "highest" else min(tied.values())
    leaders = [name for name in tied if tied[name] == best]
    if len(tied) == 1:
        return (
            f"{leaders[0]} has a {key} of {best:g}, and no other model with that number could be"
            f" recommended on {title}."
        )
    verb = agree(len(leaders), "has", "share")
    return (
        f"Of the {len(tied)} models that could be the best on {title}, {listed(leaders)} {verb} the"
        f" {direction} {key}, {best:g}."
    )


def number_key(page: Page) -> str:
    """Return the name of the number to weigh: the preferred one, or else one that a rule names, or else the first."""
    return page.options.preference[0] or _ruled_key(page) or next(iter(page.options.number_keys), "")


def numbers(page: Page) -> dict[str, float]:
    """Return the number of each model that has it, and a value of the deciding metric to set against it."""
    ranked = (model.name for model in page.models if model.metrics[page.deciding].value is not None)
    return {name: value for name in ranked if (value := page.options.number(name, number_key(page))) is not None}


def is_standard(page: Page) -> bool:
    return page.options.prefer is not None or _ruled_key(page) is not None


def _ruled_key(page: Page) -> str | None:
    return next((rule.metric for rule in rules_on_numbers(page.options.require, page.metrics)), None)


def blocks(page: Page) -> Iterator[Block]:
    caption = f"Lines are {page.level} intervals, and a filled dot could be the best."
    yield Figure(("tradeoff",), caption, f"{page.title(page.deciding)} against {number_key(page)} for each model.")


SECTION = SectionSpec("tradeoffs", title, opener, blocks, is_standard=is_standard)
