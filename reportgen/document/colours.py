"""Colour has a meaning: the choice is blue, the champion orange, the next few quieter colours, and the rest grey."""

import zlib
from collections.abc import Sequence

INK, GREY, RULE = "#1c2430", "#5b6573", "#dfe3e8"
ROLES = {"choice": "#1a5fa8", "champion": "#b8540f", "other": "#98a1ad"}
NEXT_FEW = {"second": "#2e8b6b", "third": "#8a63b0", "fourth": "#9a8420", "fifth": "#4d5663"}
ROLES |= NEXT_FEW
WIDTH = 7.0  # of a chart, in inches: that of the text on a page
_BY_NAME = ("#0072b2", "#b8540f", "#00825f", "#a8508a", "#8c7a00", "#333333", "#6a51c0", "#b3261e")


def by_name(names: Sequence[str]) -> dict[str, str]:
    """Return a colour for each name.

    In trends a name keeps its colour. Of two that would share one, the one that came first does.
    """
    colours: dict[str, str] = {}
    for name in names:
        start = zlib.crc32(name.encode())
        choices = [_BY_NAME[(start + step) % len(_BY_NAME)] for step in range(len(_BY_NAME))]
        colours[name] = next((colour for colour in choices if colour not in colours.values()), choices[0])
    return colours
