"""Recognises families of columns with one for each label: a truth of 0 and 1, or a multilabel model."""

import itertools
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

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


class _Half(NamedTuple):
    """The scores or the predicted labels of a multilabel model."""

    affix: str  # the text around the labels in its headers, or the header of the column that was spread
    family: Family
    are_scores: bool


def _key(label: str) -> str:
    return re.sub(r"[\W_]", "_", cells.label_key(label))


def families(headers: Iterable[str], labels: Collection[str]) -> dict[str, Family]:
    """Return the headers that hold a label, by what stands around it."""
    label_of = {_key(label): label for label in labels}
    by_affix: dict[str, Family] = defaultdict(dict)
    for header in headers:
        cuts = [separator.start() for separator in re.finditer(r"[\W_]", header)]
        starts = [0, *(cut + 1 for cut in cuts[:8])]
        ends = [*cuts[-8:], len(header)]
        spans = [(start, end) for start, end in itertools.product(starts, ends) if start < end]
        of_labels = [(start, end) for start, end in spans if _key(header[start:end]) in label_of]
        if of_labels:
            start, end = max(of_labels, key=lambda span: span[1] - span[0])
            label = label_of[_key(header[start:end])]
            by_affix[header[:start] + header[end:]][label] = header
    return {affix: family for affix, family in by_affix.items() if len(family) >= min(len(labels), 2)}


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
    by_merit: dict[tuple[int, bool, int], list[Family]] = defaultdict(list)
    for group in _groups(marks):
        is_one_hot = bool(np.all(sum(clues.columns[name].values for name in group) == 1))
        is_named_truth = any(parse(name).roles & {"truth", "label"} for name in group)
        size_merit = len(group) if only_labels else -len(group)
        for family in (_without_affixes(group), {name: name for name in group}):
            answered = 0
            for other in others:
                taken = group if other.columns is clues.columns else ()
                answered = max(answered, _answered(other, family, taken))
            if answered > 1 or (only_labels and is_one_hot and len(group) > len(marks) - 2):
                by_merit[answered, is_named_truth, size_merit].append(family)
    if not by_merit:
        return None
    best = by_merit[max(by_merit)]
    return best[0] if len({tuple(family.values()) for family in best}) == 1 else None


def _groups(headers: list[str]) -> list[tuple[str, ...]]:
    """Return the groups of two or more headers: all of them, and those that share their first or last word."""
    by_affix: dict[str, list[str]] = defaultdict(list)
    for name in headers:
        for affix in re.findall(r"^[^\W_]*[\W_]|[\W_][^\W_]*$", name):
            by_affix[affix].append(name)
    return list(dict.fromkeys(tuple(group) for group in (headers, *by_affix.values()) if len(group) > 1))


def _without_affixes(headers: Sequence[str]) -> Family:
    """Return the headers by what is left of each without the words that all of them start or end with."""

    def shared(texts: Sequence[str]) -> int:
        same = itertools.takewhile(lambda letters: len(set(letters)) == 1, zip(*texts, strict=False))
        return len(re.sub(r"[^\W_]*$", "", "".join(letters[0] for letters in same)))

    start = shared(headers)
    end = shared([name[start:][::-1] for name in headers])
    return {name[start : len(name) - end] or name: name for name in headers}


def _answered(clues: Clues, labels: Collection[str], taken: Collection[str]) -> int:
    """Return how many of the labels some model has a column for, or gives as its answer.

    `taken` holds the labels' own columns if they stand in this table. If headers there name a model, only such
    columns count.
    """
    keys, free = set(map(cells.label_key, labels)), [name for name in clues.free if name not in taken]
    if taken and any(map(is_output, free)):
        free = [name for name in free if is_output(name) or clues.columns[name].probability]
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
    halves = []
    if not given:
        numeric = [name for name in clues.free if clues.columns[name].numeric]
        for affix, family in families(numeric, labels).items():
            are_scores = any(clues.columns[name].fractions for name in family.values())
            halves.append(_Half(affix, family, are_scores))
    in_families = {name for half in halves for name in half.family.values()}
    named = [name for name in named_answers(clues) if name not in in_families]
    for name in dict.fromkeys(given or named):
        column = clues.columns[name]
        separator = None if column.fractions else label_sets.separator_for(column.column, labels)
        if separator:
            reading = label_sets.read_sets(table.column(name), separator, labels if ordered else ())
            table, family = label_sets.spread(table, name, reading, [*labels, *reading.labels])
            halves.append(_Half(name, family, are_scores=False))
        elif column.lists:
            table, family = _spread_scores(table, name, labels, ordered)
            halves.append(_Half(name, family, are_scores=True))
        elif given:
            raise InputError(
                f"{table.origin}: {quoted(name)} has one value in each row, but a multilabel model has one for each"
                " label. Name its columns proba_<label> or y_pred_<label>, and leave out --score and --prediction."
            )
    return table, _paired(halves) or [ModelColumns()]


def _paired(halves: Sequence[_Half]) -> list[ModelColumns]:
    """Join the scores and the labels whose headers name the same model."""
    models: dict[str, ModelColumns] = {}
    for affix, family, are_scores in halves:
        name = stem(re.sub(r"^[\W_]+|[\W_]+$", "", affix)) if len(halves) > 1 else ""
        model = models.get(name, ModelColumns(name or None))
        same_half = model.class_scores if are_scores else model.label_predictions
        if same_half:  # so this is another model, which its whole affix names
            name, model = affix, ModelColumns(affix or None)
        if are_scores:
            models[name] = replace(model, class_scores=dict(family))
        else:
            models[name] = replace(model, label_predictions=dict(family))
    return list(models.values())


def _spread_scores(table: Table, name: str, labels: Sequence[str], ordered: bool) -> tuple[Table, Family]:
    family = {label: f"{name}: {label}" for label in labels}

    def make(batch: Table) -> Made:
        values = cells.number_lists(batch, name, may_be_empty=True)
        if len(values) != len(labels) or not ordered:
            raise InputError(
                f"{batch.origin}: each row has {len(values)} scores, but nothing says which label each is for; the"
                f" labels are {sample(labels, 10)}. Give their order with --classes, once for each."
            )
        return Made(dict(zip(family.values(), map(pa.array, values), strict=True)), {})

    return table.with_made(Recipe(list(family.values()), [name], make)), family
