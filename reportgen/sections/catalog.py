"""The catalog finds what each section declares, by the names of its files."""

import importlib
import importlib.util
from functools import cache
from types import ModuleType
from typing import Any

import msgspec

from reportgen.options.contents import PAGE_ONE, SECTIONS
from reportgen.record.core import Conclusion
from reportgen.sections.page import Page


@cache
def modules(file: str) -> dict[str, ModuleType]:
    """Return that file of each section that has one. Charts are imported only when one is drawn."""
    paths = {name: f"reportgen.sections.{name}.{file}" for name in (PAGE_ONE, *SECTIONS)}
    return {name: importlib.import_module(path) for name, path in paths.items() if importlib.util.find_spec(path)}


def declared(file: str, member: str) -> dict[str, Any]:
    return {name: getattr(module, member) for name, module in modules(file).items() if hasattr(module, member)}


def conclusions(page: Page) -> dict[str, Conclusion]:
    """These are the conclusions of the sections that have something to show.

    One that the record lacks, as an older one does, is drawn now.
    """
    found = {}
    for name, conclude in declared("present", "conclude").items():
        if saved := getattr(page.record.conclusions, name, None):
            found[name] = saved
        elif drawn := conclude(page):
            found[name] = msgspec.structs.replace(drawn, sentence=modules("present")[name].word(drawn, page))
    return found
