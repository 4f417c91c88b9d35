"""Imports are most of a small report's time, so the command does without two that libraries make unasked."""

import importlib.util
import sys
from contextlib import suppress


class _WithoutPandas:
    @staticmethod
    def find_spec(name: str, path: object, target: object = None, /) -> None:
        if name == "pandas":
            raise ModuleNotFoundError("pandas is imported only after allow_pandas()", name=name)


def spare_unasked() -> None:
    """Arrow imports pandas to see whether a list is a Series (0.2 s), and SciPy all of NumPy's tools (0.07 s)."""
    import numpy

    sys.meta_path.insert(0, _WithoutPandas)
    for name in ("f2py", "testing"):
        if name not in vars(numpy) and (spec := importlib.util.find_spec(f"numpy.{name}")) and spec.loader:
            spec.loader = importlib.util.LazyLoader(spec.loader)
            sys.modules[spec.name] = vars(numpy)[name] = module = importlib.util.module_from_spec(spec)
            spec.loader.exec_module(module)


def allow_pandas() -> None:
    """Call this before anything that needs pandas for a file."""
    if _WithoutPandas in sys.meta_path:
        import pyarrow

        with suppress(ValueError):  # another thread was first
            sys.meta_path.remove(_WithoutPandas)
        pyarrow.table({}).to_pandas()  # or Arrow goes on believing that there is no pandas
