"""The text of a ranking, checked against the record whatever version laid it out."""

import re
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal

from reportgen._util.wording import listed, number, printable
from reportgen.sections.page import Page

_DECIMAL = re.compile(r"[−-]?\d[\d,]*\.\d+(?:e[−+-]?\d+)?")
# Between a row's name and its first figure stand a note such as "choice" or "fails f1>=0.8", and ranks. Prose has more.
_START_OF_ROW = re.compile(r"(?:[a-z\s,]*fails\s+\S+)?[a-z\d\s,:★–/]{0,60}?[−-]?\d[\d,]*\.\d")
_FEWEST_SHOWN = 3  # every layout's page one has at least this many of the leading models
_REACH = 16  # the most decimals in one row


def ranking_as_shown(page: Page) -> dict[str, list[float]]:
    """Return, for each model, the figures that its row of the ranking shows."""
    values = {model.name: [model.metrics[metric].value for metric in page.headline] for model in page.models}
    return {name: [value for value in row if value is not None] for name, row in values.items()}


def leaderboard_faults(page: Page, figures: Mapping[str, list[float]], texts: Sequence[str]) -> list[str]:
    """Check that each model in some rankings has a row with its figures. The first text holds page one's."""
    faults = []
    leaders = [model.name for model in page.models[:_FEWEST_SHOWN]]
    labels = {name: {printable(name), printable(page.short(name))} for name in figures}
    for text in texts or [""]:
        for name, values in figures.items():
            rows = list(_rows(text, labels, name))
            is_due = rows or (name in leaders and name.isascii())  # a PDF may give other scripts in another order
            if values and is_due and not any(_shows(row, values) for row in rows):
                faults.append(
                    f"the leaderboard's row for {name} is not what its record gives ({listed(map(number, values))})."
                )
        baseline = page.record.baseline.metrics["f1"].value
        if baseline is not None and not _shows(_DECIMAL.findall(text), [baseline]):
            faults.append("the leaderboard's baseline is not what its record gives.")
    return faults


def _rows(text: str, labels: Mapping[str, set[str]], name: str) -> Iterator[list[str]]:
    """Yield the decimals after each mention of a model that starts a row: one with no other model before them."""
    spellings = sorted({label for variants in labels.values() for label in variants}, key=len, reverse=True)
    pattern = "|".join(r"\s*".join(map(re.escape, "".join(label.split()))) for label in spellings)
    mentions = list(re.finditer(rf"(?<![\w.])(?:{pattern})(?![\d_.])", text))
    wanted = {"".join(label.split()) for label in labels[name]}
    for mention, after in zip(mentions, [*mentions[1:], None], strict=False):
        rest = text[mention.end() : after.start() if after else None]
        if "".join(mention[0].split()) in wanted and _START_OF_ROW.match(rest):
            yield _DECIMAL.findall(rest)[:_REACH]


def _shows(decimals: Sequence[str], figures: Sequence[float]) -> bool:
    return all(any(_is_rounded(text, figure) for text in decimals) for figure in figures)


def _is_rounded(text: str, figure: float) -> bool:
    shown = Decimal(text.replace("−", "-").replace(",", ""))
    last_digit = min(max(int(shown.as_tuple().exponent), -300), 300)
    return abs(float(shown) - figure) <= 0.5001 * 10.0**last_digit
