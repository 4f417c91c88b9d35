"""One record, ready for any format: its page, its sections, and what the templates are given."""

import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from reportgen._util.errors import InputError, ReportgenError
from reportgen.document.tables import Tables
from reportgen.inputs.branding import folder_hash
from reportgen.record.core import Conclusion
from reportgen.record.saved import Saved
from reportgen.render.drawings import Drawings
from reportgen.sections import catalog
from reportgen.sections.page import Page
from reportgen.sections.record import Record

if TYPE_CHECKING:
    from reportgen.execution.processes import Helpers

Result = TypeVar("Result")


@dataclass(frozen=True)
class _View:
    """What templates call `view`: the page, the shared tables, and every section's helpers."""

    sections: dict[str, str]  # the title of each that is shown
    parts: tuple[object, ...]

    def cite(self, section: str) -> str:
        return f"Section\u00a0{list(self.sections).index(section) + 1}"

    def __getattr__(self, name: str) -> Any:
        for part in self.parts:
            if hasattr(type(part), name) or name in vars(part):
                return getattr(part, name)
        raise AttributeError(name)


@dataclass(frozen=True)
class Documents:
    saved: Saved[Record]
    templates: Path | None = None
    helpers: "Helpers | None" = None

    @property
    def record(self) -> Record:
        return self.saved.record

    @cached_property
    def page(self) -> Page:
        return Page(self.record)

    @cached_property
    def drawings(self) -> Drawings:
        return Drawings(self.page, self.saved.content, self.helpers)

    def delegate(self, function: Callable[..., Result], *arguments: Any) -> Result:
        """To a helper, which has its libraries loaded already."""
        return self.helpers.begin(function, *arguments)() if self.helpers else function(*arguments)

    @cached_property
    def conclusions(self) -> dict[str, Conclusion]:
        return catalog.conclusions(self.page)

    @cached_property
    def variables(self) -> dict[str, Any]:
        """For any template."""
        page, titles = self.page, catalog.declared("present", "title")
        wanted = set(page.options.section or self.conclusions)
        wanted |= {"automation"} if "thresholds" in wanted and self.record.task == "multiclass" else set()
        shown = [name for name in self.conclusions if name in wanted]
        helpers = (kind(page) for kind in catalog.declared("present", "Helpers").values())
        view = _View({name: titles[name](page) for name in shown}, (page, Tables(page), *helpers))
        sentences = {name: conclusion.sentence for name, conclusion in self.conclusions.items()}
        # Templates that were copied from version 0.1 call openers.<section>(view).
        openers = {name: lambda _, sentence=sentence: sentence for name, sentence in sentences.items()}
        return {
            "view": view,
            "record": self.record,
            "options": page.options,
            "METRICS": page.metrics,
            "conclusions": sentences,
            "openers": openers,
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
        """A loaded record can be well-formed yet contradict itself, and a user's template can be wrong."""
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
