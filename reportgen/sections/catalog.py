"""The catalog finds what each section declares, by the names of its files."""

import importlib
import importlib.util
from functools import cache
from types import ModuleType
from typing import Any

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
    """Word the opening sentence of each section that has something to show."""
    drawn = {name: conclude(page) for name, conclude in declared("present", "conclude").items()}
    return {name: Conclusion(sentence=modules("present")[name].word(own, page)) for name, own in drawn.items() if own}
