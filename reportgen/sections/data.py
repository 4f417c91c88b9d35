"""What was read, and can these rows carry a conclusion?"""

from __future__ import annotations

import hashlib
import re
import shlex
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from reportgen._util.wording import agree, amount, counted, listed, number, paragraphs, percent, quoted
from reportgen.decision.review import BROKEN, FEW_EVENTS, Check, Observation, Review
from reportgen.document import cells
from reportgen.document.blocks import (
    Block,
    Cell,
    Facts,
    Lines,
    Paragraph,
    Span,
    Table,
    Text,
)
from reportgen.options.table import FLAGS, flag
from reportgen.options.values import Options
from reportgen.sections.page import Page
from reportgen.sections.section import SectionSpec
from reportgen.sections.tables import standard_if

FEW_GROUPS = 30


def uncertain_reading(review: Review) -> Iterator[Observation]:
    for doubt in review.doubts:
        # An answer closes this doubt alone. Counts and dates in its cause change from build to build.
        digest = hashlib.sha256(re.sub(r"\(.*?\)|[\d,.]+", "", doubt.cause).encode("utf-8", "replace")).hexdigest()
        yield Observation(None, doubt.cause, doubt.cure, about=digest[:6])


def not_probabilities(review: Review) -> Iterator[Observation]:
    for model in review.ranked:
        if model.probability_sum is not None:
            yield Observation(
                model.name,
                f"The class columns of {model.name} add up to {number(model.probability_sum)} in some rows, not to 1,"
                " so they are treated as raw scores.",
                "Save the probability of every class.",
                {"sum": model.probability_sum},
            )


def few_events(review: Review) -> Iterator[Observation]:
    label, count = review.scarcest()
    if count < FEW_EVENTS and not (review.facts.units and any(few_groups(review))):
        rows = (
            counted(round(count), "row")
            if review.facts.plain
            else f"the equivalent of {amount(round(count, 1))} independent rows"
        )
        message = (
            f"The class {quoted(label)} has only {rows}, so the figures that depend on it are rough."
            if count
            else f"No row is of the class {quoted(label)}, so the figures that need both classes have no value."
        )
        action = f"Collect more test rows of {quoted(label)} before deciding."
        scarce = sum(0 < events < FEW_EVENTS for events in review.facts.events)
        if count and scarce > 1:
            every = "Both" if scarce == len(review.facts.classes) == 2 else f"{scarce:,}"
            message = f"{every} classes have few rows ({quoted(label)} has only {rows}), so the figures are rough."
            action = "Collect more test rows before deciding."
        yield Observation(None, message, action, {"rows": count}, label=label)


def few_groups(review: Review) -> Iterator[Observation]:
    groups = review.facts.units or review.facts.rows
    if review.options.group and groups < FEW_GROUPS:
        yield Observation(
            None,
            f"There are only {groups} groups, so intervals and tests are rough.",
            "Collect test rows from more groups.",
            {"groups": groups},
        )


def imbalance(review: Review) -> Iterator[Observation]:
    support = review.facts.support
    majority, accuracy = review.facts.classes[int(np.argmax(support))], float(support.max() / review.facts.total_weight)
    rarest = int(np.argmin(np.where(support > 0, support, np.inf)))
    if review.facts.task != "multilabel" and support.max() > 4 * support[rarest]:
        share, name = float(support[rarest] / review.facts.total_weight), quoted(review.facts.classes[rarest])
        if accuracy > 0.5:
            how = (
                f"{name} is {percent(share)} of the rows{' in use' if review.options.prevalence else ''}, and always"
                f" answering {quoted(majority)} is right"
                f" {percent(accuracy)} of the time"
            )
        else:
            how = f"{quoted(majority)} is {support.max() / support[rarest]:,.1f} times as common as {name}"
        yield Observation(
            None,
            f"The classes are imbalanced: {how}.",
            "Read precision and recall rather than accuracy.",
            {"minority_share": share, "majority_accuracy": accuracy},
        )


def rows_dropped(review: Review) -> Iterator[Observation]:
    dropped, rows = review.facts.dropped, review.facts.rows
    if dropped >= 0.05 * (rows + dropped):
        yield Observation(
            None,
            f"{dropped:,} of {rows + dropped:,} rows were incomplete and dropped for every model; they may be the hard"
            " ones.",
            "Find out why those rows have no prediction.",
            {"rows": dropped},
        )


CHECKS = (
    Check(uncertain_reading, "warning", 0),
    Check(not_probabilities, "warning", 70, BROKEN),
    Check(few_groups, "warning", 130),
    Check(few_events, "warning", 140),
    Check(rows_dropped, "warning", 150),
    Check(imbalance, "info", 180),
)


_MOST_FILES = 6


def title(_: Page) -> str:
    return "Data"


def opener(page: Page) -> str:
    who = f"{page.models[0].name} is judged on" if len(page.models) == 1 else "Every model is judged on the same"
    text = f"{who} {counted(page.record.rows, 'row', page.rows)}"
    if dropped := page.record.provenance.rows_dropped:
        text += f"; {counted(dropped, 'incomplete row')} {agree(dropped, 'was', 'were')} dropped"
    return f"{text}."


def column_readings(page: Page) -> list[tuple[list[str], str]]:
    """Return how the columns were read, once for all the inputs that were read alike."""
    alike: defaultdict[str, list[str]] = defaultdict(list)
    for file in page.record.provenance.inputs:
        by_reading: defaultdict[str, list[str]] = defaultdict(list)
        for column, reading in file.columns.items():
            by_reading[reading].append(column)
        if by_reading:
            parts = [
                f"{reading}: {listed(names, 8)}"
                for reading, names in sorted(by_reading.items(), key=lambda item: item[0] == "left aside")
            ]
            alike["; ".join(parts) + (f" ({file.layout} layout)" if file.layout else "")].append(
                file.path or f"{file.name} (in memory)"
            )
    return [(files, text) for text, files in alike.items()]


def _chosen_options(page: Page) -> list[tuple[str, str]]:
    # These differ from their defaults, and are written as one would type them.
    defaults = Options()
    chosen = [
        (name, getattr(page.options, name)) for name in FLAGS if getattr(page.options, name) != getattr(defaults, name)
    ]
    return [
        (flag(name), "" if value is True else shlex.quote(str(value)))
        for name, values in chosen
        for value in (values if isinstance(values, tuple) else [values])
    ]


def blocks(page: Page) -> Iterator[Block]:
    record, provenance, files = page.record, page.record.provenance, Lines(page.record.provenance.inputs)
    yield from (Paragraph([Span(part, "verbatim")]) for part in paragraphs(page.options.data_description))
    columns = [
        files.text(
            "Input and its SHA-256",
            lambda each: cells.noted(Cell(each.path or each.name), each.sha256 or "in memory, so not hashed"),
            "Input",
        ),
        files.text("Role", lambda each: each.role),
        files.column("Rows", lambda each: cells.count(each.rows)),
    ]
    yield Table(
        "inputs", "The inputs.", columns, style="dense inputs", detail=standard_if(len(files.items) <= _MOST_FILES)
    )
    yield Facts(list(_as_read(page)))
    versions = ", ".join(f"{name} {version}" for name, version in provenance.versions.items())
    made = (
        f"{record.id}, made {provenance.time} by reportgen {provenance.versions.get('reportgen', '')}. Its HTML"
        " and PDF carry its record: "
    )
    yield Facts([("Report", [made, Span("reportgen verify", "code"), " checks it against the inputs."])])
    fingerprint = (
        f"{provenance.fingerprint[:32]}, a fingerprint of the {'ids and ' if provenance.has_ids else ''}true labels"
        " in any order."
    )
    pinned = (
        [("Pinned by", [Span(" ".join(provenance.plan.flags), "code")])]
        if provenance.plan and provenance.plan.flags
        else []
    )
    yield Facts([*pinned, ("Test set", fingerprint), ("Versions", f"{versions}.")], detail="full")


def _as_read(page: Page) -> Iterator[tuple[str, Text]]:
    design, notices = page.record.design, page.record.provenance.notices
    readings = column_readings(page)
    several = len(readings) > 1
    said = (f"{listed(files, 2)}: {reading}." if several else f"{reading}." for files, reading in readings)
    yield "Columns", [Span(" ".join(said), "verbatim")]
    if len(files := page.record.provenance.inputs) > _MOST_FILES:
        yield "Inputs", f"{len(files):,} files, whose SHA-256 the record holds."
    if page.short_names and len(page.models) > 1:
        full = (
            f"{page.short(model.name)} is {model.name}" for model in page.featured if model.name in page.short_names
        )
        yield "Full names", [Span(f"{'; '.join(full)}.", "code")]
    if notices:
        yield "Notices", " ".join(notices)
    if design.absent_classes:
        absent = listed(map(quoted, design.absent_classes), 10, "or")
        yield "Absent", f"No row is of {absent}{'; averages run over the others' * (page.record.task != 'binary')}."
    if page.options.weight:
        yield (
            "Weights",
            f"They add up to {amount(design.total_weight)}; the effective sample size is"
            f" {amount(design.effective_rows)} rows.",
        )
    if design.days:
        yield (
            "Days",
            f"{design.days:,}, which differ by more than chance. Intervals and tests take the day as the unit.",
        )
    if design.groups:
        yield "Groups", f"{design.groups:,}. Intervals, tests and cross-fitting take the group as the unit."
    if options := _chosen_options(page):
        yield "Options", [Span(" ".join(f"{name} {value}".strip() for name, value in options), "code")]


SECTION = SectionSpec("data", title, opener, blocks, checks=CHECKS)
