"""Each output format has a module, named after its extension. It has a TITLE and `render(documents) -> bytes`."""

import importlib
import pkgutil
from types import ModuleType

EXTENSIONS = tuple(module.name for module in pkgutil.iter_modules(__path__))
HISTORY_EXTENSIONS = ("html", "json", "md", "pdf")


def module(extension: str) -> ModuleType:
    return importlib.import_module(f"{__name__}.{extension}")
