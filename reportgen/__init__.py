"""Compare classifiers from their saved predictions in one HTML or PDF report."""

from typing import TYPE_CHECKING

from reportgen._util.errors import InputError, ReportgenError
from reportgen._util.version import VERSION as __version__

if TYPE_CHECKING:
    from reportgen.api import Decision, Metric, Report, evaluate, load

__all__ = ["Decision", "InputError", "Metric", "Report", "ReportgenError", "__version__", "evaluate", "load"]


def __getattr__(name: str) -> object:
    # Deferred, so that `reportgen --help` does not wait for the libraries behind these.
    if name in ("Decision", "Metric", "Report", "evaluate", "load"):
        from reportgen import api

        return getattr(api, name)
    raise AttributeError(f"module 'reportgen' has no attribute {name!r}")
