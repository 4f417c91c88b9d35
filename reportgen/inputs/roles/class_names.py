"""Where classes have both numbers and names, as in Hugging Face's files, each stands for the other."""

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
        numbers = [f"{prefix}{at}={name}" for prefix in ("LABEL_", "") for at, name in enumerate(given)]
        return options if any(map(cells.is_whole, true_keys)) else replace(options, map=(*options.map, *numbers))
    lowest, highest = min(map(int, true_keys)), max(map(int, true_keys))
    # Without a 0, the truth may as well count from 1.
    names = options.class_names or (in_file if _are_names(in_file) else given if lowest == 0 else ())
    if lowest < 0 or highest >= len(names):
        unnamed = range(highest + 1) if lowest == 0 and highest < limits.CLASSES and not options.map else ()
        return replace(options, map=options.map or tuple(f"LABEL_{at}={at}" for at in unnamed))
    numbers_of = {cells.label_key(name): str(at) for at, name in enumerate(names)}

    def number(label: str) -> str:
        return numbers_of.get(cells.label_key(label), label)

    classes = tuple(map(number, options.classes))
    renames = [(old, number(new)) for old, new in pairs(options, "map")] + [(name, number(name)) for name in names]
    renames += [(f"LABEL_{at}", each) for at, each in enumerate(classes or map(str, range(len(names))))]
    return replace(
        options,
        class_names=tuple(names),
        classes=classes,
        map=tuple(f"{old}={new}" for old, new in renames),
        positive=options.positive and number(options.positive),
    )


def _are_names(names: Sequence[str]) -> bool:
    keys = {cells.label_key(name) for name in names}
    return len(keys) == len(names) > 1 and not any(map(cells.is_whole, keys))
