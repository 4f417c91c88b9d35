"""Have the scores moved since development?"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from reportgen._util.wording import listed, number
from reportgen.decision.review import BROKEN, Check, Observation, Review
from reportgen.document import cells
from reportgen.document.blocks import (
    Block,
    Figure,
    Lines,
    Table,
)
from reportgen.execution.threads import for_each
from reportgen.record.core import Part
from reportgen.sections.keys import Measured
from reportgen.sections.page import Page
from reportgen.sections.section import SectionSpec
from reportgen.sections.tables import missing_of, model_column
from reportgen.stats.shift import Shift

if TYPE_CHECKING:
    from reportgen.sections.record import ModelResult


LARGE_SHIFT = 0.25


class ScoreShift(Part, frozen=True):
    edges: list[float]  # the highest score of each bin but the last
    reference: list[float]  # the share of its rows in each
    now: list[float]
    reference_rows: int


def shifts(review: Review) -> dict[str, Shift]:
    if not review.facts.has_reference:
        return {}
    names = [model.name for model in review.ranked]
    return {name: shift for name, shift in zip(names, for_each(review.engine.shift, names), strict=True) if shift}


def measure(review: Review) -> Measured:
    def of_model(shift: Shift) -> ScoreShift:
        before = shift.reference
        return ScoreShift(before.edges.tolist(), before.shares.tolist(), shift.shares.tolist(), before.rows)

    return Measured(models={name: {"shift": of_model(shift)} for name, shift in review.once(shifts).items()})


def population_shift(review: Review) -> Iterator[Observation]:
    by_model = review.once(shifts)
    for name, shift in by_model.items():
        psi, p = review.model(name).measures["psi"].value, min(shift.p * len(by_model), 1.0)
        if psi >= LARGE_SHIFT and p < review.alpha:
            yield Observation(
                name,
                f"The scores of {name} have moved from the reference by more than sampling explains: PSI is"
                f" {number(psi)}, and {LARGE_SHIFT} is usually called large.",
                "Find out how these rows differ, and check the threshold and the calibration on them.",
                {"psi": psi, "p_adjusted": p},
            )


CHECKS = (Check(population_shift, "warning", 112, BROKEN),)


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
            lambda model: cells.count(model.shift.reference_rows if model.shift else 0),
            "Reference rows",
        ),
        lines.column("PSI", lambda model: cells.estimate(model.metrics["psi"])),
    ]
    caption = (
        f"The population stability index (PSI). From {LARGE_SHIFT} it is a large"
        f" shift.{missing_of(page, page.featured, ['psi'])}"
    )
    shifted = page.flagged("population_shift")
    yield Table("stability", caption, columns, [model.name in shifted for model in lines.items])


SECTION = SectionSpec("stability", title, opener, blocks, is_standard=is_standard, measure=measure, checks=CHECKS)
