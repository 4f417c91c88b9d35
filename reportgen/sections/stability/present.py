"""This section compares the scores with those of earlier rows."""

from collections.abc import Iterator

from reportgen._util.wording import listed, number
from reportgen.document import cells
from reportgen.document.blocks import (
    Block,
    Figure,
    Lines,
    Table,
)
from reportgen.sections.page import Page
from reportgen.sections.record import ModelResult
from reportgen.sections.stability.record import LARGE_SHIFT
from reportgen.sections.tables import missing_of, model_column


def title(_: Page) -> str:
    return "Have the scores moved?"


def opener(page: Page) -> str | None:
    if not with_shift(page):
        return None
    indices = {model.name: model.metrics["psi"] for model in page.models if _has_shift(model)}
    shifted = page.flagged("population_shift")
    unsure = [name for name, psi in indices.items() if name not in shifted and (psi.high or 0) >= LARGE_SHIFT]
    rows = "the reference" if page.options.reference else "the validation rows"
    largest = (
        f"the largest population stability index (PSI) is {number(max(psi.value or 0 for psi in indices.values()))}"
    )
    if shifted:
        return f"The scores of {listed(shifted, 4)} have clearly moved far from {rows}: {largest}."
    if unsure:
        return f"A large shift from {rows} can be neither shown nor ruled out for {listed(unsure, 4)}: {largest}."
    return f"No model’s scores have moved far from {rows}: {largest}, where {LARGE_SHIFT} is usually called large."


def _has_shift(model: ModelResult) -> bool:
    return model.shift is not None and model.metrics["psi"].value is not None


def with_shift(page: Page) -> list[ModelResult]:
    return list(filter(_has_shift, page.featured))


def is_standard(page: Page) -> bool:
    return bool(page.options.reference) or page.asks_for("psi")


def blocks(page: Page) -> Iterator[Block]:
    lines, scores = Lines(with_shift(page)), "scores" if page.record.task == "binary" else "top scores"
    caption = (
        f"The share of the rows in each tenth of the reference’s {scores}. Without a shift, the dots top the bars."
    )
    yield Figure(("stability",), caption, "The share of the rows in each bin of the reference scores, then and now.")
    columns = [
        model_column(page, lines),
        lines.column(
            "Size of the reference",
            lambda each: cells.count(each.shift.reference_rows if each.shift else 0),
            "Reference rows",
        ),
    ]
    columns.append(lines.column("PSI", lambda each: cells.estimate(each.metrics["psi"])))
    caption = (
        f"The population stability index (PSI). From {LARGE_SHIFT} it is a large"
        f" shift.{missing_of(page, page.featured, ['psi'])}"
    )
    yield Table("stability", caption, columns, [each.name in page.flagged("population_shift") for each in lines.items])
