"""The errors that reportgen raises on purpose."""

import difflib
from collections.abc import Iterable

from reportgen.wording import quoted, sample

# What other tools call our metrics and options, where the nearest spelling would mislead.
_OTHER_NAMES = {
    **dict.fromkeys(("auc", "auroc"), "roc_auc"),
    **dict.fromkeys(("ap", "auprc", "pr_auc"), "average_precision"),
    "cost": "expected_cost",
    "kappa": "cohen_kappa",
    "sensitivity": "recall",
    "pos_label": "positive",
    "y_true": "truth",
}


class ReportgenError(Exception):
    """A failure that the message explains. The command exits with 1."""


class InputError(ReportgenError, ValueError):
    """Bad input or usage. The command exits with 2."""


def nearest(name: str, known: Iterable[str], kind: str) -> str:
    """The cure for a mistyped name: the closest known one, and the choices."""
    names = list(known)
    folded = {other.casefold(): other for other in names}
    meant = _OTHER_NAMES.get(name.casefold(), "")
    close = [meant] if meant in folded else difflib.get_close_matches(name.casefold(), folded, n=1)
    hint = f"Did you mean {quoted(folded[close[0]])}? " if close else ""
    return f"{hint}The {kind} are {sample(names, 20)}."
