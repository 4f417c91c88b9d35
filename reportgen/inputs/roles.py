"""Decides what each column of a table is. Where two readings are possible, it stops and names the flag."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from reportgen.errors import InputError
from reportgen.inputs import cells, layouts
from reportgen.inputs.layouts import COMMON, OURS, Layout
from reportgen.inputs.table import Table, normalised
from reportgen.options import Options
from reportgen.stats.arrays import Array
from reportgen.wording import quoted, sample

SAMPLE = 2000  # rows that are enough to tell what kind of column this is


@dataclass
class Columns:
    """A table's columns, each of which can be given one role."""

    table: Table
    layout: Layout
    readings: dict[str, str] = field(default_factory=dict)

    @property
    def free(self) -> list[str]:
        aside = matching(self.table.names, "|".join(self.layout.aside))
        return [name for name in self.table.names if name not in self.readings and name not in aside]

    def claim(self, name: str, reading: str) -> str:
        self.readings.setdefault(name, reading)
        return name

    def known(self, role: str, flag: str, common: bool = True) -> str | None:
        """The free column that is known by name to have this role."""
        for layout in (self.layout, OURS, COMMON) if common else (self.layout, OURS):
            for pattern in getattr(layout, role):
                found = matching(self.free, pattern)
                if len(found) > 1:
                    raise InputError(
                        f"{self.table.origin}: {sample(found)} could each be the {role} column. Name the right one with"
                        f" {flag}."
                    )
                if found:
                    return found[0]
        return None

    def is_named_as_output(self, name: str) -> bool:
        own = (self.layout, OURS)
        patterns = [pattern for each in own for pattern in (*each.prediction, *each.score, *each.confidence)]
        patterns += [f"{prefix}.+" for each in own for prefix in each.class_prefix]
        return bool(matching([name], "|".join((*patterns, *COMMON.prediction, f"{layouts.MULTILABEL_PREDICTION}.+"))))

    def suffixes(self, prefix: str) -> dict[str, str]:
        """The free columns that start with a prefix, by the rest of their header."""
        pattern = re.compile(f"(?:{prefix.replace('_', r'[ _-]+')})(.+)", re.IGNORECASE | re.DOTALL)
        found: dict[str, str] = {}
        for name in self.free:
            if (match := pattern.fullmatch(name)) and found.setdefault(match[1], name) != name:
                raise InputError(
                    f"{self.table.origin}: {sample([found[match[1]], name])} both name {quoted(match[1])}. Remove one,"
                    " or name each model with --score."
                )
        return found

    def head(self, name: str) -> Array:
        return cells.parse_numbers(self.table.column(name)[:SAMPLE], self.table.decimal_comma).values


def matching(names: Iterable[str], pattern: str) -> list[str]:
    compiled = re.compile(pattern)
    return [name for name in names if compiled.fullmatch(normalised(name))]


def recognise(table: Table, options: Options, truth_elsewhere: bool) -> Columns:
    for layout in layouts.LAYOUTS:
        if all(matching(table.names, mark) for mark in layout.marks):
            columns = Columns(table, layout)
            if not layout.needs_confident_scores or _is_predicted_label(columns, options, truth_elsewhere):
                return columns
    return Columns(table, OURS)


def _is_predicted_label(columns: Columns, options: Options, truth_elsewhere: bool) -> bool:
    """`label, score` may be the truth and a score, or a predicted label and the confidence in it."""
    table = columns.table
    label, score = (matching(table.names, mark)[0] for mark in columns.layout.marks)
    others = [name for name in table.names if name not in (label, score)]
    if options.score or options.prediction or matching(others, "|".join(OURS.prediction + COMMON.prediction)):
        return False
    if options.truth:
        truth_elsewhere = table.find(options.truth) != label
    elif matching(others, "|".join(OURS.truth + COMMON.truth[:1])):
        truth_elsewhere = True
    elif (label, score) == ("Label", "Score"):  # as PyCaret 2 appends them to the data
        truth_elsewhere |= len(matching(others, "|".join((*OURS.id, *COMMON.id, layouts.NOT_MODELS)))) < len(others)
    if not truth_elsewhere:
        return False
    confidence = cells.parse_numbers(table.column(score), table.decimal_comma).values
    return not ((confidence < 1 / max(len(cells.categories(table, label).names), 2)) | (confidence > 1)).any()


def has_fractions(values: Array) -> bool:
    finite = values[np.isfinite(values)]
    return bool((finite != np.round(finite)).any())
