"""This appendix says what was read, and how."""

import shlex
from collections import defaultdict
from collections.abc import Iterator

from reportgen._util.wording import agree, amount, counted, listed, paragraphs, quoted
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
from reportgen.sections.tables import standard_if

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
    """These differ from their defaults, and are written as one would type them."""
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
        f"{provenance.fingerprint[:32]}, a fingerprint of the {'ids and ' * provenance.has_ids}true labels in any"
        " order."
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
        full = (f"{page.short(each.name)} is {each.name}" for each in page.featured if each.name in page.short_names)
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
