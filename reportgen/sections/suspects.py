"""How many of the true labels may be wrong, and does that matter?"""

from __future__ import annotations

from collections.abc import Iterator

from msgspec.structs import replace

from reportgen._util.wording import number, roughly
from reportgen.decision.estimates import finite
from reportgen.decision.review import Check, Observation, Review
from reportgen.document import cells
from reportgen.document.blocks import Block, Lines, Table
from reportgen.record.core import Part
from reportgen.sections.keys import Measured
from reportgen.sections.page import Page
from reportgen.sections.section import SectionSpec


class SuspectPair(Part, frozen=True):
    given: str
    likelier: str
    rows: int


class Suspects(Part, frozen=True, kw_only=True):
    rows: int  # the estimated number of wrong labels
    low: int
    high: int
    pairs: list[SuspectPair]
    # The rest is null unless some labels are clearly wrong. It is measured without the rows that most likely are.
    left_out: int | None = None
    metric: str | None = None
    value_without: float | None = None  # of the choice
    best_without: str | None = None  # another model, if one is then clearly ahead of the choice and was not before


_MOST_PAIRS = 5


def estimated(review: Review) -> Suspects | None:
    if (noise := review.engine.noise()) is None:
        return None
    classes = review.facts.classes
    rows, low, high = map(round, noise.rows)

    def pair(given: int, other: int, count: float) -> SuspectPair:
        if review.facts.task != "multilabel":
            return SuspectPair(classes[given], classes[other], round(count))
        sides = f"not {classes[given]}", classes[given]
        return SuspectPair(sides[other], sides[1 - other], round(count))

    largest = sorted(noise.pairs.items(), key=lambda entry: (-round(entry[1]), entry[0]))[:_MOST_PAIRS]
    suspects = Suspects(
        rows=rows, low=low, high=high, pairs=[pair(*key, count) for key, count in largest if count >= 1]
    )
    model, metric = review.subject, review.metrics[review.deciding]
    if not low or not model.measures[metric.name].defined:
        return suspects
    rest = review.engine.without_suspects(model.name, metric.name)
    other, p = rest.rival or (model.name, 1.0)
    other_merit = metric.merit(review.model(other).measures[metric.name])
    is_new = other != model.name and other_merit >= metric.merit(model.measures[metric.name])
    overtakes = is_new and p * (len(review.ranked) - 1) < review.alpha and not metric.held_equal
    return replace(
        suspects,
        left_out=review.facts.rows - rest.rows,
        metric=metric.name,
        value_without=finite(rest.measures[model.name][metric.name].value),
        best_without=other if overtakes else None,
    )


def measure(review: Review) -> Measured:
    return Measured({"suspects": review.once(estimated)})


_LEAST_SHARE, _OF_THE_SHORTFALL = 0.01, 0.25


def label_noise(review: Review) -> Iterator[Observation]:
    """Warn of wrong labels where they change the choice, or make up much of what it seems to lack."""
    suspects, model = review.once(estimated), review.subject
    if suspects is None or suspects.metric is None or suspects.value_without is None:
        return
    metric, value = review.metrics[suspects.metric], model.measures[suspects.metric].value
    room = (metric.high if metric.direction > 0 else metric.low) - value
    matters = room != 0 and (suspects.value_without - value) / room >= _OF_THE_SHORTFALL
    if suspects.best_without or (matters and suspects.low >= max(_LEAST_SHARE * review.facts.rows, 10)):
        if suspects.best_without:
            effect = f"{suspects.best_without} would be ahead of {model.name}"
        else:
            effect = (
                f"the {review.title(metric.name)} of {model.name} would be"
                f" {number(suspects.value_without, metric.digits)}, not {number(value, metric.digits)}"
            )
        yield Observation(
            None,
            f"About {roughly(suspects.rows):,} true labels look wrong, and without the likeliest {effect}.",
            "They are only suspects, since models with one blind spot also agree. Have someone check the rows with the"
            " highest label_doubt in the file that --errors writes.",
            {"rows": suspects.rows, "low": suspects.low, "value_without": suspects.value_without},
        )


CHECKS = (Check(label_noise, "warning", 125, of_choice=True),)


def title(_: Page) -> str:
    return "Are the true labels right?"


def is_standard(page: Page) -> bool:
    return page.finding("label_noise") is not None


def opener(page: Page) -> str | None:
    suspects = page.record.suspects
    if suspects is None:
        return None
    if not suspects.low:
        return (
            "Wrong labels cannot be told from events that no model could foresee here, so they are not counted. The"
            " file that --errors writes ranks the rows by how doubtful their label is."
        )
    text = f"About {suspects.rows:,} true labels ({suspects.low:,} to {suspects.high:,}) look wrong."
    if suspects.left_out and len(page.models) > 1:
        effect = (
            f"{suspects.best_without} would be clearly ahead" if suspects.best_without else "the choice would stand"
        )
        text += f" Without the {suspects.left_out:,} likeliest, {effect}."
    return f"{text} They are only suspects: models that share a blind spot also agree."


def blocks(page: Page) -> Iterator[Block]:
    suspects = page.record.suspects
    if suspects and suspects.low and suspects.pairs:
        lines = Lines(suspects.pairs)
        columns = [
            lines.text("Labelled", lambda pair: pair.given),
            lines.text("More likely", lambda pair: pair.likelier),
            lines.column("Rows", lambda pair: cells.count(pair.rows)),
        ]
        yield Table("suspects", "The commonest kinds of suspect label, as estimated counts.", columns)


SECTION = SectionSpec("suspects", title, opener, blocks, is_standard=is_standard, measure=measure, checks=CHECKS)
