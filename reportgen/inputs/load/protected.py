"""This module checks what the fairness options name, and crosses the protected columns."""

import itertools
from dataclasses import replace

import numpy as np

from reportgen._util.errors import InputError, nearest
from reportgen._util.wording import quoted
from reportgen.inputs.cells import label_key
from reportgen.inputs.predictions import Division, Predictions, Protected
from reportgen.options.values import Options
from reportgen.stats.arrays import Array


def with_protected(data: Predictions, options: Options) -> Predictions:
    columns = {name: levels for (option, name), levels in data.divisions.items() if option == "protected"}
    if not columns:
        return data
    design, divisions, references = data.design, dict(data.divisions), {}
    named = {name for name in columns if options.reference_levels.get(name)}
    for name, levels in columns.items():
        given = options.reference_levels.get(name)
        largest = levels.names[int(np.argmax(design.sums(levels.codes, len(levels.names))))]
        references[name] = (
            largest if given is None else _named(given, levels.names, f"--protected {quoted(name)}", "level")
        )
    for (first, ours), (second, theirs) in itertools.combinations(columns.items(), 2):
        names = [f"{a}, {b}" for a, b in itertools.product(ours.names, theirs.names)]

        def cross(a: Array, b: Array, width: int = len(theirs.names)) -> Array:
            return a.astype(np.int16) * width + b

        crossed = design.column(cross, ours.codes, theirs.codes)
        sizes = design.sums(crossed, len(names))
        present = tuple(itertools.compress(names, sizes > 0))
        column, both = f"{first} × {second}", f"{references[first]}, {references[second]}"
        divisions["protected", column] = Division(present, design.column((np.cumsum(sizes > 0) - 1).take, crossed))
        named |= {column} if {first, second} <= named else set()
        references[column] = both if both in present else names[int(np.argmax(sizes))]
    if options.favourable is None and data.positive is None:
        raise InputError("--protected needs the outcome that people want. Name that class with --favourable.")
    favourable = data.positive
    if options.favourable is not None:
        favourable = data.classes.index(
            _named(data.class_named(options.favourable), data.classes, "--favourable", "class")
        )
    return replace(data, divisions=divisions, protected=Protected(references, frozenset(named), favourable or 0))


def _named(given: str, names: tuple[str, ...], option: str, kind: str) -> str:
    alike = [name for name in names if name == given] or [name for name in names if label_key(name) == label_key(given)]
    if len(alike) != 1:
        raise InputError(f"{option}: there is no {kind} {quoted(given)}. {nearest(given, names, 'choices')}")
    return alike[0]
