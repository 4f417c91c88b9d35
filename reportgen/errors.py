"""The errors that reportgen raises on purpose."""

import difflib
from collections.abc import Iterable

from reportgen.wording import quoted, sample


class ReportgenError(Exception):
    """A failure that the message explains. The command exits with 1."""


class InputError(ReportgenError, ValueError):
    """Bad input or usage. The command exits with 2."""


def nearest(name: str, known: Iterable[str], kind: str) -> str:
    """The cure for a mistyped name: the closest known one, and the choices."""
    names = list(known)
    folded = {other.casefold(): other for other in names}
    close = difflib.get_close_matches(name.casefold(), folded, n=1)
    hint = f"Did you mean {quoted(folded[close[0]])}? " if close else ""
    return f"{hint}The {kind} are {sample(names, 20)}."
