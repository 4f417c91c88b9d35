"""The places where two records differ."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from reportgen._util.wording import quoted

Place = tuple[str | int, ...]
_NAMES = ("name", "metric", "model", "a", "b", "column", "level", "fold", "rule")  # these say what a list's entry is


@dataclass(frozen=True)
class Difference:
    place: Place
    recorded: object
    fresh: object

    def __str__(self) -> str:
        path = "".join(map(_step, self.place))
        numbers = all(isinstance(value, int | float) for value in (self.recorded, self.fresh))
        recorded, fresh = (value if numbers else quoted(value) for value in (self.recorded, self.fresh))
        return f"{path.lstrip('.')} is {recorded} in the report, but {fresh} when recomputed."


def _step(part: str | int) -> str:
    """Return one step of a path: [3] for an index, [name] for a named entry, or .key."""
    if isinstance(part, int):
        return f"[{part}]"
    return part if part.startswith("[") else f".{part}"


def differences(recorded: object, fresh: object, place: Place, tolerance: float) -> Iterator[Difference]:
    """List where two records differ. Keys that only the fresh one has are no difference."""
    if isinstance(recorded, dict) and isinstance(fresh, dict):
        for key, value in recorded.items():
            yield from differences(value, fresh.get(key), (*place, key or "''"), tolerance)
    elif isinstance(recorded, list) and isinstance(fresh, list) and place[-1] != "findings" and _are_named(recorded):
        by_name = {entry_name(entry): entry for entry in fresh}
        for entry in recorded:
            yield from differences(entry, by_name.get(entry_name(entry)), (*place, f"[{entry_name(entry)}]"), tolerance)
        if len(recorded) < len(fresh):
            yield Difference((*place, "entries"), len(recorded), len(fresh))
    elif isinstance(recorded, list) and isinstance(fresh, list) and len(recorded) == len(fresh):
        for at, (old, new) in enumerate(zip(recorded, fresh, strict=True)):
            yield from differences(old, new, (*place, at), tolerance)
    elif isinstance(recorded, int | float) and isinstance(fresh, int | float):
        if not math.isclose(recorded, fresh, rel_tol=tolerance, abs_tol=tolerance / 1000):
            yield Difference(place, recorded, fresh)
    elif recorded != fresh:
        yield Difference(place, recorded, fresh)


def entry_name(entry: object) -> str:
    """Return what identifies an entry of a list in a record, or an empty text."""
    return ", ".join(str(entry[key]) for key in _NAMES if key in entry) if isinstance(entry, dict) else ""


def _are_named(entries: list[object]) -> bool:
    return bool(entries) and len(set(map(entry_name, entries)) - {""}) == len(entries)
