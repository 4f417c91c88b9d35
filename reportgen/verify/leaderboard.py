"""Checks the text of a leaderboard against the record, whatever version laid it out.

Every layout so far gives each model a row of the same figures in the same order. One that changes them must add its
order here.
"""

import re
from collections.abc import Sequence
from decimal import Decimal

from reportgen._util.wording import number, printable
from reportgen.sections.page import Page
from reportgen.sections.record import ModelResult

_NUMBER = re.compile(r"[−-]?\d[\d,]*(?:\.\d+)?(?:e[−+-]?\d+)?")


def leaderboard_faults(page: Page, tables: list[str]) -> list[str]:
    """`tables` holds the text around page one's leaderboard, then that of the full one if there is any."""
    faults = []
    for text, models in zip(tables or [""], (page.on_page_one, page.models), strict=False):
        numbers, start = list(_NUMBER.finditer(text)), 0
        for model in models:
            if not (figures := _figures(page, model)):
                continue
            runs = (at for at in range(start, len(numbers) - len(figures) + 1) if _shows(numbers[at:], figures))
            at = next((at for at in runs if _is_named(model.name, text[: numbers[at].start()], numbers[:start])), None)
            if at is None:
                shown = ", ".join(number(model.metrics[name].value) for name in page.headline)
                faults.append(f"the leaderboard's row for {model.name} is not what its record gives ({shown}, ...).")
            else:
                start = at + len(figures)
        baseline = page.record.baseline.metrics
        trivial = [
            found.value
            for name in (*page.headline, *_columns(page))
            if (found := baseline.get(name)) and found.value is not None
        ]
        if not any(_shows(numbers[at:], trivial) for at in range(start, len(numbers) - len(trivial) + 1)):
            faults.append("the leaderboard's baseline is not what its record gives.")
    return faults


def _columns(page: Page) -> list[str]:
    names = ["precision", "recall"] + ["accuracy"] * (len(page.headline) < 3)
    return [name for name in names if name not in page.headline]


def _figures(page: Page, model: ModelResult) -> list[float]:
    figures: list[float | None] = []
    for metric in page.headline:
        found = model.metrics[metric]
        figures += [page.record.rankings[metric].ranks.get(model.name), found.value, found.low, found.high]
    figures += [model.metrics[name].value for name in _columns(page)]
    return [figure for figure in (*figures, model.decision.printed_threshold) if figure is not None]


def _shows(numbers: Sequence[re.Match[str]], figures: list[float]) -> bool:
    return all(_is_rounded(text[0], figure) for text, figure in zip(numbers, figures, strict=False))


def _is_rounded(text: str, figure: float) -> bool:
    shown = Decimal(text.replace("−", "-").replace(",", ""))
    last_digit = int(shown.as_tuple().exponent)
    if last_digit == 0 or abs(last_digit) > 400:  # only a rank has no decimals
        return shown == Decimal(figure)
    return abs(float(shown) - figure) <= 0.5001 * 10.0 ** min(last_digit, 300)


def _is_named(name: str, before: str, earlier: Sequence[re.Match[str]]) -> bool:
    """Whether the row starts with this name. A PDF may give other scripts in another order, or as code points."""
    row = "".join(before[earlier[-1].end() if earlier else 0 :].split())
    label = re.escape("".join(printable(name).split()))
    return not name.isascii() or re.search(rf"{label}(champion|candidate)?(n/a|[★–])*$", row) is not None
