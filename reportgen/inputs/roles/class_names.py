"""Matches the numbers of classes with their names, where they have both, as in Hugging Face's files."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from reportgen.inputs import cells, limits
from reportgen.options.values import Options, pairs


def with_class_names(options: Options, true_keys: Collection[str], in_file: Sequence[str]) -> Options:
    """Rename the models' classes to the truth's, as --map does. `in_file` holds any names saved with the truth."""
    if not true_keys:
        return options
    given = options.classes if _are_names(options.classes) else ()
    if not all(map(cells.is_whole, true_keys)):
        if any(map(cells.is_whole, true_keys)):
            return options
        to_names = [f"{prefix}{at}={name}" for prefix in ("LABEL_", "") for at, name in enumerate(given)]
        return replace(options, map=(*options.map, *to_names))
    lowest, highest = min(map(int, true_keys)), max(map(int, true_keys))
    names: Sequence[str] = ()
    if options.class_names:
        names = options.class_names
    elif _are_names(in_file):
        names = in_file
    elif lowest == 0:  # without a 0, the truth may as well count from 1
        names = given
    if lowest < 0 or highest >= len(names):
        if options.map or lowest != 0 or highest >= limits.CLASSES:
            return options
        return replace(options, map=tuple(f"LABEL_{at}={at}" for at in range(highest + 1)))
    numbers_of = {cells.label_key(name): str(at) for at, name in enumerate(names)}

    def number(label: str) -> str:
        return numbers_of.get(cells.label_key(label), label)

    classes = tuple(map(number, options.classes))
    renames = [(old, number(new)) for old, new in pairs(options, "map")] + [(name, number(name)) for name in names]
    renames += [(f"LABEL_{at}", label) for at, label in enumerate(classes or map(str, range(len(names))))]
    return replace(
        options,
        class_names=tuple(names),
        classes=classes,
        map=tuple(f"{old}={new}" for old, new in renames),
        positive=number(options.positive) if options.positive else options.positive,
    )


def _are_names(names: Sequence[str]) -> bool:
    keys = {cells.label_key(name) for name in names}
    return len(keys) == len(names) > 1 and not any(map(cells.is_whole, keys))
