"""This section says what the learning curves show."""

from collections.abc import Iterator

from reportgen._util.wording import amount, listed
from reportgen.document import cells
from reportgen.document.blocks import (
    Block,
    Figure,
    Lines,
    Paragraph,
    Table,
)
from reportgen.sections.learning.record import LearningCurve
from reportgen.sections.page import Page
from reportgen.sections.tables import name_of

_OUTLOOKS = {"improving": "should help", "plateau": "is unlikely to help", "worsening": "hurts"}


def title(page: Page) -> str:
    return "Would longer training help?" if learning_curves(page)[0].axis == "epoch" else "Would more data help?"


def opener(page: Page) -> str | None:
    curves = learning_curves(page)
    if not curves:
        return None
    verdicts = {curve.model: curve.verdict for curve in curves}

    def models(verdict: str) -> list[str]:
        return [name for name, reached in verdicts.items() if reached == verdict]

    more = "Longer training" if curves[0].axis == "epoch" else "More data"
    parts = [f"{outlook} {listed(models(verdict))}" for verdict, outlook in _OUTLOOKS.items() if models(verdict)]
    sentences = [f"{more} {'; it '.join(parts)}."] if parts else []
    if unclear := models("unclear"):
        sentences.append(f"The curves do not settle whether {more.lower()} would help {listed(unclear, 5, 'or')}.")
    return " ".join(sentences)


def learning_curves(page: Page) -> list[LearningCurve]:
    return [curve for model in page.featured for curve in page.record.learning_curves if curve.model == model.name]


def blocks(page: Page) -> Iterator[Block]:
    lines = Lines(learning_curves(page))
    with_gap = any(each.gap is not None for each in lines.items)
    caption = "Learning curves, with bands of one standard deviation." + " A wide gap means overfitting." * with_gap
    caption += " The upright line is the best epoch." * (lines.items[0].axis == "epoch")
    yield Figure(("learning",), caption, "Training and validation curves for each model.", detail="full")
    yield Figure(("learning_of_choice",), caption, "Training and validation curves.", is_digest=True)
    yield from (
        Paragraph(f"{each.model}: {each.advice}", "note", is_digest=True)
        for each in lines.items
        if each.model == page.subject.name
    )
    columns = [
        lines.text("Model", lambda each: name_of(page, each.model)),
        lines.text(
            "Verdict",
            lambda each: each.verdict + ("" if each.plateau_from is None else f" from {amount(each.plateau_from)}"),
        ),
        *[lines.column("Gap", lambda each: cells.decimal(each.gap))] * with_gap,
        lines.text("What follows", lambda each: each.advice),
    ]
    yield Table("learning", "What each learning curve says.", columns, detail="full")
