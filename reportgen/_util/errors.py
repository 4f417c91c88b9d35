"""The errors that reportgen raises on purpose."""

import difflib
from collections.abc import Iterable

from reportgen._util.wording import quoted, sample

# What other tools call our metrics and options, where the nearest spelling would mislead.
_OTHER_NAMES = {
    "auroc": "roc_auc",
    **dict.fromkeys(("ap", "auprc", "pr_auc"), "average_precision"),
    "cost": "expected_cost",
    "kappa": "cohen_kappa",
    "tnr": "specificity",
    "pos_label": "positive",
    "y_true": "truth",
}


class ReportgenError(Exception):
    """A failure that its message explains. The command exits with 1."""


class InputError(ReportgenError, ValueError):
    """The input or the usage is bad. The command exits with 2."""


class UnreadableFile(InputError):
    """A saved file cannot be used. A history lists the cause, and goes on."""

    def __init__(self, origin: object, cause: str, cure: str) -> None:
        super().__init__(origin, cause, cure)
        self.origin, self.cause, self.cure = origin, cause, cure

    def __str__(self) -> str:
        return f"{self.origin}: {self.cause}. {self.cure}"


def _intended(name: str, known: Iterable[str]) -> str | None:
    """Return a known name that could have been mistyped or cut short as this one.

    Something merely similar would be bad advice.
    """
    bare = {other.lstrip("-"): other for other in known}
    name = name.lstrip("-")
    if close := difflib.get_close_matches(name, bare, n=1, cutoff=0.75):
        return bare[close[0]]
    completions = [other for other in bare if other.startswith(name)]
    if len(name) > 2 and len(completions) == 1:
        return bare[completions[0]]
    return None


def nearest(name: str, known: Iterable[str], kind: str) -> str:
    """Return the cure for a mistyped name: the closest known one, and the choices."""
    names = list(known)
    return f"{did_you_mean(name, names)}The {kind} are {sample(names, 20)}."


def did_you_mean(name: str, names: Iterable[str]) -> str:
    """Return a question about the closest known name, or nothing if none is close."""
    folded = {other.casefold(): other for other in names}
    synonym = _OTHER_NAMES.get(name.casefold())
    meant = synonym if synonym in folded else _intended(name.casefold(), folded)
    return "" if meant is None else f"Did you mean {quoted(folded[meant])}? "
