"""One table as the roles see it: its unassigned columns, and the true labels on a sample of its rows."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from reportgen._util.errors import InputError
from reportgen._util.wording import listed, quoted
from reportgen.inputs import cells
from reportgen.inputs.profile.columns import Profile, Profiles
from reportgen.inputs.roles import layouts
from reportgen.options.values import Options
from reportgen.stats.arrays import Array


@dataclass(frozen=True)
class Clues:
    columns: Profiles
    options: Options
    layout: layouts.Layout
    free: tuple[str, ...]  # the columns that have no role yet
    classes: dict[str, str] = field(default_factory=dict)  # the true labels, by key
    truth: Array = field(default_factory=lambda: np.array([], object))  # their keys on the sampled rows

    truth_name: str = ""  # the header of the true labels, here or in another table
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

    def holds_classes(self, name: str) -> bool:
        return not self.columns[name].fractions and np.isin(self.answers(name), list(self.classes)).mean() > 0.5

    def holds_scores(self, name: str) -> bool:
        """Return whether a column that is named for labels holds scores instead, as mljar's `prediction` does."""
        column = self.columns[name]
        if column.lists or not column.numeric or (column.fractions and column.distinct > 2 * len(self.classes)):
            return column.lists or column.numeric
        foreign = column.values[~np.isin(self.answers(name), list(self.classes)) & np.isfinite(column.values)]
        many = len(self.classes) <= 2 and len(set(foreign)) > 2 and len(foreign) > 0.2 * len(column.values)
        return many or bool((foreign != np.round(foreign)).any())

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


def question(origin: str, role: str, columns: Sequence[str], cure: str) -> InputError:
    """Return the refusal for a role that the names leave open."""
    return InputError(
        f"{origin}: which column holds {role}? It could be {listed(map(quoted, columns), 12, 'or')}. {cure}"
    )
