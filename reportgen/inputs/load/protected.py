"""Checks what the fairness options name, and crosses the protected columns."""

import itertools
from dataclasses import replace

import numpy as np

from reportgen._util.errors import InputError, nearest
from reportgen._util.wording import quoted
from reportgen.inputs.cells import label_key
from reportgen.inputs.load.levels import without_small_levels
from reportgen.inputs.predictions import Division, Predictions, Protected
from reportgen.options.values import Options
from reportgen.stats.arrays import Array
from reportgen.stats.design import Design


def with_protected(data: Predictions, options: Options) -> Predictions:
    columns = {name: levels for (option, name), levels in data.divisions.items() if option == "protected"}
    if not columns:
        return data
    design, divisions, references = data.design, dict(data.divisions), {}
    chosen = {name for name in columns if options.reference_levels.get(name)}
    for name, levels in columns.items():
        given = options.reference_levels.get(name)
        if given is None:
            references[name] = _largest(levels, design)
        else:
            references[name] = _named(given, levels.names, f"--protected {quoted(name)}", "level")
    for (first, ours), (second, theirs) in itertools.combinations(columns.items(), 2):
        names = [f"{a}, {b}" for a, b in itertools.product(ours.names, theirs.names)]

        def cross(a: Array, b: Array, width: int = len(theirs.names)) -> Array:
            return a.astype(np.int16) * width + b

        column, both = f"{first} × {second}", f"{references[first]}, {references[second]}"
        crossed = Division(tuple(names), design.column(cross, ours.codes, theirs.codes))
        crossed = without_small_levels(crossed, column, False, design.unweighted(), data.rows / data.distinct_rows, [])
        divisions["protected", column] = crossed
        if first in chosen and second in chosen:
            chosen.add(column)
        references[column] = both if both in crossed.names else _largest(crossed, design)
    if options.favourable is None and data.positive is None:
        raise InputError("--protected needs the outcome that people want. Name that class with --favourable.")
    favourable = data.positive
    if options.favourable is not None:
        outcome = _named(data.class_named(options.favourable), data.classes, "--favourable", "class")
        favourable = data.classes.index(outcome)
    return replace(data, divisions=divisions, protected=Protected(references, frozenset(chosen), favourable or 0))


def _named(given: str, names: tuple[str, ...], option: str, kind: str) -> str:
    """Return the one of `names` that an option means: the exact match, or else the only one spelled alike."""
    alike = [name for name in names if name == given] or [name for name in names if label_key(name) == label_key(given)]
    if len(alike) != 1:
        raise InputError(f"{option}: there is no {kind} {quoted(given)}. {nearest(given, names, 'choices')}")
    return alike[0]


def _largest(division: Division, design: Design) -> str:
    return division.names[int(np.argmax(design.sums(division.codes, len(division.names))))]
