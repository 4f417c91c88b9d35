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
    facts, support = review.facts, review.facts.support
    rarest = int(np.argmin(np.where(support > 0, support, np.inf)))
    if facts.task != "multilabel" and support.max() > 4 * support[rarest]:
        majority, minority = quoted(facts.classes[int(np.argmax(support))]), quoted(facts.classes[rarest])
        accuracy, share = float(support.max() / facts.total_weight), float(support[rarest] / facts.total_weight)
        if accuracy > 0.5:
            how = (
                f"{minority} is {percent(share)} of the rows{' in use' if review.options.prevalence else ''}, and"
                f" always answering {majority} is right {percent(accuracy)} of the time"
            )
        else:
            how = f"{majority} is {support.max() / support[rarest]:,.1f} times as common as {minority}"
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
            readings = sorted(by_reading, key=lambda reading: reading == "left aside")  # that one comes last
            text = "; ".join(f"{reading}: {listed(by_reading[reading], 8)}" for reading in readings)
            if file.layout:
                text += f" ({file.layout} layout)"
            alike[text].append(file.path or f"{file.name} (in memory)")
    return [(files, text) for text, files in alike.items()]


def _chosen_options(page: Page) -> list[str]:
    """Return the options that differ from their defaults, as one would type them."""
    defaults, typed = Options(), []
    for name in FLAGS:
        chosen = getattr(page.options, name)
        if chosen == getattr(defaults, name):
            continue
        values = chosen if isinstance(chosen, tuple) else [chosen]
        typed += [flag(name) if value is True else f"{flag(name)} {shlex.quote(str(value))}" for value in values]
    return typed


def blocks(page: Page) -> Iterator[Block]:
    record, provenance, files = page.record, page.record.provenance, Lines(page.record.provenance.inputs)
    yield from (Paragraph([Span(part, "verbatim")]) for part in paragraphs(page.options.data_description))
    columns = [
        files.text(
            "Input and its SHA-256",
            lambda file: cells.noted(Cell(file.path or file.name), file.sha256 or "in memory, so not hashed"),
            "Input",
        ),
        files.text("Role", lambda file: file.role),
        files.column("Rows", lambda file: cells.count(file.rows)),
    ]
    yield Table(
        "inputs", "The inputs.", columns, style="dense inputs", detail=standard_if(len(files.items) <= _MOST_FILES)
    )
    yield Facts(list(_as_read(page)))
    versions = ", ".join(f"{name} {version}" for name, version in provenance.versions.items())
    origin = (
        f"{record.id}, made {provenance.time} by reportgen {provenance.versions.get('reportgen', '')}. Its HTML"
        " and PDF carry its record: "
    )
    yield Facts([("Report", [origin, Span("reportgen verify", "code"), " checks it against the inputs."])])
    fingerprint = (
        f"{provenance.fingerprint[:32]}, a fingerprint of the {'ids and ' if provenance.has_ids else ''}true labels"
        " in any order."
    )
    entries: list[tuple[str, Text]] = []
    if provenance.plan and provenance.plan.flags:
        entries.append(("Pinned by", [Span(" ".join(provenance.plan.flags), "code")]))
    entries += [("Test set", fingerprint), ("Versions", f"{versions}.")]
    yield Facts(entries, detail="full")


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
        averages = "" if page.record.task == "binary" else "; averages run over the others"
        yield "Absent", f"No row is of {absent}{averages}."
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
        yield "Options", [Span(" ".join(options), "code")]


SECTION = SectionSpec("data", title, opener, blocks, checks=CHECKS)
