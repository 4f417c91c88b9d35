"""This module holds the one policy for doubt.

1. Every recogniser runs. A reading that the values refute is never proposed.
2. Of the readings that are left, the one with the strongest basis wins: a flag, a tool's layout, our own names,
   class names with values that add up to 1, common names, and last the values alone.
3. If two different readings are equally strong, the input is refused, with the flags for each.
4. Once the plan stands, the values may speak for a rival. If they show the plan to be wrong, the input is refused.
   If the plan may still be what was meant, it is kept, since scripts rely on it, and the doubt leads the report.
"""

from collections.abc import Iterable

from reportgen._util.errors import InputError
from reportgen._util.wording import listed, sample
from reportgen.inputs.plan import Doubt
from reportgen.inputs.propose.proposal import Proposal


def choose(origin: str, question: str, proposals: Iterable[Proposal]) -> Proposal | None:
    ranked = sorted(proposals, key=lambda each: (-each.basis, each.preference))
    best: list[Proposal] = []
    for each in ranked:
        as_strong = (each.basis, each.preference) == (ranked[0].basis, ranked[0].preference)
        if as_strong and all(each.reading != other.reading for other in best):
            best.append(each)
    if len(best) > 1:
        columns = dict.fromkeys(name for each in best for name in each.columns)
        raise InputError(
            f"{origin}: there is more than one way to read {sample(columns)} as {question}. Choose one, with"
            f" {listed(dict.fromkeys(each.flags for each in best), 5, 'or with')}."
        )
    return best[0] if best else None


def settle(doubts: Iterable[Doubt]) -> list[Doubt]:
    kept = list(dict.fromkeys(doubts))
    for doubt in kept:
        if doubt.settles:
            raise InputError(f"{doubt.cause} {doubt.cure}")
    return kept
