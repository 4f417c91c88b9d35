"""Numbers and lists as they read in a sentence or a table."""

import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from decimal import Decimal

EMPTY_LEVEL, OTHER_LEVELS = "(empty)", "(other levels)"
# Controls and direction overrides could drive a terminal, break an SVG or reorder the text around a name.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """Return users' text with each control character spelled out as an escape."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], unicodedata.normalize("NFC", text))


def shortened(text: str, width: int) -> str:
    """Cut from the middle: long model names tend to differ at either end."""
    if len(text) <= width:
        return text
    tail = (width - 1) // 2
    return f"{text[: width - 1 - tail]}…{text[-tail:]}"


def quoted(text: object) -> str:
    return f"'{printable(shortened(str(text), 130))}'"


def listed(items: Iterable[str], most: int = 5, conjunction: str = "and") -> str:
    words = list(items)
    if len(words) > most:
        words = [*words[: most - 1], f"{len(words) - most + 1:,} more"]
    all_but_last = ", ".join(words[:-1])
    return f" {conjunction} ".join(part for part in (all_but_last, *words[-1:]) if part)


def sample(items: Iterable[object], most: int = 5) -> str:
    return listed(map(quoted, items), most)


def constant_answer(labels: Sequence[str], multilabel: bool) -> str:
    if not multilabel:
        return quoted(labels[0])
    return "every label" if labels else "no label"


def counted(count: int, singular: str, plural: str = "") -> str:
    noun = agree(count, singular, plural or f"{singular}s")
    return f"{count:,} {noun}"


def agree(count: int, singular: str, plural: str) -> str:
    return singular if count == 1 else plural


def number(value: float | None, digits: int = 3, signed: bool = False) -> str:
    """Return fixed decimals, with more of them where rounding would give a false 0 or 1."""
    if value is None:
        return "n/a"
    value = round(value, 14) + 0.0  # drops arithmetic dust and the sign of zero
    sign = "+" if signed and value else ""
    for places in range(digits, 15):
        if abs(round(value, places)) not in (0, 1) or abs(value) in (0, 1):
            break
    text = f"{value:{sign}.1e}" if places > max(digits, 6) and abs(value) < 0.5 else f"{value:{sign},.{places}f}"
    return text.replace("-", "−", 1) if value < 0 else text


def percent(share: float | None, digits: int = 1) -> str:
    if share is None:
        return "n/a"
    share = round(share, 14)
    for places in range(digits, 13):
        if round(100 * share, places) not in (0, 100) or share in (0, 1):
            break
    return f"{100 * share:.{places}f}%".replace("-", "−")


def amount(count: float) -> str:
    """Return a count of rows, or a sum of weights."""
    if count == int(count) or abs(count) >= 100:
        return f"{count:,.0f}"
    return f"{count:.1f}" if abs(count) >= 1 else f"{count:.2g}"


def short(threshold: float | None) -> str:
    """Write a threshold in full, so that it cuts as it should, and without a long run of zeros or nines."""
    if threshold is None:
        return "n/a"
    exact = Decimal(repr(threshold + 0.0)).normalize()
    if 0 < 1 - exact < Decimal("1e-5"):
        return f"1 − {1 - exact:e}".replace("-", "−")
    if round(threshold, 2) == threshold and abs(threshold) < 1e15:
        text = f"{exact:.2f}"
    elif 1e-6 <= abs(threshold) < 1e15:
        text = f"{exact:f}"
    else:
        text = f"{exact:e}"
    return text.replace("-", "−")


def p_value(p: float | None) -> str:
    return "<0.001" if p is not None and p < 0.001 else number(p)


def separating_digits(values: Sequence[float | None], least: int = 3) -> int:
    """Return `least` decimals, or as many as tell the two best different values apart."""
    leaders = sorted({round(value, 12) for value in values if value is not None}, reverse=True)[:2]
    digits = least
    while len({round(value, digits) for value in leaders}) < len(leaders):
        digits += 1
    return digits


def roughly(count: float) -> int:
    """Round up to two significant digits, for estimates that deserve no more."""
    unit = 10 ** max(0, math.floor(math.log10(count)) - 1)
    return int(math.ceil(count / unit) * unit)


def natural_key(text: str) -> tuple[float, list[tuple[int, str]], str]:
    """Return a key that sorts numbers, and intervals such as (0, 5], by value, and fold2 before fold10."""
    leading = re.fullmatch(r"[(\[]?(-?[0-9]{1,15}(\.[0-9]+)?|-inf)(, .+[)\]])?", text)
    value = float(leading[1]) if leading else math.inf
    runs = re.split(r"([0-9]+)", text.casefold())
    return value, [(len(run) if at % 2 else 0, run) for at, run in enumerate(runs)], text


def in_run(model: str, run: str | None) -> str:
    return model if run is None else f"{model} in run {run}"


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def in_words(count: int) -> str:
    words = ("no", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
    return words[count] if count < len(words) else f"{count:,}"


def paragraphs(text: str) -> list[str]:
    return [" ".join(part.split()) for part in re.split(r"\n\s*\n", text) if part.strip()]
