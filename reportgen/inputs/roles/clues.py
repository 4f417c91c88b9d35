"""One table as the roles see it: its unassigned columns, and the true labels on a sample of its rows."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from reportgen._util.errors import InputError
from reportgen._util.wording import listed, quoted
from reportgen.inputs import cells
from reportgen.inputs.profile.columns import Profile, Profiles
from reportgen.inputs.roles import layouts, words
from reportgen.options.values import Options
from reportgen.stats.arrays import Array


@dataclass(frozen=True)
class Clues:
    """What there is to go on when a table's columns get their roles."""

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
        return cells.implied_positive(self.classes) if given is None else cells.label_key(given)

    @property
    def predictions(self) -> list[str]:
        """The free columns whose headers say that they hold predictions, and no scores."""
        return [name for name in self.free if words.parse(name).output == "prediction"]

    @cached_property
    def topic(self) -> frozenset[str]:
        """The words of the truth's header that mark no role in another."""
        return words.topic_of(self.truth_name, self.free)

    def key_of(self, label: str) -> str:
        """Return the key of a predicted label, or of the class in a header, after --map."""
        return cells.label_key(cells.renamed(label, self.options))

    def answers(self, name: str) -> Array:
        """Return a column's labels on the sampled rows, after --map."""
        labels = self.columns[name].labels
        keys = {label: self.key_of(label) for label in set(labels)}
        return np.array([keys[label] for label in labels], object)

    def holds_classes(self, name: str) -> bool:
        return not self.columns[name].fractions and np.isin(self.answers(name), list(self.classes)).mean() > 0.5

    def holds_scores(self, name: str) -> bool:
        """Return whether a column that is named for labels holds scores instead, as mljar's `prediction` does."""
        column = self.columns[name]
        if column.lists:
            return True
        if not column.numeric:
            return False
        if column.fractions and column.distinct > 2 * len(self.classes):
            return True
        foreign = column.values[~np.isin(self.answers(name), list(self.classes)) & np.isfinite(column.values)]
        many = len(self.classes) <= 2 and len(set(foreign)) > 2 and len(foreign) > 0.2 * len(column.values)
        return many or bool((foreign != np.round(foreign)).any())

    def after(self, prefix: str) -> dict[str, str]:
        """Return the free columns that start with a prefix, by the rest of their header."""
        by_label: dict[str, str] = {}
        with_any_separator = prefix.replace("_", r"(?: *[_-] *| +)")
        pattern = re.compile(f"(?:{with_any_separator})(.+)", re.IGNORECASE | re.DOTALL)
        for name in self.free:
            if match := pattern.fullmatch(name):
                # A class may itself begin with a separator.
                spellings = (match[1], name[match.start(1) - 1 :], match[1].lstrip("_- "))
                label = next(
                    (spelling for spelling in spellings if cells.label_key(spelling) in self.classes), match[1]
                )
                if by_label.setdefault(label, name) != name:
                    raise self.columns.table.refusal(
                        name, None, f"{by_label[label]!r} names the same class. Remove one."
                    )
        return by_label


def question(origin: str, role: str, columns: Sequence[str], cure: str) -> InputError:
    """Return the refusal for a role that the names leave open."""
    return InputError(
        f"{origin}: which column holds {role}? It could be {listed(map(quoted, columns), 12, 'or')}. {cure}"
    )
