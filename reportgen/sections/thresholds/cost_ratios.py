"""The best model and threshold for each of some prices of a miss, from the counts that the explorer has too."""

from collections.abc import Iterator
from typing import NamedTuple

from reportgen.document import cells
from reportgen.document.blocks import Cell, Column, Lines, Table
from reportgen.sections.page import Page
from reportgen.sections.tables import in_thousand, name_of, standard_if
from reportgen.sections.thresholds.explorer import is_on_offer, stops_of

_RATIOS = (0.2, 1, 2, 5, 10, 20, 50)


class _Option(NamedTuple):
    model: str | None  # None for flagging nothing
    threshold: float | None
    caught: float
    missed: float
    false_alarms: float

    def cost(self, ratio: float) -> float:
        return round(self.false_alarms + ratio * self.missed, 3)


def cost_ratios(page: Page) -> Iterator[Table]:
    models = sorted(page.featured, key=lambda model: model is not page.subject)
    options = [
        _Option(model.name, point.threshold, point.caught, point.missed, point.false_alarms)
        for model in models
        if is_on_offer(page, model)
        for point in stops_of(page, model)
    ]
    if not options:
        return
    options.insert(0, _Option(None, None, 0, options[0].caught + options[0].missed, 0))
    best = {ratio: _cheapest(options, ratio) for ratio in _RATIOS}
    lines = Lines(list(best.values()))

    def count(title: str, field: str) -> Column:
        return lines.column(title, lambda option: Cell(in_thousand(getattr(option, field)), getattr(option, field)))

    columns = [
        Column("A miss costs", [Cell(f"{ratio:g}", ratio) for ratio in best], "Cost ratio"),
        lines.text("Model", lambda option: name_of(page, option.model) if option.model else "Flag nothing"),
        lines.column("Threshold", lambda option: cells.threshold(option.threshold) if option.model else Cell("–")),
        count("Caught", "caught"),
        count("Missed", "missed"),
        count("False alarms", "false_alarms"),
        Column("Cost", [cells.decimal(option.cost(ratio), 0) for ratio, option in best.items()]),
    ]
    caption = (
        f"The cheapest choice if a false alarm costs 1, in {page.per_thousand}. It was picked and counted on the same"
        " rows; for figures to expect, build again with --cost-fp and --cost-fn."
    )
    yield Table("cost_ratios", caption, columns, style="dense", detail=standard_if(page.options.cost_fp is None))


def _cheapest(options: list[_Option], ratio: float) -> _Option:
    return min(options, key=lambda option: option.cost(ratio))
