"""What a recogniser looks at, and what it returns."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from reportgen.inputs import cells
from reportgen.inputs.plan import Basis
from reportgen.inputs.profile.columns import Profile, Profiles
from reportgen.inputs.propose import names
from reportgen.inputs.table import matching
from reportgen.options.values import Options, typed
from reportgen.stats.arrays import Array


@dataclass(frozen=True)
class Proposal:
    """This is a reading that the values do not refute."""

    reading: Any
    columns: tuple[str, ...]
    basis: Basis
    flags: str  # that would pin it
    preference: int = 0  # among those of one basis; lower is better


@dataclass(frozen=True)
class Clues:
    columns: Profiles
    options: Options
    layout: names.Layout
    free: tuple[str, ...]  # the columns that have no role yet
    classes: dict[str, str] = field(default_factory=dict)  # the true labels, by key
    truth: Array = field(default_factory=lambda: np.array([], object))  # their keys on the sampled rows

    described: Callable[[], Mapping[str, Profile]] = dict  # the unused columns of a labels file, on the same rows

    @property
    def positive(self) -> str | None:
        given = self.options.positive
        return cells.natural_positive(self.classes) if given is None else cells.label_key(given)

    def answers(self, name: str) -> Array:
        """Return a column's labels on the sampled rows, after --map."""
        labels = self.columns[name].labels
        keys = {label: cells.label_key(cells.renamed(label, self.options)) for label in set(labels)}
        return np.array([keys[label] for label in labels], object)

    def named(self, role: str, flag: str = "") -> Iterator[Proposal]:
        """Return the free columns that are known by name to have this role."""
        bases = (Basis.TOOL, Basis.OUR_NAME, Basis.COMMON_NAME, Basis.WEAK_NAME)
        for layout, basis in zip((self.layout, names.OURS, names.COMMON, names.WEAK), bases, strict=True):
            for preference, pattern in enumerate(getattr(layout, role), 1):
                for name in matching(self.free, pattern):
                    yield Proposal(name, (name,), basis, typed(flag or role, name), preference)

    def after(self, prefix: str) -> dict[str, str]:
        """Return the free columns that start with a prefix, by the rest of their header."""
        found: dict[str, str] = {}
        pattern = re.compile(f"(?:{prefix.replace('_', r'(?: *[_-] *| +)')})(.+)", re.IGNORECASE | re.DOTALL)
        for name in self.free:
            if match := pattern.fullmatch(name):
                # A class may itself begin with a separator.
                spellings = (match[1], name[match.start(1) - 1 :], match[1].lstrip("_- "))
                label = next((each for each in spellings if cells.label_key(each) in self.classes), match[1])
                if found.setdefault(label, name) != name:
                    raise self.columns.table.refusal(name, None, f"{found[label]!r} names the same class. Remove one.")
        return found
