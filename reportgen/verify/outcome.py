"""What a verification has checked, could not check, and found to differ."""

from collections import Counter
from dataclasses import dataclass, field

_MOST_NAMED = 10


@dataclass
class Outcome:
    checked: list[str] = field(default_factory=list)
    unchecked: list[str] = field(default_factory=list)
    differences: list[str] = field(default_factory=list)
    recomputed: bool = False

    def report(self, differences: list[str], otherwise: str) -> None:
        """Note the differences that a check found or, if it found none, note `otherwise` as checked."""
        differences = [
            text + (f" ({count} places)" if count > 1 else "") for text, count in Counter(differences).items()
        ]
        self.differences.extend(differences[:_MOST_NAMED])
        if len(differences) > _MOST_NAMED:
            self.differences.append(f"and {len(differences) - _MOST_NAMED:,} more.")
        if not differences:
            self.checked.append(otherwise)
