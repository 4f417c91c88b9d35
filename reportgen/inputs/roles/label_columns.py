"""Recognisers of families of columns with one for each label: a truth of 0 and 1, or a multilabel
model.
"""

import itertools
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

import numpy as np
import pyarrow as pa

from reportgen._util.errors import InputError
from reportgen._util.wording import quoted, sample
from reportgen.inputs import cells
from reportgen.inputs.plan import ModelColumns
from reportgen.inputs.roles import label_sets, layouts
from reportgen.inputs.roles.class_columns import Family
from reportgen.inputs.roles.clues import Clues
from reportgen.inputs.roles.outputs import named_answers
from reportgen.inputs.roles.words import is_output, parse, stem
from reportgen.inputs.table import Made, Recipe, Table, matching

_MARKS = {"", "0", "1", "no", "yes"}


def _key(label: str) -> str:
    return re.sub(r"[\W_]", "_", cells.label_key(label))


def families(headers: Iterable[str], labels: Collection[str]) -> dict[str, Family]:
    """Return the headers that hold a label, by what stands around it."""
    by_key, found = {_key(label): label for label in labels}, defaultdict[str, Family](dict)
    for header in headers:
        cuts = [at.start() for at in re.finditer(r"[\W_]", header)]
        spans = itertools.product([0, *(at + 1 for at in cuts[:8])], [*cuts[-8:], len(header)])
        splits = [(header[start:end], header[:start] + header[end:]) for start, end in spans if start < end]
        if fitting := [each for each in splits if _key(each[0]) in by_key]:
            label, affix = max(fitting, key=lambda each: len(each[0]))
            found[affix][by_key[_key(label)]] = header
    return {affix: family for affix, family in found.items() if len(family) >= min(len(labels), 2)}


def marked_truth(clues: Clues, others: Sequence[Clues], only_labels: bool) -> Family | None:
    """Return the columns of 0 and 1 to whose labels the models, in the tables `others`, answer."""
    marks = [
        name
        for name in clues.free
        if not matching([name], layouts.NOT_MODELS, *layouts.OURS.id)
        and not is_output(name)
        and clues.columns[name].distinct <= 3
        and set(clues.columns[name].labels) <= _MARKS
    ]
    groups = defaultdict[str, list[str]](list, {"": marks})
    for name in marks:
        for affix in re.findall(r"^[^\W_]*[\W_]|[\W_][^\W_]*$", name):
            groups[affix].append(name)
    found = []
    for group in dict.fromkeys(tuple(group) for group in groups.values() if len(group) > 1):
        for family in (_without_affixes(group), {name: name for name in group}):
            answered = max(
                (_answered(each, family, group if each.columns is clues.columns else ()) for each in others), default=0
            )
            is_one_hot = bool(np.all(sum(clues.columns[name].values for name in group) == 1))
            if answered > 1 or (only_labels and is_one_hot and len(group) > len(marks) - 2):
                found.append(
                    (
                        (
                            answered,
                            any(parse(name).roles & {"truth", "label"} for name in group),
                            len(group) if only_labels else -len(group),
                        ),
                        family,
                    )
                )
    best = [family for merit, family in found if merit == max(merit for merit, _ in found)]
    return best[0] if len({tuple(family.values()) for family in best}) == 1 else None


def _without_affixes(headers: Sequence[str]) -> Family:
    def shared(texts: Sequence[str]) -> int:
        same = itertools.takewhile(lambda letters: len(set(letters)) == 1, zip(*texts, strict=False))
        return len(re.sub(r"[^\W_]*$", "", "".join(letters[0] for letters in same)))

    start = shared(headers)
    end = shared([name[start:][::-1] for name in headers])
    return {name[start : len(name) - end] or name: name for name in headers}


def _answered(clues: Clues, labels: Collection[str], taken: Collection[str]) -> int:
    """Return how many of the labels some model has a column for, or gives as its answer."""
    keys, free = set(map(cells.label_key, labels)), [name for name in clues.free if name not in taken]
    given = [len(keys & set(clues.answers(name))) for name in named_answers(clues)[:20]]
    return max([0, *given, *map(len, families(free, labels).values())])


def has_one_each(table: Table, columns: Iterable[str]) -> bool:
    total = sum(cells.parse_numbers(table.column(name)).values for name in columns)
    return bool(np.all(total == 1))


def models_of_labels(clues: Clues, labels: Sequence[str], ordered: bool) -> tuple[Table, list[ModelColumns]]:
    """Return the multilabel models of a table.

    Sets and lists become columns of the table. `ordered` says that a list of scores would follow `labels`.
    """
    table, options = clues.columns.table, clues.options
    given = [table.require(name, "--score") for name in options.score]
    given += [table.require(name, "--prediction") for name in options.prediction]
    scored, labelled = clues.after(layouts.MULTILABEL_SCORE), clues.after(layouts.MULTILABEL_PREDICTION)
    if (scored or labelled) and not given:
        return table, [ModelColumns(class_scores=scored, label_predictions=labelled)]
    found = {} if given else families((name for name in clues.free if clues.columns[name].numeric), labels)
    parts = [
        (affix, family, any(clues.columns[name].fractions for name in family.values()))
        for affix, family in found.items()
    ]
    named = [name for name in named_answers(clues) if not any(name in family.values() for family in found.values())]
    for name in dict.fromkeys(given or named):
        column = clues.columns[name]
        if separator := None if column.fractions else label_sets.separator_for(column.column, labels):
            reading = label_sets.read_sets(table.column(name), separator, labels if ordered else ())
            table, family = label_sets.spread(table, name, reading, [*labels, *reading.labels])
            parts.append((name, dict(family), False))
        elif column.lists:
            table, family = _spread_scores(table, name, labels, ordered)
            parts.append((name, dict(family), True))
        elif given:
            raise InputError(
                f"{table.origin}: {quoted(name)} has one value in each row, but a multilabel model has one for each"
                " label. Name its columns proba_<label> or y_pred_<label>, and leave out --score and --prediction."
            )
    models: dict[str, ModelColumns] = {}
    for affix, family, are_scores in parts:
        name = stem(re.sub(r"^[\W_]+|[\W_]+$", "", affix)) if len(parts) > 1 else ""
        twin = models.get(name, ModelColumns())
        if twin.class_scores if are_scores else twin.label_predictions:
            name, twin = affix, ModelColumns()
        own_columns = (family, twin.label_predictions) if are_scores else (twin.class_scores, family)
        models[name] = ModelColumns(
            name or None, class_scores=dict(own_columns[0]), label_predictions=dict(own_columns[1])
        )
    return table, list(models.values()) or [ModelColumns()]


def _spread_scores(table: Table, name: str, labels: Sequence[str], ordered: bool) -> tuple[Table, Family]:
    family = {label: f"{name}: {label}" for label in labels}

    def make(own: Table) -> Made:
        values = cells.number_lists(own, name, True)
        if len(values) != len(labels) or not ordered:
            raise InputError(
                f"{own.origin}: each row has {len(values)} scores, but nothing says which label each is for; the labels"
                f" are {sample(labels, 10)}. Give their order with --classes, once for each."
            )
        return Made(dict(zip(family.values(), map(pa.array, values), strict=True)), {})

    return table.with_made(Recipe(list(family.values()), [name], make)), family
