"""The outline gathers every section's blocks, and says which sections each level of detail shows."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from reportgen._util.wording import paragraphs
from reportgen.document.blocks import Block, Cell, Column, Detail, Facts, Lines, Paragraph, Section, Span, Table
from reportgen.document.layout import named
from reportgen.options.contents import APPENDIX, PAGE_ONE, UNNUMBERED
from reportgen.sections import catalog
from reportgen.sections.page import Page
from reportgen.sections.summary.checklist import points
from reportgen.sections.tables import name_of, standard_if


def all_sections(page: Page) -> list[Section]:
    presenters, conclusions = catalog.modules("present"), page.record.conclusions
    shown = [name for name, conclude in catalog.declared("present", "conclude").items() if conclude(page)]

    def section(name: str) -> Section:
        opener = [Paragraph(found.sentence, "opener")] if (found := conclusions.get(name)) and found.sentence else []
        own = presenters[name]
        is_standard = not hasattr(own, "is_standard") or own.is_standard(page)
        return Section(name, own.title(page), [*opener, *own.blocks(page)], standard_if(is_standard), name in APPENDIX)

    about, signoff = (
        Section("about", "About this review", list(_about(page))),
        Section("signoff", "Sign-off", list(_signoff(page))),
    )
    body, appendix = ([section(name) for name in shown if (name in APPENDIX) == last] for last in (False, True))
    return named([each for each in (section(PAGE_ONE), *body, about, signoff, *appendix) if each.blocks])


def levels(page: Page, sections: Sequence[Section], detail: Detail, customised: Collection[str]) -> dict[str, Detail]:
    """A section that is asked for by name is shown in full. So that no link is in vain, evidence is always shown."""
    if detail == "brief":
        return {PAGE_ONE: detail}
    if asked := set(page.options.section):
        asked |= {"automation"} if "thresholds" in asked and page.record.task == "multiclass" else set()
        asked |= {"metrics"} if "comparison" in asked else set()
        return {
            each.name: "full" if each.name in asked else detail
            for each in sections
            if each.name in (*asked, *UNNUMBERED)
        }
    needed = {*customised, *(each.section for each in points(page))}
    return {
        each.name: detail for each in sections if detail == "full" or each.detail == "standard" or each.name in needed
    }


def _about(page: Page) -> Iterator[Block]:
    options = page.options
    texts = {"Purpose": options.purpose, "Intended use": options.intended_use}
    entries = [(term, " ".join(paragraphs(text))) for term, text in texts.items() if text]
    if entries := [*entries, *((key, str(value)) for key, value in options.metadata.items())]:
        yield Facts([(term, [Span(text, "verbatim")]) for term, text in entries])
    if (
        lines := Lines([(each.name, options.models[each.name]) for each in page.models if each.name in options.models])
    ).items:
        columns = [lines.text("Model", lambda each: name_of(page, each[0]))]
        columns += [lines.text("Version", lambda each: each[1].version)] * any(note.version for _, note in lines.items)
        columns += [lines.text("Notes", lambda each: " ".join(each[1].notes.split()))] * any(
            note.notes for _, note in lines.items
        )
        for key in dict.fromkeys(key for _, note in lines.items for key in note.numbers):
            values = [note.numbers.get(key) for _, note in lines.items]
            columns.append(Column(key, [Cell("" if value is None else f"{value:g}", value) for value in values]))
        yield Table("models", "The models.", columns)


def _signoff(page: Page) -> Iterator[Block]:
    if (roles := Lines(page.options.reviewers)).items:
        empty = (roles.text(title, lambda _: "") for title in ("Name", "Decision", "Date", "Signature"))
        columns = [replace(each, exported=False) for each in (roles.text("Role", str), *empty)]
        yield Table("signoff", "", columns, style="signoff")
