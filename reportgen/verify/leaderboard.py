"""The text of a leaderboard is checked against the record, whatever version laid it out.

A layout gives each model a row of figures in one order. One that changes that order must add its own here.
"""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import NamedTuple

from reportgen._util.wording import listed, natural_key, number, printable
from reportgen.sections.page import Page
from reportgen.sections.record import ModelResult, Record
from reportgen.sections.summary.ranking import ranking

_NUMBER = re.compile(r"[−-]?\d[\d,]*(?:\.\d+)?(?:e[−+-]?\d+)?")
_ROLES = r"(champion|candidate|choice|inuse|failsarule|notoffered|,)*"


class _Row(NamedTuple):
    name: str | None  # of a model, but not of the baseline
    figures: list[float]


def leaderboard_faults(page: Page, tables: list[str], is_early_layout: bool) -> list[str]:
    """`tables` holds the text around page one's leaderboard, then that of the full one if there is any."""
    faults = []
    for text, rows in zip(tables or [""], _early_rows(page) if is_early_layout else _rows(page), strict=False):
        numbers, start = list(_NUMBER.finditer(text)), 0
        for name, figures in (row for row in rows if row.figures):
            runs = (at for at in range(start, len(numbers) - len(figures) + 1) if _shows(numbers[at:], figures))
            at = next(
                (at for at in runs if name is None or _is_named(name, text[: numbers[at].start()], numbers[:start])),
                None,
            )
            if at is not None:
                start = at + len(figures)
            elif name is None:
                faults.append("the leaderboard's baseline is not what its record gives.")
            else:
                faults.append(
                    f"the leaderboard's row for {name} is not what its record gives"
                    f" ({listed(map(number, figures), 4)})."
                )
    return faults


def _rows(page: Page) -> Iterator[list[_Row]]:
    for models in (page.on_page_one, page.models):
        _, *columns = (each for each in ranking(page, models, "", "brief").columns if each.detail and not each.minor)
        figures = (
            [float(cell.value) for cell in row if isinstance(cell.value, int | float) and " − " not in cell.text]
            for row in zip(*(each.cells for each in columns), strict=True)
        )
        yield list(map(_Row, [*(page.short(each.name) for each in models), None], figures))


def _early_rows(page: Page) -> Iterator[list[_Row]]:
    """Releases 0.1 and 0.2 showed ranks, and the intervals as numbers."""
    record = page.recorded
    ranked = list(
        dict.fromkeys(name for name in (record.rank_by, "f1", "roc_auc", *record.rankings) if name in record.rankings)
    )
    others = [name for name in ["precision", "recall"] + ["accuracy"] * (len(ranked) < 3) if name not in ranked]
    order = list(
        dict.fromkeys(
            [
                *(name for metric in ranked for name in record.rankings[metric].order),
                *sorted(page.in_use, key=natural_key),
            ]
        )
    )

    def row(model: ModelResult) -> _Row:
        figures: list[float | None] = []
        for metric in ranked:
            found = model.metrics[metric]
            figures += [record.rankings[metric].ranks.get(model.name), found.value, found.low, found.high]
        figures += [*(model.metrics[name].value for name in others), model.decision.printed_threshold]
        return _Row(model.name, [each for each in figures if each is not None])

    trivial = (record.baseline.metrics.get(name) for name in (*ranked, *others))
    baseline = _Row(None, [each.value for each in trivial if each and each.value is not None])
    for names in (_early_page_one(record, order), order):
        yield [*(row(page.in_use[name]) for name in names), baseline]


def _early_page_one(record: Record, order: list[str]) -> list[str]:
    count = 5 if max(map(len, order[:10])) > 40 else 10 if len(order) <= 10 else 8
    named = {record.champion, record.candidate} & set(order)
    others = [name for name in order if name not in named][: count - len(named)]
    return [name for name in order if name in named or name in others]


def _shows(numbers: Sequence[re.Match[str]], figures: list[float]) -> bool:
    return all(_is_rounded(text[0], figure) for text, figure in zip(numbers, figures, strict=False))


def _is_rounded(text: str, figure: float) -> bool:
    shown = Decimal(text.replace("−", "-").replace(",", ""))
    last_digit = int(shown.as_tuple().exponent)
    if last_digit == 0 or abs(last_digit) > 400:  # only a rank has no decimals
        return shown == Decimal(figure)
    return abs(float(shown) - figure) <= 0.5001 * 10.0 ** min(last_digit, 300)


def _is_named(name: str, before: str, earlier: Sequence[re.Match[str]]) -> bool:
    """Return whether the row starts with this name. A PDF may give other scripts in another order, or as code
    points.
    """
    row = "".join(before[earlier[-1].end() if earlier else 0 :].split())
    label = re.escape("".join(printable(name).split()))
    return not name.isascii() or re.search(rf"{label}{_ROLES}(n/a|[★–])*$", row) is not None
