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
    """The message explains this failure. The command exits with 1."""


class InputError(ReportgenError, ValueError):
    """The input or the usage is bad. The command exits with 2."""


class UnreadableFile(InputError):
    """A saved file cannot be used. A history lists the cause, and goes on."""

    def __init__(self, origin: object, cause: str, cure: str) -> None:
        super().__init__(origin, cause, cure)
        self.origin, self.cause, self.cure = origin, cause, cure

    def __str__(self) -> str:
        return f"{self.origin}: {self.cause}. {self.cure}"


def _slips_for(name: str, known: Iterable[str]) -> list[str]:
    """Return only a name that could have been mistyped as this one.

    Something merely similar would be bad advice.
    """
    bare = {other.lstrip("-"): other for other in known}
    name = name.lstrip("-")
    close = difflib.get_close_matches(name, bare, n=1, cutoff=0.75)
    begun = [other for other in bare if len(name) > 2 and other.startswith(name)]
    return [bare[other] for other in close or begun[: len(begun) == 1]]


def nearest(name: str, known: Iterable[str], kind: str) -> str:
    """Return the cure for a mistyped name: the closest known one, and the choices."""
    names = list(known)
    return f"{did_you_mean(name, names)}The {kind} are {sample(names, 20)}."


def did_you_mean(name: str, names: Iterable[str]) -> str:
    """Return a question about the closest known name, or nothing if none is close."""
    folded = {other.casefold(): other for other in names}
    meant = _OTHER_NAMES.get(name.casefold(), "")
    close = [meant] if meant in folded else _slips_for(name.casefold(), folded)
    return f"Did you mean {quoted(folded[close[0]])}? " if close else ""
