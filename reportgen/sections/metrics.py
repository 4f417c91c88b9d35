"""What is each model's value of every metric?"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from reportgen.document import cells
from reportgen.document.blocks import Block, Cell, Column, Lines, Table
from reportgen.sections.bands import SEPARATION
from reportgen.sections.page import Page
from reportgen.sections.section import SectionSpec
from reportgen.sections.tables import heading, missing_of, released_heading, standard_if

if TYPE_CHECKING:
    from reportgen.sections.record import ModelResult


_ELSEWHERE = {"calibration_slope", "calibration_in_the_large", "exact_match", "psi", "expected_cost", *SEPARATION}
# With one label in each row, these are accuracy or recall again.
_REPEATS = {"macro": ["balanced_accuracy"], "weighted": ["recall"], "micro": ["precision", "recall", "f1"]}


def title(_: Page) -> str:
    return "Every metric"


def opener(_: Page) -> str:
    return ""


def _names(page: Page) -> list[str]:
    """Return the metrics to show, each once. The other averages are in the record."""
    average = page.record.average
    may_repeat = _REPEATS.get(average, []) if average and page.record.task == "multiclass" else []

    def is_repeat(name: str) -> bool:
        if name not in may_repeat:
            return False
        twin = "recall" if name == "balanced_accuracy" else "accuracy"
        gaps = [(model.metrics[name].value or 0) - (model.metrics[twin].value or 0) for model in page.featured]
        return all(abs(gap) < 1e-12 for gap in gaps)

    shown = [
        name
        for name in page.subject.metrics
        if name not in _ELSEWHERE
        and not is_repeat(name)
        and (not page.metrics[name].average or name in page.headline)
        and any(model.metrics[name].value is not None for model in page.featured)
    ]
    places = {name: at for at, name in enumerate(page.metrics)}
    return sorted(shown, key=lambda name: places.get(page.metrics[name].base, 0))


def blocks(page: Page) -> Iterator[Block]:
    lines = Lines(_names(page))
    if not lines.items:
        return
    per_table = 5 if len(page.featured) <= 5 else 4

    def column(model: ModelResult) -> Column:
        return lines.column(model.name, lambda name: cells.estimate(model.metrics[name], page.places(name)))

    def name(metric: str) -> Cell:
        title = heading(page, metric)
        return Cell(title, title if metric == "accuracy" else released_heading(page, metric))

    for start in range(0, len(page.featured), per_table):
        models = page.featured[start : start + per_table]
        caption = f"Each value with its {page.level} interval, at the thresholds of page one"
        caption += f". Lower is better for the Brier score and losses.{missing_of(page, models, lines.items)}"
        columns = [lines.text("Metric", name), *map(column, models)]
        detail = standard_if(start == 0 or page.subject in models)
        yield Table("metrics", caption, columns, style="dense", detail=detail)


SECTION = SectionSpec("metrics", title, opener, blocks)
