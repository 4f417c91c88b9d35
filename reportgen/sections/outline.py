"""The outline gathers every section's blocks, and says which sections each level of detail shows."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from reportgen._util.wording import paragraphs
from reportgen.document.blocks import Block, Cell, Column, Detail, Facts, Lines, Paragraph, Section, Span, Table
from reportgen.document.layout import named
from reportgen.options.contents import APPENDIX, PAGE_ONE, UNNUMBERED
from reportgen.sections.catalog import SECTIONS
from reportgen.sections.page import Page
from reportgen.sections.section import SectionSpec
from reportgen.sections.summary.checklist import points
from reportgen.sections.tables import name_of, standard_if


def all_sections(page: Page) -> list[Section]:
    """Return every section that has something to show, with all its blocks."""
    shown = [_section(page, spec) for spec in SECTIONS if spec.opener(page) is not None]
    body = [section for section in shown if not section.in_appendix]
    about = Section("about", "About this review", list(_about(page)))
    signoff = Section("signoff", "Sign-off", list(_signoff(page)))
    appendix = [section for section in shown if section.in_appendix]
    return named([section for section in (*body, about, signoff, *appendix) if section.blocks])


def _section(page: Page, spec: SectionSpec) -> Section:
    blocks = list(spec.blocks(page))
    conclusion = page.record.conclusions.get(spec.name)  # as it was worded when the report was built
    if conclusion and conclusion.sentence:
        blocks.insert(0, Paragraph(conclusion.sentence, "opener"))
    is_standard = spec.is_standard is None or spec.is_standard(page)
    return Section(spec.name, spec.title(page), blocks, standard_if(is_standard), spec.name in APPENDIX)


def levels(page: Page, sections: Sequence[Section], detail: Detail, customised: Collection[str]) -> dict[str, Detail]:
    """Return the sections to show, each with its level of detail.

    A section that is asked for by name is shown in full. So that no link is in vain, evidence is always shown.
    """
    if detail == "brief":
        return {PAGE_ONE: detail}
    if asked := set(page.options.section):
        if "thresholds" in asked and page.record.task == "multiclass":
            asked.add("automation")
        if "comparison" in asked:
            asked.add("metrics")
        return {
            section.name: "full" if section.name in asked else detail
            for section in sections
            if section.name in (*asked, *UNNUMBERED)
        }
    needed = {*customised, *(point.section for point in points(page))}
    return {
        section.name: detail
        for section in sections
        if detail == "full" or section.detail == "standard" or section.name in needed
    }


def _about(page: Page) -> Iterator[Block]:
    options = page.options
    texts = {"Purpose": options.purpose, "Intended use": options.intended_use}
    entries = [(term, " ".join(paragraphs(text))) for term, text in texts.items() if text]
    entries += [(key, str(value)) for key, value in options.metadata.items()]
    if entries:
        yield Facts([(term, [Span(text, "verbatim")]) for term, text in entries])
    names = [model.name for model in page.models if model.name in options.models]
    if names:
        yield _notes_on_models(page, names)


def _notes_on_models(page: Page, names: list[str]) -> Table:
    notes = Lines([page.options.models[name] for name in names])
    columns = [Lines(names).text("Model", lambda name: name_of(page, name))]
    if any(note.version for note in notes.items):
        columns.append(notes.text("Version", lambda note: note.version))
    if any(note.notes for note in notes.items):
        columns.append(notes.text("Notes", lambda note: " ".join(note.notes.split())))
    for key in dict.fromkeys(key for note in notes.items for key in note.numbers):
        values = [note.numbers.get(key) for note in notes.items]
        columns.append(Column(key, [Cell("" if value is None else f"{value:g}", value) for value in values]))
    return Table("models", "The models.", columns)


def _signoff(page: Page) -> Iterator[Block]:
    if page.options.reviewers:
        roles = Lines(page.options.reviewers)
        empty = (roles.text(title, lambda _: "") for title in ("Name", "Decision", "Date", "Signature"))
        columns = [replace(column, exported=False) for column in (roles.text("Role", str), *empty)]
        yield Table("signoff", "", columns, style="signoff")
