"""Numbers the tables and figures of one document as its templates make them, and keeps them for the exports."""

import json
import re
from collections.abc import Callable, Collection, Mapping
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, Self

from reportgen._util.wording import printable
from reportgen.render.sheets import Sheet, Value, read_table


class Printed(str):
    """Text that remembers what it rounds or shortens."""

    values: tuple[Value, ...]

    def __new__(cls, text: str, *values: Value) -> Self:
        made = super().__new__(cls, text)
        made.values = values
        return made


class Chart(str):
    """A chart's URL, with that of its form for a narrow screen, and what draws it."""

    narrow: str | None
    call: tuple[str, ...]

    def __new__(cls, url: str, call: tuple[str, ...], narrow: str | None = None) -> Self:
        made = super().__new__(cls, url)
        made.call, made.narrow = call, narrow
        return made


@dataclass
class Exhibits:
    on_screen: bool
    tables: dict[str, Sheet] = field(default_factory=dict)
    figures: dict[str, tuple[str, ...]] = field(default_factory=dict)  # the call of each
    printed: list[tuple[Value, ...]] | None = None  # in the table that is being made


# Of the document being rendered. A macro or a filter cannot see the variables of the page.
CURRENT: ContextVar[Exhibits] = ContextVar("exhibits")


def marked(value: object) -> object:
    """What a template prints; inside a table, a number is tagged with its place among the printed values."""
    from markupsafe import Markup

    printed = CURRENT.get().printed
    shown = printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value
    if printed is None or not (isinstance(value, Printed) or type(value) is int):
        return shown
    printed.append(value.values if isinstance(value, Printed) else (int(str(value)),))
    return Markup("<data data-at={}>{}</data>").format(len(printed) - 1, shown)


def add_table(name: str, caption: str, about: Mapping[str, str], body: Callable[[], str]) -> dict[str, Any]:
    from markupsafe import Markup

    own = CURRENT.get()
    own.printed = []
    markup = str(body())
    columns, rows = read_table(markup, own.printed)
    rows = [[*row, *map(printable, about.values())] for row in rows]
    sheet = Sheet(f"Table {len(own.tables) + 1}", printable(caption), [*columns, *about], rows)
    name, own.printed = _unused(name, own.tables), None
    own.tables[name] = sheet
    return {
        "name": name,
        "label": sheet.label,
        "markup": Markup(re.sub(r"<data data-at=\d+>|</data>", "", markup)),
        "rows": json.dumps(sheet.inert_rows, separators=(",", ":")) if own.on_screen else "",
    }


def add_figure(source: str) -> dict[str, Any]:
    own, chart = CURRENT.get(), source if isinstance(source, Chart) else Chart(source, ())
    name = _unused(chart.call[0] if chart.call else "figure", own.figures)
    own.figures[name] = chart.call
    return {"name": name, "label": f"Figure {len(own.figures)}", "narrow": chart.narrow}


def _unused(name: str, taken: Collection[str]) -> str:
    return next(each for at in range(1, len(taken) + 2) if (each := f"{name}_{at}" if at > 1 else name) not in taken)
