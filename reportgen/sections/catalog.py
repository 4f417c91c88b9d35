"""Gathers what the sections declare, and builds the whole record from their parts."""

import importlib
import importlib.util
from functools import cache
from types import ModuleType
from typing import Annotated, Any

import msgspec

from reportgen.document.page import Page
from reportgen.options.contents import PAGE_ONE, SECTIONS
from reportgen.record import core


@cache
def modules(file: str) -> dict[str, ModuleType]:
    """That file of each section that has one. Charts are imported only when one is drawn."""
    paths = {name: f"reportgen.sections.{name}.{file}" for name in (PAGE_ONE, *SECTIONS)}
    return {name: importlib.import_module(path) for name, path in paths.items() if importlib.util.find_spec(path)}


def declared(file: str, member: str) -> dict[str, Any]:
    return {name: getattr(module, member) for name, module in modules(file).items() if hasattr(module, member)}


def _with_sections(base: type[core.Part], member: str, **replaced: Any) -> Any:
    own = (each for part in declared("record", member).values() for each in msgspec.structs.fields(part))
    fields: list[Any] = [(each.name, each.type, _default(each)) for each in own]
    fields += [(name, *how) for name, how in replaced.items()]
    return msgspec.defstruct(base.__name__, fields, bases=(base,), frozen=True, kw_only=True, module=__name__)


def _default(info: msgspec.structs.FieldInfo) -> Any:
    return msgspec.field(default=info.default, default_factory=info.default_factory)  # type: ignore[call-overload]


_CONCLUSIONS = [
    (name, kind | None, None)
    for name, module in modules("record").items()
    for kind in core.Conclusion.__subclasses__()
    if kind.__module__ == module.__name__
]
Conclusions = msgspec.defstruct("Conclusions", _CONCLUSIONS, frozen=True)
ClassResult = _with_sections(core.ClassResult, "ClassFields")
ModelResult = _with_sections(core.ModelResult, "ModelFields", per_class=(dict.__class_getitem__((str, ClassResult)),))
Record = _with_sections(
    core.Record,
    "Fields",
    models=(Annotated[list.__class_getitem__(ModelResult), msgspec.Meta(min_length=1)],),
    conclusions=(Conclusions | None, None),
)


def conclusions(page: Page) -> dict[str, core.Conclusion]:
    """Of the sections that have something to show. One that the record lacks, as an older one does, is drawn now."""
    found = {}
    for name, conclude in declared("present", "conclude").items():
        if saved := getattr(page.record.conclusions, name, None):
            found[name] = saved
        elif drawn := conclude(page):
            found[name] = msgspec.structs.replace(drawn, sentence=modules("present")[name].word(drawn, page))
    return found
