"""This module decides what pairs the rows of the tables: a key, or their positions."""

from reportgen.inputs import keys
from reportgen.inputs.keys import Relation
from reportgen.inputs.profile.evidence import CLEAR, SOME
from reportgen.inputs.propose.joins import Key, Pairings


def decide_join(pairings: Pairings) -> Key | None:
    """An id that is known by name wins. Any other key joins the tables unless the values favour their positions."""
    if all(pairings.ids):
        return pairings.named
    # A key that is in the same order everywhere confirms the positions, unless it merely counts the rows.
    agreed = [key for key in pairings.keys if key.relation == Relation.SAME_ORDER and all(key.columns)]
    agreed = [
        key
        for key in agreed
        if not keys.is_counter(key.values[0]) and not pairings.tables[0].columns[key.name].fractions
    ]
    if best := pairings.best_rival(None):
        own, by_position = pairings.support(best), pairings.support(None)
        unopposed = best.relation == Relation.REORDERED and by_position <= max(own + 0.5, SOME) and not agreed
        if own > max(by_position, CLEAR) or unopposed or not pairings.same_length:
            return best
    return next(iter(agreed), None)
