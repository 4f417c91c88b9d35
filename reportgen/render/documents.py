"""One record, ready for any format: its page, its sections as blocks, and its tables and charts."""

import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, cast

from reportgen._util.errors import InputError, ReportgenError
from reportgen._util.wording import printable
from reportgen.document.blocks import Block, Detail, Figure, Section, Table
from reportgen.document.layout import lay_out
from reportgen.document.sheets import Sheet, sheet_of
from reportgen.inputs.branding import folder_hash
from reportgen.record.saved import Saved
from reportgen.render.drawings import Drawings
from reportgen.sections import outline
from reportgen.sections.page import Page
from reportgen.sections.record import Record
from reportgen.sections.summary.present import context


def _blocks_of(sections: list[Section]) -> list[Block]:
    return [block for section in sections for block in section.blocks]


@dataclass(frozen=True)
class Documents:
    saved: Saved[Record]
    templates: Path | None = None
    detail: Detail | None = None  # in place of the recorded one
    word_template: Path | None = None

    def __reduce__(self) -> tuple[object, ...]:
        """Leave what is cached behind, so that a report can be pickled."""
        return Documents, (self.saved, self.templates, self.detail, self.word_template)

    @property
    def record(self) -> Record:
        return self.saved.record

    @cached_property
    def page(self) -> Page:
        return Page(self.record)

    @cached_property
    def drawings(self) -> Drawings:
        return Drawings(self.page)

    @cached_property
    def _everything(self) -> list[Section]:
        with self.guarded():
            return outline.all_sections(self.page)

    @property
    def level(self) -> Detail:
        return self.detail or cast(Detail, self.page.options.detail)

    def at(self, level: Detail) -> list[Section]:
        """Return the sections as they are laid out at one level of detail."""
        customised = [path.stem for path in self.templates.glob("sections/*.html")] if self.templates else []
        return self.laid_out(outline.levels(self.page, self._everything, level, customised))

    def laid_out(self, levels: Mapping[str, Detail]) -> list[Section]:
        return lay_out(self._everything, levels, self.page.wording)

    @cached_property
    def sections(self) -> list[Section]:
        """The sections that are shown, page one first."""
        return self.at(self.level)

    @cached_property
    def tables(self) -> dict[str, Sheet]:
        """Every table by name, for the exports, whether or not the document shows it."""
        labels = {block.name: block.label for block in _blocks_of(self.sections) if isinstance(block, Table)}
        tables = (block for block in _blocks_of(self._everything) if isinstance(block, Table))
        page = self.page
        sheets = {table.name: sheet_of(table, labels.get(table.name, ""), page.wording, page.level) for table in tables}
        return {name: sheet for name, sheet in sheets.items() if sheet.columns}

    @cached_property
    def charts(self) -> dict[str, tuple[str, ...]]:
        """The call that draws each chart, by name, whether or not the document shows it."""
        return {block.name: block.call for block in _blocks_of(self._everything) if isinstance(block, Figure)}

    @property
    def variables(self) -> dict[str, Any]:
        """The variables that every template gets."""
        page = self.page
        return {
            "record": self.record,
            "options": page.options,
            "title": printable(page.report_title),
            "context": context(page),
        }

    def check_templates(self) -> None:
        recorded = self.record.document.templates_sha256
        if recorded != (folder_hash(self.templates) if self.templates else None):
            cure = "Give the same folder, unchanged, with --templates." if recorded else "Leave out --templates."
            raise InputError(
                f"{self.saved.origin or 'This report'} was built with {'other' if self.templates else 'custom'}"
                f" templates. {cure}"
            )

    @contextmanager
    def guarded(self) -> Iterator[None]:
        """Turn a failure in presenting into a clear error.

        A loaded record can be well-formed yet contradict itself, and a user's template can be wrong.
        """
        try:
            yield
        except Exception as error:
            if isinstance(error, ReportgenError) or not (self.templates or self.saved.origin):
                raise
            if self.templates:
                frames = [
                    frame
                    for frame in traceback.extract_tb(error.__traceback__)
                    if frame.filename.endswith((".html", ".md"))
                ]
                place = f"{frames[-1].filename}, line {frames[-1].lineno}" if frames else self.templates
                raise InputError(
                    f"{place}: the template failed ({error}). Correct it, or leave out --templates."
                ) from None
            raise InputError(
                f"{self.saved.origin}: the parts of its record do not fit together ({error!r}). Use the report as it"
                " was written."
            ) from None
