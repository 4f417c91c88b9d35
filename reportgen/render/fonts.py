"""Finds a font for each character: the report's own, or else Matplotlib's DejaVu Sans, or else an installed one."""

import itertools
import unicodedata
from functools import cache
from pathlib import Path

import matplotlib
from matplotlib import font_manager
from matplotlib.ft2font import FT2Font

from reportgen._util.wording import listed
from reportgen.execution.progress import log
from reportgen.inputs.branding import built_in_folder

FAMILIES = ("Report Sans", "DejaVu Sans")
_JOINED_SCRIPTS = (range(0x0590, 0x10A0), range(0x1780, 0x1800), range(0xFB1D, 0xFEFD))  # Hebrew to Myanmar, Khmer


def bundled() -> dict[tuple[str, str], Path]:
    """Return the files by family and weight."""
    ours, theirs = built_in_folder() / "fonts", Path(matplotlib.get_data_path(), "fonts", "ttf")
    files = (ours / "regular.ttf", ours / "bold.ttf", theirs / "DejaVuSans.ttf", theirs / "DejaVuSans-Bold.ttf")
    return dict(zip(itertools.product(FAMILIES, ("normal", "bold")), files, strict=True))


@cache
def register() -> None:
    font_manager.fontManager.addfont(bundled()[FAMILIES[0], "normal"])


def needs_shaping(text: str) -> bool:
    """Return whether a text has a script that breaks when drawn letter by letter, as WeasyPrint does in an SVG."""
    return not text.isascii() and any(ord(character) in script for character in set(text) for script in _JOINED_SCRIPTS)


def _beyond_dejavu(text: str) -> frozenset[str]:
    font = FT2Font(str(bundled()["DejaVu Sans", "normal"]))
    return frozenset(
        character
        for character in set(text)
        if unicodedata.category(character) not in ("Cc", "Cf", "Cs") and not font.get_char_index(ord(character))
    )


@cache
def _search(characters: frozenset[str]) -> tuple[list[str], frozenset[str]]:
    """Return installed fonts that have some of these characters, and the characters that none has."""
    paths, lacking = [], set(characters)
    installed = font_manager.findSystemFonts() if characters else []
    for path in sorted(installed, key=lambda path: ("Bold" in path, "Serif" in path, Path(path).name)):
        try:
            font = FT2Font(path)
        except (OSError, RuntimeError):
            continue
        # Colour emoji are raster images, which PDF/A forbids, and a last-resort font draws only boxes.
        if font.scalable and "Last" not in font.family_name:
            covered = {character for character in lacking if font.get_char_index(ord(character))}
            if covered:
                paths.append(path)
                lacking -= covered
        if not lacking:
            break
    return paths, frozenset(lacking)


def families_for(text: str) -> list[str]:
    families = list(FAMILIES)
    paths, _ = _search(_beyond_dejavu(text))
    for path in paths:
        is_listed = any(font.fname == path for font in font_manager.fontManager.ttflist)
        if not is_listed:  # it was installed after Matplotlib made its list
            font_manager.fontManager.addfont(path)
        families.append(FT2Font(path).family_name)
    return families


def escapes_for(text: str) -> dict[int, str]:
    """Return a translation of each character that no font has into its code point.

    A missing glyph would fail PDF/A.
    """
    _, without_font = _search(_beyond_dejavu(text))
    lacking = sorted(without_font)
    if lacking:
        log.warning(
            f"No installed font has {listed(lacking, 8, 'or')}, so the PDF shows code points instead. Install one, such"
            " as Debian's fonts-noto-cjk or fonts-noto-core."
        )
    return {ord(character): f"[U+{ord(character):04X}]" for character in lacking}
