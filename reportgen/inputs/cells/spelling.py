"""Says which texts are one label, and which stand for a gap."""

import itertools
import re
import unicodedata
from collections.abc import Collection
from functools import lru_cache

from reportgen.options.values import Options, pairs

MISSING = ("", "na", "n/a", "#n/a", "<na>", "nan", "-nan", "null", "none", "?", "-", ".")
NOT_A_WORD = ("na", "n/a", "#n/a", "<na>", "nan", "null")  # the gaps that tools write, unlike "None"
_WHOLE = re.compile(r"\+?(-?(?:0|[1-9][0-9]*))(?:[.,]0+)?")
_SAVETXT = re.compile(r"-?[0-9]\.[0-9]{18}e\+(0[0-9]|1[0-4])")  # as NumPy writes any number; no digit is lost
WRAPPED = r"(?:tensor\(\[?|[\[(])(-?[0-9]+)(?:\.0*|,)?[\])]{1,2}"  # a whole number, as an array of one prints it
_SPACES = dict.fromkeys((0xA0, 0x2007, 0x202F), " ") | dict.fromkeys((0x200B, 0xFEFF), "")
_TRUTH_VALUES = {"true": "1", "false": "0"}
NATURAL_PAIRS = (("0", "1"), ("-1", "1"), ("no", "yes"))  # false and true have the keys 0 and 1
_OPPOSITES = (("negative", "positive"), ("neg", "pos"), ("n", "y"), ("f", "t"))


def tidy(text: str) -> str:
    """Replace spaces that do not break, and drop those of no width."""
    return text if text.isascii() else unicodedata.normalize("NFC", text).translate(_SPACES)


@lru_cache(maxsize=1 << 14)
def label_key(text: str, keep_case: bool = False) -> str:
    """Return what two spellings of one label have in common: 1, 1.0, [1] and True; Spam and 'spam '."""
    text = tidy(text).strip()
    if wrapped := re.fullmatch(WRAPPED, text):
        return str(int(wrapped[1]))
    if whole := _WHOLE.fullmatch(text):
        return "0" if whole[1] == "-0" else whole[1]
    if _SAVETXT.fullmatch(text) and float(text).is_integer():
        return str(int(float(text)))
    return _TRUTH_VALUES.get(text.lower(), text if keep_case else text.lower())


def is_whole(key: str) -> bool:
    return bool(_WHOLE.fullmatch(key)) and len(key) < 19


def natural_positive(keys: Collection[str]) -> str | None:
    """Return the key of the positive class where the labels are 0 and 1, no and yes, or the like."""
    return next((pair[1] for pair in NATURAL_PAIRS if {key.lower() for key in keys} <= set(pair)), None)


def implied_positive(keys: Collection[str]) -> str | None:
    """Return the key of the natural positive class or else, of just two, the one that the other denies.

    That is rust beside "no rust", and positive beside negative.
    """
    if len(keys) != 2 or natural_positive(keys):
        return natural_positive(keys)
    for other, key in itertools.permutations(keys):
        denial, word = (re.sub(r"[\W_]", "", text.lower()) for text in (other, key))
        if (denial, word) in _OPPOSITES or (word and denial in (f"no{word}", f"not{word}", f"non{word}")):
            return key
    return None


def renamed(label: str, options: Options) -> str:
    """Return a predicted label, or the class of a column, after --map."""
    return _renames(options.map).get(label_key(label), label) if options.map else label


@lru_cache(maxsize=8)
def _renames(given: tuple[str, ...]) -> dict[str, str]:
    return {label_key(old): new for old, new in reversed(pairs(Options(map=given), "map"))}
