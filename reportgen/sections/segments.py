"""Where does the choice fail? A search of the features finds out."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal

import numpy as np
import scipy

from reportgen._util.wording import EMPTY_LEVEL, capital, counted, in_words, listed, number, percent
from reportgen.decision.estimates import estimates
from reportgen.decision.review import BROKEN, Check, Observation, Review
from reportgen.document import cells
from reportgen.document.blocks import Block, Cell, Column, Lines, Paragraph, Span, Table
from reportgen.engine import summaries
from reportgen.record.core import Estimate, Metrics, Part
from reportgen.sections.keys import Measured
from reportgen.sections.page import Page
from reportgen.sections.section import SectionSpec
from reportgen.sections.tables import heading


class Condition(Part, frozen=True):
    """A row meets it with one of the levels, or else with low < x <= high. An open end is null."""

    column: str
    levels: list[str] | None
    low: float | None
    high: float | None
    whole: bool  # the column holds whole numbers


class Segment(Part, frozen=True, kw_only=True):
    kind: Literal["weak", "behind"]
    model: str
    conditions: list[Condition]
    rows: int  # of all the test rows
    share: float
    measured_rows: int  # those that the search did not see, which give the figures below
    share_of_errors: float
    harm: float  # its excess, as a share of all that the model loses
    cause: Literal["ordering", "threshold"] | None
    positive_rate: float | None
    positive_rate_elsewhere: float | None
    metrics: Metrics
    elsewhere: Metrics
    rival: str | None
    rival_metrics: Metrics


class SegmentSearch(Part, frozen=True):
    model: str
    features: int
    confirming_rows: int


def rule(segment: Segment) -> str:
    """Word the conditions that the segment's rows meet."""
    return " and ".join(map(_condition, segment.conditions))


def _condition(condition: Condition) -> str:
    if condition.levels:
        levels = ("missing" if level == EMPTY_LEVEL else level for level in condition.levels)
        return f"{condition.column} is {listed(levels, 9, 'or')}"
    if condition.whole and condition.low is not None and condition.high is not None:
        span = dict.fromkeys(map(_plain, (condition.low + 1, condition.high)))
        return f"{condition.column} is {' to '.join(span)}"
    ends = {"above": condition.low, "at most": condition.high}
    said = (f"{word} {_plain(end)}" for word, end in ends.items() if end is not None)
    return f"{condition.column} is {' but '.join(said)}"


def _plain(value: float) -> str:
    whole = value.is_integer() and 10_000 <= abs(value) < 1e15
    return (f"{value:,.0f}" if whole else np.format_float_positional(value, trim="-")).replace("-", "−")


def failure(segment: Segment, title: str) -> str:
    """Return the plainest figure that shows the fault. The title is that of its first metric."""
    there, elsewhere = segment.metrics, segment.elsewhere
    held = f"{percent(segment.share, 0)} of the rows"
    if segment.kind == "behind":
        metric = next(iter(there))
        value, rival_value = number(there[metric].value, 2), number(segment.rival_metrics[metric].value, 2)
        return (
            f"Where {rule(segment)}, {segment.model} is behind {segment.rival}: {title} {value} against"
            f" {rival_value}, on {held}."
        )
    if segment.share_of_errors > 1.3 * segment.share:
        fault = f"{held} hold {percent(segment.share_of_errors, 0)} of its errors"
    else:
        gaps = {
            name: (elsewhere[name].value or 0) - (there[name].value or 0)
            for name in ("f1", "recall", "precision")
            if name in there and there[name].value is not None
        }
        worst = max(gaps, key=gaps.__getitem__, default="accuracy")
        fault = (
            f"its {'F1' if worst == 'f1' else worst} is {number(there[worst].value, 2)} on {held}, against"
            f" {number(elsewhere[worst].value, 2)} elsewhere"
        )
    return f"Where {rule(segment)}, {segment.model} does clearly worse: {fault}."


def cure(segment: Segment, by_threshold: bool) -> str:
    if segment.kind == "behind":
        return f"Find out what {segment.rival} knows about those rows, or use it for them."
    if segment.cause == "threshold":
        fix = "Give those rows their own threshold" if by_threshold else "Recalibrate it on those rows"
        return (
            "It orders those rows about as well as others, but its"
            f" {'threshold does' if by_threshold else 'scores do'} not suit them. {fix}, or retrain with those"
            " columns."
        )
    if segment.cause == "ordering":
        return (
            "It orders those rows worse, which no threshold mends. Check their labels, and add features or training"
            " rows for them."
        )
    return "Look at those rows, and at how well the training data covers them."


_MOST = 5
_AS_WELL = 0.85  # of the separation between the classes elsewhere


def searched(review: Review) -> tuple[list[Segment], SegmentSearch | None]:
    model = review.subject
    if not review.facts.has_features or not model.has_labels:
        return [], None
    others = [review.rival, review.options.champion, *(other.name for other in review.ranked)]
    rival = next((name for name in others if name and name != model.name and review.model(name).has_labels), None)
    shown = ["recall", "precision", "fpr"] if review.facts.task == "binary" else []
    names = list(dict.fromkeys([review.error_metric, "f1", "accuracy", *shown, "roc_auc"]))
    compared = [model.name, rival] if rival else [model.name]
    search = review.engine.segments(compared, review.error_metric, names)
    metric = review.metrics[review.error_metric]

    def holds(segment: summaries.Segment) -> bool:
        """Return whether a segment is weak, or worse than the rival by the figure that the reader sees."""
        if segment.kind == "weak":
            return True
        if rival is None:
            return False
        measures = segment.there.measures
        return metric.merit(measures[rival][metric.name]) < metric.merit(measures[model.name][metric.name])

    segments = [_segment(review, segment, rival) for segment in search.segments if holds(segment)][:_MOST]
    return segments, SegmentSearch(model.name, search.features, search.confirming_rows)


def measure(review: Review) -> Measured:
    segments, search = review.once(searched)
    return Measured({"segments": segments, "segment_search": search})


def _segment(review: Review, segment: summaries.Segment, rival: str | None) -> Segment:
    model, confidence, positive = review.subject.name, review.options.confidence, review.facts.positive
    there = estimates(segment.there.measures[model], confidence)
    elsewhere = estimates(segment.elsewhere.measures[model], confidence)
    return Segment(
        kind="weak" if segment.kind == "weak" else "behind",
        model=model,
        conditions=[Condition(**vars(condition)) for condition in segment.conditions],
        rows=segment.rows,
        share=segment.share,
        measured_rows=segment.there.rows,
        share_of_errors=segment.share_of_errors,
        harm=segment.harm,
        cause=_cause(there["roc_auc"], elsewhere["roc_auc"]) if segment.kind == "weak" else None,
        positive_rate=None if positive is None else float(segment.there.shares[positive]),
        positive_rate_elsewhere=None if positive is None else float(segment.elsewhere.shares[positive]),
        metrics=there,
        elsewhere=elsewhere,
        rival=rival,
        rival_metrics=estimates(segment.there.measures[rival], confidence) if rival else {},
    )


def _cause(there: Estimate, elsewhere: Estimate) -> Literal["ordering", "threshold"] | None:
    # AUCs are compared as distances between the classes, on which 0.99 is far from 0.95.
    if there.value is None or there.low is None or there.high is None or elsewhere.value is None:
        return None
    value, low, usual = scipy.special.ndtri([there.value, there.low, min(elsewhere.value, 0.999)])
    if value >= _AS_WELL * usual:
        return "threshold" if low > usual / 2 else None
    return "ordering" if there.high < elsewhere.value else None


def weak_segment(review: Review) -> Iterator[Observation]:
    """Yield the worst segment, and every other on which the choice is weak."""
    segments = review.once(searched)[0]
    for segment in [*segments[:1], *(other for other in segments[1:] if other.kind == "weak")]:
        yield Observation(
            segment.model,
            failure(segment, review.title(review.error_metric)),
            cure(segment, review.facts.task != "multiclass"),
            {"share": segment.share, "share_of_errors": segment.share_of_errors, "harm": segment.harm},
            column="+".join(condition.column for condition in segment.conditions),
            about="+".join(map(_place, segment.conditions)),
            harm=segment.harm,
        )


def _place(condition: Condition) -> str:
    """Return a condition's part of the key. An open range goes by its end, since the cut moves between builds."""
    if condition.levels:
        return ",".join(condition.levels)
    if condition.low is None or condition.high is None:
        return "low" if condition.low is None else "high"
    return f"{condition.low:g} to {condition.high:g}"


CHECKS = (Check(weak_segment, "warning", 112, BROKEN, of_choice=True),)


_CAUSES = {"ordering": "poor order", "threshold": "wrong threshold", None: "unclear"}


def title(_: Page) -> str:
    return "Where does it fail?"


def is_standard(page: Page) -> bool:
    """Return whether there is a segment to show. Without one, page one says all that there is to say."""
    return bool(page.record.segments)


def opener(page: Page) -> str | None:
    search, segments = page.record.segment_search, page.record.segments
    if search is None:
        return None
    searched = f"A search of {counted(search.features, 'column')}"
    if not search.confirming_rows:
        return "There are too few independent rows to search for where it fails."
    if not segments:
        return f"{searched} confirmed no weak segment, which does not rule one out."
    how_many = f"{in_words(len(segments))} segment{'s' if len(segments) > 1 else ''}"
    return f"{searched} found {how_many} where {search.model} falls short."


def blocks(page: Page) -> Iterator[Block]:
    lines = Lines(page.record.segments)
    if not lines.items:
        return
    first, by_threshold = lines.items[0], page.record.task != "multiclass"
    metric = next(iter(first.metrics))

    def beside(title: str, name: str, places: int) -> Column:
        def cell(segment: Segment) -> Cell:
            there, elsewhere = segment.metrics[name], segment.elsewhere[name].value
            figure = cells.decimal(there.value, places)
            figure = cells.with_part(figure, "elsewhere", elsewhere, f"({number(elsewhere, places)})")
            figure = cells.with_part(figure, "low", there.low, "")
            return cells.with_part(figure, "high", there.high, "")

        return lines.column(title, cell)

    def fault(segment: Segment) -> str:
        if segment.kind == "behind":
            return f"behind {segment.rival}"
        return "scores are shifted" if segment.cause == "threshold" and not by_threshold else _CAUSES[segment.cause]

    places = min(page.places(metric), 2)
    columns = [
        lines.text("Where", rule),
        lines.column("Rows", lambda segment: cells.share(segment.share, 0)),
        lines.column("Errors", lambda segment: cells.share(segment.share_of_errors, 0)),
        beside(heading(page, metric), metric, places),
    ]
    if page.record.task == "binary" and metric != "recall":
        columns.append(beside("Recall", "recall", 2))
    if page.by_name[first.model].output != "labels":
        columns.append(beside("AUC", "roc_auc", 2))
    if first.rival:
        theirs = f"{heading(page, metric)} of {first.rival}"
        columns.append(
            lines.column(
                theirs, lambda segment: cells.decimal(segment.rival_metrics[metric].value, places), "Rival", minor=True
            )
        )
    caption = (
        "The segments that lose most come first, with their shares of the rows and of the errors. Each figure is from"
        " rows that the search did not see; in brackets is the figure elsewhere."
    )
    yield Table(
        "segments", caption, [*columns, lines.text("Fault", fault)], about={"Model": first.model}, style="dense"
    )
    by_cause = {segment.cause: segment for segment in lines.items if segment.cause}
    for segment in by_cause.values():
        yield Paragraph([Span(f"{capital(fault(segment))}.", "strong"), f" {cure(segment, by_threshold)}"])


SECTION = SectionSpec("segments", title, opener, blocks, is_standard=is_standard, measure=measure, checks=CHECKS)
